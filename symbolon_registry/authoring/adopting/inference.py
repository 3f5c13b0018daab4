"""Infers the type of some JSON values.

A type is a JSON Schema that uses only these forms:

    {}                                                     any JSON value
    {"type": "string", "format": "date"}                   a scalar; text may have a format
    {"enum": [...]}, {"anyOf": [...]}                      one of some values, or of some types
    {"type": "array", "items": ...}                        a list; or a tuple, of a fixed length
    {"type": "object", "additionalProperties": ...}        a mapping
    {"type": "object", "properties": ..., "required": ...} a record, perhaps with a `title`

A record is closed to other members, and its own may have a `default`. Two more keywords guide only the
generators: `is_scenario` on a list of steps, and `has_number_keys` on a mapping. Types are built as JSON, and
read as a `SchemaNode`.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import filterfalse
from typing import Any

from symbolon_registry.contract.schema_tree import parse_schema
from symbolon_registry.contract.schemas import Schema, type_of

_MOST_DEPTH = 4
_MOST_MEMBERS = 20


def infer(values: Iterable[Any], depth: int = 0) -> Schema:
    """Find a plain type that holds all of `values`. Those of many kinds, or none at all, give any JSON."""
    by_kind = defaultdict(list)
    for value in values:
        by_kind[type_of(value)].append(value)
    # `int | float` stays so, since a model would hand 3 to the implementation as 3.0.
    kinds = {kind.replace("integer", "number") for kind in by_kind} - {"null"}
    if not kinds or len(kinds) > 2 or kinds == {"array", "object"} or depth > _MOST_DEPTH:
        return {}
    ordered = sorted(by_kind, key=lambda kind: (kind == "null", kind))
    return union([_infer_kind(kind, by_kind[kind], depth) for kind in ordered])


def infer_record(objects: Sequence[Mapping[str, Any]], depth: int = 0) -> Schema:
    """Make a record of every member that occurs. Those that all of `objects` have are required."""
    columns = defaultdict(list)
    for each in objects:
        for name, value in each.items():
            columns[name].append(value)
    members = {name: infer(values, depth + 1) for name, values in columns.items()}
    return record(members, [name for name, values in columns.items() if len(values) == len(objects)])


def _infer_kind(kind: str, values: list[Any], depth: int) -> Schema:
    if kind == "array":
        return {"type": kind, "items": infer((item for value in values for item in value), depth + 1)}
    if kind != "object":
        return {"type": kind}
    if _are_records(values):
        return infer_record(values, depth)
    items = (item for value in values for item in value.values())
    return {"type": kind, "additionalProperties": infer(items, depth + 1)}


def _are_records(objects: Sequence[dict[str, Any]]) -> bool:
    """Keys are taken for the names of members only if different objects all have the same ones."""
    first = objects[0]
    return (
        0 < len(first) <= _MOST_MEMBERS
        and all(each.keys() == first.keys() for each in objects)
        and any(each != first for each in objects)
    )


def record(members: Mapping[str, Schema], required: Iterable[str] | None = None) -> Schema:
    names = members if required is None else required
    return {
        "type": "object",
        "properties": dict(members),
        "required": list(names),
        "additionalProperties": False,
    }


def union(options: Iterable[Schema]) -> Schema:
    distinct: list[Schema] = []
    for option in options:
        distinct += [each for each in option.get("anyOf", [option]) if each not in distinct]
    if {} in distinct:
        return {}
    return distinct[0] if len(distinct) == 1 else {"anyOf": distinct}


def widened(schema: Schema, values: Iterable[Any]) -> Schema:
    """Extend a declared type to hold `values`, since annotations are not always true."""
    misfits = list(filterfalse(parse_schema(schema).fits, values))
    if not misfits:
        return schema
    return union([schema, {"type": "null"} if all(each is None for each in misfits) else infer(misfits)])
