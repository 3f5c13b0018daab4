"""Finds the properties in properties.py, and the faults that show without running them."""

import builtins
import dis
import inspect
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import CodeType, ModuleType
from typing import Any

from hypothesis import is_hypothesis_test

from symbolon_registry.contract.layout import MANIFEST, MODELS, PROPERTIES, REFERENCE
from symbolon_registry.engine.protocol import LOAD, Event, Inspection, SpecSettings, Started
from symbolon_registry.engine.worker import generation
from symbolon_registry.engine.worker.folder import ContractFolder
from symbolon_registry.engine.worker.interface import LocalInterface
from symbolon_registry.engine.worker.scope import Scope
from symbolon_registry.support.errors import Problem


class SettingsWatch:
    """Collects each use of Hypothesis's settings by the contract."""

    def __init__(self, folder: ContractFolder) -> None:
        self.problems: list[Problem] = []
        self._folder = folder
        generation.forbid_settings(self._complain)

    def _complain(self) -> None:
        caller = traceback.extract_stack(limit=3)[0]
        message = "do not use Hypothesis's `settings`: the seed and the budget come from the manifest"
        self.problems.append(Problem(message, self._folder.relative(caller.filename), caller.lineno))


def inspect_properties(
    folder: ContractFolder, settings: SpecSettings, emit: Callable[[Event], None]
) -> Inspection:
    """Load properties.py as a run would, and name the properties that can be run."""
    with suppress(BaseException):  # The inspection of the other parts reports it.
        folder.load(MODELS)
    emit(Started(PROPERTIES))
    watch = SettingsWatch(folder)
    try:
        module = folder.load(PROPERTIES)
    except BaseException as error:
        if missing := folder.missing_package(error, LOAD):
            emit(missing)
        return Inspection({"properties": [folder.load_failure(error, PROPERTIES)]})
    faults = {
        name: fault_of(name, test, is_statistical=name in settings.statistical)
        for name, test in properties_in(module).items()
    }
    problems = [*filter(None, faults.values()), *_module_problems(module, folder, settings), *watch.problems]
    names = [] if watch.problems else [name for name, fault in faults.items() if not fault]
    warnings = [*idle_classes(module), *_doubts_about_the_scope(folder)]
    return Inspection({"properties": problems}, properties=names, warnings=warnings)


def _doubts_about_the_scope(folder: ContractFolder) -> list[str]:
    with suppress(Exception):  # The models or the examples are faulty, which their own checks report.
        if (scope := Scope(folder)).is_limited:
            return scope.doubts(LocalInterface(folder, stale_schemas=True))
    return []


def _module_problems(module: ModuleType, folder: ContractFolder, settings: SpecSettings) -> Iterator[Problem]:
    if not (folder.root / REFERENCE).is_file():
        yield from undefined_names(module)
    if not (tests := properties_in(module)):
        yield Problem("defines no property: a function named `test_*` that takes `impl`", PROPERTIES)
    for name in sorted(settings.statistical.keys() - tests.keys()):
        yield Problem(f"[spec.statistical.{name}] names no property in {PROPERTIES}", MANIFEST)


def properties_in(module: ModuleType) -> dict[str, Any]:
    return {name: test for name, test in vars(module).items() if name.startswith("test_") and callable(test)}


def fault_of(name: str, test: Any, *, is_statistical: bool) -> Problem | None:
    if not inspect.isfunction(test):
        return Problem(f"{name} is no plain function, so it would never run; write it with `def`", PROPERTIES)
    fault = _fault(test, is_statistical)
    return (
        Problem(f"{name} {fault}", PROPERTIES, generation.body_of(test).__code__.co_firstlineno)
        if fault
        else None
    )


def idle_classes(module: ModuleType) -> Iterator[str]:
    """Warn of `Test*` classes, which pytest would run and we do not."""
    for name, kind in vars(module).items():
        if name.startswith("Test") and isinstance(kind, type):
            yield f"{PROPERTIES}: the class {name} is not run; only functions named `test_*` are properties"


def undefined_names(module: ModuleType) -> Iterator[Problem]:
    """Find uses of names that nothing defines.

    With no reference only the stubs are run, and they never get past a property's first assertion.
    """
    file = module.__file__ or ""
    functions = (generation.body_of(each) for each in vars(module).values() if inspect.isfunction(each))
    codes = [
        code for each in functions if each.__code__.co_filename == file for code in _within(each.__code__)
    ]
    steps = [step for code in codes for step in dis.get_instructions(code)]
    known = {
        *vars(module),
        *vars(builtins),
        *(step.argval for step in steps if step.opname == "STORE_GLOBAL"),
    }
    for step in steps:
        if step.opname == "LOAD_GLOBAL" and step.argval not in known:
            line = step.positions.lineno if step.positions else None
            yield Problem(f"NameError: name {step.argval!r} is not defined", PROPERTIES, line)


def _within(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _within(constant)


def _fault(test: Any, is_statistical: bool) -> str | None:
    body = generation.body_of(test)
    lazy = (inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction)
    if any(is_lazy(function) for is_lazy in lazy for function in (body, inspect.unwrap(body))):
        return "is async or a generator, so its body would never run"
    parameters = inspect.signature(test).parameters
    if next(iter(inspect.signature(body).parameters), None) != "impl" or not (
        "impl" in parameters or any(each.kind is each.VAR_POSITIONAL for each in parameters.values())
    ):
        return "must take `impl` as its first parameter"
    if is_statistical:
        fits = list(parameters) == ["impl", "seed"] and not is_hypothesis_test(test)
        return None if fits else "is statistical, so it takes `(impl, seed)` and has no @given"
    try:
        inspect.signature(test).bind(None)
    except TypeError as error:
        return f"cannot be called with `impl` alone ({error}); give the others through @given"
    return None
