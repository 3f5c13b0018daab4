"""What a call needs of its contract: the forms of `Input` and `Output`, and two pieces of its code."""

import json
import re
from typing import Any, Protocol

from symbolon_registry.contract.schema_tree import parse_schema
from symbolon_registry.contract.values import completed

_CLASS_OF_CHARACTERS = re.compile(r"\\[wds]", re.IGNORECASE)
_TWO_DIALECTS = (
    r" (a schema's pattern is read as in ECMAScript, where \w and \d are ASCII, while pydantic reads Unicode;"
    r" for both to agree, write a class such as [\p{L}\p{N}_] or [0-9])"
)


class ShapeError(Exception):
    """A value does not fit the contract's `Input` or `Output`."""

    @classmethod
    def at(cls, path: Any, message: str, note: str = "") -> "ShapeError":
        place = f"`{'.'.join(map(str, path))}`: " if path else ""
        return cls(f"{place}{message:.300}{note}")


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
        self.tree = parse_schema(schema if isinstance(schema, dict) else {})
        self.members = list(self.tree.members)
        self._validator = jsonschema_rs.validator_for(schema, validate_formats=False, offline=True)

    def parse(self, value: Any) -> Any:
        """Return what the model makes of `value`. Raises ShapeError."""
        if not self._validator.is_valid(value):
            fault = next(iter(self._validator.iter_errors(value)))
            note = _TWO_DIALECTS if _is_refused_as_ascii(fault) else ""
            raise ShapeError.at(fault.instance_path, fault.message, note)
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


def _is_refused_as_ascii(fault: Any) -> bool:
    """Whether `fault`, or one within it, is about other text than ASCII and a pattern such as `\\w`."""
    match fault.kind.as_dict():
        case {"pattern": str(pattern)}:
            return bool(_CLASS_OF_CHARACTERS.search(pattern)) and not fault.instance.isascii()
        case {"context": branches}:
            return any(_is_refused_as_ascii(each) for branch in branches for each in branch)
        case {"error": about_a_key} if fault.kind.name == "propertyNames":
            return _is_refused_as_ascii(about_a_key)
    return False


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
