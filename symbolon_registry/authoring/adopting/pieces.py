"""What the styles of `init --from` hand to the study of the code: the calls seen, and the pieces to try."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from symbolon_registry.contract.schemas import Schema
from symbolon_registry.contract.values import same, show
from symbolon_registry.engine.calls.probing import Captured


@dataclass(frozen=True)
class SeenInput:
    input: dict[str, Any]
    exact: dict[str, Any]
    """The same with every argument made just as it was, for code that tells a tuple from a list."""
    outcomes: Sequence[Captured]
    """How the call ended, or each of the steps."""


@dataclass
class Piece:
    """What gets a property of its own: all of a function or a class, or one of those in a module."""

    name: str
    """Its name in the module. Empty if it is all of the code."""
    inputs: Schema
    """The type to generate. Trials fill in the unknown `parameters` and take out `methods`, in place."""
    parameters: Schema
    """The record, within `inputs`, of the arguments of the function or the constructor."""
    methods: list[Schema] = field(default_factory=list)
    """The types, within `inputs`, of the steps that call a method."""
    fault: str | None = None
    """Why no input can be generated."""


def contradiction(seen: Captured, result: Any, error: str | None) -> str | None:
    """Say how a call made here with JSON ended otherwise than the call that was seen."""
    has_returned = "value" in seen or "object" in seen
    if (
        (has_returned and error)
        or ("raised" in seen and not error)
        or ("value" in seen and not same(seen["value"], result, 1e-9))
    ):
        there = (
            "raised"
            if "raised" in seen
            else f"gave {show(seen['value']):.60}"
            if "value" in seen
            else "gave an object"
        )
        here = f"raised {error}" if error else f"gave {show(result):.60}"
        cause = "its result changes from run to run, or rests on more than its arguments"
        return f"{cause}: it {there}, then {here}"
    return None
