"""What a fake, or a loaded implementation, asks of whatever answers for it."""

from typing import Any

from symbolon_registry.artifacts.names import Alias
from symbolon_registry.contract.steps import Scenario, StepResult


class UnexpectedCall(AssertionError):
    """A call has no answer. It is no `ValueError`, which callers take for a refusal."""


class Answers:
    """Knows the results of a contract. A refusal is raised, as an implementation would raise it."""

    alias: Alias

    def answer(self, value: Any) -> Any:
        """Return the output for an input."""
        raise NotImplementedError

    def play(self, scenario: Scenario) -> list[StepResult]:
        """Return the result of each step that an object has had so far. It may have had none."""
        raise NotImplementedError

    def unusable(self, message: str) -> UnexpectedCall:
        """Make the error for arguments that spell no input."""
        return UnexpectedCall(message)

    def close(self) -> None:
        """End any process."""
