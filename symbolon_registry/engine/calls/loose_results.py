"""Fits the result of code that was called as it is, with `--call`, to the contract's `Output`."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from symbolon_registry.contract.changed_arguments import result_members, split_changes
from symbolon_registry.contract.values import same
from symbolon_registry.engine.calls.interface import Shape
from symbolon_registry.engine.calls.meanings import Meaning, in_other_form, marked, respelled


@dataclass(frozen=True)
class LooseResult:
    """A result that need not have the form of `Output` yet. Its values are marked with their meanings."""

    value: Any
    has_meanings: bool

    @classmethod
    def of(cls, output: Any, meanings: Sequence[Meaning]) -> Self:
        return cls(marked(output, meanings), True) if meanings else cls(output, False)

    def is_in_doubt(self, shape: Shape) -> bool:
        """Whether only the expected output can settle how to read it.

        It may be both a whole `Output` and its one member, or fit only in another spelling of its values.
        """
        readings = self._readings(shape.members)
        if len(readings) == 1 and not self.has_meanings:
            return False
        fitting = [each for each in readings if not shape.refused_places(self.plain(each))]
        if not fitting and self.has_meanings:
            return bool(shape.refused_places(self.plain(self.fitted(shape, None))))
        return len(fitting) > 1

    def fitted(self, shape: Shape, expected: Any) -> Any:
        """Return the first reading that the schema takes, or else the likeliest, for the error to show.

        Values that mean what the `expected` output's do are spelled as there, so no later step tells them
        apart. Of two readings, the expected one comes first.
        """
        readings = self._readings(shape.members)
        if self.has_meanings:
            readings = [respelled(each, expected) for each in readings]
        if len(readings) > 1 and same(expected, readings[1]):
            readings.reverse()
        for reading in readings:
            if not (refused := shape.refused_places(self.plain(reading))):
                return reading
            if self.has_meanings:
                other = in_other_form(reading, refused)
                if not shape.refused_places(self.plain(other)):
                    return other
        return readings[0]

    def plain(self, reading: Any) -> Any:
        """Take the marks off a reading. A validator takes no subclass of `str`."""
        return json.loads(json.dumps(reading)) if self.has_meanings else reading

    def _readings(self, members: list[str]) -> list[Any]:
        """A bare result fills an `Output` that has one member."""
        if not members:
            return [self.value]
        (value, changes), members = split_changes(self.value), result_members(members)
        if len(members) != 1:
            return [value | changes if changes and isinstance(value, dict) else value]
        filled = {members[0]: value} | changes
        if not isinstance(value, dict):
            return [filled]
        whole = value | changes if changes else value
        return [whole, filled] if members[0] in value else [filled, whole]
