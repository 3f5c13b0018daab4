"""Answers to any valid input, from code in a confined process: a reference, or a project's implementation."""

import json
import weakref
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from symbolon_registry.artifacts.archive import Archive
from symbolon_registry.contract.examples import read_examples
from symbolon_registry.contract.schema_tree import input_members
from symbolon_registry.contract.steps import NEW, Scenario, Step, StepResult
from symbolon_registry.contract.values import show
from symbolon_registry.engine.calls.exceptions import Breach, rebuild_exception
from symbolon_registry.engine.calls.interface import ShapeError
from symbolon_registry.engine.calls.pipeline import Answered
from symbolon_registry.engine.protocol import Raised
from symbolon_registry.faking.answers import Answers, UnexpectedCall
from symbolon_registry.support.errors import ImplementationError, Problem, UsageError

_encode = json.JSONEncoder(allow_nan=False, ensure_ascii=False, check_circular=False).encode


class InvalidInputError(UsageError, UnexpectedCall):
    """A value is no input of the contract, so no code was called."""

    code = "invalid_input"


class NoAnswerError(ImplementationError, UnexpectedCall):
    """The code crashed, hung, or gave something that is no output of the contract."""


class CheckedAnswers(Answers):
    """Gives the pipeline's answers the form that a program expects. `subject` names the code behind `call`.

    `release` is called once: on `close`, when this is no longer used, or else as Python ends.
    """

    def __init__(
        self,
        archive: Archive,
        subject: str,
        call: Callable[[Any], Answered | Raised],
        release: Callable[[], None],
    ) -> None:
        self._release = weakref.finalize(self, release)
        self.alias = archive.identity.alias
        self._files = archive.files
        self._subject = subject
        self._call = call

    def answer(self, value: Any) -> Any:
        return self._answered(value).output

    def play(self, scenario: Scenario) -> list[StepResult]:
        """The code takes whole scenarios, so each call plays the earlier ones again."""
        if not scenario.new and not self._has_constructor:
            scenario = replace(scenario, new=None)
        try:
            answered = self._answered(scenario.to_json())
        except InvalidInputError:
            if scenario.steps:
                raise
            # A schema may ask for at least one step. The constructor can only be tried with one, then.
            for step in self._first_steps:
                with suppress(InvalidInputError):
                    self._answered(scenario.followed_by(step).to_json())
                    return []
            raise
        if (results := scenario.results_in(answered.output)) is None:
            raise self._no_answer("did not return one result for each step", answered.printed)
        return results

    def reply(self, value: Any) -> Answered | Raised:
        """Return a valid output or a refusal."""
        try:
            _encode(value).encode()  # It fails on what a spec never gives, such as NaN or a lone surrogate.
        except (ValueError, RecursionError) as error:
            raise self._invalid(value, error) from None
        try:
            return self._call(value)
        except ShapeError as error:
            raise self._invalid(value, error) from None
        except Breach as breach:
            raise self._no_answer(str(breach), breach.printed) from None

    def unusable(self, message: str) -> UnexpectedCall:
        return InvalidInputError(message)

    def close(self) -> None:
        self._release()

    def _answered(self, value: Any) -> Answered:
        if isinstance(reply := self.reply(value), Raised):
            raise rebuild_exception(reply.names, reply.message)
        return reply

    @cached_property
    def _has_constructor(self) -> bool:
        return NEW in input_members(self._files)

    @cached_property
    def _first_steps(self) -> list[Step]:
        scenarios = (Scenario.of(example.input) for example in read_examples(self._files.get))
        return [scenario.steps[0] for scenario in scenarios if scenario and scenario.steps]

    def _invalid(self, value: Any, cause: Exception) -> InvalidInputError:
        return InvalidInputError(
            f"{_described(value)} is no input of {self.alias}: {cause}",
            hint=f"`symbolon doc {self.alias}` describes its input",
        )

    def _no_answer(self, complaint: str, printed: str) -> NoAnswerError:
        message = f"{self._subject} {complaint}"
        return NoAnswerError(message, evidence=Problem(message, printed=printed.rstrip() or None))


def _described(value: Any) -> str:
    try:
        return f"{show(value):.1000}"
    except (ValueError, RecursionError):  # Such as an integer of too many digits.
        return "the value"
