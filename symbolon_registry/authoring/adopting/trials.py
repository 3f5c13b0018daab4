"""Tries the code on generated inputs, to settle what neither its annotations nor its calls say."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from symbolon_registry.authoring.adopting import generators
from symbolon_registry.authoring.adopting.generators import strategy_for, values_of
from symbolon_registry.authoring.adopting.parameters import UNKNOWN, CannotAdoptError
from symbolon_registry.authoring.adopting.source_text import Expression
from symbolon_registry.contract.schemas import Schema
from symbolon_registry.contract.values import show
from symbolon_registry.engine.calls.probing import CALL_SECONDS, Probe, Replay
from symbolon_registry.engine.hosts.calling import STEPS
from symbolon_registry.engine.processes.budget import Stopwatch

TYPE_ERRORS = ("TypeError", "AttributeError")
"""The exceptions that ordinary code raises for a value of the wrong type."""

_DRAWS = 150
_DRAWS_FOR_A_GUESS = 8
_DRAW_SECONDS = 0.5
_TOTAL_CPU_SECONDS = 1.5
_TOTAL_CLOCK_SECONDS = 15
_LONGEST_RESULT = 50_000
_MOST_GUESSED_APART = 3
_RANGES = (generators.WIDE, generators.MODEST, generators.NARROW, generators.POSITIVE, generators.TINY)
_TEXT, _INTEGER = {"type": "string"}, {"type": "integer"}
_GUESSES: tuple[Schema, ...] = (
    _TEXT,
    _INTEGER,
    {"type": "array", "items": _INTEGER},
    {"type": "array", "items": _TEXT},
    {"type": "object", "additionalProperties": _TEXT},
)

Tried = list[tuple[Any, Replay]]
"""Inputs, each with how the call ended."""


@dataclass(frozen=True)
class TrialCaller:
    """Calls the code in the way that `how` names, as `--call` would."""

    probe: Probe
    how: str

    def call(self, value: Any, *, seconds: float = CALL_SECONDS, watch_clock: bool = False) -> Replay:
        replay = self.probe.call(self.how, value, seconds=seconds, watch_clock=watch_clock)
        if replay.tried_network:
            message = f"{self.probe.label} needs the network, for the input {show(value):.200}"
            hint = "a reference runs without it; name the function that works on what was fetched"
            raise CannotAdoptError(message, hint=hint)
        return replay

    def draws(self, strategy: Expression, count: int) -> Iterator[tuple[Any, Replay]]:
        """Yield generated inputs with their outcomes, up to the first that exhausts time, memory or stack."""
        for value in values_of(strategy, count):
            yield value, (replay := self.call(value, seconds=_DRAW_SECONDS))
            if replay.is_costly:
                return


def guess_unknown_types(caller: TrialCaller, inputs: Schema) -> list[str]:
    """Give each unknown member of `inputs` the type that gives the fewest errors. Returns their names."""
    members = (inputs["properties"]["new"] if caller.how == STEPS else inputs)["properties"]
    names = [name for name, member in members.items() if member == UNKNOWN]

    def score(guesses: Sequence[Schema]) -> tuple[int, int]:
        """Higher for fewer errors of type, and then for fewer errors of any kind."""
        members.update(zip(names, guesses, strict=True))
        replays = [
            replay
            for _, replay in caller.draws(strategy_for(inputs, [], generators.TINY), _DRAWS_FOR_A_GUESS)
        ]
        errors = [error for replay in replays for error in _errors_in(replay, caller.how)]
        return -sum(error in TYPE_ERRORS for error in errors), -len(errors)

    if names:
        alike = [(guess,) * len(names) for guess in _GUESSES]
        mixed = product(_GUESSES, repeat=len(names)) if len(names) <= _MOST_GUESSED_APART else ()
        members.update(zip(names, max([*alike, *mixed], key=score), strict=True))
    return names


def _errors_in(replay: Replay, how: str) -> list[str]:
    if replay.fault or replay.raises:
        return [replay.raises or TYPE_ERRORS[0]]
    steps = replay.result["results"] if how == STEPS else []
    return [step["raises"] for step in steps if "raises" in step]


def drop_unfit_methods(caller: TrialCaller, inputs: Schema, seen: Sequence[Any]) -> dict[str, str]:
    """Take out of a class's `inputs` each unseen method that gives no data. Returns why, by name."""
    steps = inputs["properties"][STEPS]["items"]
    used = {step["call"] for each in seen for step in each[STEPS]}
    dropped = {}
    for option in list(steps["anyOf"]):
        if (name := option["properties"]["call"]["enum"][0]) in used:
            continue
        alone = inputs | {"properties": inputs["properties"] | {STEPS: {"type": "array", "items": option}}}
        tried = caller.draws(strategy_for(alone, [each | {STEPS: []} for each in seen], generators.TINY), 12)
        if fault := next((replay.fault for _, replay in tried if replay.fault), None):
            dropped[name] = fault
            steps["anyOf"].remove(option)
    return dropped


def widest_quick_range(
    caller: TrialCaller, inputs: Schema, seen: Sequence[Any]
) -> tuple[Expression | None, Tried]:
    """Find the widest range of inputs on which the code is quick and its results small, if there is one."""
    for bounds in _RANGES:
        strategy = strategy_for(inputs, seen, bounds)
        if tried := _outcomes_if_quick(caller.draws(strategy, _DRAWS)):
            return strategy, tried
    return None, []


def _outcomes_if_quick(draws: Iterator[tuple[Any, Replay]]) -> Tried:
    """Return all the calls, or none if they are slow, their results large, or half of them give no data."""
    tried: Tried = []
    seconds, stopwatch = 0.0, None
    for value, replay in draws:
        seconds += replay.seconds
        stopwatch = stopwatch or Stopwatch()  # From the second call, since the first also loads the code.
        is_slow = seconds > _TOTAL_CPU_SECONDS or stopwatch.read() > _TOTAL_CLOCK_SECONDS
        if replay.is_costly or is_slow or len(json.dumps(replay.result)) > _LONGEST_RESULT:
            return []
        tried.append((value, replay))
    return tried if sum(bool(replay.fault) for _, replay in tried) < len(tried) / 2 else []


def small_draws(caller: TrialCaller, inputs: Schema, seen: Sequence[Any]) -> Tried:
    """Try inputs that are short enough to be read as examples."""
    return list(caller.draws(strategy_for(inputs, seen, generators.NARROW), _DRAWS))


def call_to_show(caller: TrialCaller, inputs: Schema) -> tuple[Any, Replay]:
    """Pick one of a few small calls to show in an error: one that gives no data, if any does."""
    tried = list(caller.draws(strategy_for(inputs, [], generators.TINY), _DRAWS_FOR_A_GUESS))
    return next((each for each in tried if each[1].fault), tried[0])
