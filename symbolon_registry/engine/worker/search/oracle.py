"""Says which inputs may be used, what the right answer to one is, and whether some code disagrees."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any

from symbolon_registry.contract.command_line import CLI, is_harmless
from symbolon_registry.contract.layout import REFERENCE
from symbolon_registry.contract.schema_tree import parse_schema
from symbolon_registry.engine.calls.exceptions import Breach
from symbolon_registry.engine.calls.interface import ShapeError
from symbolon_registry.engine.hosts.calling.refusals import refusal_in
from symbolon_registry.engine.hosts.python_host import json_breach
from symbolon_registry.engine.judge.differences import answer_of, differs, passes_example
from symbolon_registry.engine.protocol import Assignment, Call
from symbolon_registry.engine.search.inputs.shrinking import shrink
from symbolon_registry.engine.search_protocol import Answer, Disagreement, Search
from symbolon_registry.engine.worker.call_timer import CallTimer
from symbolon_registry.engine.worker.folder import ContractFolder
from symbolon_registry.engine.worker.interface import LocalInterface, stored_schema
from symbolon_registry.engine.worker.scope import Scope
from symbolon_registry.engine.worker.search.copies import CodeCopy, CodeLoader
from symbolon_registry.engine.worker.search.watchdog import HANG, Watchdog
from symbolon_registry.engine.worker.subject import Function, Subject

_SECONDS_TO_LOAD = 60
_NOT_FOR_AN_EXAMPLE = re.compile(r'\{"\$(fixture|text)": |\\ud[89a-f]|NaN|Infinity')
_MOST_HANGS_WHILE_SHRINKING = 5


class Oracle:
    def __init__(self, folder: ContractFolder, assignment: Assignment, search: Search) -> None:
        self.folder = folder
        self.assignment = assignment
        self.settings = assignment.settings
        self.interface = LocalInterface(folder, stale_schemas=assignment.stale_schemas)
        self.schema = parse_schema(stored_schema(folder, "Input"))
        self.fatal_inputs = search.fatal_inputs
        self._note = CallTimer(None, note=True)
        self.watchdog = Watchdog(_SECONDS_TO_LOAD)
        self.loader = CodeLoader(folder, self.settings.function, self.watchdog)
        self.reference = CodeCopy(self.loader, REFERENCE)
        self._survivors = [CodeCopy(self.loader, file) for file in search.survivors]
        self.scope = Scope(folder, self.settings.scope_source)
        self.loader.note_imports()
        self._timer = CallTimer(None, note=False)

    @cached_property
    def _named_by_examples(self) -> set[str]:
        return {example.raises for example in self.folder.examples.values() if example.raises}

    def leave_note_of(self, input_json: str) -> None:
        """Let the engine know which input to avoid, should this process die of it."""
        self._note.start(input_json)

    def subject(self, function: Function) -> Subject:
        return Subject(function, self.folder, self.interface, self._timer)

    def as_given(self, value: Any) -> str | None:
        """The JSON that a subject gets if an example has this input. None if it may not be used."""
        shape = self.interface.input
        try:
            given = shape.dump(shape.parse(value))
            text = json.dumps(given)
        except (ShapeError, ValueError, RecursionError, MemoryError):
            return None
        if self.settings.driver == CLI and not is_harmless(given):
            return None
        return text if _fits_an_example(given, text) and self.scope.admits(text) else None

    def expected(self, value: Any, reference: CodeCopy | None = None) -> Answer | None:
        """The reference's answer. None where it crashes, or where there is no one right answer."""
        text = json.dumps(value)
        if self.as_given(value) != text or text in self.fatal_inputs:
            return None
        with suppress(MemoryError):
            answer = self._answer_of(reference or self.reference, value)
            # The reference is asked again, since it may go by chance or by what it was asked before.
            others = (self._call(other, value) for other in (self.reference, *self._survivors))
            if answer and _fits_an_example(answer, json.dumps(answer)):
                tolerance = self.settings.float_rel_tol
                return answer if all(passes_example(answer, each, tolerance) for each in others) else None
        return None

    def disagreement(self, function: Function, value: Any, *, afresh: bool = False) -> Disagreement | None:
        """With `afresh`, the right answer comes from a copy of the reference that has had no other call."""
        expected = self.expected(value, CodeCopy(self.loader, REFERENCE) if afresh else None)
        if expected is None:
            return None
        actual, tolerance = self._call(function, value), self.settings.float_rel_tol
        if actual.breach == HANG:
            return None  # It may only be slow, and then no example would rule it out.
        if isinstance(function, CodeCopy):  # A slip makes a hole only where an example could close it.
            is_different = not passes_example(expected, actual, tolerance)
        else:
            is_different = differs(expected, actual, tolerance)
        return Disagreement(value, expected, answer_of(actual)) if is_different else None

    def shrunk(
        self,
        found: Disagreement,
        function: Function,
        attempts: int,
        on_progress: Callable[[Disagreement], None],
    ) -> None:
        """Look for simpler inputs that show a disagreement as well, and pass on each that is found."""
        hangs = self.watchdog.hangs

        def shows(candidate: Any) -> Any | None:
            text = self.as_given(candidate)
            if text is None or self.watchdog.hangs - hangs > _MOST_HANGS_WHILE_SHRINKING:
                return None
            other = self.disagreement(function, json.loads(text))
            if other is None or is_worse(other, found):
                return None
            on_progress(other)
            return other.input

        shrink(found.input, self.schema, shows, attempts)

    def _call(self, function: Function, value: Any) -> Call:
        subject = self.subject(function)
        with suppress(Breach, Exception):
            subject.call(value)
        return subject.calls()[0]

    def _answer_of(self, reference: CodeCopy, value: Any) -> Answer | None:
        subject = self.subject(reference)
        try:
            subject.call(value)
        except Breach:
            return None
        except Exception as error:
            refusal = refusal_in(error, self._named_by_examples)
            return {"raises": refusal} if refusal else None
        return answer_of(subject.calls()[0])


def is_worse(one: Disagreement, other: Disagreement) -> bool:
    """A wrong answer says more than a crash."""
    return "breach" in one.actual and "breach" not in other.actual


def _fits_an_example(value: Any, text: str) -> bool:
    """Whether `value`, which is `text` as JSON, would be read back from examples.jsonl as itself."""
    return not _NOT_FOR_AN_EXAMPLE.search(text) or not (json_breach(value) or '{"$' in text)
