"""Tells apart the functions that run one and the same code: those that a decorator or a factory made.

What sets such a function apart is what it has enclosed. That is described in JSON, so that the process which
examined the function and the one which records its calls can compare it.
"""

from __future__ import annotations

import dis
import functools
import os
from contextlib import suppress
from types import CodeType, FunctionType, MethodType
from typing import Any

_DEEPEST = 8


def place_of(code: CodeType) -> str:
    """Name a code object in a way that holds in any process."""
    file = code.co_filename if code.co_filename.startswith("<") else os.path.realpath(code.co_filename)
    return f"{file}:{code.co_firstlineno}:{code.co_name}"


def enclosed_by(function: Any, outer: tuple[Any, ...] = ()) -> dict[str, Any]:
    """Describe, by local name, the functions that `function` wraps and the constants that it holds."""
    if not isinstance(function, FunctionType):
        return {}
    code = function.__code__
    defaults = dict(zip(code.co_varnames[: code.co_argcount][::-1], (function.__defaults__ or ())[::-1]))  # noqa: B905
    defaults.update(function.__kwdefaults__ or {})
    values = {
        name: value
        for name, value in defaults.items()
        if "<locals>" in function.__qualname__ and callable(value)
    }
    for name, cell in zip(code.co_freevars, function.__closure__ or ()):  # noqa: B905
        with suppress(ValueError):  # An empty cell.
            values[name] = cell.cell_contents
    described = {name: identity_of(value, outer) for name, value in values.items()}
    return {
        name: each for name, each in described.items() if each is not None and name not in _assigned_in(code)
    }


def identity_of(value: Any, outer: tuple[Any, ...] = ()) -> Any:
    """Describe a function or a constant. Return None for all else, which may change as the program runs.

    `outer` holds the functions that enclose this one, which it may enclose in turn.
    """
    if len(outer) > _DEEPEST or any(value is each for each in outer):
        return None
    if isinstance(value, FunctionType):
        return [place_of(value.__code__), enclosed_by(value, (*outer, value))]
    if isinstance(value, (MethodType, functools.partial)):
        return identity_of(value.__func__ if isinstance(value, MethodType) else value.func, (*outer, value))
    if type(value) in (str, bytes, int, bool):
        return ascii(value)
    if not callable(value) or isinstance(value, type):
        return None
    # An object that wraps a function, or a function that is written in C.
    held = {name: each for name, each in getattr(value, "__dict__", {}).items() if callable(each)}
    return {name: identity_of(each, (*outer, value)) for name, each in held.items()} or getattr(
        value, "__name__", None
    )


@functools.lru_cache(maxsize=None)  # noqa: UP033
def _assigned_in(code: CodeType) -> set[str]:
    """Name the variables that `code` sets, such as a count of calls."""
    return {each.argval for each in dis.get_instructions(code) if each.opname == "STORE_DEREF"}
