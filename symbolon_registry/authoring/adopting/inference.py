"""Infers the type of some JSON values.

A type is a JSON Schema that uses only these forms:

    {}                                                     any JSON value
    {"type": "string", "format": "date"}                   a scalar; text may have a format
    {"enum": [...]}, {"anyOf": [...]}                      one of some values, or of some types
    {"type": "array", "items": ...}                        a list; or a tuple, of a fixed length
    {"type": "object", "additionalProperties": ...}        a mapping
    {"type": "object", "properties": ..., "required": ...} a record, perhaps with a `title`

A record is closed to other members. A member of a result may have a `default`; one of an input has
`x-implied` instead. More keywords guide only the generators: `is_scenario` on a list of steps,
`has_number_keys` on a mapping, and `only` for the sole values to generate, of which there may be none.
Types are built as JSON, and read as a `SchemaNode`.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import filterfalse
from typing import Any

from symbolon_registry.contract.schema_tree import parse_schema
from symbolon_registry.contract.schemas import Schema, type_of
from symbolon_registry.contract.steps import ARGS, CALL, EARLIER_RESULT, MAKE, THEN, Step, steps_in_recipe

_MOST_DEPTH = 4
_MOST_MEMBERS = 20
_FORMATS = {
    **dict.fromkeys(["bytes", "bytearray"], "base64"),
    "Decimal": "decimal",
    "datetime": "date-time",
    "date": "date",
    "time": "time",
    "timedelta": "duration",
    "UUID": "uuid",
}
_VARIED = (*_FORMATS, "tuple", "set", "frozenset", "iter")
"""The standard values that are made from new arguments too. Others, such as a range, may get huge."""


def infer(values: Iterable[Any], depth: int = 0) -> Schema:
    """Find a plain type that holds all of `values`. Those of many kinds, or none at all, give any JSON."""
    by_kind: dict[str, list[Any]] = defaultdict(list)
    recipes: list[Any] = []
    for value in values:
        (recipes if is_recipe(value) else by_kind[type_of(value)]).append(value)
    if recipes:
        others = [value for alike in by_kind.values() for value in alike]
        plain = [_infer_kind(kind, alike, depth) for kind, alike in sorted(by_kind.items())] if others else []
        return union([*plain, *_infer_recipes(recipes, depth)]) if depth <= _MOST_DEPTH else {}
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


def is_recipe(value: Any) -> bool:
    """Whether `value` stands for an argument that has to be made, or for an earlier result."""
    return isinstance(value, dict) and (isinstance(value.get(MAKE), str) or EARLIER_RESULT in value)


def _infer_recipes(recipes: Sequence[dict[str, Any]], depth: int) -> Iterator[Schema]:
    """Yield a record for each thing that is made, and for each number of arguments that it is made with."""
    groups = defaultdict(list)
    for each in recipes:
        given = each.get(ARGS)
        groups[each.get(MAKE), len(given) if isinstance(given, list) else type(given)].append(each)
    for (name, _), alike in groups.items():
        if name is None:
            yield record({EARLIER_RESULT: {"type": "integer"}}) | {"title": "Earlier result", "only": []}
            continue
        found, title = infer_record(alike, depth), name.rpartition(":")[2]
        members = found["properties"] | {MAKE: {"enum": [name]}}
        if isinstance(alike[0].get(ARGS), dict):
            members[ARGS] = infer_record([each[ARGS] for each in alike], depth) | {"title": f"New {title}"}
        elif ARGS in members:
            columns = [
                infer(column, depth + 1) for column in zip(*(each[ARGS] for each in alike), strict=True)
            ]
            members[ARGS] = fixed(
                [{"type": "string", "format": _FORMATS[name]}] if name in _FORMATS else columns
            )
        if ARGS in members and name not in _VARIED and not members[ARGS].get("properties"):
            members[ARGS] = members[ARGS] | {"only": [each[ARGS] for each in alike[:_MOST_MEMBERS]]}
        if steps := [step for each in alike for step in steps_in_recipe(each)]:
            members[THEN] = {"type": "array", "items": _infer_steps(steps, depth + 1)}
        yield found | {"properties": members, "title": f"Make {title}"}


def _infer_steps(steps: Sequence[Step], depth: int) -> Schema:
    arguments = defaultdict(list)
    for step in steps:
        arguments[step.call].append(step.args)
    return union(
        record({CALL: {"enum": [name]}, ARGS: infer_record(each, depth)}) | {"title": f"Then {name}"}
        for name, each in arguments.items()
    )


def fixed(items: Sequence[Schema]) -> Schema:
    """Make the type of a tuple."""
    return {"type": "array", "prefixItems": list(items), "minItems": len(items), "maxItems": len(items)}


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
