"""Compares two JSON Schemas by what they accept.

Accepting fewer values breaks whoever writes the document, and accepting more breaks whoever reads it. Callers
write the input and read the output.
"""

import math
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, Literal

from symbolon_registry.authoring.diffing.changes import Change, Impact
from symbolon_registry.contract.schema_tree import IMPLIED, SchemaNode
from symbolon_registry.contract.schemas import Schema, type_of
from symbolon_registry.contract.values import ABSENT, fingerprint, same, show

Effect = tuple[Impact, Impact]
"""The impact on whoever writes the document, and on whoever reads it."""

_HARMLESS: Effect = ("compatible", "compatible")
_NARROWER: Effect = ("breaking", "compatible")
_WIDER: Effect = ("compatible", "breaking")
_INCOMPATIBLE: Effect = ("breaking", "breaking")
_UNDECIDED: Effect = ("unknown", "unknown")

_ALL_TYPES = {"array", "boolean", "integer", "null", "number", "object", "string"}
_RANGE = (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum"))
_LOWER = ("minLength", "minItems", "minProperties")
_UPPER = ("maxLength", "maxItems", "maxProperties")
_CONSTRAINTS = ("pattern", "format", "multipleOf", "uniqueItems")
_PROSE = {"title", "description", "examples", "deprecated", "$comment", "$defs", "$schema", "discriminator"}
_MEMBERS = ("properties", "required", "additionalProperties")
_STRUCTURE = {"type", "enum", "default", IMPLIED, "items", "prefixItems", *_MEMBERS}
_UNDERSTOOD = {*_LOWER, *_UPPER, *_CONSTRAINTS, *_PROSE, *_STRUCTURE}


def schema_changes(area: Literal["input", "output"], old: SchemaNode, new: SchemaNode) -> Iterator[Change]:
    """Yield each difference once, with its impact on callers and on implementers."""
    for message, (writer, reader) in dict.fromkeys(_SchemaComparison().compare(old, new, "")):
        yield Change(area, message, *((writer, reader) if area == "input" else (reader, writer)))


_Differences = Iterator[tuple[str, Effect]]


class _SchemaComparison:
    """Walks two schemas side by side. `path` leads to the two nodes, and `name` is how a message says it."""

    def __init__(self) -> None:
        self._seen: set[Any] = set()

    def compare(self, old: SchemaNode, new: SchemaNode, path: str) -> _Differences:
        if ABSENT not in (old.if_left_out, new.if_left_out) and not same(old.if_left_out, new.if_left_out):
            change = f"from {show(old.if_left_out)} to {show(new.if_left_out)}"
            yield f"the default of {_name_of(path)} changed {change}", _INCOMPATIBLE
        yield from self._accepted(old, new, path)

    def _accepted(self, old: SchemaNode, new: SchemaNode, path: str) -> _Differences:
        """Compare the values that two nodes accept."""
        # Each pair of definitions is compared once, which also ends the walk through a recursive one.
        if old.reference or new.reference:
            if (pair := fingerprint([old.written, new.written])) in self._seen:
                return
            self._seen.add(pair)
        name = _name_of(path)
        if old.options or new.options:
            yield from self._unions(old, new, path, name)
            return
        yield from _types(_types_of(old), _types_of(new), name)
        yield from _values(old, new, name)
        if shared := _types_of(old) & _types_of(new):
            yield from _range(old, new, name)
            yield from _other_keywords(old.keywords, new.keywords, name)
        if "object" in shared:
            yield from self._members(old, new, path)
            yield from self._other_members(old, new, path, name)
        if "array" in shared:
            yield from self._items(old, new, path, name)

    def _unions(self, old: SchemaNode, new: SchemaNode, path: str, name: str) -> _Differences:
        """Compare two nodes of which at least one is a union, alternative by alternative."""
        if not (_is_plain_union(old) and _is_plain_union(new) and (named := _options_by_name(old, new))):
            if not same(_with_definitions(old), _with_definitions(new)):
                yield f"the alternatives of {name} changed in a way that cannot be compared", _UNDECIDED
            return
        before, after = named
        was, now = ({kind for node in side.values() for kind in _types_of(node)} for side in named)
        yield from _types(was, now, name)
        for key in sorted(before.keys() | after.keys()):
            if key in before and key in after:
                yield from self._accepted(before[key], after[key], path)
                continue
            node = (before | after)[key]
            # If the other side lacks its type altogether, `_types` has reported that.
            if _types_of(node) & was & now:
                verb, effect = ("gained", _WIDER) if key in after else ("lost", _NARROWER)
                yield f"{name} {verb} the alternative {key}", effect if node.reference else _UNDECIDED

    def _members(self, old: SchemaNode, new: SchemaNode, path: str) -> _Differences:
        for key in old.members | new.members:
            below = f"{path}.{key}" if path else key
            was_required, is_required = key in old.required, key in new.required
            if key not in new.members:
                yield f"`{below}` was removed", _INCOMPATIBLE
            elif key not in old.members:
                kind, effect = ("required", _NARROWER) if is_required else ("optional", _HARMLESS)
                yield f"the {kind} member `{below}` was added", effect
            else:
                had, has = (side.members[key].if_left_out is not ABSENT for side in (old, new))
                if is_required and not was_required:
                    yield f"`{below}` is now required", _NARROWER
                elif was_required and not is_required:
                    yield f"`{below}` is now optional", _WIDER
                elif had != has:
                    yield f"`{below}` {'gained' if has else 'lost'} its stated default", _UNDECIDED
                yield from self.compare(old.members[key], new.members[key], below)

    def _other_members(self, old: SchemaNode, new: SchemaNode, path: str, name: str) -> _Differences:
        if not (old.is_closed or new.is_closed):
            if old.other_members.keywords or new.other_members.keywords:
                yield from self.compare(old.other_members, new.other_members, f"{path}.*".lstrip("."))
        elif not old.is_closed:
            yield f"{name} now refuses other members", _NARROWER
        elif not new.is_closed:
            yield f"{name} now allows other members", _WIDER

    def _items(self, old: SchemaNode, new: SchemaNode, path: str, name: str) -> _Differences:
        before, after = old.leading_items, new.leading_items
        if len(before) != len(after):
            yield f"{name} has {len(after)} fixed items, and had {len(before)}", _INCOMPATIBLE
        for place, pair in enumerate(zip(before, after, strict=False)):
            yield from self.compare(*pair, f"{path}[{place}]")
        if "items" in old.keywords or "items" in new.keywords:
            yield from self.compare(old.other_items, new.other_items, f"{path}[]")


def _name_of(path: str) -> str:
    return f"`{path}`" if path else "the whole"


def _types_of(node: SchemaNode) -> set[str]:
    """Return the JSON types that a node accepts. `number` brings `integer` with it."""
    kinds = set(node.types) or set(map(type_of, node.enum)) or _ALL_TYPES
    return kinds | {"integer"} if "number" in kinds else kinds


def _types(before: set[str], after: set[str], name: str) -> _Differences:
    def spelled(kinds: set[str]) -> str:
        if kinds == _ALL_TYPES:
            return "any"
        return " or ".join(sorted(kinds - {"integer"} if "number" in kinds else kinds))

    if before != after:
        effect = _effect_of(narrower=after < before, wider=before < after)
        yield f"the type of {name} changed from {spelled(before)} to {spelled(after)}", effect


def _effect_of(*, narrower: bool, wider: bool) -> Effect:
    if narrower:
        return _NARROWER
    return _WIDER if wider else _INCOMPATIBLE


def _values(old: SchemaNode, new: SchemaNode, name: str) -> _Differences:
    """Compare the `enum` of two nodes."""
    before, after = ({fingerprint(value): value for value in node.enum} for node in (old, new))
    if before and after:
        gained = [show(value) for key, value in after.items() if key not in before]
        lost = [show(value) for key, value in before.items() if key not in after]
        for verb, values, effect in (("gained", gained, _WIDER), ("lost", lost, _NARROWER)):
            if values:
                noun = "values" if len(values) > 1 else "value"
                yield f"{name} {verb} the {noun} {', '.join(values):.200}", effect
    elif after:
        yield f"{name} is now one of a fixed set", _NARROWER
    elif before:
        yield f"{name} is no longer one of a fixed set", _WIDER


def _range(old: SchemaNode, new: SchemaNode, name: str) -> _Differences:
    """Compare the range of numbers."""
    whole = "number" not in _types_of(old) & _types_of(new)
    for (closed, open_), sign, side in zip(_RANGE, (1, -1), ("lower", "upper"), strict=True):
        was, now = (_edge(node, closed, open_, sign, whole=whole) for node in (old, new))
        if was != now:
            told = [
                ", ".join(f"{key} {node.bounds[key]}" for key in (closed, open_) if key in node.bounds)
                for node in (old, new)
            ]
            message = f"the {side} bound of {name} changed from {told[0] or 'none'} to {told[1] or 'none'}"
            yield message, _NARROWER if now > was else _WIDER


def _other_keywords(old: Schema, new: Schema, name: str) -> _Differences:
    """Compare every keyword that is not compared elsewhere."""
    for key in sorted((old.keys() | new.keys()) - _PROSE - _STRUCTURE - {*_RANGE[0], *_RANGE[1]}):
        before, after = old.get(key, ABSENT), new.get(key, ABSENT)
        if not same(before, after):
            message = f"`{key}` of {name} changed from {show(before):.80} to {show(after):.80}"
            yield message, _keyword_effect(key, before, after)
        elif key not in _UNDERSTOOD and "$ref" in f"{key}{before}":
            yield f"`{key}` of {name} refers to definitions that were not compared", _UNDECIDED


def _edge(node: SchemaNode, closed: str, open_: str, sign: int, *, whole: bool) -> tuple[float, bool]:
    """Return one end of a range of numbers, in a form that sorts higher the stricter it is.

    `sign` is 1 for the lower end and -1 for the upper. With `whole`, only integers matter.
    """
    edges = [(sign * node.bounds[key], key == open_) for key in (closed, open_) if key in node.bounds]
    if whole:
        edges = [(math.floor(value) + 1 if is_open else math.ceil(value), False) for value, is_open in edges]
    return max(edges, default=(-math.inf, False))


def _keyword_effect(key: str, before: Any, after: Any) -> Effect:
    """Say whom it breaks that a keyword's value went from `before` to `after`. Either may be ABSENT."""
    if key not in _UNDERSTOOD:
        return _UNDECIDED
    if before is ABSENT or after is ABSENT:
        if key in _LOWER and 0 in (before, after):
            return _HARMLESS
        return _NARROWER if before is ABSENT else _WIDER
    if not {type(before), type(after)} <= {int, float} or (key == "multipleOf" and 0 in (before, after)):
        return _UNDECIDED
    if key == "multipleOf":
        ratio = Fraction(str(after)) / Fraction(str(before))
        return _effect_of(narrower=ratio.denominator == 1, wider=ratio.numerator == 1)
    return _NARROWER if (after > before) == (key in _LOWER) else _WIDER


def _is_plain_union(node: SchemaNode) -> bool:
    """Whether its options say all: none is a union, and no other keyword limits what it accepts.

    A node that is no union counts as a union of one.
    """
    has_limits = node.options and node.keywords.keys() - _PROSE - {"default", "anyOf", "oneOf"}
    return not has_limits and not any(option.options for option in node.options)


def _options_by_name(*unions: SchemaNode) -> list[dict[str, SchemaNode]] | None:
    """Name each side's options so that they can be paired. Return None if two get the same name.

    An option is named by its type, or by its definition where a side has two of that type.
    """

    def kind(node: SchemaNode) -> str:
        return "/".join(sorted(_types_of(node))).replace("integer/number", "integer")

    sides = [union.options or [union] for union in unions]
    counts = [Counter(map(kind, side)) for side in sides]

    def key(node: SchemaNode) -> str:
        is_ambiguous = any(each[kind(node)] > 1 for each in counts)
        return (is_ambiguous and node.reference) or kind(node)

    named = [{key(option): option for option in side} for side in sides]
    return named if [*map(len, named)] == [*map(len, sides)] else None


def _with_definitions(node: SchemaNode) -> Any:
    """Return a node's keywords without its prose, and with every definition that it might refer to."""
    definitions = node.definitions if "$ref" in str(node.keywords) else {}
    keywords = {key: value for key, value in node.keywords.items() if key not in _PROSE}
    return [keywords, {name: each.written for name, each in definitions.items()}]
