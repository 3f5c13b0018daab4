"""Describes a function or a class: its docstring, its parameters, and where its code lies."""

from __future__ import annotations

import inspect
from typing import Any

from ..calling.signatures import Callee, annotations_of
from .annotations import NoDataError, type_of_annotation
from .recorder import captured
from .wrappers import enclosed_by, identity_of, place_of

_OPERATORS = ("__getitem__", "__setitem__", "__delitem__", "__contains__", "__len__", "__call__")
_FRAMEWORKS = ("builtins", "enum", "pydantic", "typing")


def describe(found: Any, holder: Any) -> dict[str, Any]:
    """`holder` is the module, class or instance in which `found` was looked up."""
    description: dict[str, Any] = {
        "doc": _docstring(found),
        "constructor": None,
        "function": None,
        "methods": {},
    }
    if isinstance(found, type):
        methods = {name: _signature(method, found, skip=1) for name, method in _methods_of(found).items()}
        return {**description, "constructor": _constructor(found), "methods": methods}
    if isinstance(holder, type) and Callee(found).positional[:1] == ["self"]:
        return {
            **description,
            "constructor": _constructor(holder),
            "function": _signature(found, holder, skip=1),
        }
    return {**description, "function": _signature(found, None)}


def _docstring(found: Any) -> str:
    """A class neither inherits one here, nor keeps the one that `dataclass` makes up."""
    doc = vars(found).get("__doc__") if isinstance(found, type) else inspect.getdoc(found)
    is_made_up = (
        isinstance(found, type) and str(doc).startswith(f"{found.__name__}(") and "\n" not in str(doc)
    )
    return inspect.cleandoc(doc) if isinstance(doc, str) and not is_made_up else ""


def _methods_of(kind: type) -> dict[str, Any]:
    """Find the public methods and properties that are written in Python."""
    methods = {}
    for base in (base for base in kind.__mro__ if base.__module__.partition(".")[0] not in _FRAMEWORKS):
        for name in vars(base):
            member = inspect.getattr_static(kind, name)
            function = member.fget if isinstance(member, property) else member
            is_public = not name.startswith("_") or name in _OPERATORS
            if (
                is_public
                and callable(function)
                and not isinstance(function, staticmethod)
                and _code_of(function)
            ):
                methods[name] = function
    return methods


def _code_of(function: Any) -> Any:
    return None if isinstance(function, type) else getattr(inspect.unwrap(function), "__code__", None)


def _constructor(kind: Any) -> dict[str, Any]:
    code = _code_of(kind.__init__)
    return {
        "parameters": _parameters(Callee(kind), 0),
        "returns": None,
        "place": code and place_of(code),
        "enclosed": enclosed_by(inspect.unwrap(kind.__init__)),
        "owner": kind.__name__,
        "is_decorated": True,  # What `__init__` returns is not what the call gives.
    }


def _signature(function: Any, owner: type | None, skip: int = 0) -> dict[str, Any]:
    routine = function if _code_of(function) or inspect.isroutine(function) else type(function).__call__
    code, unwrapped = _code_of(routine), inspect.unwrap(routine)
    enclosed = enclosed_by(getattr(unwrapped, "__func__", unwrapped))
    if code and routine is not function and (identity := identity_of(function)):
        enclosed[code.co_varnames[0]] = identity  # The `self` of a decorator that is a class.
    try:
        returns = type_of_annotation(annotations_of(routine)["return"])
    except (KeyError, NoDataError):
        returns = None
    return {
        "parameters": _parameters(Callee(function), skip),
        "returns": returns,
        "place": code and place_of(code),
        "enclosed": enclosed,
        "owner": owner and owner.__name__,
        "is_decorated": hasattr(function, "__wrapped__"),
    }


def _parameters(callee: Callee, skip: int) -> list[dict[str, Any]]:
    return [_parameter(each, callee.annotations) for each in list(callee.parameters.values())[skip:]]


def _parameter(parameter: inspect.Parameter, annotations: dict[str, Any]) -> dict[str, Any]:
    default = None if parameter.default is parameter.empty else captured(parameter.default)
    declared, fault = None, None
    try:
        declared = type_of_annotation(annotations.get(parameter.name, Any)) or None
    except NoDataError as error:
        fault = f"a {error}"
    if parameter.kind is parameter.VAR_POSITIONAL:
        default, declared = captured([]), declared and {"type": "array", "items": declared}
    elif parameter.kind is parameter.VAR_KEYWORD:
        default, declared = captured({}), None
    is_positional = parameter.kind < parameter.VAR_POSITIONAL
    return {
        "name": parameter.name,
        "type": declared,
        "fault": fault,
        "default": default,
        "is_positional": is_positional,
    }
