"""Reads the two JSON Schemas as a list of named types, spelled in the syntax of some language."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

from symbolon_registry.contract.schema_tree import SchemaNode
from symbolon_registry.contract.values import ABSENT, show
from symbolon_registry.support.text import printable


@dataclass(frozen=True)
class TypeSyntax:
    """How one language writes each kind of type."""

    scalars: Mapping[str, str]
    """By JSON Schema's name, and `any`."""
    literal: Callable[[Any], str]
    array: Callable[[str], str]
    tuple: Callable[[Sequence[str], int], str]
    """Takes the items, and how many of them are required."""
    map: Callable[[str], str]
    open_object: Callable[[str, str], str]
    """Takes the type of an object's named members, and the `map` that all of its members fit."""
    reserved: Collection[str]
    """Names that a definition must not take."""


@dataclass(frozen=True)
class TypedMember:
    name: str
    type: str
    required: bool
    comment: list[str]


@dataclass(frozen=True)
class Definition:
    name: str
    comment: list[str]
    members: list[TypedMember]
    alias: str | None
    """What it stands for, unless it is an object with members."""


def definitions_of(schemas: Mapping[str, SchemaNode], syntax: TypeSyntax) -> list[Definition]:
    """Define a type for each schema, under its key, and those that it needs. The needed ones come first."""
    return _Definer(schemas, syntax).define()


class _Definer:
    """`side` is everywhere the key of the schema that a node lies in: `Input` or `Output`."""

    def __init__(self, schemas: Mapping[str, SchemaNode], syntax: TypeSyntax) -> None:
        self._schemas = schemas
        self._syntax = syntax
        self._taken = {*schemas, *syntax.reserved}
        self._names: dict[tuple[str, str], str] = {}
        """The name that each of the schemas' definitions got, by `_key`."""
        self._pending: list[tuple[str, SchemaNode, str]] = []
        """The name, the node and the side of each type."""
        first, second, *_ = (root.definitions for root in schemas.values())
        self._shares_definitions = all(
            first[name].written == second[name].written for name in first.keys() & second.keys()
        )

    def define(self) -> list[Definition]:
        for side, root in reversed(list(self._schemas.items())):
            # A recursive model is only a reference to its own definition.
            self._names[side, "#"] = self._names[self._key(root.reference or "#", side)] = side
            self._pending.append((side, root.definition or root, side))
        # The pending list grows on the way.
        return [defined for each in self._pending for defined in self._definitions(*each)][::-1]

    def _definitions(self, name: str, node: SchemaNode, side: str) -> list[Definition]:
        """Define `name`. An object that also has typed extra members needs a second type for the others."""
        if not node.members:
            return [Definition(name, _comment(node), [], self._spell(node, name, side))]
        members = [
            TypedMember(
                key, self._spell(each, name + _camel(key), side), key in node.required, _comment(each)
            )
            for key, each in node.members.items()
        ]
        if not node.other_members.written:
            return [Definition(name, _comment(node), members, None)]
        named, extra = (
            self._free_name(f"{name}Members"),
            self._spell(node.other_members, f"{name}Value", side),
        )
        # Neither language can leave the named members out of a map, so its values take their types too.
        whole = self._syntax.map(_union([extra, *(member.type for member in members)]))
        return [
            Definition(name, _comment(node), [], self._syntax.open_object(named, whole)),
            Definition(named, [], members, None),
        ]

    def _spell(self, node: SchemaNode, place: str, side: str) -> str:
        """`place` names an object that the schema writes inline."""
        syntax = self._syntax
        if definition := node.definition:
            if (key := self._key(node.reference, side)) not in self._names:
                self._names[key] = self._add(node.reference, definition, side)
            return self._names[key]
        if node.enum:
            return _union([syntax.literal(value) for value in node.enum])
        if node.alternatives:
            return _union([self._spell(option, place, side) for option in node.alternatives])
        if node.members:
            return self._add(place, node, side)
        if node.leading_items:
            items = [self._spell(item, f"{place}Item", side) for item in node.leading_items]
            # The last items may be left out if they have defaults, as in a named tuple.
            return syntax.tuple(items, node.count("minItems", len(items)))
        if node.type == "array":
            return syntax.array(self._spell(node.other_items, f"{place}Item", side))
        if node.type == "object":
            return syntax.map(self._spell(node.other_members, f"{place}Value", side))
        return syntax.scalars.get(str(node.type), syntax.scalars["any"])

    def _key(self, reference: str, side: str) -> tuple[str, str]:
        """A definition that both sides have alike gets one key, and so one type."""
        return ("" if self._shares_definitions and reference != "#" else side), reference

    def _add(self, wanted: str, node: SchemaNode, side: str) -> str:
        """Queue a type under a free name, and return that."""
        name = self._free_name(wanted)
        self._pending.append((name, node, side))
        return name

    def _free_name(self, wanted: str) -> str:
        name = base = _camel(wanted).lstrip("0123456789") or "Unnamed"
        numbers = count(2)
        while name in self._taken:
            name = f"{base}{next(numbers)}"
        self._taken.add(name)
        return name


def _union(options: Sequence[str]) -> str:
    return " | ".join(dict.fromkeys(options))


def _camel(text: str) -> str:
    return "".join(word[0].upper() + word[1:] for word in re.findall("[A-Za-z0-9]+", text))


def _comment(node: SchemaNode) -> list[str]:
    """The description and the default of this place, as lines with no control character."""
    lines = str(node.written.get("description", "")).strip().expandtabs(4).splitlines()
    if node.if_left_out is not ABSENT:
        lines.append(f"Default: {show(node.if_left_out)}")
    return [printable(line) for line in lines]
