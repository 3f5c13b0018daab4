"""A contract's interface in a worker, where its schema.py, observe.py and reference may run."""

import json
import re
from contextlib import suppress
from functools import cached_property
from typing import Any

from pydantic import AliasChoices, BaseModel, ValidationError
from pydantic_core import to_jsonable_python

from symbolon_registry.contract.layout import MANIFEST, MODELS, OBSERVE, REFERENCE, SCHEMAS
from symbolon_registry.contract.manifest import read_manifest
from symbolon_registry.engine.calls.exceptions import Breach
from symbolon_registry.engine.calls.interface import Interface, Shape, ShapeError
from symbolon_registry.engine.hosts.python_host import json_breach
from symbolon_registry.engine.worker.folder import ContractFolder
from symbolon_registry.support.strict_json import parse_json


class LocalInterface(Interface):
    def __init__(self, folder: ContractFolder, *, stale_schemas: bool) -> None:
        """With `stale_schemas`, the JSON Schemas are those that schema.py gives, and not the stored ones."""
        module = folder.load(MODELS)
        _write_names_as_they_are_read(vars(module).values())
        self.models: dict[str, type[BaseModel]] = {name: getattr(module, name) for name in SCHEMAS}
        self._folder = folder
        inputs, outputs = (
            model.model_json_schema() if stale_schemas else stored_schema(folder, name)
            for name, model in self.models.items()
        )
        super().__init__(_InputShape(inputs, module.Input), Shape(outputs, PydanticModel(module.Output)))

    def observe(self, input_json: str, run: dict[str, Any]) -> Any:
        if not (self._folder.root / OBSERVE).exists():
            return run
        try:
            return plain_json(self._folder.load(OBSERVE).observe(json.loads(input_json), run))
        except Exception as error:
            message = f"gave a result that {OBSERVE} could not read: {self._folder.describe(error)}"
            raise Breach(message, error) from None

    def reference_output(self, input_json: str) -> Any:
        with suppress(Exception, SystemExit, Breach):
            return plain_json(self._reference(json.loads(input_json)))
        return None

    @cached_property
    def _reference(self) -> Any:
        """The reference's function. None if it does not load, so that it is not tried for each call."""
        with suppress(Exception, SystemExit):
            name = read_manifest({MANIFEST: self._folder.read(MANIFEST) or b""}).entrypoint.function
            return getattr(self._folder.load(REFERENCE), name)
        return None


def plain_json(returned: Any) -> Any:
    """Copy a result as if it had come from another process, so that a subclass of `str` becomes a `str`."""
    if fault := json_breach(returned):
        raise Breach(fault)
    try:
        return json.loads(json.dumps(returned))
    except Exception as error:
        raise Breach(f"returned a value that cannot be checked: {type(error).__name__}") from None


class PydanticModel:
    def __init__(self, model: type[BaseModel]) -> None:
        self._class = model

    def parse(self, value: Any) -> Any:
        try:
            return self._class.model_validate_json(json.dumps(value))
        except ValidationError as error:
            first = error.errors()[0]
            raise ShapeError.at(first["loc"], first["msg"]) from None
        except Exception as error:
            raise ShapeError(f"a validator in {MODELS} raised {type(error).__name__}: {error}") from None

    def dump(self, parsed: Any) -> Any:
        return parsed.model_dump(mode="json", by_alias=True, round_trip=True, warnings=False)


class _InputShape(Shape):
    """Dumps an instance as JSON that reads back as it, although a model may mask or exclude a field."""

    def __init__(self, schema: Any, model: type[BaseModel]) -> None:
        super().__init__(schema, PydanticModel(model))
        self._class = model

    def dump(self, parsed: Any) -> Any:
        dumped = super().dump(parsed)
        if not self._has_serializers or self._reads_as(dumped, parsed):
            return dumped
        return held if self._reads_as(held := _held(parsed), parsed) else dumped

    @cached_property
    def _has_serializers(self) -> bool:
        """Whether the model customises its dumps. Most do not, and need no second reading of each input."""
        schema = repr(self._class.__pydantic_core_schema__)
        return bool(re.search("'serialization'|'serialization_exclude(_if)?': (?!None|False)", schema))

    def _reads_as(self, value: Any, instance: BaseModel) -> bool:
        with suppress(ShapeError, ValueError):
            return bool(vars(self.parse(value)) == vars(instance))
        return False


def _held(value: Any) -> Any:
    """What a model holds, as JSON, with none of its serializers in the way."""
    if isinstance(value, BaseModel):
        names = {name: field.serialization_alias or name for name, field in type(value).model_fields.items()}
        return {names.get(name, name): _held(item) for name, item in value}
    if isinstance(value, dict):
        return to_jsonable_python({key: _held(item) for key, item in value.items()})
    if isinstance(value, list | tuple):
        return [_held(item) for item in value]
    secret = getattr(value, "get_secret_value", None)
    return to_jsonable_python(secret() if secret else value, fallback=str)


def model_named(folder: ContractFolder, name: str) -> type[BaseModel] | None:
    model = getattr(folder.load(MODELS), name, None)
    return model if isinstance(model, type) and issubclass(model, BaseModel) else None


def stored_schema(folder: ContractFolder, name: str) -> Any:
    return parse_json(folder.read(SCHEMAS[name]) or b"", SCHEMAS[name])


def _write_names_as_they_are_read(members: Any) -> None:
    """A field's JSON name is the one in the schema, even where the model would dump it under another."""
    models = [item for item in members if isinstance(item, type) and issubclass(item, BaseModel)]
    models = [model for model in models if model.__module__ == "schema"]
    changed = False
    for model in models:
        for name, field in model.model_fields.items():
            read_as = field.validation_alias or name
            read_as = read_as.choices[0] if isinstance(read_as, AliasChoices) else read_as
            if isinstance(read_as, str) and read_as != (field.serialization_alias or name):
                field.serialization_alias, changed = read_as, True
    for model in models if changed else ():
        model.model_rebuild(force=True)
