"""Makes JSON values near a given one, or from nothing, guided by a JSON Schema.

What it makes is likely to fit the schema, not sure to. No value is changed in place, so they share parts.
"""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from random import Random
from typing import Any

from symbolon_registry.contract.schema_tree import SchemaNode
from symbolon_registry.engine.search.inputs.hints import Hints
from symbolon_registry.engine.search.inputs.patterns import PatternWriter
from symbolon_registry.engine.search.inputs.scalars import TOKEN, Scalars

_TYPES = ("string", "integer", "number", "boolean", "null", "array", "object")
_FORMATS = {"date": "2024-02-29", "date-time": "2024-02-29T23:59:59Z", "time": "23:59:59", "duration": "P1D"}
_FORMATS |= {"uuid": "00000000-0000-4000-8000-000000000000", "uri": "https://example.com/a"}
_MOST_SEEN = 200
_MOST_ITEMS = 130
_DEEPEST = 5


@dataclass
class Slot:
    """A place in the input, such as any item of one list: its schema, and the values seen there."""

    node: SchemaNode
    seen: list[Any] = field(default_factory=list)
    _below: dict[SchemaNode, "Slot"] = field(default_factory=dict)

    @cached_property
    def options(self) -> list["Slot"]:
        return [*map(self._slot, self.node.options)]

    def holding(self, value: Any) -> "Slot":
        """The branch of a union that `value` belongs to."""
        return self if (branch := self.node.branch_for(value)) is self.node else self._slot(branch)

    def member(self, name: str) -> "Slot":
        return self._slot(self.node.member(name))

    def item(self, place: int) -> "Slot":
        return self._slot(self.node.item(place))

    def _slot(self, node: SchemaNode) -> "Slot":
        if node not in self._below:
            self._below[node] = Slot(node)
        return self._below[node]


class Neighbours:
    """See `Scalars` for `hints` and `focus`."""

    def __init__(self, schema: SchemaNode, random: Random, hints: Hints, focus: Hints) -> None:
        self.scalars = Scalars(random, hints, focus)
        self._root = Slot(schema)
        self._random = random
        self._chance = random.random
        self._pick = self.scalars.pick
        self._writers: dict[str, PatternWriter] = {}

    def learn(self, value: Any, slot: Slot | None = None) -> None:
        """Remember the parts of a good input, to put them into others."""
        slot = slot or self._root
        if len(slot.seen) < _MOST_SEEN and value not in slot.seen:
            slot.seen.append(value)
            if isinstance(value, str):
                self.scalars.learn(value)
        slot = slot.holding(value)
        if isinstance(value, dict):
            for name, item in value.items():
                self.learn(item, slot.member(name))
        elif isinstance(value, list):
            for place, item in enumerate(value[:_MOST_SEEN]):
                self.learn(item, slot.item(place))

    def fresh(self) -> Any:
        return self._fresh(self._root, 0)

    def near(self, value: Any) -> Any:
        for _ in range(self._pick((1, 1, 1, 1, 2, 2, 3))):
            value = self._everywhere(value) if self._chance() < 0.08 else self._near(value, self._root)
        return value

    def near_item(self, name: str, item: Any) -> Any:
        """A value near `item`, as an item of the list that the input has under this name."""
        return self._near(item, self._root.member(name).item(0))

    def _everywhere(self, value: Any) -> Any:
        """Change one token wherever it occurs, so that parts which name one another still do."""
        texts = [text for text in texts_in(value) if text]
        if not texts:
            return self._near(value, self._root)
        old = self._pick(texts)
        old = self._pick((old, self._pick(TOKEN.findall(old))))
        return replace_in_texts(value, old, self.scalars.text_near(old), self._root.node)

    def _near(self, value: Any, slot: Slot) -> Any:
        chance = self._chance()
        if slot is not self._root:
            if chance < 0.08 and slot.seen:
                return self._pick(slot.seen)
            if chance > (0.85 if slot.options or not slot.node.types else 0.97):
                return self._fresh(slot, 2)
        slot = slot.holding(value) if slot.options else slot
        if slot.node.enum or value is None:
            return self._fresh(slot, 2)
        if isinstance(value, str):
            return self._near_text(value, slot)
        if isinstance(value, dict):
            return self._near_object(value, slot)
        if isinstance(value, list):
            return self._near_array(value, slot)
        return not value if isinstance(value, bool) else self._near_number(value, slot)

    def _near_text(self, text: str, slot: Slot) -> str:
        if self._chance() < 0.06 and slot.seen and isinstance(other := self._pick(slot.seen), str):
            head, tail = (
                text[: self._random.randint(0, len(text))],
                other[self._random.randint(0, len(other)) :],
            )
            return self._pick((head + tail, text + other, text + tail))
        return self.scalars.text_near(text)

    def _near_number(self, number: float, slot: Slot) -> float:
        bounds = list(slot.node.bounds.values())
        if bounds and self._chance() < 0.1:
            return self._pick(bounds) + self._pick((0, 0, -1, 1))
        is_whole = slot.node.type == "integer" or (isinstance(number, int) and self._chance() < 0.5)
        return self.scalars.number_near(number, whole=is_whole)

    def _near_object(self, value: dict[str, Any], slot: Slot) -> dict[str, Any]:
        if not value or self._chance() < (0.03 if slot.node.members else 0.3):
            return self._with_other_members(value, slot)
        names = list(value)
        name, other = self._pick(names), self._pick(names)
        if slot.node.member(name).enum and self._chance() < 0.7:
            name = self._pick(names)
        start = value[name]
        # Programs compare the members of their input, so two that are nearly equal are an edge.
        if other != name and type(value[other]) is type(start) and self._chance() < 0.25:
            if self._chance() < 0.3:
                return value | {name: value[other], other: self._pick((start, value[other]))}
            start = value[other]
        return value | {name: self._near(start, slot.member(name))}

    def _with_other_members(self, value: dict[str, Any], slot: Slot) -> dict[str, Any]:
        old = self._pick(list(value) or [""])
        rest = {name: item for name, item in value.items() if name != old}
        new = self._pick(list(slot.node.members) or [self.scalars.word(), self.scalars.text_near(old)])
        added = {new: self._fresh(slot.member(new), 2)}
        return self._pick((rest, value | added, added | value, rest | {new: value.get(old, added[new])}))

    def _near_array(self, items: list[Any], slot: Slot) -> list[Any]:
        at = self._random.randint(0, len(items))
        before, after = items[:at], items[at:]
        match self._pick(range(18)) if items else 0:
            case 0 | 1:
                return [*before, self._fresh(slot.item(at), 2), *after]
            case 2:
                return [*before, self._pick(items), *after]
            case 3:
                return [*before, self._near(self._pick(items), slot.item(at)), *after]
            case 4:
                return self._pick((before + after[1:], before, after))
            case 5:
                return self._pick((after + before, before + after[:2][::-1] + after[2:], items[::-1]))
            case 6 if slot.seen and isinstance(other := self._pick(slot.seen), list):
                return self._pick((before, items)) + other[self._random.randint(0, len(other)) :]
            case 7 if self._chance() < 0.3:
                length = min(self.scalars.length(), _MOST_ITEMS)
                return (items * (length // len(items) + 1))[:length]
            case 8 | 9 | 10 | 11 if slot.seen and isinstance(other := self._pick(slot.seen), list) and other:
                return self._grafted(items, other, slot.item(at))[:_MOST_ITEMS]
        at %= len(items)
        return [*items[:at], self._near(items[at], slot.item(at)), *items[at + 1 :]]

    def _grafted(self, items: list[Any], other: list[Any], slot: Slot) -> list[Any]:
        """Join two good lists as a grammar would. One more item seldom leaves a list of tokens valid.

        An operand comes with an operator, a whole expression stands for an operand, and a bracket has a mate.
        """
        at, start = self._random.randrange(len(items)), self._random.randrange(len(other))
        run, one, two = other[start : start + self._pick((2, 2, 3))], self._pick(other), self._fresh(slot, 2)
        ways = (
            items[:at] + other + items[at + 1 :],
            items[:at] + run + items[at:],
            [*items, *other[-2:]],
            [*items, two, one],
            [*items, one, two],
            [*items, *other, self._pick((one, other[-1]))],
            [*items, one, *other],
            [one, *items, two],
        )
        return self._pick(ways)

    def _fresh(self, slot: Slot, depth: int) -> Any:
        if choices := slot.node.enum:
            return self._pick(choices)
        if depth and slot.seen and self._chance() < 0.5:
            return self._pick(slot.seen)
        if depth > 2 * _DEEPEST:
            return None
        if slot.options:
            return self._fresh(self._pick(slot.options), depth + 1)
        match slot.node.type or self._pick(slot.node.types or _TYPES):
            case "string":
                return self._fresh_text(slot)
            case "integer" | "number":
                return self._near_number(0, slot)
            case "boolean":
                return self._chance() < 0.5
            case "array":
                count = slot.node.count("minItems", 0) + (self._pick((0, 1, 2, 3)) if depth < _DEEPEST else 0)
                count = min(count, slot.node.count("maxItems", count), _MOST_ITEMS)
                return [self._fresh(slot.item(place), depth + 1) for place in range(count)]
            case "object":
                return {name: self._fresh(slot.member(name), depth + 1) for name in self._names(slot, depth)}
        return None

    def _names(self, slot: Slot, depth: int) -> list[str]:
        required = slot.node.required
        names = list(slot.node.members) or [self.scalars.word(), self.scalars.word()]
        return [name for name in names if name in required or (depth < _DEEPEST and self._chance() < 0.6)]

    def _fresh_text(self, slot: Slot) -> str:
        if pattern := slot.node.text("pattern"):
            with suppress(re.error):  # A schema's patterns are not always Python's.
                if pattern not in self._writers:
                    self._writers[pattern] = PatternWriter((pattern, 0), [], self._random)
                return self._writers[pattern].write(near_miss=False)
        if sample := _FORMATS.get(slot.node.text("format") or ""):
            return sample
        word = self.scalars.word()
        text = self._pick(("", word, word, self.scalars.text_near(word), self.scalars.text_near(word)))
        return text.ljust(min(slot.node.count("minLength", 0), _MOST_SEEN), "a")


def texts_in(value: Any) -> list[str]:
    """The texts in a JSON value, without the names of members."""
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return [text for item in items for text in texts_in(item)]
    return [value] if isinstance(value, str) else []


def replace_in_texts(value: Any, old: str, new: str, node: SchemaNode) -> Any:
    """Replace `old` in every text and name of `value` that the schema leaves free."""
    node = node.branch_for(value)
    if isinstance(value, list):
        return [replace_in_texts(item, old, new, node.item(place)) for place, item in enumerate(value)]
    if isinstance(value, dict):
        names = {name: name if name in node.members else name.replace(old, new) for name in value}
        return {
            names[name]: replace_in_texts(item, old, new, node.member(name)) for name, item in value.items()
        }
    return value.replace(old, new) if isinstance(value, str) and not node.enum else value


def halfway(one: Any, other: Any) -> Any:
    """A value between two that differ only in numbers, as round as can be. The rest is as in `one`."""
    if isinstance(one, dict) and isinstance(other, dict):
        return {name: halfway(item, other.get(name)) for name, item in one.items()}
    if isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        return list(map(halfway, one, other))
    if type(one) is int and type(other) is int:
        return (one + other) // 2
    if {type(one), type(other)} <= {int, float} and one != other:
        with suppress(OverflowError):
            middles = (round(one / 2 + other / 2, digits) for digits in range(9))
            return next((each for each in middles if min(one, other) < each < max(one, other)), one)
    return one
