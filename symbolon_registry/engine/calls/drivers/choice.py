"""Picks the driver for an implementation of a contract."""

import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from symbolon_registry.contract.changed_arguments import watches_arguments
from symbolon_registry.contract.command_line import CLI
from symbolon_registry.contract.layout import COVERAGE
from symbolon_registry.contract.schema_tree import input_members
from symbolon_registry.contract.steps import STEPS
from symbolon_registry.engine.calls.drivers.command_line import CommandLineDriver
from symbolon_registry.engine.calls.drivers.driver import Driver, NewDriver
from symbolon_registry.engine.calls.drivers.hosted import CallChoice, MissingModuleError
from symbolon_registry.engine.calls.drivers.json_lines import JsonLinesDriver
from symbolon_registry.engine.calls.drivers.node import node_driver
from symbolon_registry.engine.calls.drivers.program import Surroundings
from symbolon_registry.engine.calls.drivers.python import python_driver
from symbolon_registry.engine.calls.drivers.python_files import is_script
from symbolon_registry.engine.calls.drivers.service import service_driver
from symbolon_registry.engine.implementation import Calling, check_positions, folder_with_package
from symbolon_registry.engine.processes.process import KeepWaiting
from symbolon_registry.engine.protocol import Reply, SpecSettings


def choose_call(calling: Calling, files: Mapping[str, bytes]) -> CallChoice:
    """Check `--call` against the input of the contract that has these `files`."""
    check_positions(calling, files)
    takes_module = calling.call == STEPS and COVERAGE in files
    return CallChoice(calling.call, input_members(files), watches_arguments(files), takes_module)


def choose_driver(surroundings: Surroundings, settings: SpecSettings, choice: CallChoice) -> NewDriver:
    """Work out once how to start the implementation. Each job then makes its own driver."""
    implementation = surroundings.implementation
    command, target = implementation.command, implementation.target
    function = implementation.function or ("" if choice.takes_module else settings.function)
    if implementation.kind == "service":
        return service_driver(surroundings)
    if implementation.kind == "node":
        return node_driver(surroundings, function, choice)
    if settings.driver == CLI:
        is_bare_file = os.path.isabs(target) and not (implementation.function or choice.call)
        if is_bare_file and is_script(Path(target), function):
            command = ("python", target)
        if command:
            return partial(CommandLineDriver, surroundings.command(command))
    if command:
        return partial(JsonLinesDriver, surroundings.command(command))
    python = python_driver(surroundings, function, choice)
    if not os.path.isabs(target) and folder_with_package(
        target, implementation.folder, surroundings.node_root
    ):
        return lambda: _PythonElseNode(python(), target, partial(node_driver, surroundings, function, choice))
    return python


class _PythonElseNode:
    """Serves a name that an npm package has too. It means the Python module, if the interpreter has one."""

    def __init__(self, python: Driver, name: str, plan_node: "partial[NewDriver]") -> None:
        self._driver = python
        self._name = name
        self._plan_node = plan_node

    def start(self, keep_waiting: KeepWaiting) -> None:
        try:
            self._driver.start(keep_waiting)
        except MissingModuleError as error:
            if error.module != self._name.partition(".")[0]:
                raise
            self._driver.close()
            self._driver = self._plan_node()()
            self._driver.start(keep_waiting)

    def call(self, input_json: str, keep_waiting: KeepWaiting) -> Reply:
        return self._driver.call(input_json, keep_waiting)

    def close(self) -> None:
        self._driver.close()
