"""The subject of a spec: the reference, a mutant, a stub, or an implementation in another process."""

import hashlib
import json
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NoReturn, cast

from pydantic import BaseModel

from symbolon_registry.contract.values import show
from symbolon_registry.engine.calls.exceptions import TOO_COSTLY, Breach
from symbolon_registry.engine.calls.pipeline import Pipeline
from symbolon_registry.engine.hosts.python_host import breach_in
from symbolon_registry.engine.protocol import Call, Raised, Returned
from symbolon_registry.engine.worker.call_timer import CallTimer
from symbolon_registry.engine.worker.exceptions import (
    PropertyFaultError,
    blame_subject,
    exception_for,
    names_of,
    original_of,
)
from symbolon_registry.engine.worker.fitting import with_meanings
from symbolon_registry.engine.worker.folder import ContractFolder
from symbolon_registry.engine.worker.interface import LocalInterface, plain_json
from symbolon_registry.engine.worker.remote import RemoteCode
from symbolon_registry.support.errors import Problem

Function = Callable[[Any], Any]
"""A function of the input that runs in this worker, or else a `RemoteCode`."""

_CALLS_KEPT = 20


class _StubError(Exception):
    pass


def raising_stub(value: Any) -> NoReturn:
    raise _StubError("this stub always raises")


class Subject:
    """Calls code through the pipeline, and remembers enough of the calls to explain a failure."""

    def __init__(
        self, function: Function, folder: ContractFolder, interface: LocalInterface, timer: CallTimer
    ) -> None:
        self.interface = interface
        self.count = 0
        self.breach: Breach | None = None
        """The breach of the current case. It is kept so that no `except:` in a property can hide it."""
        self.printed: deque[str] = deque(maxlen=_CALLS_KEPT)
        """What an implementation printed in the latest calls of this case."""
        if isinstance(function, RemoteCode):
            self._pipeline = Pipeline(function, interface, function.renames, spells_as_reference=True)
        else:
            self._pipeline = Pipeline(partial(self._call_here, function), interface)
        self._folder = folder
        self._timer = timer
        self._inputs = hashlib.sha256()
        self._calls: deque[tuple[str, Any]] = deque(maxlen=_CALLS_KEPT)

    def take_digest(self, step: str) -> str:
        """Hash `step` with the inputs of all calls since the last time."""
        inputs, self._inputs = self._inputs, hashlib.sha256()
        inputs.update(step.encode(errors="replace"))
        return inputs.hexdigest()[:32]

    def begin_case(self) -> None:
        self.breach = None
        self._calls.clear()
        self.printed.clear()

    def call(self, value: Any, expected: Any = None) -> tuple[Any, Any]:
        """Call the subject, and return its output twice: as plain JSON, and as an `Output`.

        An `Input` is completed, and a dict goes as it is. A refusal is raised, and so is a `Breach`.
        A Decimal or a date in the output is spelled as in the `expected` one, or else as in the reference's.
        """
        try:
            text = json.dumps(self.interface.input.dump(value) if isinstance(value, BaseModel) else value)
        except (TypeError, ValueError) as error:
            raise PropertyFaultError(f"`impl` takes an Input or plain JSON values: {error}") from None
        self.count += 1
        self._inputs.update(f"{text}\n".encode())
        try:
            answer = self._pipeline.send(text, expected)
            if isinstance(answer, Raised):
                raise exception_for(answer)
        except (Breach, Exception) as error:
            self.breach = error if isinstance(error, Breach) else self.breach
            blame_subject(error)
            self._calls.append((text, error))
            raise
        self._calls.append((text, answer.output))
        if answer.marked is None:
            return answer.output, answer.parsed
        return answer.output, with_meanings(answer.parsed, answer.marked)

    def glance(self, input_json: str) -> int:
        """Hash the reply to an input, unchecked. That is enough to see that two replies are the same.

        Raises `Breach` for a call that hangs or runs out of memory.
        """
        try:
            return hash(repr(cast(Returned, self._pipeline.reply_to(input_json)).output))
        except Breach as breach:
            if str(breach) in TOO_COSTLY:
                raise
            return hash(str(breach))
        except Exception as error:
            return hash(f"{names_of(error)}{error.args!r:.500}")

    def last_call(self) -> Call:
        """The result of the latest call, without its input."""
        return self._record(None, self._calls[-1][1])

    def calls(self) -> list[Call]:
        """The latest calls of this case."""
        return [self._record(json.loads(text), result) for text, result in self._calls]

    def last_result(self) -> str | None:
        if not self._calls:
            return None
        if isinstance(result := self._calls[-1][1], Breach):
            return str(result)
        return f"raised {self._folder.describe(result)}" if isinstance(result, Exception) else show(result)

    def with_last_call(self, problem: Problem) -> Problem:
        """Add the result of the latest call to `problem`, with any traceback, and what the case printed."""
        if not self._calls:
            return problem
        result = self._calls[-1][1]
        original = original_of(result) if isinstance(result, Exception) else None
        return replace(
            problem,
            actual=self.last_result(),
            actual_json=self._record(None, result).outcome,
            traceback=(original and original.traceback) or None,
            printed="".join(self.printed).rstrip() or None,
        )

    def _call_here(self, function: Function, input_json: str) -> Returned:
        """Do for a function in this worker what a host does for an implementation. A refusal is raised."""
        value = json.loads(input_json)
        self._timer.start(input_json)
        try:
            returned = function(value)
        except Breach:
            raise
        except BaseException as error:
            if cause := breach_in(error):
                raise Breach(cause, error) from None
            if self._folder.missing_package(error, ""):
                raise Breach(self._folder.describe(error), error) from None
            raise
        finally:
            self._timer.stop()
        return Returned(plain_json(returned))

    def _record(self, value: Any, result: Any) -> Call:
        if isinstance(result, Breach):
            return Call(value, breach=str(result))
        if isinstance(result, Exception):
            return Call(value, raises=names_of(result))
        return Call(value, self.interface.output.with_defaults(result))
