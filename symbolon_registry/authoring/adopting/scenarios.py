"""Turns the calls that were seen of a class or a module into scenarios.

A scenario starts with a call, and goes on with the later calls that use an object which it has made: as their
`self`, or as an argument. Any other object is given as the way to make it.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from symbolon_registry.authoring.adopting.parameters import Parameters, UnusableCallError
from symbolon_registry.authoring.adopting.pieces import SeenInput
from symbolon_registry.contract.steps import ARGS, MAKE, Scenario, Step, steps_in_recipe
from symbolon_registry.engine.calls.probing import Captured, SeenCall
from symbolon_registry.engine.hosts.probe.recorder import MOST_STEPS

CONSTRUCTOR = "__init__"
_MOST_ALONE = 5


@dataclass(eq=False)
class _Life:
    """A scenario so far. Each of its parts is a pair: plain, and exact."""

    new: Sequence[Any] = (None, None)
    steps: list[Sequence[Step]] = field(default_factory=list)
    outcomes: list[Captured] = field(default_factory=list)

    def seen(self) -> SeenInput:
        plain, exact = (Scenario(self.new[at], [each[at] for each in self.steps]).to_json() for at in (0, 1))
        return SeenInput(plain, exact, self.outcomes)


_Home = tuple[_Life, int | None]
"""The scenario that made an object, and the step that did. None stands for its `new`."""


class ScenarioBuilder:
    """`routines` goes by the labels of `CodeFacts.routines`. Only a class has the label `__init__` itself."""

    def __init__(self, routines: Mapping[str, Parameters], unusable: Counter[str]) -> None:
        self._routines, self._unusable = routines, unusable
        self._is_class = CONSTRUCTOR in routines
        self._lives: list[_Life] = []
        self._homes: dict[tuple[str, int], _Home] = {}
        self._causes: dict[tuple[str, int], str] = {}
        """Why an object cannot be made. Only its first call says."""
        self._alone: Counter[str] = Counter()
        self._any_new: Sequence[Any] | None = None

    def scenarios(self, calls: Sequence[SeenCall]) -> list[SeenInput]:
        waiting = []
        for call in calls:
            if self._is_class and not self._any_new and self._routines[call.label].routine.role == "function":
                waiting.append(call)  # A static method is a step too, and so needs some object.
            else:
                self._take(call)
        for call in waiting:
            self._take(call)
        return [life.seen() for life in self._lives]

    def _take(self, call: SeenCall) -> None:
        try:
            self._add(call)
        except UnusableCallError as error:
            name = call.label.removesuffix(f".{CONSTRUCTOR}")
            self._unusable[str(error) if name == CONSTRUCTOR else f"in `{name}`, {error}"] += 1

    def _add(self, call: SeenCall) -> None:
        parameters = self._routines[call.label]
        if call.label == CONSTRUCTOR:
            life = _Life([parameters.members_in(call, exact=each) for each in (False, True)])
            self._any_new = self._any_new or (None if "raised" in call.outcome else life.new)
            self._lives.append(life)
            self._settle(call, (life, None))
            return
        if parameters.routine.role == "method":
            life, on = self._homes.get(call.instance) or self._made_anew(call)
            name = call.label.rpartition(".")[2]
        else:
            life, on, name = self._life_for(call), None, call.label.removesuffix(f".{CONSTRUCTOR}")
        if len(life.steps) >= 2 * MOST_STEPS:
            raise UnusableCallError(f"the scenario has {2 * MOST_STEPS} steps already")

        def step_of(given: Captured) -> int | None:
            home = self._homes.get((call.process, given.get("object", 0)))
            return home[1] if home and home[0] is life else None

        pair = [
            Step(name, parameters.members_in(call, exact=each, step_of=step_of), on) for each in (False, True)
        ]
        if not life.steps and parameters.routine.role != "method":
            self._lives.append(life)
        if life.steps and on is None and not self._is_class:
            self._add_alone(call, name)
        life.steps.append(pair)
        life.outcomes.append({} if parameters.routine.is_decorated else call.outcome)
        self._settle(call, (life, len(life.steps) - 1))

    def _add_alone(self, call: SeenCall, name: str) -> None:
        """Add a few calls of a function with its objects made anew, since only such can be generated."""
        self._alone[name] += 1
        if self._alone[name] <= _MOST_ALONE:
            with suppress(UnusableCallError):
                step = Step(name, self._routines[call.label].members_in(call, exact=True))
                self._lives.append(_Life(steps=[[step, step]], outcomes=[{}]))

    def _settle(self, call: SeenCall, home: _Home) -> None:
        if "object" in call.outcome:
            self._homes.setdefault((call.process, call.outcome["object"]), home)

    def _life_for(self, call: SeenCall) -> _Life:
        """A function goes on with the scenario of an object that it is given, or else starts one."""
        homes = (self._homes.get((call.process, given.get("object", 0))) for given in call.arguments.values())
        for life, step in filter(None, homes):
            if step is not None and len(life.steps) < MOST_STEPS:
                return life
        if self._is_class and not self._any_new:
            raise UnusableCallError("no call of the constructor was seen, and a scenario needs an object")
        return _Life(self._any_new or (None, None))

    def _made_anew(self, call: SeenCall) -> _Home:
        """Start a scenario for an object that no recorded call has returned."""
        recipe, owner = call.receiver.get("made", {}), call.label.rpartition(".")[0]
        if MAKE not in recipe or not isinstance(recipe.get(ARGS), dict):
            cause = self._causes.setdefault(call.instance, call.receiver.get("opaque", "what is no data"))
            raise UnusableCallError(f"its object cannot be made again, since that takes {cause}")
        life = _Life([recipe[ARGS]] * 2) if self._is_class else _Life()
        on = None if self._is_class else 0
        steps = [Step(each.call, each.args, on) for each in steps_in_recipe(recipe)]
        life.steps = [[each] * 2 for each in ([] if self._is_class else [Step(owner, recipe[ARGS])]) + steps]
        life.outcomes = [{} for _ in life.steps]
        self._any_new = self._any_new or (life.new if self._is_class else None)
        self._lives.append(life)
        self._homes[call.instance] = life, on
        return life, on
