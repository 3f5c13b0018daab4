"""Answers from a contract's examples, and from nothing else. No contract code runs."""

import json
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from symbolon_registry.artifacts.archive import Archive
from symbolon_registry.contract.examples import Example, read_examples
from symbolon_registry.contract.schema_tree import read_tree
from symbolon_registry.contract.steps import Scenario, Step, StepResult
from symbolon_registry.contract.values import fingerprint, show
from symbolon_registry.engine.calls.exceptions import rebuild_exception
from symbolon_registry.faking.answers import Answers, UnexpectedCall

_COMPARED_CHARACTERS = 1000
_MOST_SHOWN = 5


class ExampleAnswers(Answers):
    def __init__(self, archive: Archive) -> None:
        self.alias = archive.identity.alias
        self._inputs, self._outputs = (read_tree(archive.files, side) for side in ("Input", "Output"))
        examples = read_examples(archive.files.get)
        self._examples = {self._key(example.input): example for example in reversed(examples)}

    def answer(self, value: Any) -> Any:
        if not (example := self._examples.get(self._key(value))):
            raise UnexpectedCall(self._complaint(value))
        return self._result(example)

    def play(self, scenario: Scenario) -> list[StepResult]:
        """Follow any example that begins with these very steps, in this order."""
        matching = self._examples_that_begin(scenario)
        for example, whole in matching:
            if not example.raises and (results := whole.results_in(self._result(example))) is not None:
                return results[: len(scenario.steps)]
        if matching and not scenario.steps:
            self._result(matching[0][0])  # The constructor refuses.
        raise UnexpectedCall(self._wrong_turn(scenario))

    def _result(self, example: Example) -> Any:
        if example.raises:
            raise rebuild_exception([example.raises], example.note or f"as {example.name} says")
        return self._outputs.with_defaults(example.output)

    def _key(self, value: Any) -> Any:
        return fingerprint(self._inputs.without_implied(self._inputs.with_defaults(value)))

    @cached_property
    def _scenarios(self) -> list[tuple[Example, Scenario]]:
        examples = sorted(self._examples.values(), key=lambda each: each.line)
        return [(each, scenario) for each in examples if (scenario := Scenario.of(each.input))]

    def _examples_that_begin(self, start: Scenario) -> list[tuple[Example, Scenario]]:
        def key(scenario: Scenario) -> Any:
            steps = [Step(step.call, step.args or {}) for step in scenario.steps]
            return self._key(Scenario(scenario.new or {}, steps).to_json())

        wanted = key(start)
        return [
            (each, whole) for each, whole in self._scenarios if key(whole.first(len(start.steps))) == wanted
        ]

    def _wrong_turn(self, scenario: Scenario) -> str:
        if not scenario.steps:
            known = _listed([show(whole.new or {}) for _, whole in self._scenarios])
            return f"no scenario of {self.alias} makes one with {show(scenario.new):.1000}; they use {known}"
        before = len(scenario.steps) - 1
        ways = (whole.steps[before:] for _, whole in self._examples_that_begin(scenario.first(before)))
        expected = _listed([str(rest[0]) for rest in ways if rest])
        wrong = f"{scenario.steps[-1]} as step {before + 1} after the calls so far"
        advice = f"next comes {expected}" if expected else "they all end there"
        return f"no scenario of {self.alias} has {wrong}; {advice}"

    def _complaint(self, value: Any) -> str:
        wanted = self._trigrams(value)

        def likeness(example: Example) -> tuple[float, int]:
            own = self._trigrams(example.input)
            shared = len(wanted & own)
            return shared / (len(wanted) + len(own) - shared), -example.line

        message = f"no example of {self.alias} has the input {show(value):.1000}"
        if nearest := max(self._examples.values(), key=likeness, default=None):
            message += (
                f"; the nearest is {nearest.name}: {show(nearest.input):.1000} -> {nearest.result:.1000}"
            )
        return message

    def _trigrams(self, value: Any) -> set[tuple[str, str, str]]:
        """Return an input's runs of three characters. Unlike a diff, these compare in linear time."""
        complete = self._inputs.with_defaults(value)
        text = f" {json.dumps(complete, sort_keys=True)[:_COMPARED_CHARACTERS]} "
        return set(zip(text, text[1:], text[2:], strict=False))


def _listed(choices: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(choices))
    more = [f"{len(distinct) - _MOST_SHOWN:,} others"] if distinct[_MOST_SHOWN:] else []
    return " or ".join([*distinct[:_MOST_SHOWN], *more])
