"""Remembers how a program made the objects of the code under study, so that they can be made again."""

from __future__ import annotations

import copy
import inspect
import os
from dataclasses import dataclass, field
from types import CodeType, FrameType
from typing import Any

from ..calling.making import OPERATORS, is_standard
from ..calling.signatures import callee_of

_MOST_OBJECTS = 50_000
_MOST_CHANGES = 40
_MOST_CALLS_FOLLOWED = 200


@dataclass
class ObjectOrigin:
    """An object's constructor call, and the later calls of its methods that changed it."""

    instance: Any
    """Holding it keeps its `id` from being used again."""
    arguments: dict[str, Any]
    changes: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    state: Any = None
    calls: int = 0

    def is_current(self, value: Any) -> bool:
        """Whether nothing else has changed it since, such as an assignment to an attribute."""
        return bool(self.state == _state_of(value))


class Origins:
    """Follows the classes that are written below the folder `home`. The recorder's hook tells it of calls."""

    def __init__(self, home: str) -> None:
        self._home = home
        self._origins: dict[int, ObjectOrigin] = {}
        self._is_followed: dict[CodeType, bool] = {}
        self._under_way: dict[FrameType, tuple[ObjectOrigin, dict[str, Any] | None]] = {}
        self._busy: set[int] = set()

    def of(self, value: Any) -> ObjectOrigin | None:
        return self._origins.get(id(value))

    def enter(self, frame: FrameType) -> None:
        code = frame.f_code
        if code not in self._is_followed:
            self._is_followed[code] = self._follows(code)
        if not self._is_followed[code] or id(instance := frame.f_locals.get("self")) in self._busy:
            return
        if code.co_name == "__init__" and len(self._origins) < _MOST_OBJECTS:
            self._origins[id(instance)] = origin = ObjectOrigin(
                instance, _arguments_of(frame, type(instance))
            )
            self._under_way[frame] = origin, None
        elif (known := self.of(instance)) and known.calls < _MOST_CALLS_FOLLOWED:
            known.calls += 1
            self._under_way[frame] = known, _arguments_of(frame, None)
        else:
            return
        self._busy.add(id(instance))

    def leave(self, frame: FrameType) -> None:
        if frame not in self._under_way:
            return
        origin, arguments = self._under_way.pop(frame)
        self._busy.discard(id(origin.instance))
        before, origin.state = origin.state, _state_of(origin.instance)
        is_method = inspect.isroutine(getattr(type(origin.instance), frame.f_code.co_name, None))
        if (
            arguments is not None
            and is_method
            and before != origin.state
            and len(origin.changes) < _MOST_CHANGES
        ):
            origin.changes.append((frame.f_code.co_name, arguments))

    def _follows(self, code: CodeType) -> bool:
        is_public = code.co_name[:1] != "_" or code.co_name in ("__init__", *OPERATORS)
        if not is_public or code.co_varnames[:1] != ("self",) or code.co_flags & inspect.CO_GENERATOR:
            return False
        file = os.path.realpath(code.co_filename)
        is_inside = file.startswith(self._home) and not code.co_filename.startswith("<")
        return is_inside and f"-packages{os.sep}" not in file[len(self._home) :]


def _arguments_of(frame: FrameType, kind: type | None) -> dict[str, Any]:
    """Copy a call's arguments, one level deep. For a constructor, leave out those that are its defaults."""
    names, rest, others, values = inspect.getargvalues(frame)
    parameters = callee_of(kind).parameters if kind else {}
    given = {name: values[name] for name in names[1:]}
    given.update(
        {
            name: list(values[name]) if name == rest else values[name]
            for name in (rest, others)
            if name and values[name]
        }
    )
    return {
        name: copy.copy(value) if type(value) in (list, dict, set) else value
        for name, value in given.items()
        if name not in parameters or value is not parameters[name].default
    }


def _state_of(value: Any, depth: int = 0) -> Any:
    """Take a picture that differs once the object has changed. It runs none of the object's own code."""
    if value is None or type(value) in (bool, int, str, bytes):
        return value
    if depth > 3:
        return id(value)
    for kind in (dict, list, tuple, set):
        if isinstance(value, kind):
            items = dict.items(value) if kind is dict else kind.__iter__(value)  # type: ignore[arg-type]
            return [_state_of(item, depth + 1) for item, _ in zip(items, range(200))], kind.__len__(value)  # type: ignore[arg-type]  # noqa: B905
    if type(value).__name__ == "deque":
        return _state_of(list(value), depth)
    is_own = not depth or not is_standard(type(value).__module__)
    try:
        return _state_of(object.__getattribute__(value, "__dict__"), depth) if is_own else id(value)
    except (AttributeError, TypeError):
        return id(value)
