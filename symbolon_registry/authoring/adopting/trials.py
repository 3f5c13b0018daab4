"""Tries the code on generated inputs, to settle what neither its annotations nor its calls say."""

import json
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from symbolon_registry.authoring.adopting import generators
from symbolon_registry.authoring.adopting.generators import strategy_for, values_of
from symbolon_registry.authoring.adopting.parameters import UNKNOWN, CannotAdoptError
from symbolon_registry.authoring.adopting.pieces import Piece
from symbolon_registry.authoring.adopting.source_text import Expression
from symbolon_registry.contract.schemas import Schema
from symbolon_registry.contract.steps import CALL, RAISES, RESULTS, STEPS, Scenario
from symbolon_registry.contract.values import show
from symbolon_registry.engine.calls.probing import CALL_SECONDS, Probe, Replay
from symbolon_registry.engine.processes.budget import Stopwatch

TYPE_ERRORS = ("TypeError", "AttributeError")
"""The exceptions that ordinary code raises for a value of the wrong type."""

DRAWS = 80
DRAWS_IN_A_MODULE = 20
_DRAWS_FOR_A_GUESS = 8
_DRAW_SECONDS = 0.15
_CPU_SECONDS_OF_A_DRAW = 0.003
"""On average. A property makes some hundred calls, in each of several runs."""
_TOTAL_CLOCK_SECONDS = 3
_LONGEST_RESULT = 50_000
_MOST_GUESSED_APART = 2
_MOST_DROPPED = 40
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

    def call(self, value: Any, *, seconds: float = CALL_SECONDS) -> Replay:
        replay = self.probe.call(self.how, value, seconds=seconds)
        if replay.tried_network:
            message = f"it needs the network, for the input {show(value):.200}"
            hint = "a reference runs without it; name the function that works on what was fetched"
            raise CannotAdoptError(message, hint=hint)
        return replay

    def draws(self, strategy: Expression, count: int) -> Iterator[tuple[Any, Replay]]:
        """Yield generated inputs with their outcomes, up to the first that exhausts time, memory or stack."""
        for value in values_of(strategy, count):
            yield value, (replay := self.call(value, seconds=_DRAW_SECONDS))
            if replay.is_costly:
                return


def guess_unknown_types(caller: TrialCaller, piece: Piece) -> list[str]:
    """Give each unknown parameter the type that gives the fewest errors. Returns their names."""
    inputs, members = piece.inputs, piece.parameters["properties"]
    names = [name for name, member in members.items() if member == UNKNOWN]

    def score(guesses: Sequence[Schema]) -> tuple[int, int]:
        """Higher for fewer errors of type, and then for fewer errors of any kind."""
        members.update(zip(names, guesses, strict=True))
        replays = [
            replay
            for _, replay in caller.draws(strategy_for(inputs, [], generators.TINY), _DRAWS_FOR_A_GUESS)
        ]
        errors = [error for replay in replays for error in errors_in(replay, caller.how)]
        return -sum(error in TYPE_ERRORS for error in errors), -len(errors)

    if names:
        best, top = (_TEXT,) * len(names), (-sys.maxsize, 0)
        alike = [(guess,) * len(names) for guess in _GUESSES]
        mixed = product(_GUESSES, repeat=len(names)) if len(names) <= _MOST_GUESSED_APART else ()
        for guesses in [*alike, *mixed]:
            if (found := score(guesses)) > top:
                best, top = guesses, found
            if top == (0, 0):
                break
        members.update(zip(names, best, strict=True))
    return names


def errors_in(replay: Replay, how: str) -> list[str]:
    if replay.fault or replay.raises:
        return [replay.raises or TYPE_ERRORS[0]]
    steps = replay.result[RESULTS] if how == STEPS else []
    return [step[RAISES] for step in steps if RAISES in step]


def drop_unfit_methods(caller: TrialCaller, piece: Piece, seen: Sequence[Any]) -> dict[str, str]:
    """Take out of a class each method that was not seen and gives no data. Returns why, by name."""
    used = {step.call for each in filter(None, map(Scenario.of, seen)) for step in each.steps}
    dropped: dict[str, str] = {}
    while piece.methods and len(dropped) < _MOST_DROPPED:
        strategy = strategy_for(piece.inputs, seen, generators.TINY)
        faulty = [each for each, replay in caller.draws(strategy, 10 + len(piece.methods)) if replay.fault]
        culprits = dict(filter(None, (_first_fault(caller, each) for each in faulty[:_DRAWS_FOR_A_GUESS])))
        unfit = [each for each in piece.methods if _call_of(each) in culprits.keys() - used]
        if not unfit:
            break
        for option in unfit:
            dropped[_call_of(option)] = culprits[_call_of(option)]
            piece.methods.remove(option)
    return dropped


def _call_of(step: Schema) -> str:
    return str(step["properties"][CALL]["enum"][0])


def _first_fault(caller: TrialCaller, value: Any) -> tuple[str, str] | None:
    """Find the step of a scenario that gives no data. Returns its name, and what it did."""
    scenario = Scenario.of(value) or Scenario()
    for count, step in enumerate(scenario.steps, 1):
        if fault := caller.call(scenario.first(count).to_json(), seconds=_DRAW_SECONDS).fault:
            return step.call, fault
    return None


def widest_quick_range(
    caller: TrialCaller, inputs: Schema, seen: Sequence[Any], draws: int
) -> tuple[Expression | None, Tried]:
    """Find the widest range of inputs on which the code is quick and its results small, if there is one."""
    for bounds in _RANGES:
        strategy = strategy_for(inputs, seen, bounds)
        if tried := _outcomes_if_quick(caller.draws(strategy, draws), draws * _CPU_SECONDS_OF_A_DRAW):
            return strategy, tried
    return None, []


def _outcomes_if_quick(draws: Iterator[tuple[Any, Replay]], cpu_seconds: float) -> Tried:
    """Return all the calls, or none if they are slow, their results large, or half of them give no data."""
    tried: Tried = []
    seconds, stopwatch = 0.0, None
    for value, replay in draws:
        seconds += replay.seconds if stopwatch else 0
        stopwatch = stopwatch or Stopwatch()  # From the second call, since the first also loads the code.
        is_slow = seconds > cpu_seconds or stopwatch.read() > _TOTAL_CLOCK_SECONDS
        if replay.is_costly or is_slow or len(json.dumps(replay.result)) > _LONGEST_RESULT:
            return []
        tried.append((value, replay))
    return tried if sum(bool(replay.fault) for _, replay in tried) < len(tried) / 2 else []


def small_draws(caller: TrialCaller, inputs: Schema, seen: Sequence[Any], draws: int) -> Tried:
    """Try inputs that are short enough to be read as examples."""
    return list(caller.draws(strategy_for(inputs, seen, generators.NARROW), draws))


def call_to_show(caller: TrialCaller, inputs: Schema) -> tuple[Any, Replay]:
    """Pick one of a few small calls to show in an error: one that gives no data, if any does."""
    tried = list(caller.draws(strategy_for(inputs, [], generators.TINY), _DRAWS_FOR_A_GUESS))
    return next((each for each in tried if each[1].fault), tried[0])
