"""Records the calls of some code objects, so that it does not matter how they were imported.

It uses Python's profiling hook, which debuggers and coverage tools leave alone. The hook sees a function's
arguments before its first line runs, and so before they can be changed.
"""

from __future__ import annotations

import dataclasses
import dis
import enum
import inspect
import json
import os
import sys
import threading
from collections import Counter, abc
from types import FrameType
from typing import Any, Callable  # noqa: UP035

from ..calling import CallingError, to_json
from .environment import EnvironmentSecrets
from .wrappers import identity_of, place_of

MOST_CALLS = 5000
MOST_STEPS = 40
_MOST_CHARACTERS = 20_000
_PLAIN = (type(None), bool, int, float, str, list, tuple, dict)
_RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


def captured(value: Any) -> dict[str, Any]:
    """Copy a value without disturbing it: `{"value", "built"}`, or `{"opaque"}` with what it is instead.

    `built` names a class in the value that only an annotation could bring back from JSON.
    """
    try:
        classes = _classes_in(value)
        text = json.dumps(to_json(value), allow_nan=False, ensure_ascii=False).encode()
    except _OpaqueError as error:
        return {"opaque": str(error)}
    except (CallingError, ValueError):
        return {"opaque": repr(value) if isinstance(value, float) else f"a {type(value).__name__}"}
    except Exception:  # The program that is being watched must never notice.
        return {"opaque": f"a {type(value).__name__}"}
    if len(text) > _MOST_CHARACTERS:
        return {"opaque": "a very large value"}
    return {"value": json.loads(text), "built": classes[0] if classes else None}


class _OpaqueError(Exception):
    pass


def _classes_in(value: Any) -> list[str]:
    """List the classes in `value` that JSON lacks. Raises for an iterator, which reading would use up."""
    classes, parts = [], [value]
    for part in parts:
        if isinstance(part, abc.Iterator):
            raise _OpaqueError("an iterator")
        if type(part) not in (*_PLAIN, range):
            classes.append(type(part).__name__)
        inside: abc.Collection[Any] = ()
        if isinstance(part, abc.Mapping):
            classes += [] if all(type(key) is str for key in part) else ["dict whose keys are no text"]
            inside = part.values()
        elif dataclasses.is_dataclass(type(part)):
            inside = [getattr(part, field.name) for field in dataclasses.fields(part)]
        elif isinstance(part, (abc.Sequence, abc.Set, abc.MappingView)) and not isinstance(
            part, (str, bytes, enum.Enum)
        ):
            inside = part  # type: ignore[assignment]
        if len(parts) + len(inside) > _MOST_CHARACTERS:
            raise _OpaqueError("a very large value")
        parts += inside
    return classes


class Recorder:
    """Emits an event when a watched function is entered from outside, and another when it ends.

    `watched` lists, by `place_of`, the functions that run that code. Each has its `label`, its `parameters`,
    what it has `enclosed`, and for a method its `owner`. A value that holds a secret is never emitted:
    `{"secret"}` with the variable's name takes its place.
    """

    def __init__(
        self, watched: dict[str, list[dict[str, Any]]], emit: Callable[[dict[str, Any]], None]
    ) -> None:
        self._watched = watched
        self._names = {place.rpartition(":")[2] for place in watched}
        self._emit = emit
        self._secrets = EnvironmentSecrets()
        self._running: dict[int, FrameType] = {}
        """By thread, the watched call that is under way. Those that it makes are its own business."""
        self._numbers: dict[FrameType, int] = {}
        self._kept: list[Any] = []
        """One entry a call. Holding a method's instance keeps its `id` from being used again."""
        self._seen: set[str] = set()
        self._steps: Counter[int] = Counter()
        """By an instance's `id`, how many steps it has taken."""

    def start(self) -> None:
        threading.setprofile(self._hook)
        sys.setprofile(self._hook)

    def _hook(self, frame: FrameType, event: str, result: Any) -> None:
        if frame.f_code.co_name not in self._names:
            return
        thread = threading.get_ident()
        if event == "call" and thread not in self._running:
            if frame in self._numbers or self._enter(frame):
                self._running[thread] = frame
        elif event == "return" and self._running.get(thread) is frame:
            del self._running[thread]
            if frame in self._numbers:
                self._leave(frame, result)

    def _enter(self, frame: FrameType) -> bool:
        """Record a call unless it is a repeat or a step too many. Returns whether the frame is watched."""
        code = frame.f_code
        if len(self._kept) >= MOST_CALLS or not (sharing := self._watched.get(place_of(code))):
            return False
        values = frame.f_locals
        if not (watch := next((each for each in sharing if _has_enclosed(values, each["enclosed"])), None)):
            return False
        instance = values.get(code.co_varnames[0]) if watch["owner"] and code.co_varnames else None
        if watch["owner"] and type(instance).__name__ != watch["owner"]:
            return False
        if watch["label"] not in ("", "__init__"):
            self._steps[id(instance)] += 1
            if self._steps[id(instance)] > MOST_STEPS:  # One busy object must not use up `MOST_CALLS`.
                return True
        arguments = {name: self._captured(values[name]) for name in watch["parameters"] if name in values}
        is_repeat = not watch["owner"] and repr(arguments) in self._seen
        if not is_repeat or code.co_flags & _RESUMABLE:
            self._seen.add(repr(arguments))
            self._numbers[frame] = number = len(self._kept)
            self._kept.append(instance)
            self._emit(
                {"number": number, "label": watch["label"], "instance": id(instance), "arguments": arguments}
            )
        return True

    def _leave(self, frame: FrameType, result: Any) -> None:
        """The hook is also told of a yield and of an exception. The last instruction tells them apart."""
        code = frame.f_code
        has_returned = dis.opname[code.co_code[frame.f_lasti]].startswith("RETURN_")
        if code.co_flags & _RESUMABLE and not (has_returned and code.co_flags & inspect.CO_COROUTINE):
            return
        number = self._numbers.pop(frame)
        outcome = (
            self._captured(None if result is self._kept[number] else result)
            if has_returned
            else {"raised": True}
        )
        self._emit({"number": number, "outcome": outcome})

    def _captured(self, value: Any) -> dict[str, Any]:
        copy = captured(value)
        variable = self._secrets.variable_in(json.dumps(copy.get("value"), ensure_ascii=False))
        return {"secret": variable} if variable else copy


def _has_enclosed(values: abc.Mapping[str, Any], enclosed: dict[str, Any]) -> bool:
    """Whether a frame with these local `values` is that of the watched function, and of no sibling of it."""
    try:
        return all(identity_of(values.get(name)) == identity for name, identity in enclosed.items())
    except Exception:  # The program that is being watched must never notice.
        return False


def record_into(folder: str, watched: dict[str, list[dict[str, Any]]]) -> None:
    """Start recording, with a file for each process. An event is written at once, so no exit loses it."""
    file = os.open  # A test may well replace `open`.
    flags, write, close, dumps = os.O_WRONLY | os.O_CREAT | os.O_APPEND, os.write, os.close, json.dumps

    def emit(event: dict[str, Any]) -> None:
        try:
            descriptor = file(f"{folder}{os.sep}{os.getpid()}.jsonl", flags)
        except OSError:  # A process that outlives the command finds the folder gone.
            return
        write(descriptor, f"{dumps(event)}\n".encode())
        close(descriptor)

    Recorder(watched, emit).start()
