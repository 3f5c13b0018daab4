"""A contract's interface for a process that may run none of its code. A confined worker runs that for it."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from symbolon_registry.contract.layout import MODELS, OBSERVE, SCHEMAS
from symbolon_registry.engine.calls.exceptions import Breach
from symbolon_registry.engine.calls.interface import Interface, Model, Shape, ShapeError
from symbolon_registry.engine.calls.pipeline import Code
from symbolon_registry.engine.calls.plain_models import PlainModel
from symbolon_registry.engine.protocol import Breached, Raised, Returned
from symbolon_registry.support.strict_json import parse_json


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
        model: Model = _RemoteModel(self._worker, name)
        with suppress(ValueError):
            model = PlainModel(description)
        return Shape(parse_json(files[SCHEMAS[name]], SCHEMAS[name]), model)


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
