"""Grows and shortens scenarios of the `steps` convention, and gives each method its turn."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from random import Random
from typing import Any

from symbolon_registry.contract.steps import CALL, EARLIER_RESULT, ON, STEPS, Scenario, Step
from symbolon_registry.engine.search.inputs.neighbours import Neighbours

_MOST_OF_A_METHOD = 30
_LONGEST_SCENARIO = 24


class ScenarioWriter:
    def __init__(self, neighbours: Neighbours, random: Random) -> None:
        self._neighbours = neighbours
        self._random = random
        self._known: dict[str, list[tuple[Sequence[Step], int]]] = {}
        """By method: calls of it, each as the steps of a good scenario and its place among them."""
        self._turns = Counter[str]()

    def learn(self, value: Any) -> None:
        steps = scenario.steps if (scenario := Scenario.of(value)) else ()
        for place, step in enumerate(steps):
            known = self._known.setdefault(step.call, [])
            if len(known) < _MOST_OF_A_METHOD and all(source[at] != step for source, at in known):
                known.append((steps, place))

    def grown(self, value: Any) -> Any | None:
        """Add a call of the method that has had fewest turns. Return None if `value` is no scenario."""
        if not (self._known and (scenario := Scenario.of(value))):
            return None
        random, steps = self._random, list(scenario.steps[:_LONGEST_SCENARIO])
        method = min(self._known, key=self._turns.__getitem__)
        self._turns[method] += 1
        # A step may name an earlier one by its number, and those must stay what they are.
        earliest = 1 + max(_steps_named_in([step.to_json() for step in steps]), default=-1)
        at = random.choice((len(steps), random.randint(min(earliest, len(steps)), len(steps))))
        source, place = random.choice(self._known[method])
        if needed := _with_what_it_needs(source, place, first=len(steps)):
            steps += needed[:-1]
            steps.append(self._varied(needed[-1], scenario))
        else:
            for _ in range(random.choice((1, 1, 1, 2, 4))):
                steps.insert(at, self._varied(source[place], scenario))
        # What a step did to the object shows only in a later one.
        for _ in range(random.choice((0, 1, 2))):
            source, place = random.choice(random.choice(list(self._known.values())))
            if not _steps_named_in(source[place].to_json()):
                steps.append(self._sharing_an_argument(source[place], scenario))
        return value | {STEPS: [step.to_json() for step in steps]}

    def _varied(self, step: Step, scenario: Scenario) -> Step:
        if self._random.random() < 0.3:
            return self._sharing_an_argument(step, scenario)
        changed = Scenario.of({STEPS: [self._neighbours.near_item(STEPS, step.to_json())]})
        return changed.steps[0] if changed else step

    def _sharing_an_argument(self, step: Step, scenario: Scenario) -> Step:
        """Give `step` what another step was given under the same name, such as the same key."""
        other = self._random.choice(scenario.steps).args if scenario.steps else None
        if not (isinstance(step.args, dict) and isinstance(other, dict)):
            return step
        shared = [name for name in step.args if name in other][:1]
        return replace(step, args=step.args | {name: other[name] for name in shared})


def shorter_scenarios(value: Any) -> Iterator[Any]:
    """Yield each step alone with those that it needs, and then all steps but one that none needs."""
    if not (scenario := Scenario.of(value)):
        return
    steps = scenario.steps
    for place, step in enumerate(steps):
        alone = _with_what_it_needs(steps, place, first=0) or [step]
        yield value | {STEPS: [each.to_json() for each in alone]}
    named = {number for step in steps for number in _steps_named_in(step.to_json())}
    for gone in (place for place in range(len(steps)) if named and place not in named):
        numbers = {old: new for new, old in enumerate(at for at in range(len(steps)) if at != gone)}
        yield value | {STEPS: [_renumbered(steps[old].to_json(), numbers) for old in numbers]}


def one_strand(value: Any, random: Random) -> Any:
    """Keep one group of steps that share objects. In a module, each other group is a test of its own."""
    if not (scenario := Scenario.of(value)) or len(scenario.steps) < 2:
        return value
    steps = [step.to_json() for step in scenario.steps]
    strands: list[set[int]] = []
    for place, step in enumerate(steps):
        named = set(_steps_named_in(step))
        joined = {place}.union(*(strand for strand in strands if strand & named))
        strands = [*(strand for strand in strands if not strand & named), joined]
    if len(strands) == 1:
        return value
    numbers = {old: new for new, old in enumerate(sorted(random.choice(strands)))}
    return value | {STEPS: [_renumbered(steps[old], numbers) for old in numbers]}


def _with_what_it_needs(steps: Sequence[Step], place: int, first: int) -> list[Step]:
    """A step after those whose results it rests on, numbered from `first`. Empty if it rests on none."""
    needed = {place}
    for at in range(place, -1, -1):
        needed.update(
            each for each in _steps_named_in(steps[at].to_json()) if at in needed and 0 <= each < at
        )
    numbers = {old: new for new, old in enumerate(sorted(needed), first)}
    scenario = Scenario.of({STEPS: [_renumbered(steps[old].to_json(), numbers) for old in numbers]})
    return list(scenario.steps) if scenario and len(needed) > 1 else []


def _is_step_number(name: str, member: Any, holder: Mapping[str, Any]) -> bool:
    return type(member) is int and (name == EARLIER_RESULT or (name == ON and CALL in holder))


def _steps_named_in(value: Any) -> list[int]:
    if isinstance(value, dict):
        own = [member for name, member in value.items() if _is_step_number(name, member, value)]
        return own + _steps_named_in(list(value.values()))
    return [number for item in value for number in _steps_named_in(item)] if isinstance(value, list) else []


def _renumbered(value: Any, numbers: Mapping[int, int]) -> Any:
    if isinstance(value, dict):
        return {
            name: numbers.get(member, member)
            if _is_step_number(name, member, value)
            else _renumbered(member, numbers)
            for name, member in value.items()
        }
    return [_renumbered(item, numbers) for item in value] if isinstance(value, list) else value
