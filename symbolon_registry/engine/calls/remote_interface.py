"""A contract's interface for a process that may run none of its code. A confined worker runs that for it."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from symbolon_registry.contract.layout import MODELS, OBSERVE, SCHEMAS
from symbolon_registry.contract.schema_tree import parse_schema
from symbolon_registry.engine.calls.exceptions import Breach
from symbolon_registry.engine.calls.interface import Interface, Model, Shape, ShapeError
from symbolon_registry.engine.calls.pipeline import Code
from symbolon_registry.engine.calls.plain_models import PlainModel
from symbolon_registry.engine.protocol import Breached, Raised, Returned
from symbolon_registry.support.strict_json import parse_json
from symbolon_registry.support.text import value_at

_MOST_SCHEMA_VALUES = 20_000
_CHANGE_WHAT_A_REF_MEANS = ("$id", "$schema", "$dynamicRef", "$recursiveRef")


class RemoteInterface(Interface):
    """`worker` reaches `worker/serving.py`. Calls of most contracts never need it: see `plain_models`."""

    def __init__(self, files: Mapping[str, bytes], worker: Code, descriptions: Mapping[str, Any]) -> None:
        """`descriptions` are what `describe_models` has returned for this contract."""
        self._worker = worker
        self._has_observer = OBSERVE in files
        super().__init__(*(self._shape(files, name, descriptions.get(name)) for name in ("Input", "Output")))

    def observe(self, input_json: str, run: dict[str, Any]) -> Any:
        return _ask(self._worker, "observe", input_json, run) if self._has_observer else run

    def reference_output(self, input_json: str) -> Any:
        with suppress(Breach):
            return _ask(self._worker, "reference_output", input_json)
        return None

    def _shape(self, files: Mapping[str, bytes], name: str, description: Any) -> Shape:
        schema = parse_json(files[SCHEMAS[name]], SCHEMAS[name])
        if not _is_small_tree(schema):
            return _RemoteShape(schema, self._worker, name)
        model: Model = _RemoteModel(self._worker, name)
        with suppress(ValueError):
            model = PlainModel(description)
        return Shape(schema, model)


def describe_models(worker: Code) -> dict[str, Any]:
    """Ask for the description of each model that is plain. The answer depends on the contract alone."""
    descriptions = _ask(worker, "describe_models")
    return descriptions if isinstance(descriptions, dict) else {}


@dataclass(frozen=True)
class _RemoteModel:
    worker: Code
    name: str

    def parse(self, value: Any) -> Any:
        return _ask(self.worker, "parse_and_dump", self.name, value)

    def dump(self, parsed: Any) -> Any:
        return parsed


class _RemoteShape(Shape):
    """Leaves the JSON Schema to the worker too, which has limits of time and memory."""

    def __init__(self, schema: Any, worker: Code, name: str) -> None:
        super().__init__(True, _RemoteModel(worker, name))
        self._worker, self._name = worker, name
        self.tree = parse_schema(schema)
        self.members = list(self.tree.members)

    def refused_places(self, value: Any) -> list[list[str | int]]:
        return list(_ask(self._worker, "refused_places", self._name, value))


def _is_small_tree(schema: Any) -> bool:
    """Whether a schema stays small with each `$ref` written out, which a recursive one never does.

    Only then is it safe to validate with in this process. Unions that refer to unions can make a short schema
    take exponential time and memory over one wrong value.
    """
    pending = [schema]
    for value in pending:
        if len(pending) > _MOST_SCHEMA_VALUES:
            return False
        if isinstance(value, list):
            pending += value
        elif isinstance(value, dict):
            if any(isinstance(value.get(keyword), str) for keyword in _CHANGE_WHAT_A_REF_MEANS):
                return False
            pending += value.values()
            if isinstance(reference := value.get("$ref"), str):
                match = re.fullmatch(r"#/\$defs/([\w.-]+)", reference)
                if not match or (target := value_at(schema, ["$defs", match[1]])) is None:
                    return False
                pending.append(target)
    return True


def _ask(worker: Code, question: str, *arguments: Any) -> Any:
    match worker(json.dumps([question, *arguments])):
        case Returned(output=answer):
            return answer
        case Raised(type="ShapeError", message=message):
            raise ShapeError(message)
        case Raised(message=message):
            raise Breach(message)
        case reply:
            cause = reply.message if isinstance(reply, Breached) else "exited"
            raise Breach(f"could not be checked: the contract's {MODELS} {cause}")
