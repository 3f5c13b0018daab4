"""Calls the subject of a spec: the reference, a mutant, a stub, or an implementation elsewhere."""

import faulthandler
import hashlib
import json
import os
import signal
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, NoReturn

from pydantic import BaseModel

from symbolon_registry.contract.layout import MANIFEST, REFERENCE
from symbolon_registry.contract.manifest import read_manifest
from symbolon_registry.contract.values import show
from symbolon_registry.engine.calls.loose_results import LooseResult
from symbolon_registry.engine.hosts.python_host import breach_in, json_breach
from symbolon_registry.engine.protocol import CALL_NOTE, Call, CallLimits
from symbolon_registry.engine.worker.exceptions import (
    Breach,
    PropertyFaultError,
    blame_subject,
    names_of,
    original_of,
)
from symbolon_registry.engine.worker.fitting import with_meanings
from symbolon_registry.engine.worker.folder import ContractFolder
from symbolon_registry.engine.worker.interface import Interface, ShapeError
from symbolon_registry.support.errors import Problem

Function = Callable[[Any], Any]
_CALLS_KEPT = 20


class _StubError(Exception):
    pass


def raising_stub(value: Any) -> NoReturn:
    raise _StubError("this stub always raises")


class Subject:
    def __init__(
        self, function: Function, folder: ContractFolder, interface: Interface, timer: "CallTimer"
    ) -> None:
        self.interface = interface
        self.count = 0
        self.breach: Breach | None = None
        """The breach of the current case. It is kept so that no `except:` in a property can hide it."""
        self.printed: deque[str] = deque(maxlen=_CALLS_KEPT)
        """What an implementation printed in the latest calls of this case."""
        self._function = function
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

        A Decimal or a date in it is spelled as in the `expected` output, or else in the reference's, if it
        means the same.
        """
        try:
            text = json.dumps(self.interface.input.as_given(value) if isinstance(value, BaseModel) else value)
        except (TypeError, ValueError) as error:
            raise PropertyFaultError(f"`impl` takes an Input or plain JSON values: {error}") from None
        self.count += 1
        self._inputs.update(f"{text}\n".encode())
        try:
            returned = self._invoke(text)
            if isinstance(returned, LooseResult):
                output, parsed = self._fitted(returned, text, expected)
            else:
                output, parsed = self._checked(returned)
        except (Breach, Exception) as error:
            self.breach = error if isinstance(error, Breach) else self.breach
            blame_subject(error)
            self._calls.append((text, error))
            raise
        self._calls.append((text, output))
        return output, parsed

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

    def _invoke(self, text: str) -> Any:
        value = json.loads(text)
        self._timer.start(text)
        try:
            return self._function(value)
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

    def _fitted(self, result: LooseResult, text: str, expected: Any) -> tuple[Any, Any]:
        if fault := json_breach(result.value):
            raise Breach(fault)
        if expected is None and result.needs_expected(self.interface.output):
            expected = self._reference_output(text)
        output, parsed = self._checked(fitted := result.fitted(self.interface.output, expected))
        return output, with_meanings(parsed, fitted) if result.has_meanings else parsed

    def _reference_output(self, text: str) -> Any:
        """None if there is no reference, or it has no output for this input."""
        with suppress(Exception, SystemExit):
            return self._reference and json.loads(json.dumps(self._reference(json.loads(text))))
        return None

    @cached_property
    def _reference(self) -> Function | None:
        with suppress(Exception, SystemExit):
            name = read_manifest({MANIFEST: self._folder.read(MANIFEST) or b""}).entrypoint.function
            function: Function = getattr(self._folder.load(REFERENCE), name)
            return function
        return None

    def _checked(self, returned: Any) -> tuple[Any, Any]:
        """Whatever goes wrong here is a breach, and so can never pass for an exception of the subject's."""
        if fault := json_breach(returned):
            raise Breach(fault)
        try:
            # Through JSON, as an implementation's result goes, so that a subclass of `str` becomes a `str`.
            output = json.loads(json.dumps(returned))
            return output, self.interface.output.parse(output)
        except ShapeError as error:
            message = f"returned {show(output):.300}, which does not match the schema: {error}"
            raise Breach(message, gist=f"did not match the schema: {error}") from None
        except Exception as error:
            raise Breach(f"returned a value that cannot be checked: {self._folder.describe(error)}") from None

    def _record(self, value: Any, result: Any) -> Call:
        if isinstance(result, Breach):
            return Call(value, breach=str(result))
        if isinstance(result, Exception):
            return Call(value, raises=names_of(result))
        return Call(value, self.interface.output.complete(result))


class CallTimer:
    """Ends the worker when one call takes too long, even inside C code, and leaves a note of its input."""

    def __init__(self, limits: CallLimits | None, *, note: bool) -> None:
        self._limits = limits
        self._note = open(CALL_NOTE, "wb", buffering=0) if note else None  # noqa: SIM115
        with suppress(OSError):
            os.unlink(CALL_NOTE)

    def start(self, text: str = "") -> None:
        self._write(text)
        if self._limits:
            self._set(self._limits.cpu_seconds, self._limits.clock_seconds)

    def stop(self) -> None:
        if self._limits:
            self._set(0, 0)
        self._write("")

    def _set(self, cpu: float, clock: float) -> None:
        if hasattr(signal, "setitimer"):
            signal.setitimer(signal.ITIMER_PROF, cpu)
            signal.setitimer(signal.ITIMER_REAL, clock)
        elif cpu:  # Windows has no such timers, so a thread ends the process by the clock.
            faulthandler.dump_traceback_later(min(2 * cpu, clock), exit=True)
        else:
            faulthandler.cancel_dump_traceback_later()

    def _write(self, text: str) -> None:
        if self._note:
            self._note.seek(0)
            self._note.write(f"{text}\n".encode())
