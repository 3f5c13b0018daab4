"""The results of hardening a contract."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from symbolon_registry.engine.report import Strength, spelled
from symbolon_registry.support.errors import Problem
from symbolon_registry.support.strict_json import NOT_IN_JSON


@dataclass(frozen=True)
class Survivor:
    """A slip that passes the whole spec."""

    file: str
    """The file of the reference that was changed."""
    line: int
    """The line of that file, from 1."""
    change: str
    """What was changed."""


@dataclass(frozen=True)
class Hole(Survivor):
    """A survivor, and an input on which it differs from the reference."""

    input: Any
    """An input on which the changed code differs from the reference."""
    expected: dict[str, Any]
    """The reference's answer: `{"output": ...}` or `{"raises": ...}`."""
    actual: dict[str, Any]
    """The changed code's answer in the same form, or `{"breach": ...}` if it gave no valid one."""
    example: str
    """A line for examples.jsonl that closes the hole."""
    cause: int
    """Holes with the same number are closed by one input: that line of `examples`, from 0."""

    @property
    def survivor(self) -> Survivor:
        return Survivor(self.file, self.line, self.change)

    @property
    def problem(self) -> Problem:
        expected, actual = spelled(self.expected), spelled(self.actual)
        return Problem(self.change, self.file, self.line, self.input, expected, actual)


@dataclass(frozen=True)
class HardeningReport:
    """Each of the `slips` is killed, undecided, or one of the holes."""

    slips: int
    """How many small mistakes were put into the reference and tried."""
    killed: int
    """How many of them fail the spec."""
    undecided: int
    """How many pass it, with no input found on which they differ from the reference."""
    holes: list[Hole]
    """Those that pass it and still give another answer."""
    no_difference_found: list[Survivor]
    """The slips that are undecided."""
    examples: list[str]
    """A few lines for examples.jsonl that together close every hole."""
    untried: int
    """The slips that the time did not reach. They are not among `slips`."""
    complete: bool
    """The time limit was not reached."""
    imports: list[str] = field(default_factory=list, kw_only=True, compare=False, metadata=NOT_IN_JSON)
    """The paths of the installed code that the hardening used."""

    @property
    def shortfall(self) -> str:
        """Say what a hardening that is not complete has left out."""
        return f"{self.untried:,} slips were not tried" if self.untried else "the search was cut short"

    @property
    def strength(self) -> Strength:
        return Strength(self.slips, self.killed, self.undecided, len(self.holes))


def with_strength(report: Mapping[str, Any], strength: Strength | None) -> dict[str, Any]:
    """The report of a vetting, as it is published."""
    return {**report, "strength": dict(vars(strength))} if strength else dict(report)


def strength_in(report: Mapping[str, Any] | None) -> Strength | None:
    """What the publisher put beside a release's vetting. Nobody else has measured it."""
    return Strength.from_untrusted(report.get("strength")) if report else None
