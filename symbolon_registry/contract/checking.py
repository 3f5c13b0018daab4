"""Holds values to a contract's JSON Schemas. No contract code runs, and a check takes microseconds."""

from collections.abc import Mapping
from typing import Any

import jsonschema_rs

from symbolon_registry.contract.layout import SCHEMAS
from symbolon_registry.contract.schema_tree import SchemaNode, read_tree
from symbolon_registry.contract.schemas import Schema
from symbolon_registry.support.strict_json import parse_json

Place = list[str | int]


class SchemaCheck:
    """The schema of the `model`, which is `Input` or `Output`, in the contract that has these `files`."""

    def __init__(self, files: Mapping[str, bytes], model: str) -> None:
        self._tree = read_tree(files, model)
        self._validator = _validator_for(parse_json(files[SCHEMAS[model]], SCHEMAS[model]))
        self.members = list(self._tree.members)
        self._has_defaults = _validator_for(_demanding(self._tree, only_defaults=True))
        self._has_members = _validator_for(_demanding(self._tree, only_defaults=False))

    def fault(self, value: Any, excused: Place | None = None) -> str | None:
        """Say where and why `value` breaks the schema, unless only at the place that is `excused`."""
        try:
            if self._validator.is_valid(value):
                return None
            faults = (each for each in self._validator.iter_errors(value) if each.instance_path != excused)
            if not (fault := next(faults, None)):
                return None
        except ValueError as error:  # Such as text with a lone surrogate.
            return str(error)
        place = ".".join(map(str, fault.instance_path))
        return f"at `{place:.300}`, {fault.message:.300}" if place else f"{fault.message:.300}"

    def refused_places(self, value: Any) -> list[Place]:
        """List the paths in `value` at which the schema finds a fault."""
        if self._validator.is_valid(value):
            return []
        return [fault.instance_path for fault in self._validator.iter_errors(value)]

    def with_defaults(self, value: Any) -> Any:
        """Fill in the defaults that a valid `value` leaves out. No two results share a default's object."""
        filled = self._tree.fresh_defaults() | value if isinstance(value, dict) else value
        # The validator walks a value many times faster than Python does, and seldom finds more to fill in.
        return filled if self._has_defaults.is_valid(filled) else self._tree.with_defaults(value)

    def may_lack_members(self, value: Any) -> bool:
        """Whether `value` may leave out a member, at any depth. Within a union, it errs towards yes."""
        return not self._has_members.is_valid(value)


def _validator_for(schema: Any) -> "jsonschema_rs.Validator":
    return jsonschema_rs.validator_for(schema, validate_formats=False, offline=True)


def _demanding(root: SchemaNode, *, only_defaults: bool) -> Schema:
    """Make a schema that asks only for members to be there: those of every branch of a union."""

    def demands(node: SchemaNode) -> Schema:
        if node.definition:
            return {"$ref": node.written["$ref"]}
        made: Schema = {"required": list(node.defaults if only_defaults else node.members)}
        if node.members:
            made["properties"] = {name: demands(member) for name, member in node.members.items()}
        if node.other_members.written:
            made["additionalProperties"] = demands(node.other_members)
        if node.leading_items:
            made["prefixItems"] = list(map(demands, node.leading_items))
        if node.other_items.written:
            made["items"] = demands(node.other_items)
        if node.options:
            made["allOf"] = list(map(demands, node.options))
        return made

    return demands(root) | {"$defs": {name: demands(node) for name, node in root.definitions.items()}}
