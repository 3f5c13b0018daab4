"""Generates small inputs of a type, which resemble the values that were seen.

A generator is the source of a Hypothesis strategy. It is written into `properties.py`, and `values_of` runs
that same source, so a range can be tried before it is written down.
"""

import base64
import datetime as dt
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from symbolon_registry.authoring.adopting.source_text import (
    Brackets,
    Expression,
    call,
    literal,
    mapping,
    prefixed,
)
from symbolon_registry.contract.schema_tree import SchemaNode, parse_schema
from symbolon_registry.contract.schemas import Schema, type_of
from symbolon_registry.contract.steps import EARLIER_RESULT
from symbolon_registry.contract.values import ABSENT

_ALPHABET = "abcABC019 .,-_/\né"
_WORDS = ("a", "b", "Abc", "abc cab", " A, b-c ", "10", "a_b/c.9", "é")
_MOST_SEEN = 200
_MOST_SAMPLES = 8
_LONGEST_SAMPLE = 80
_MOST_CHARACTERS = 60
_FORMATS = {
    "date": "st.dates(dt.date(1900, 1, 1), dt.date(2100, 1, 1)).map(str)",
    "date-time": "st.datetimes(dt.datetime(1971, 1, 1), dt.datetime(2100, 1, 1)).map(dt.datetime.isoformat)",
    "time": "st.times().map(str)",
    "duration": 'st.integers(0, 10**7).map("PT{}S".format)',
    "decimal": "st.decimals(-100, 1000, places=2).map(str)",
    "uuid": "st.uuids().map(str)",
    "base64": "st.binary(max_size=20).map(lambda raw: base64.b64encode(raw).decode())",
}


@dataclass(frozen=True)
class Bounds:
    """How large generated values get. A number may well be a width or a count, so none is huge."""

    lowest: int
    highest: int
    characters: int
    items: int
    follows_seen: bool = False
    """Numbers also range as far as those that were seen."""


WIDE = Bounds(-100, 1000, characters=30, items=6, follows_seen=True)
MODEST = Bounds(-10, 100, characters=20, items=5)
NARROW = Bounds(-3, 15, characters=10, items=4)
POSITIVE = Bounds(1, 15, characters=10, items=4)
TINY = Bounds(1, 4, characters=4, items=2)


def strategy_for(schema: Schema, seen: Sequence[Any], bounds: Bounds) -> Expression:
    """Generate values of the type `schema`. Short ones among `seen` come up again, in new combinations."""
    return _strategy(parse_schema(schema), seen, bounds)


def can_generate(node: SchemaNode) -> bool:
    """A reference to an earlier result cannot be, nor can what requires one."""
    if node.options:
        return any(map(can_generate, node.options))
    return node.keywords.get("only") != [] and all(can_generate(node.members[name]) for name in node.required)


def sampled(values: Sequence[Any]) -> Expression:
    if len(values) == 1:
        return call("st.just", literal(values[0]))
    return call("st.sampled_from", literal(list(values)))


def values_of(strategy: Expression, count: int) -> list[Any]:
    """Draw up to `count` values, the same ones on every run."""
    _prepare_hypothesis()
    from hypothesis import HealthCheck, Phase, given, seed, settings, strategies

    values = []

    @seed(0)
    @settings(
        max_examples=count,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
        database=None,
        deadline=None,
    )
    # The source is this module's own, and holds the user's values only as literals.
    @given(eval(str(strategy), {"st": strategies, "dt": dt, "base64": base64}))
    def collect(value: Any) -> None:
        values.append(value)

    collect()
    return values


@cache
def _prepare_hypothesis() -> None:
    """It is slow to import, and a table of cases needs only the source of a strategy."""
    from symbolon_registry.engine.worker.generation import prepare

    prepare()


def _strategy(node: SchemaNode, seen: Sequence[Any], bounds: Bounds) -> Expression:
    if only := node.keywords.get("only"):
        return sampled(only)
    some = seen[:: 1 + len(seen) // _MOST_SEEN]
    implied = [] if node.implied is ABSENT else [node.implied]
    seen = [value for value in [*implied, *some] if node.fits(value)]
    if node.options:
        return _one_of([_strategy(option, seen, bounds) for option in node.options if can_generate(option)])
    if node.enum:
        return sampled(node.enum)
    if node.type in ("null", "boolean"):
        return "st.none()" if node.type == "null" else "st.booleans()"
    if node.is_closed:
        return _record(node, seen, bounds)
    if node.leading_items and node.keywords.get("is_scenario"):
        first = _strategy(node.leading_items[0], [steps[0] for steps in seen if steps], bounds)
        later = _strategy(node.other_items, [step for steps in seen for step in steps[1:]], bounds)
        steps = call("st.lists", later, f"max_size={bounds.items}")
        return call("st.builds", "lambda first, later: [first, *later]", first, steps)
    if node.leading_items:
        items = (
            _strategy(item, [each[at] for each in seen], bounds) for at, item in enumerate(node.leading_items)
        )
        return call("st.builds", "list", call("st.tuples", *items))
    fresh = _fresh(node, seen, bounds)
    samples = [] if node.keywords.get("is_scenario") else _samples(seen)
    return _one_of([sampled(samples), fresh]) if samples else fresh


def _one_of(options: Sequence[Expression]) -> Expression:
    strategies: list[Expression] = []
    for each in options:
        strategies += each.items if isinstance(each, Brackets) and each.opening == "st.one_of(" else [each]
    return options[0] if len(options) == 1 else call("st.one_of", *strategies)


def _samples(seen: Sequence[Any]) -> list[Any]:
    short = {
        text: value
        for value in seen
        if len(text := json.dumps(value)) <= _LONGEST_SAMPLE and EARLIER_RESULT not in text
    }
    step = max(1, len(short) // _MOST_SAMPLES)
    return list(short.values())[::step][:_MOST_SAMPLES]


def _fresh(node: SchemaNode, seen: Sequence[Any], bounds: Bounds) -> Expression:
    match node.type:
        case "array":
            items = _strategy(node.other_items, [each for value in seen for each in value], bounds)
            most = 3 * bounds.items if node.keywords.get("is_scenario") else bounds.items
            return call("st.lists", items, f"max_size={most}")
        case "object":
            names = _samples([key for value in seen for key in value])
            keys = sampled(
                [*dict.fromkeys([*names, *("12" if node.keywords.get("has_number_keys") else "ab")])]
            )
            items = _strategy(node.other_members, [each for value in seen for each in value.values()], bounds)
            return call("st.dictionaries", keys, items, f"max_size={bounds.items}")
        case "string":
            return _FORMATS.get(node.text("format") or "") or _text(seen, bounds)
        case "integer" | "number":
            return _number(node.type, seen, bounds)
    kinds = {type_of(value) for value in seen} & {"null", "boolean", "number"} | {"integer", "string"}
    return _one_of([strategy_for({"type": kind}, [], bounds) for kind in sorted(kinds)])


def _record(node: SchemaNode, seen: Sequence[Any], bounds: Bounds) -> Expression:
    required, optional = {}, {}
    for name, member in node.members.items():
        if not can_generate(member):
            continue
        values = [each[name] for each in seen if name in each]
        if name in node.required:
            required[name] = _strategy(member, values, bounds)
        else:
            optional[name] = _strategy(member, values, bounds)
    others = [prefixed("optional=", mapping(optional.items()))] if optional else []
    return call("st.fixed_dictionaries", mapping(required.items()), *others)


def _text(seen: Sequence[str], bounds: Bounds) -> Expression:
    """Where no text was seen, a few ordinary words stand in, since they make readable examples."""
    alphabet = "".join(sorted([*dict.fromkeys(_ALPHABET + "".join(seen))][:_MOST_CHARACTERS]))
    text = call("st.text", literal(alphabet), f"max_size={bounds.characters}")
    words = [word for word in _WORDS if len(word) <= bounds.characters]
    return text if seen else _one_of([sampled(words), text])


def _number(kind: str, seen: Sequence[float], bounds: Bounds) -> Expression:
    ends = [bounds.lowest, bounds.highest, *(map(int, seen) if bounds.follows_seen else ())]
    low, high = max(min(ends), -(2**53)), min(max(ends), 2**53)
    if kind == "integer":
        return f"st.integers({low}, {high})"
    # Hundredths, since a step or a divisor of 1e-300 would stall ordinary code.
    return f"st.integers({low * 100}, {high * 100}).map(lambda n: n / 100)"
