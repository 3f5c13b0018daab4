"""What a call needs of its contract: the forms of `Input` and `Output`, and two pieces of its code."""

import json
from typing import Any, Protocol

from symbolon_registry.contract.schema_tree import parse_schema
from symbolon_registry.contract.values import completed


class ShapeError(Exception):
    """A value does not fit the contract's `Input` or `Output`."""

    @classmethod
    def at(cls, path: Any, message: str) -> "ShapeError":
        return cls(f"`{'.'.join(map(str, path))}`: {message:.300}" if path else f"{message:.300}")


class Model(Protocol):
    """A pydantic model of schema.py, wherever it runs."""

    def parse(self, value: Any) -> Any:
        """Run the model's validators, and fill in its defaults. Raises ShapeError."""

    def dump(self, parsed: Any) -> Any:
        """Turn what `parse` returned into JSON, with each field under its name in the schema."""


class Shape:
    """An `Input` or an `Output`. A value must match the JSON Schema as it is, and then the model.

    With no arguments, it takes every value.
    """

    def __init__(self, schema: Any = True, model: Model | None = None) -> None:
        import jsonschema_rs  # A fake that answers from the examples does without it.

        self._model = model
        self.members = list(parse_schema(schema).members) if isinstance(schema, dict) else []
        self._validator = jsonschema_rs.validator_for(schema, validate_formats=False, offline=True)

    def parse(self, value: Any) -> Any:
        """Return what the model makes of `value`. Raises ShapeError."""
        if not self._validator.is_valid(value):
            fault = next(iter(self._validator.iter_errors(value)))
            raise ShapeError.at(fault.instance_path, fault.message)
        return self._model.parse(value) if self._model else value

    def dump(self, parsed: Any) -> Any:
        return self._model.dump(parsed) if self._model else parsed

    def with_defaults(self, value: Any, parsed: Any = None) -> Any:
        """Add the members that `value` leaves out, and respell nothing. `parsed` saves parsing it again."""
        full = self.dump(self.parse(value) if parsed is None else parsed)
        return value if full == value else completed(value, full)

    def refused_places(self, value: Any) -> list[list[str | int]]:
        """List the paths in `value` at which the JSON Schema finds a fault."""
        if self._validator.is_valid(value):
            return []
        return [fault.instance_path for fault in self._validator.iter_errors(value)]


class Interface:
    """As it stands, it asks nothing of a call, which suits a document. Subclasses know a contract."""

    def __init__(self, input: Shape | None = None, output: Shape | None = None) -> None:
        self.input = input or Shape()
        self.output = output or Shape()

    def complete(self, value: Any) -> str:
        """Return the JSON that an implementation gets for this input. Raises ShapeError."""
        return json.dumps(self.input.dump(self.input.parse(value)))

    def observe(self, input_json: str, run: dict[str, Any]) -> Any:
        """Reduce what one run of a command line left behind to an output. Raises Breach."""
        return run

    def reference_output(self, input_json: str) -> Any:
        """Return the reference's output, or None if it has none for this input."""
        return None
