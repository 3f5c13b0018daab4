"""Turns annotations into the types that `authoring/adopting/inference.py` describes."""

from __future__ import annotations

import dataclasses
import datetime
import decimal
import enum
import inspect
import pathlib
import typing
import uuid
from collections import abc
from typing import Any

from ..calling import to_json
from ..calling.making import MAKE, is_standard
from ..calling.signatures import annotations_of, callee_of, taken_apart
from .capturing import name_of

# A subclass comes before its base.
_SCALARS: tuple[tuple[Any, dict[str, str]], ...] = (
    (type(None), {"type": "null"}),
    (bool, {"type": "boolean"}),
    (int, {"type": "integer"}),
    (float, {"type": "number"}),
    ((str, pathlib.PurePath), {"type": "string"}),
    ((bytes, bytearray), {"type": "string", "format": "base64"}),
    (decimal.Decimal, {"type": "string", "format": "decimal"}),
    (datetime.datetime, {"type": "string", "format": "date-time"}),
    (datetime.date, {"type": "string", "format": "date"}),
    (datetime.time, {"type": "string", "format": "time"}),
    (datetime.timedelta, {"type": "string", "format": "duration"}),
    (uuid.UUID, {"type": "string", "format": "uuid"}),
)
_OPEN_KINDS = (Any, object, abc.Hashable, abc.Sized)
_LIST_KINDS = (
    abc.Iterable,
    abc.Iterator,
    abc.Generator,
    abc.Collection,
    abc.AsyncIterator,
    abc.AsyncGenerator,
)
_NO_DEFAULT = inspect.Parameter.empty


class NoDataError(Exception):
    """An annotation names something that JSON cannot carry. The message says what."""


def type_of_annotation(annotation: Any, module: Any, around: tuple[Any, ...] = ()) -> dict[str, Any]:
    """`around` holds the records that this one lies in. Where one recurs, any JSON is taken.

    For a parameter of some code in `module`, a class gives the way to make one. For a result that is None.
    """
    kind, parts = taken_apart(annotation)
    if kind is typing.Union:
        return _union(parts, module, around)
    if kind is typing.Literal:
        return {"enum": [to_json(part) for part in parts]}
    if not isinstance(kind, type) or kind in _OPEN_KINDS or kind in around:
        return {}
    if issubclass(kind, enum.Enum):
        return {"enum": [to_json(member) for member in kind]} if len(kind) else {}
    for classes, scalar in _SCALARS:
        if issubclass(kind, classes):
            return dict(scalar)
    if (fields := _fields_of(kind)) is not None:
        return _record(kind, fields, module, (*around, kind))
    return _collection(kind, parts, module, around)


def _union(parts: tuple[Any, ...], module: Any, around: tuple[Any, ...]) -> dict[str, Any]:
    """Keep the options that are data, as long as one of them is more than None."""
    options: list[dict[str, Any]] = []
    faults = []
    for part in parts:
        try:
            option = type_of_annotation(part, module, around)
        except NoDataError as error:
            faults.append(error)
        else:
            options += [] if option in options else [option]
    if faults and options in ([], [{"type": "null"}]):
        raise faults[0]
    if {"type": "string"} in options:  # A text is then passed as it is, and nothing is built from it.
        options = [option for option in options if "format" not in option]
    if {} in options:
        return {}
    return options[0] if len(options) == 1 else {"anyOf": options}


def _collection(kind: type, parts: tuple[Any, ...], module: Any, around: tuple[Any, ...]) -> dict[str, Any]:
    if issubclass(kind, abc.Mapping):
        keys, items = (type_of_annotation(part, module, around) for part in (*parts, Any, Any)[:2])
        has_number_keys = keys.get("type") in ("integer", "number")
        return {"type": "object", "additionalProperties": items, "has_number_keys": has_number_keys}
    if kind is tuple and parts and ... not in parts:
        fixed = [type_of_annotation(part, module, around) for part in parts]
        return {"type": "array", "prefixItems": fixed, "minItems": len(fixed), "maxItems": len(fixed)}
    if issubclass(kind, (abc.Sequence, abc.Set)) or kind in _LIST_KINDS:
        return {"type": "array", "items": type_of_annotation(parts[0], module, around) if parts else {}}
    if any("__call__" in vars(base) for base in kind.__mro__[:-1] if base.__name__ != "Protocol") and (
        kind.__name__ == "Callable" or getattr(kind, "_is_protocol", False)
    ):
        raise NoDataError("a function")
    if getattr(kind, "_is_protocol", False):
        return {}
    if module is None or is_standard(kind.__module__) or not inspect.isfunction(kind.__init__):
        raise NoDataError(f"an object of the class {kind.__name__}")
    return _recipe(kind, module, (*around, kind))


def _recipe(kind: type, module: Any, around: tuple[Any, ...]) -> dict[str, Any]:
    """Describe the call of a constructor with its required arguments, which must all be annotated."""
    callee = callee_of(kind)
    arguments = {name: (callee.annotations.get(name, Any), True, _NO_DEFAULT) for name in callee.required}
    made = _record(kind, arguments, module, around)
    if {} in made["properties"].values() or inspect.isabstract(kind):
        raise NoDataError(f"an object of the class {kind.__name__}")
    members = {MAKE: {"enum": [name_of(kind, module)]}, "args": {**made, "title": f"New {kind.__name__}"}}
    return {**made, "title": f"Make {kind.__name__}", "properties": members, "required": list(members)}


def _fields_of(kind: Any) -> dict[str, tuple[Any, bool, Any]] | None:
    """Return each field's annotation, whether it is required and its default. None means no record."""
    if hasattr(kind, "model_fields"):
        return {
            field.alias or name: (field.annotation, field.is_required(), field.default)
            for name, field in kind.model_fields.items()
        }
    if hasattr(kind, "__total__"):  # A TypedDict.
        written = annotations_of(kind)
        required = getattr(kind, "__required_keys__", written if kind.__total__ else ())
        return {name: (each, name in required, _NO_DEFAULT) for name, each in written.items()}
    if dataclasses.is_dataclass(kind) or hasattr(kind, "_fields"):
        written, parameters = annotations_of(kind), inspect.signature(kind).parameters.values()
        return {
            each.name: (written.get(each.name, Any), each.default is _NO_DEFAULT, each.default)
            for each in parameters
        }
    return None


def _record(
    kind: type, fields: dict[str, tuple[Any, bool, Any]], module: Any, around: tuple[Any, ...]
) -> dict[str, Any]:
    members = {}
    for name, (annotation, _, default) in fields.items():
        try:
            members[name] = type_of_annotation(annotation, module, around)
        except NoDataError:
            if not hasattr(kind, "model_fields"):
                raise
            members[name] = {}  # Such as a URL, which pydantic builds itself.
        if default is None or isinstance(default, (str, int, enum.Enum)):
            # In an argument a `default` would be filled in, which would hide a change of the class's own.
            members[name]["default" if module is None else "x-implied"] = to_json(default)
    required = [name for name, (_, is_required, _) in fields.items() if is_required]
    return {
        "type": "object",
        "title": kind.__name__,
        "properties": members,
        "required": required,
        "additionalProperties": False,
    }
