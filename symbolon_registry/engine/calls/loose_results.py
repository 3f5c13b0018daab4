"""Fits the result of code that was called as it is, with `--call`, to the contract's `Output`."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

from symbolon_registry.contract.values import same
from symbolon_registry.engine.calls.meanings import Meaning, in_other_form, marked, respelled


class OutputForm(Protocol):
    """What fitting needs to know of the JSON Schema of `Output`."""

    @property
    def members(self) -> list[str]: ...

    def refused_places(self, value: Any) -> list[list[str | int]]: ...


@dataclass(frozen=True)
class LooseResult:
    """A result that need not have the form of `Output` yet. Its values are marked with their meanings."""

    value: Any
    has_meanings: bool

    @classmethod
    def of(cls, output: Any, meanings: Sequence[Meaning]) -> Self:
        return cls(marked(output, meanings), True) if meanings else cls(output, False)

    def needs_expected(self, shape: OutputForm) -> bool:
        """Whether it has other spellings, or could be both a whole `Output` and its one member."""
        if self.has_meanings:
            return True
        readings = self._readings(shape.members)
        return len(readings) > 1 and not any(map(shape.refused_places, readings))

    def fitted(self, shape: OutputForm, expected: Any) -> Any:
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
        if len(members) != 1:
            return [self.value]
        filled = {members[0]: self.value}
        if not isinstance(self.value, dict):
            return [filled]
        return [self.value, filled] if members[0] in self.value else [filled, self.value]
