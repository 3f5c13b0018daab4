"""A shortcut for a model of schema.py that has no code of its own, such as a validator or a factory.

Such a model is only a description, which pydantic's core carries out. A worker hands that over as JSON, and
the caller's own process then gives the model's answers with no further message. Whatever is not known to be
mere data is left to the worker.
"""

import json
from typing import Any

from pydantic_core import (
    SchemaError,
    SchemaSerializer,
    SchemaValidator,
    ValidationError,
    to_json,
    to_jsonable_python,
)

from symbolon_registry.engine.calls.interface import ShapeError

_LIMITS = {"le", "ge", "lt", "gt", "multiple_of", "min_length", "max_length", "allow_inf_nan"}
_EVERYWHERE = {"type", "ref", "strict", "fail_fast", *_LIMITS}
_SETTINGS = {
    "any": set(),
    "none": set(),
    "bool": set(),
    "int": set(),
    "float": set(),
    "str": {"pattern", "strip_whitespace", "to_lower", "to_upper"},
    "literal": {"expected"},
    "date": set(),
    "time": {"microseconds_precision"},
    "datetime": {"microseconds_precision"},
    "decimal": {"max_digits", "decimal_places"},
    "uuid": {"version"},
    "list": {"items_schema"},
    "dict": {"keys_schema", "values_schema"},
    "nullable": {"schema"},
    "union": {"choices", "mode"},
    "tagged-union": {"choices", "discriminator", "from_attributes"},
    "default": {"schema", "default"},
    "typed-dict": {"fields", "config"},
    "typed-dict-field": {"schema", "required"},
    "definitions": {"schema", "definitions"},
    "definition-ref": {"schema_ref"},
}
"""For each type of core schema that is mere data, the settings that it may have."""
_CONFIG = {"title", "extra_fields_behavior", "strict", "str_strip_whitespace", "allow_inf_nan"}


class _NotPlainError(Exception):
    pass


class PlainModel:
    def __init__(self, description: Any) -> None:
        """Raises ValueError unless `description` is plain. It comes from a stranger's process."""
        try:
            self._validator = SchemaValidator(_plain(description, []))
        except (_NotPlainError, SchemaError, LookupError, TypeError, AttributeError, RecursionError):
            raise ValueError("it describes no plain model") from None

    def parse(self, value: Any) -> Any:
        try:
            return self._validator.validate_json(to_json(value))
        except ValidationError as error:
            first = error.errors()[0]
            raise ShapeError.at(first["loc"], first["msg"]) from None

    def dump(self, parsed: Any) -> Any:
        return to_jsonable_python(parsed)


def plain_description(core_schema: Any) -> Any:
    """Restate a model's core schema as JSON, with dicts in place of its classes. None if it is not plain."""
    try:
        description = _plain(core_schema, core_schema.get("definitions", []))
        return description if json.loads(json.dumps(description, allow_nan=False)) == description else None
    except (_NotPlainError, TypeError, ValueError, SchemaError):
        return None


def _plain(schema: Any, definitions: list[Any]) -> dict[str, Any]:
    node: dict[str, Any] = {key: value for key, value in schema.items() if key != "metadata"}
    if node["type"] == "model":
        node = _as_typed_dict(node, definitions)
    if node["type"] not in _SETTINGS or node.keys() - _EVERYWHERE - _SETTINGS[node["type"]]:
        raise _NotPlainError
    if node.get("config", {}).keys() - _CONFIG:
        raise _NotPlainError
    for key in ("schema", "items_schema", "keys_schema", "values_schema", "fields", "choices", "definitions"):
        if key.endswith("schema") and key in node:
            node[key] = _plain(node[key], definitions)
        elif isinstance(node.get(key), dict):
            node[key] = {name: _plain(child, definitions) for name, child in node[key].items()}
        elif key in node:
            node[key] = [_plain(child, definitions) for child in node[key]]
    return node


def _as_typed_dict(model: dict[str, Any], definitions: list[Any]) -> dict[str, Any]:
    fields = model["schema"]
    if _keys_set(model) - {"type", "cls", "generic_origin", "schema", "config", "ref"}:
        raise _NotPlainError
    if fields["type"] != "model-fields" or _keys_set(fields) - {"type", "fields", "model_name"}:
        raise _NotPlainError
    members = {name: _as_member(field, definitions) for name, field in fields["fields"].items()}
    kept: dict[str, Any] = {key: model[key] for key in ("config", "ref") if key in model}
    return {"type": "typed-dict", "fields": members, **kept}


def _as_member(field: dict[str, Any], definitions: list[Any]) -> dict[str, Any]:
    if _keys_set(field) - {"type", "schema", "metadata", "frozen"}:
        raise _NotPlainError
    schema = dict(field["schema"])
    if schema.get("default_factory") in (list, dict):
        schema["default"] = schema.pop("default_factory")()
        schema.pop("default_factory_takes_data", None)
    elif "default" in schema:
        whole: Any = {"type": "definitions", "schema": schema["schema"], "definitions": definitions}
        serializer = SchemaSerializer(whole)
        schema["default"] = serializer.to_python(
            schema["default"], mode="json", by_alias=True, warnings=False
        )
    return {"type": "typed-dict-field", "schema": schema, "required": schema["type"] != "default"}


def _keys_set(node: dict[str, Any]) -> set[str]:
    """Name the settings that are in force. pydantic also lists some that are off or empty."""
    return {key for key, value in node.items() if value}
