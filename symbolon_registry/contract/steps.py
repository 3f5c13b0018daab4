"""The `steps` convention, by which a contract describes an object with state, or a whole module.

    input:   {"new": {"capacity": 2}, "steps": [{"call": "get", "args": {"key": "a"}}]}
    output:  {"results": [{"raises": "KeyError"}]}

An input is a scenario: the arguments of the constructor, and the calls to make of the new object. The output
has one result for each step, with its `value` or with the name of what it `raises`.

A module is an object with no constructor, so its scenarios have no `new`. A step with `"on": 0` is a call of
what the first step returned, and an argument `{"$result": 0}` passes that.

Only this module knows those forms, apart from the hosts that play a scenario, which must stand alone.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from symbolon_registry.contract.changed_arguments import CHANGED
from symbolon_registry.contract.values import same, show
from symbolon_registry.support.errors import Problem

NEW, STEPS, RESULTS = "new", "steps", "results"
CALL, ARGS, ON = "call", "args", "on"
VALUE, RAISES = "value", "raises"
EARLIER_RESULT, MAKE, THEN = "$result", "$make", "then"

_MOST_STEPS_SHOWN = 30
_LONGEST_PART = 200


@dataclass(frozen=True)
class Step:
    call: str
    """The name of a method or an attribute."""
    args: Any = None
    """The arguments by name, or a list of them by position. None if the step states none."""
    on: Any = None
    """The number of the step whose result is called, from 0. None for the scenario's own object."""

    def to_json(self) -> dict[str, Any]:
        members = {CALL: self.call, ON: self.on, ARGS: self.args}
        return {name: member for name, member in members.items() if member is not None}

    def __str__(self) -> str:
        receiver = "" if self.on is None else f"${show(self.on):.20}."
        return f"{receiver}{_name_shown(self.call)}({_arguments_shown(self.args)})"


@dataclass(frozen=True)
class StepResult:
    value: Any = None
    raises: str | None = None
    changed: Any = None
    """The arguments that the step has changed, by name."""

    def __str__(self) -> str:
        ending = f"raises {_name_shown(self.raises)}" if self.raises else _shortened(show(self.value))
        return f"{ending} and leaves {_arguments_shown(self.changed)}" if self.changed else ending


@dataclass(frozen=True)
class Scenario:
    new: Any = None
    """The arguments of the constructor. None if the input states none."""
    steps: Sequence[Step] = ()

    @classmethod
    def of(cls, value: Any) -> Self | None:
        """Read an input. Return None if it does not follow the convention."""
        steps = value.get(STEPS) if isinstance(value, dict) else None
        if not isinstance(steps, list) or not all(
            isinstance(each, dict) and "call" in each for each in steps
        ):
            return None
        return cls(value.get(NEW), [Step(str(each["call"]), each.get(ARGS), each.get(ON)) for each in steps])

    def to_json(self) -> dict[str, Any]:
        steps = {STEPS: [step.to_json() for step in self.steps]}
        return steps if self.new is None else {NEW: self.new} | steps

    @property
    def functions(self) -> list[str]:
        """In a module's scenario: the functions and classes that its steps name."""
        return list(dict.fromkeys(step.call.partition(".")[0] for step in self.steps if step.on is None))

    def followed_by(self, step: Step) -> Self:
        return replace(self, steps=[*self.steps, step])

    def first(self, count: int) -> Self:
        return replace(self, steps=self.steps[:count])

    def results_in(self, output: Any) -> list[StepResult] | None:
        """Read an output. Return None unless it has one well-formed result for each step."""
        results = output.get(RESULTS) if isinstance(output, dict) else None
        if not isinstance(results, list) or len(results) != len(self.steps):
            return None
        if not all(map(_is_result, results)):
            return None
        return [
            StepResult(each.get("value"), each.get(RAISES) or None, each.get(CHANGED)) for each in results
        ]


def steps_in_recipe(recipe: Mapping[str, Any]) -> list[Step]:
    """List the calls that follow the constructor's, in the way to make an argument."""
    return [Step(each[CALL], each.get(ARGS)) for each in recipe.get(THEN, ())]


def _is_result(result: Any) -> bool:
    if not isinstance(result, dict):
        return False
    name = result.get("raises")
    return not name or (isinstance(name, str) and name.isprintable())


def raising_results(output: Any) -> Iterator[tuple[tuple[str, int, str], dict[str, Any]]]:
    """Yield each result in `output` that names an exception, after the path to that name."""
    results = output.get(RESULTS) if isinstance(output, dict) else None
    for place, result in enumerate(results if isinstance(results, list) else ()):
        if isinstance(result, dict) and isinstance(result.get("raises"), str):
            yield (RESULTS, place, "raises"), result


def with_steps(problem: Problem, tolerance: float) -> Problem:
    """If `problem` is about a scenario, spell that out one step to a line, up to the first wrong result."""
    if not (scenario := Scenario.of(problem.input)):
        return problem
    actual = _plain_results(scenario, problem.actual_json)
    expected = _plain_results(scenario, problem.expected_json)
    if actual is None or (problem.expected_json and expected is None):
        return replace(problem, steps=None)
    lines = [] if scenario.new is None else [f"new({_arguments_shown(scenario.new)})"]
    for place, (step, result) in enumerate(zip(scenario.steps, actual, strict=True)):
        lines.append(f"{step} {result}" if result.raises else f"{step} -> {result}")
        if expected and not same(vars(expected[place]), vars(result), tolerance):
            lines[-1] += f", expected {expected[place]}"
            break
    if len(lines) > _MOST_STEPS_SHOWN + 2:
        lines[1:-_MOST_STEPS_SHOWN] = [f"... {len(lines) - _MOST_STEPS_SHOWN - 1:,} steps ..."]
    return replace(problem, steps="\n".join(lines))


def _plain_results(scenario: Scenario, answer: Mapping[str, Any] | None) -> list[StepResult] | None:
    """Read the results in an example's kind of answer, unless it holds more than the steps would show."""
    output: Any = (answer or {}).get("output")
    results = scenario.results_in(output)
    if results is None or len(output) > 1:
        return None
    return results if all(each.keys() <= {VALUE, RAISES, CHANGED} for each in output[RESULTS]) else None


def _arguments_shown(arguments: Any) -> str:
    if isinstance(arguments, dict):
        words = [f"{_name_shown(name)}={show(value)}" for name, value in arguments.items()]
    else:
        words = [show(value) for value in arguments] if isinstance(arguments, list) else []
    return _shortened(", ".join(words))


def _name_shown(name: str) -> str:
    """Spell a name as JSON does, so that it holds no control character, but without the quotes."""
    return _shortened(show(name)[1:-1])


def _shortened(text: str) -> str:
    return f"{text[:_LONGEST_PART]}..." if len(text) > _LONGEST_PART else text
