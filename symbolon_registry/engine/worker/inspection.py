"""The checks that need no subject: models, schemas, examples and the mutants' source."""

import os
from collections.abc import Callable, Iterator
from typing import Any

from symbolon_registry.contract import command_line
from symbolon_registry.contract.examples import Example, scan_examples
from symbolon_registry.contract.layout import (
    EXAMPLES,
    MODELS,
    OBSERVE,
    SCHEMAS,
)
from symbolon_registry.contract.mutants import mutant_files, read_mutants
from symbolon_registry.contract.schema_tree import parse_schema
from symbolon_registry.contract.schemas import canonical
from symbolon_registry.contract.values import fingerprint, mismatches, show
from symbolon_registry.engine.calls.interface import Shape, ShapeError
from symbolon_registry.engine.protocol import LOAD, Event, Inspection, SpecSettings, Started
from symbolon_registry.engine.worker.folder import ContractFolder
from symbolon_registry.engine.worker.interface import PydanticModel, model_named, stored_schema
from symbolon_registry.support.errors import InvalidFileError, Problem

_REGENERATE = "run `symbolon schema DIR`"


class Inspector:
    def __init__(self, folder: ContractFolder, settings: SpecSettings, emit: Callable[[Event], None]) -> None:
        self._folder = folder
        self._settings = settings
        self._emit = emit
        self._sizes = {
            folder.relative(os.path.join(parent, name)): os.path.getsize(os.path.join(parent, name))
            for parent, _, names in os.walk(folder.root)
            for name in names
        }
        self._problems: dict[str, list[Problem]] = {}

    def inspect(self) -> Inspection:
        generated = self._models()
        shapes = {name: self._shape(name, generated.get(name)) for name in SCHEMAS}
        examples = self._examples(shapes["Input"], shapes["Output"]) if self._begin(EXAMPLES) else []
        self._emit(Started("mutants"))
        mutants, self._problems["mutants"] = read_mutants(mutant_files(self._sizes), self._folder.read)
        stale = bool(self._problems.get("schemas")) or not self._sizes.keys() >= set(SCHEMAS.values())
        return Inspection(self._problems, examples, mutants=mutants, stale_schemas=stale)

    def generate(self) -> Inspection:
        """Check only schema.py, and report the JSON Schemas that it gives."""
        return Inspection(self._problems, schemas=self._models())

    def _models(self) -> dict[str, Any]:
        """Check schema.py, and return the JSON Schema of each model that it defines."""
        if not self._begin(MODELS) or not self._load(MODELS):
            return {}
        problems, generated = self._problems["models"], {}
        for name in SCHEMAS:
            if not (model := model_named(self._folder, name)):
                problems.append(Problem(f"does not define `{name}` as a pydantic model", MODELS))
                continue
            try:
                generated[name] = model.model_json_schema()
            except Exception as error:
                problems.append(
                    Problem(f"`{name}` has no JSON Schema: {self._folder.describe(error)}", MODELS)
                )
        if self._settings.driver == command_line.CLI:
            observer = self._load(OBSERVE) if self._begin(OBSERVE) else None
            members = parse_schema(generated["Input"]).members if "Input" in generated else None
            problems += command_line.form_problems(members, observer)
        return generated

    def _begin(self, file: str) -> bool:
        """Tell the engine which file a crash would be due to, and return whether the contract has it."""
        self._emit(Started(file))
        return file in self._sizes

    def _load(self, file: str) -> Any:
        """Import a file, or note among the models' problems why it does not load and return None."""
        problems = self._problems.setdefault("models", [])
        try:
            return self._folder.load(file)
        except BaseException as error:
            if missing := self._folder.missing_package(error, LOAD):
                self._emit(missing)
            problem = self._folder.load_failure(error, file)
            # What failed in an imported file was reported with that file.
            if not any((other.file, other.line) == (problem.file, problem.line) for other in problems):
                problems.append(problem)
            return None

    def _shape(self, name: str, generated: Any) -> Shape:
        """Check a stored schema, and return what to hold the examples to: schema.py if it is stale."""
        path, found_model = SCHEMAS[name], model_named(self._folder, name) if generated else None
        model = PydanticModel(found_model) if found_model else None
        if self._begin(path):
            try:
                stored = stored_schema(self._folder, name)
                drift = generated and next(mismatches(canonical(generated), canonical(stored)), None)
                if not drift:
                    shape = Shape(stored, model)
                    if generated:
                        self._problems.setdefault("schemas", [])
                    return shape
                found = (
                    f"`{drift.path}` is {show(drift.actual):.80},"
                    f" and {MODELS} gives {show(drift.expected):.80}"
                )
                problems = [Problem(f"does not match {MODELS}: {found}; {_REGENERATE}", path)]
            except InvalidFileError as error:
                problems = error.problems
            except Exception as error:
                problems = [Problem(f"is not a usable JSON Schema: {self._folder.describe(error)}", path)]
                generated = None
            self._problems.setdefault("schemas", []).extend(problems)
        try:
            return Shape(generated or True, model)
        except Exception:
            return Shape(True, model)

    def _examples(self, inputs: Shape, outputs: Shape) -> list[str]:
        problems = self._problems["examples"] = []
        names: list[str] = []
        results: set[object] = set()
        for entry in scan_examples(self._folder.read, sum(self._sizes.values())):
            if isinstance(entry, Problem):
                problems.append(entry)
            elif faults := list(_shape_problems(entry, inputs, outputs)):
                problems += faults
            else:
                names.append(entry.name)
                if not entry.raises and len(results) < 2:
                    results.add(fingerprint(outputs.with_defaults(entry.output)))
        if len(results) < 2 and not problems:
            problems.append(Problem("there must be at least two examples with different outputs", EXAMPLES))
        return names


def _shape_problems(example: Example, inputs: Shape, outputs: Shape) -> Iterator[Problem]:
    values = [("input", inputs, example.input), ("output", outputs, example.output)]
    for name, shape, value in values[: 1 if example.raises else 2]:
        try:
            shape.parse(value)
        except ShapeError as error:
            yield Problem(
                f"the {name} does not match the schema: {error}", EXAMPLES, example.line, example.input
            )
