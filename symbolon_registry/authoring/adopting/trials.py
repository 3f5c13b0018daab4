"""Tries the code on generated inputs, to settle what neither its annotations nor its calls say."""

import json
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from random import Random
from typing import Any

from symbolon_registry.authoring.adopting import generators
from symbolon_registry.authoring.adopting.generators import ValueGenerator, generator_for
from symbolon_registry.authoring.adopting.parameters import UNKNOWN, CannotAdoptError
from symbolon_registry.contract.schemas import Schema
from symbolon_registry.contract.values import show
from symbolon_registry.engine.calls.probing import CALL_SECONDS, Probe, Replay
from symbolon_registry.engine.hosts.calling import STEPS

MISUSE = ("TypeError", "AttributeError")
"""The exceptions by which ordinary code stumbles over a value of the wrong type."""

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


@dataclass(frozen=True)
class Bench:
    """Calls the code in one way."""

    probe: Probe
    how: str

    def call(self, value: Any, *, seconds: float = CALL_SECONDS, watch_clock: bool = False) -> Replay:
        replay = self.probe.call(self.how, value, seconds=seconds, watch_clock=watch_clock)
        if replay.tried_network:
            message = f"{self.probe.label} needs the network, for the input {show(value):.200}"
            hint = "a reference runs without it; name the function that works on what was fetched"
            raise CannotAdoptError(message, hint=hint)
        return replay

    def draws(self, generator: ValueGenerator, count: int) -> Iterator[tuple[Any, Replay]]:
        """Yield generated inputs with their outcomes, up to the first that the code cannot bear."""
        random = Random(0)
        for _ in range(count):
            value = generator.draw(random)
            yield value, (replay := self.call(value, seconds=_DRAW_SECONDS))
            if replay.is_costly:
                return


def guess_unknown_types(bench: Bench, inputs: Schema) -> list[str]:
    """Give each unknown member of `inputs` the type on which the code stumbles least. Returns their names."""
    members = (inputs["properties"]["new"] if bench.how == STEPS else inputs)["properties"]
    names = [name for name, member in members.items() if member == UNKNOWN]

    def merit(guesses: Sequence[Schema]) -> tuple[int, int]:
        members.update(zip(names, guesses, strict=True))
        replays = [
            replay
            for _, replay in bench.draws(generator_for(inputs, [], generators.TINY), _DRAWS_FOR_A_GUESS)
        ]
        errors = [error for replay in replays for error in _errors_in(replay, bench.how)]
        return -sum(error in MISUSE for error in errors), -len(errors)

    if names:
        alike = [(guess,) * len(names) for guess in _GUESSES]
        mixed = product(_GUESSES, repeat=len(names)) if len(names) <= _MOST_GUESSED_APART else ()
        members.update(zip(names, max([*alike, *mixed], key=merit), strict=True))
    return names


def _errors_in(replay: Replay, how: str) -> list[str]:
    if replay.fault or replay.raises:
        return [replay.raises or MISUSE[0]]
    steps = replay.result["results"] if how == STEPS else []
    return [step["raises"] for step in steps if "raises" in step]


def drop_unfit_methods(bench: Bench, inputs: Schema, seen: Sequence[Any]) -> dict[str, str]:
    """Take out of a class's `inputs` each unseen method that gives no data. Returns why, by name."""
    steps = inputs["properties"][STEPS]["items"]
    used = {step["call"] for each in seen for step in each[STEPS]}
    dropped = {}
    for option in list(steps["anyOf"]):
        if (name := option["properties"]["call"]["enum"][0]) in used:
            continue
        alone = inputs | {"properties": inputs["properties"] | {STEPS: {"type": "array", "items": option}}}
        tried = bench.draws(generator_for(alone, [each | {STEPS: []} for each in seen], generators.TINY), 12)
        if fault := next((replay.fault for _, replay in tried if replay.fault), None):
            dropped[name] = fault
            steps["anyOf"].remove(option)
    return dropped


def widest_bearable(bench: Bench, inputs: Schema, seen: Sequence[Any]) -> tuple[ValueGenerator | None, Tried]:
    """Find the widest range of inputs on which the code is quick and its results small, if there is one."""
    for bounds in _RANGES:
        generator = generator_for(inputs, seen, bounds)
        if tried := _if_bearable(bench.draws(generator, _DRAWS)):
            return generator, tried
    return None, []


def _if_bearable(draws: Iterator[tuple[Any, Replay]]) -> Tried:
    tried: Tried = []
    seconds, deadline = 0.0, None
    for value, replay in draws:
        seconds += replay.seconds
        deadline = deadline or time.monotonic() + _TOTAL_CLOCK_SECONDS
        is_slow = seconds > _TOTAL_CPU_SECONDS or time.monotonic() > deadline
        if replay.is_costly or is_slow or len(json.dumps(replay.result)) > _LONGEST_RESULT:
            return []
        tried.append((value, replay))
    return tried if sum(bool(replay.fault) for _, replay in tried) < len(tried) / 2 else []


def small_draws(bench: Bench, inputs: Schema, seen: Sequence[Any]) -> Tried:
    """Try inputs that are short enough to be read as examples."""
    return list(bench.draws(generator_for(inputs, seen, generators.NARROW), _DRAWS))


def telling_call(bench: Bench, inputs: Schema) -> tuple[Any, Replay]:
    """Pick one of a few small calls to show in an error: one that gives no data, if any does."""
    tried = list(bench.draws(generator_for(inputs, [], generators.TINY), _DRAWS_FOR_A_GUESS))
    return next((each for each in tried if each[1].fault), tried[0])
