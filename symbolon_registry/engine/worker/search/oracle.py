"""Says which inputs may be used, what the right answer to one is, and whether some code disagrees."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from symbolon_registry.contract.command_line import CLI, is_harmless
from symbolon_registry.contract.layout import REFERENCE
from symbolon_registry.contract.schemas import Schema, canonical
from symbolon_registry.engine.calls.exceptions import Breach
from symbolon_registry.engine.calls.interface import ShapeError
from symbolon_registry.engine.hosts.python_host import json_breach
from symbolon_registry.engine.judge.differences import answer_of, differs
from symbolon_registry.engine.protocol import Assignment, Call
from symbolon_registry.engine.search.inputs.shrinking import shrink
from symbolon_registry.engine.search_protocol import Answer, Disagreement
from symbolon_registry.engine.worker.call_timer import CallTimer
from symbolon_registry.engine.worker.folder import ContractFolder
from symbolon_registry.engine.worker.interface import LocalInterface, stored_schema
from symbolon_registry.engine.worker.search.copies import CodeCopy, CodeLoader
from symbolon_registry.engine.worker.search.watchdog import HANG, Watchdog
from symbolon_registry.engine.worker.subject import Function, Subject

_SECONDS_TO_LOAD = 60
_NOT_FOR_AN_EXAMPLE = re.compile(r'\{"\$(fixture|text)": |\\ud[89a-f]|NaN|Infinity')
_MOST_HANGS_WHILE_SHRINKING = 5


class Oracle:
    def __init__(self, folder: ContractFolder, assignment: Assignment, survivors: Sequence[str]) -> None:
        self.folder = folder
        self.assignment = assignment
        self.settings = assignment.settings
        self.interface = LocalInterface(folder, stale_schemas=assignment.stale_schemas)
        self.schema: Schema = canonical(stored_schema(folder, "Input"))
        self.watchdog = Watchdog(_SECONDS_TO_LOAD)
        self.loader = CodeLoader(folder, self.settings.function, self.watchdog)
        self.reference = CodeCopy(self.loader, REFERENCE)
        self._survivors = [CodeCopy(self.loader, file) for file in survivors]
        self._timer = CallTimer(None, note=False)

    @cached_property
    def _refusals(self) -> set[str]:
        """The exceptions with which this contract refuses an input."""
        return {
            "ValueError",
            *(example.raises for example in self.folder.examples.values() if example.raises),
        }

    def subject(self, function: Function) -> Subject:
        return Subject(function, self.folder, self.interface, self._timer)

    def as_given(self, value: Any) -> str | None:
        """The JSON that a subject gets if an example has this input. None if no example could have it."""
        shape = self.interface.input
        try:
            given = shape.dump(shape.parse(value))
            text = json.dumps(given)
        except (ShapeError, ValueError, RecursionError):
            return None
        if self.settings.driver == CLI and not is_harmless(given):
            return None
        return text if _fits_an_example(given, text) else None

    def call(self, function: Function, value: Any) -> Call:
        subject = self.subject(function)
        with suppress(Breach, Exception):
            subject.call(value)
        return subject.calls()[0]

    def expected(self, value: Any, reference: CodeCopy | None = None) -> tuple[Answer, bool] | None:
        """The reference's answer, and whether it is an accident. None where there is no one right answer."""
        if self.as_given(value) != json.dumps(value):
            return None
        call = self.call(reference or self.reference, value)
        if call.breach or "RecursionError" in (call.raises or ()):
            return None
        refusal = next((name for name in call.raises or () if name in self._refusals), None)
        answer = {"raises": refusal} if refusal else answer_of(call)
        # The reference is asked again, since it may go by chance or by what it was asked before.
        others = (self.call(other, value) for other in (self.reference, *self._survivors))
        if _fits_an_example(answer, json.dumps(answer)) and all(
            self._passes(answer, each) for each in others
        ):
            return answer, bool(call.raises and not refusal)
        return None

    def disagreement(self, function: Function, value: Any, *, afresh: bool = False) -> Disagreement | None:
        """With `afresh`, the right answer comes from a copy of the reference that has had no other call."""
        expected = self.expected(value, CodeCopy(self.loader, REFERENCE) if afresh else None)
        if expected is None:
            return None
        answer, by_accident = expected
        actual = answer_of(self.call(function, value))
        if actual.get("breach") == HANG:
            return None  # It may only be slow, and then no example would rule it out.
        is_different = differs(answer, actual, self.settings.float_rel_tol)
        return Disagreement(value, answer, actual, by_accident) if is_different else None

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
            if other is None or other.by_accident > found.by_accident or is_worse(other, found):
                return None
            on_progress(other)
            return other.input

        shrink(found.input, self.schema, shows, attempts)

    def _passes(self, answer: Answer, call: Call) -> bool:
        """Whether `call` would pass an example with this answer."""
        if "raises" in answer:
            return answer["raises"] in (call.raises or ())
        return not differs(answer, answer_of(call), self.settings.float_rel_tol)


def is_worse(one: Disagreement, other: Disagreement) -> bool:
    """A wrong answer says more than a crash."""
    return "breach" in one.actual and "breach" not in other.actual


def _fits_an_example(value: Any, text: str) -> bool:
    """Whether `value`, which is `text` as JSON, would be read back from examples.jsonl as itself."""
    return not _NOT_FOR_AN_EXAMPLE.search(text) or not (json_breach(value) or '{"$' in text)
