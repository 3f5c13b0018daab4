"""Finds the rows of a table in JSON or JSON Lines, where they may lie in groups that share members."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from symbolon_registry.authoring.adopting.columns import Columns
from symbolon_registry.support.strict_json import loads


@dataclass(frozen=True)
class CaseRow:
    place: str
    members: Mapping[str, Any] = field(default_factory=dict)
    fault: str | None = None
    """Why it cannot be read."""
    is_malformed: bool = False
    """The fault is a slip in the file, so the row may be a case that its author wants."""


class _Unreadable:
    """Stands for a part of a JSON document that strict JSON forbids, so that only its row is lost."""

    def __init__(self, reason: str) -> None:
        self.reason = reason


def json_rows(text: str, columns: Columns) -> list[CaseRow]:
    """Read a JSON document. Raises ValueError if it is malformed."""
    try:
        document = json.loads(text, object_pairs_hook=_object)
        return _rows_in(document, "", {}, columns) or list(_items(document, "", {}, columns))
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def json_lines_rows(text: str, columns: Columns) -> Iterator[CaseRow]:
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if not line.strip():
            continue
        try:
            value = loads(line)
        except json.JSONDecodeError as error:
            yield CaseRow(f"line {number}", fault=f"it is not valid JSON: {error.msg}", is_malformed=True)
        except ValueError as error:
            yield CaseRow(f"line {number}", fault=f"it is not strict JSON: {error}")
        else:
            yield from _item(value, f"line {number}", {}, columns)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        members[key] = _Unreadable(f"duplicate key {key!r:.80}") if key in members else value
    return members


def _rows_in(node: Any, place: str, shared: Mapping[str, Any], columns: Columns) -> list[CaseRow]:
    """Find the rows at or below `node`. There are none unless at least one of them has an outcome."""
    if isinstance(node, list):
        rows = list(_items(node, place, shared, columns))
        return rows if any(columns.outcomes & row.members.keys() for row in rows) else []
    if not isinstance(node, dict):
        return []
    if columns.outcomes & node.keys():
        return [_row(place or "the file", {**shared, **node}, columns)]
    shared = {**shared, **{key: node[key] for key in columns.named if key in node}}
    groups = ((key, item) for key, item in node.items() if key not in shared)
    return [row for key, item in groups for row in _rows_in(item, _below(place, key), shared, columns)]


def _items(node: Any, place: str, shared: Mapping[str, Any], columns: Columns) -> Iterator[CaseRow]:
    if isinstance(node, dict):
        for key, item in node.items():
            yield from _item(item, _below(place, key), shared, columns)
    for number, item in enumerate(node if isinstance(node, list) else (), 1):
        yield from _item(item, _below(place, f"row {number}"), shared, columns)


def _item(item: Any, place: str, shared: Mapping[str, Any], columns: Columns) -> list[CaseRow]:
    """Read an item of a list, which is a row unless it holds rows."""
    if isinstance(item, list) and any(map(str.isdecimal, columns.outcomes)):
        item = {str(position): value for position, value in enumerate(item)}
    if rows := _rows_in(item, place, shared, columns):
        return rows
    if isinstance(item, list):
        item = {str(position): value for position, value in enumerate(item)}
    if isinstance(item, dict):
        return [_row(place, {**shared, **item}, columns)]
    return [CaseRow(place, fault="it is neither an object nor a list")]


def _row(place: str, members: Mapping[str, Any], columns: Columns) -> CaseRow:
    def refuse(part: _Unreadable) -> None:
        raise ValueError(part.reason)

    used = {key: members[key] for key in columns.named if key in members} if columns.inputs else {}
    used |= {key: item for key, item in members.items() if not columns.inputs or key in columns.outcomes}
    try:
        loads(json.dumps(used, default=refuse))
    except ValueError as error:
        return CaseRow(place, members, f"it is not strict JSON: {error}")
    return CaseRow(place, members)


def _below(place: str, part: str) -> str:
    return f"{place}, {part:.60}" if place else f"{part:.60}"
