"""Reads a contract's `schema/*.json` in one spelling, whichever release of pydantic wrote it.

To follow a schema, use `schema_tree`.
"""

import json
from collections.abc import Mapping
from typing import Any

from symbolon_registry.artifacts.kinds import require_code
from symbolon_registry.contract.layout import SCHEMAS
from symbolon_registry.support.errors import InvalidFileError, Problem
from symbolon_registry.support.strict_json import parse_json

Schema = dict[str, Any]

_ONE_SCHEMA = ("additionalProperties", "contains", "contentSchema", "items", "not", "propertyNames")
_LIST_OF_SCHEMAS = ("allOf", "anyOf", "oneOf", "prefixItems")
_TABLE_OF_SCHEMAS = ("$defs", "patternProperties", "properties")
_DECIMAL_PATTERN = "^(?!^[-+.]*$)"


def read_schema(files: Mapping[str, bytes], model: str) -> Schema:
    """The canonical schema of `Input` or `Output`."""
    require_code(files)
    path = SCHEMAS[model]
    if path not in files or not isinstance(schema := parse_json(files[path], path), dict):
        raise InvalidFileError([Problem("the JSON Schema is missing, or is no object", path)])
    return dict(canonical(schema))


def schema_text(schema: Any) -> bytes:
    return json.dumps(schema, indent=2, sort_keys=True).encode() + b"\n"


def canonical(schema: Any) -> Any:
    """Rewrite `schema` in one spelling. Only keywords are touched, never a default or a member's name."""
    if not isinstance(schema, dict):
        return schema
    node = {key: _below(key, value) for key, value in schema.items()}
    match node.get("allOf"):
        case [{"$ref": reference, **others}] if not others and "$ref" not in node:
            node["$ref"] = reference
            del node["allOf"]
    if "const" in node and node.get("enum", [node["const"]]) == [node["const"]]:
        node["enum"] = [node.pop("const")]
    if isinstance(node.get("enum"), list) and all(_is_a(item, node.get("type")) for item in node["enum"]):
        node.pop("type", None)
    if node.get("additionalProperties") is True:
        del node["additionalProperties"]
    if str(node.get("pattern")).startswith(_DECIMAL_PATTERN):
        del node["pattern"]
    return node


def _below(keyword: str, value: Any) -> Any:
    if keyword in _LIST_OF_SCHEMAS and isinstance(value, list):
        return [canonical(item) for item in value]
    if keyword in _TABLE_OF_SCHEMAS and isinstance(value, dict):
        return {name: canonical(item) for name, item in value.items()}
    return canonical(value) if keyword in _ONE_SCHEMA else value


def type_of(value: Any) -> str:
    """The JSON Schema name of a value's type."""
    names = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}
    return names.get(type(value), "null")


def _is_a(value: Any, kind: Any) -> bool:
    return bool(type_of(value) == kind or (type_of(value), kind) == ("integer", "number"))
