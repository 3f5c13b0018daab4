"""A shortcut for a model of schema.py that has no code of its own, such as a validator or a factory.

Such a model is only a description, which pydantic's core carries out. A worker hands that over as JSON, and
the caller's own process then gives the model's answers with no further message. Whatever is not known to be
mere data is left to the worker.

The description comes from a process that ran a stranger's code, and the caller has no sandbox and no time
limit. So it must be a small tree with no references: a circle of those would overflow the core's stack, and a
chain of them can make one value cost exponential time. A recursive model is therefore left to the worker too.
"""

import json
from collections.abc import Iterator
from itertools import islice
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

_LIMITS = {"le", "ge", "lt", "gt", "min_length", "max_length", "allow_inf_nan"}
_EVERYWHERE = {"type", "strict", "fail_fast", *_LIMITS}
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
    "uuid": set(),
    "list": {"items_schema"},
    "dict": {"keys_schema", "values_schema"},
    "nullable": {"schema"},
    "union": {"choices", "mode"},
    "tagged-union": {"choices", "discriminator", "from_attributes"},
    "default": {"schema", "default"},
    "typed-dict": {"fields", "config", "cls_name"},
    "typed-dict-field": {"schema", "required"},
}
"""For each type of core schema that is mere data, the settings that it may have."""
_CONFIG = {"title", "extra_fields_behavior", "strict", "str_strip_whitespace", "allow_inf_nan"}
_HOLDS_ONE_SCHEMA = ("schema", "items_schema", "keys_schema", "values_schema")
_HOLDS_MANY_SCHEMAS = ("fields", "choices")
_METHODS_THAT_A_WORKER_CALLS = {"model_validate_json", "model_dump"}
_MOST_NODES = 2000
_MOST_DEPTH = 60


class _NotPlainError(Exception):
    pass


class PlainModel:
    def __init__(self, description: Any) -> None:
        """Raises ValueError unless `description` is plain."""
        try:
            _require_plain(description)
            self._validator = SchemaValidator(description)
        except (_NotPlainError, SchemaError, LookupError, TypeError, AttributeError):
            raise ValueError("it describes no plain model") from None

    def parse(self, value: Any) -> Any:
        try:
            return self._validator.validate_json(to_json(value))
        except ValidationError as error:
            first = error.errors()[0]
            raise ShapeError.at(first["loc"], first["msg"]) from None

    def dump(self, parsed: Any) -> Any:
        return to_jsonable_python(parsed)


def _require_plain(description: Any) -> None:
    if len(list(islice(_checked_nodes(description, 0), _MOST_NODES + 1))) > _MOST_NODES:
        raise _NotPlainError


def _checked_nodes(node: Any, depth: int) -> Iterator[Any]:
    if depth > _MOST_DEPTH or node["type"] not in _SETTINGS:
        raise _NotPlainError
    if node.keys() - _EVERYWHERE - _SETTINGS[node["type"]] or node.get("config", {}).keys() - _CONFIG:
        raise _NotPlainError
    yield node
    children = [node[key] for key in _HOLDS_ONE_SCHEMA if key in node]
    for many in (node[key] for key in _HOLDS_MANY_SCHEMAS if key in node):
        children += many.values() if isinstance(many, dict) else many
    for child in children:
        yield from _checked_nodes(child, depth + 1)


def plain_description(core_schema: Any) -> Any:
    """Restate a model's core schema as JSON, with dicts in place of its classes. None if it is not plain."""
    root = core_schema["schema"] if core_schema["type"] == "definitions" else core_schema
    try:
        description = _Describer(core_schema.get("definitions", [])).describe(root)
        _require_plain(description)
        return description if json.loads(json.dumps(description, allow_nan=False)) == description else None
    except (_NotPlainError, SchemaError, AttributeError, TypeError, ValueError, RecursionError):
        return None


class _Describer:
    """Writes each model as a typed dict, in full at every place that refers to it."""

    def __init__(self, definitions: list[Any]) -> None:
        self._definitions = definitions
        # A shared type alias is not among these. It obeys the outermost model's config, which a copy of it
        # inside another model would not.
        self._shared_models = {each["ref"]: each for each in definitions if each["type"] == "model"}
        self._nodes_left = _MOST_NODES

    def describe(self, schema: Any) -> dict[str, Any]:
        self._nodes_left -= 1
        if self._nodes_left < 0:
            raise _NotPlainError
        if _keys_in_force(schema) - {"metadata"} == {"type", "schema_ref"}:
            schema = self._shared_models.get(schema["schema_ref"], schema)
        if schema["type"] == "model":
            schema = self._as_typed_dict(schema)
        node = {key: value for key, value in schema.items() if key not in ("metadata", "ref")}
        for key, value in node.items():
            if key in _HOLDS_ONE_SCHEMA:
                node[key] = self.describe(value)
            elif key in _HOLDS_MANY_SCHEMAS and isinstance(value, dict):
                node[key] = {name: self.describe(child) for name, child in value.items()}
            elif key in _HOLDS_MANY_SCHEMAS:
                node[key] = [self.describe(child) for child in value]
        return node

    def _as_typed_dict(self, model: dict[str, Any]) -> dict[str, Any]:
        fields = model["schema"]
        if _keys_in_force(model) - {"type", "cls", "generic_origin", "schema", "config", "ref", "metadata"}:
            raise _NotPlainError
        if fields["type"] != "model-fields" or _keys_in_force(fields) - {"type", "fields", "model_name"}:
            raise _NotPlainError
        own_classes = (each for each in model["cls"].__mro__ if each.__module__ != "pydantic.main")
        if any(_METHODS_THAT_A_WORKER_CALLS & vars(each).keys() for each in own_classes):
            raise _NotPlainError
        members = {name: self._as_member(field) for name, field in fields["fields"].items()}
        name, config = model["cls"].__name__, model.get("config", {})
        return {"type": "typed-dict", "cls_name": name, "fields": members, "config": config}

    def _as_member(self, field: dict[str, Any]) -> dict[str, Any]:
        """A model does not validate a default, so it is stated as the model would dump it."""
        if _keys_in_force(field) - {"type", "schema", "metadata", "frozen"}:
            raise _NotPlainError
        schema = dict(field["schema"])
        if schema.get("default_factory") in (list, dict):
            schema["default"] = schema.pop("default_factory")()
            schema.pop("default_factory_takes_data", None)
        elif "default" in schema:
            whole: Any = {"type": "definitions", "schema": schema["schema"], "definitions": self._definitions}
            schema["default"] = SchemaSerializer(whole).to_python(
                schema["default"], mode="json", by_alias=True, warnings=False
            )
        return {"type": "typed-dict-field", "schema": schema, "required": schema["type"] != "default"}


def _keys_in_force(node: dict[str, Any]) -> set[str]:
    """pydantic also lists some settings that are off or empty."""
    return {key for key, value in node.items() if value}
