"""The inputs that a contract has an answer for: those that `in_scope` in properties.py does not reject."""

import json
from collections.abc import Iterator
from typing import Any

from symbolon_registry.contract.layout import IN_SCOPE, PROPERTIES
from symbolon_registry.engine.calls.interface import ShapeError
from symbolon_registry.engine.worker.folder import ContractFolder
from symbolon_registry.engine.worker.interface import LocalInterface
from symbolon_registry.support.errors import Problem


class Scope:
    """`in_scope` gets an input as the reference does: as plain JSON values, with the defaults filled in."""

    def __init__(self, folder: ContractFolder, stand_in_source: str = "") -> None:
        stand_in: dict[str, Any] = {}
        exec(stand_in_source, stand_in)
        function = getattr(folder.load(PROPERTIES), IN_SCOPE, stand_in.get(IN_SCOPE))
        self._in_scope = function if callable(function) else None
        self._folder = folder

    @property
    def is_limited(self) -> bool:
        return self._in_scope is not None

    def admits(self, input_json: str) -> bool:
        """An input on which `in_scope` itself raises is not used."""
        try:
            return self._in_scope is None or bool(self._in_scope(json.loads(input_json)))
        except Exception:
            return False

    def fault(self, interface: LocalInterface) -> Problem | None:
        """Report an `in_scope` that cannot judge even an example, since it might silently reject anything."""
        if self._in_scope is None:
            return None
        for name, text in self._example_inputs(interface):
            try:
                self._in_scope(json.loads(text))
            except Exception as error:
                message = f"{IN_SCOPE} fails on the input of {name}, which it gets as plain JSON values"
                place = self._folder.place(error, PROPERTIES)
                return Problem(f"{message}: {self._folder.describe(error)}", *place)
        return None

    def doubts(self, interface: LocalInterface) -> list[str]:
        """List what the author should hear. It is no part of the format, so it cannot make one invalid."""
        if fault := self.fault(interface):
            return [f"{fault}; so no implementation can be compared with the reference"]
        if not any(self.admits(text) for _, text in self._example_inputs(interface)):
            return [f"{PROPERTIES}: {IN_SCOPE} rejects every example, so the comparison may have no inputs"]
        return []

    def _example_inputs(self, interface: LocalInterface) -> Iterator[tuple[str, str]]:
        for name, example in self._folder.examples.items():
            try:
                yield name, json.dumps(interface.input.dump(interface.input.parse(example.input)))
            except ShapeError:
                continue  # The check of the examples reports it.
