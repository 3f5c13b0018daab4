"""Builds an argument from JSON, by what its annotation names."""

from __future__ import annotations

import base64
import collections
import dataclasses
import datetime
import decimal
import enum
import functools
import inspect
import json
import pathlib
import re
import typing
import uuid
from collections import abc
from typing import Any

from .results import CallingError
from .signatures import EMPTY, annotations_of, callee_of, taken_apart

_fields_of = functools.lru_cache(maxsize=None)(annotations_of)


def from_json(value: Any, annotation: Any) -> Any:
    """Build what `annotation` names from a JSON value. Raises ValueError for text that spells no such thing.

    Nothing is checked: a value of another shape than the annotation's is passed on as it is.
    """
    kind, parts = taken_apart(annotation)
    if kind is EMPTY or not isinstance(value, (str, int, float, list, dict)):
        return value
    if kind is typing.Union:
        return _from_union(value, parts)
    if kind is typing.Literal:
        return next((part for part in parts if isinstance(part, enum.Enum) and part.value == value), value)
    if not isinstance(kind, type) or not _has_shape_of(value, kind):
        return value
    if issubclass(kind, enum.Enum):
        is_name = isinstance(value, str) and all(each.value != value for each in kind)
        return kind[str(value)] if is_name and value in kind.__members__ else kind(value)
    if hasattr(kind, "model_validate_json"):
        return kind.model_validate_json(json.dumps(value))
    if isinstance(value, dict):
        return _from_object(value, kind, parts)
    return _from_array(value, kind, parts) if isinstance(value, list) else _from_scalar(value, kind)


_FROM_TEXT = (str, bytes, bytearray, datetime.date, datetime.time, uuid.UUID, pathlib.PurePath)


def _has_shape_of(value: Any, kind: type) -> bool:
    """Whether `value` is the sort of JSON that a `kind` is built from."""
    if issubclass(kind, enum.Enum) or (
        hasattr(kind, "__pydantic_root_model__") and kind.__pydantic_root_model__
    ):
        return True
    if isinstance(value, dict):
        is_record = dataclasses.is_dataclass(kind) or hasattr(kind, "_fields")
        return is_record or issubclass(kind, abc.Mapping) or hasattr(kind, "model_validate_json")
    if isinstance(value, list) and kind in (bytes, bytearray):
        return all(type(item) is int and 0 <= item < 256 for item in value)
    if isinstance(value, list):
        is_iterable = issubclass(kind, (abc.Sequence, abc.Set)) or kind.__module__ == abc.__name__
        return is_iterable and not issubclass(kind, (abc.Mapping, *_FROM_TEXT))
    if isinstance(value, bool):
        return kind is bool
    if issubclass(kind, (decimal.Decimal, datetime.timedelta)):
        return True
    return issubclass(kind, _FROM_TEXT) if isinstance(value, str) else kind in (int, float)


def _from_union(value: Any, options: tuple[Any, ...]) -> Any:
    """A scalar that the union takes as it is stays so. Otherwise the first option that can be built wins."""
    kinds = [taken_apart(option) for option in options]
    if not isinstance(value, (dict, list)) and any(kind in (type(value), Any) for kind, _ in kinds):
        return value
    if any(kind is typing.Literal and value in parts for kind, parts in kinds):
        return value
    failures = []
    for place, (kind, _) in enumerate(kinds):
        if kind is typing.Union or (isinstance(kind, type) and _has_shape_of(value, kind)):
            try:
                return from_json(value, options[place])
            except (CallingError, ValueError) as error:
                failures.append(error)
    if failures:
        raise failures[0]
    return value


def _from_object(value: dict[str, Any], kind: Any, parts: tuple[Any, ...]) -> Any:
    if not issubclass(kind, abc.Mapping):
        return callee_of(kind).by_name(kind, value, from_json)
    if hasattr(kind, "__total__"):  # A TypedDict.
        fields = _fields_of(kind)
        return {name: from_json(item, fields.get(name, EMPTY)) for name, item in value.items()}
    keys, items = (*parts, EMPTY, EMPTY)[:2]
    built = {_from_key(key, keys): from_json(item, items) for key, item in value.items()}
    return kind(built) if kind in (collections.OrderedDict, collections.Counter) else built


def _from_key(key: str, annotation: Any) -> Any:
    kind, _ = taken_apart(annotation)
    is_number = isinstance(kind, type) and issubclass(kind, (int, float))
    return from_json(json.loads(key) if is_number else key, annotation)


def _from_array(value: list[Any], kind: Any, parts: tuple[Any, ...]) -> Any:
    if hasattr(kind, "_fields"):
        return callee_of(kind).by_position(kind, value, from_json)
    if not (kind is tuple and len(parts) == len(value) and ... not in parts):
        parts = (parts[0] if parts else EMPTY,) * len(value)
    items = [from_json(item, parts[place]) for place, item in enumerate(value)]
    if not inspect.isabstract(kind):
        return kind(items)
    if issubclass(kind, abc.Set):
        return set(items)
    return iter(items) if issubclass(kind, abc.Iterator) else items


def _from_scalar(value: Any, kind: Any) -> Any:
    if issubclass(kind, (bytes, bytearray)):
        return kind(base64.b64decode(value, validate=True))
    if issubclass(kind, decimal.Decimal):
        try:
            return kind(str(value))
        except decimal.InvalidOperation:
            raise ValueError(f"{value!r:.60} is no decimal number") from None
    if issubclass(kind, (datetime.date, datetime.time)):
        return kind.fromisoformat(re.sub("[Zz]$", "+00:00", value))
    if issubclass(kind, datetime.timedelta):
        return _duration(value) if isinstance(value, str) else kind(seconds=value)
    if kind is int:
        return int(value) if value == int(value) else value
    if kind is float:
        return float(value) if abs(value) <= 2**53 else value
    return kind(value)


def _duration(text: str) -> datetime.timedelta:
    """Read an ISO 8601 duration. As in pydantic, a year has 365 days and a month 30."""
    date, time = ("".join(rf"(?:(\d+(?:\.\d+)?){unit})?" for unit in units) for units in ("YMWD", "HMS"))
    found = re.fullmatch(rf"([-+]?)P(?=.*\d){date}(?:T{time})?", text)
    if not found:
        raise ValueError(f"{text!r:.60} is no ISO 8601 duration")
    years, months, weeks, days, hours, minutes, seconds = (float(each or 0) for each in found.groups()[1:])
    size = datetime.timedelta(365 * years + 30 * months + days, seconds, 0, 0, minutes, hours, weeks)
    return -size if found[1] == "-" else size
