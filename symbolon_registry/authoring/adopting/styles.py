"""The two ways in which code is put under contract: a function by its calls, and a class by scenarios."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from symbolon_registry.authoring.adopting.inference import infer, record, union, widened
from symbolon_registry.authoring.adopting.parameters import (
    UNKNOWN,
    CannotAdoptError,
    Parameters,
    UnusableCallError,
)
from symbolon_registry.contract.schema_tree import parse_schema
from symbolon_registry.contract.schemas import Schema
from symbolon_registry.contract.values import same, show
from symbolon_registry.engine.calls.probing import Captured, CodeFacts, Replay, Routine, SeenCall
from symbolon_registry.engine.hosts.calling import KEYWORDS, STEPS
from symbolon_registry.engine.implementation import Calling
from symbolon_registry.support.errors import UsageError

RESULT = "result"
"""The one member of an `Output` whose code returns no record."""

_SMALL_SCALAR = union([{"type": "string"}, {"type": "integer"}])


@dataclass(frozen=True)
class SeenInput:
    input: dict[str, Any]
    outcomes: Sequence[Captured]
    """How the call ended, or each of the steps."""


class FunctionStyle:
    """For `Class.method`, the input also holds the arguments of the constructor."""

    def __init__(self, function: Routine, constructor: Routine | None, how: str) -> None:
        self.how = how
        self._function = Parameters(function, None if how == KEYWORDS else Calling(how).positions)
        self._new = constructor and Parameters(constructor)
        self.fault = self._function.fault or (self._new and self._new.fault)

    def inputs_in(self, calls: Sequence[SeenCall], unusable: Counter[str]) -> Iterator[SeenInput]:
        made: dict[object, SeenCall] = {}
        for call in calls:
            if call.label == "__init__" and self._new:
                made[call.instance] = call
                continue
            try:
                new = self._new.members_in(made.get(call.instance, _NO_CALL)) if self._new else {}
                outcome = {} if self._function.routine.is_decorated else call.outcome
                yield SeenInput(new | self._function.members_in(call), [outcome])
            except UnusableCallError as error:
                unusable[str(error)] += 1

    def input_schema(self, seen: Sequence[dict[str, Any]]) -> Schema:
        parts = [each.schema(seen) for each in (self._new, self._function) if each]
        members = {name: member for part in parts for name, member in part["properties"].items()}
        return record(members, dict.fromkeys(name for part in parts for name in part["required"]))

    def contradiction(self, seen: SeenInput, replay: Replay) -> str | None:
        """Say how a call made here with JSON ended otherwise than the call that was seen."""
        return _contradiction(seen.outcomes[0], replay.result, replay.message)

    def output_schema(self, results: Sequence[Any]) -> tuple[Schema, str | None]:
        """Return `Output`, and the member that the result fills unless it is the whole."""
        declared = self._function.routine.returns
        if declared and "properties" in declared and not all(map(parse_schema(declared).fits, results)):
            declared = None  # Such as a dataclass with fields that its constructor does not take.
        found = widened(declared, results) if declared else infer(results)
        if found.get("properties"):
            return found, None
        return record({RESULT: found}), RESULT


class ClassStyle:
    how = STEPS

    def __init__(self, constructor: Routine, methods: dict[str, Routine]) -> None:
        self._new = Parameters(constructor)
        self._methods = {name: Parameters(routine) for name, routine in methods.items()}
        self.fault = self._new.fault

    def inputs_in(self, calls: Sequence[SeenCall], unusable: Counter[str]) -> Iterator[SeenInput]:
        by_instance: dict[object, list[SeenCall]] = {}
        for call in calls:
            by_instance.setdefault(call.instance, []).append(call)
        for first, *others in by_instance.values():
            made, steps = (first, others) if first.label == "__init__" else (_NO_CALL, [first, *others])
            try:
                scenario = self._scenario(self._new.members_in(made), steps, unusable)
            except UnusableCallError as error:
                unusable[str(error)] += 1
                continue
            if scenario.outcomes or "raised" in made.outcome:
                yield scenario

    def _scenario(self, new: dict[str, Any], calls: Sequence[SeenCall], unusable: Counter[str]) -> SeenInput:
        """Follow an object's life up to the first call that cannot be a step."""
        steps, outcomes = [], []
        for call in calls:
            try:
                steps.append({"call": call.label, "args": self._arguments_of(call)})
            except UnusableCallError as error:
                unusable[f"in `{call.label}`, {error}"] += 1
                break
            outcomes.append({} if self._methods[call.label].routine.is_decorated else call.outcome)
        return SeenInput({"new": new, STEPS: steps}, outcomes)

    def _arguments_of(self, call: SeenCall) -> dict[str, Any]:
        if call.label not in self._methods:
            raise UnusableCallError("the object is made anew")
        if call.outcome.get("opaque", "an iterator") != "an iterator":
            raise UnusableCallError(f"the result is {call.outcome['opaque']}, which is no data")
        return self._methods[call.label].members_in(call)

    def input_schema(self, seen: Sequence[dict[str, Any]]) -> Schema:
        """A method that no call used is taken if it is annotated, or if no call used any."""
        steps = [step for each in seen for step in each[STEPS]]
        options = []
        for name, method in self._methods.items():
            arguments = method.schema([step["args"] for step in steps if step["call"] == name])
            members = arguments["properties"]
            if not (method.fault or (steps and UNKNOWN in members.values())):
                members |= {key: _SMALL_SCALAR for key, member in members.items() if member == UNKNOWN}
                step = record({"call": {"enum": [name]}, "args": arguments | {"title": f"{name} arguments"}})
                options.append(step | {"title": f"{name} step"})
        new = self._new.schema([each["new"] for each in seen]) | {"title": "New"}
        return record(
            {"new": new, STEPS: {"type": "array", "items": {"anyOf": options}, "is_scenario": True}}
        )

    def contradiction(self, seen: SeenInput, replay: Replay) -> str | None:
        if replay.raises:
            return f"made here, the object fails with {replay.message}" if seen.outcomes else None
        pairs = zip(seen.outcomes, replay.result["results"], strict=True)
        found = (_contradiction(outcome, step.get("value"), step.get("raises")) for outcome, step in pairs)
        return next(filter(None, found), None)

    def output_schema(self, results: Sequence[Any]) -> tuple[Schema, str | None]:
        returned = record({"value": {}}) | {"title": "Returned"}
        raised = record({"raises": {"type": "string"}}) | {"title": "Raised"}
        return record({"results": {"type": "array", "items": union([returned, raised])}}), None


Style = FunctionStyle | ClassStyle

_NO_CALL = SeenCall("__init__", ("", 0), {})


def style_for(facts: CodeFacts, how: str | None, label: str) -> Style:
    """A class is played by steps, unless it has no method or `how` asks to call it like a function."""
    if not any(routine.place for routine in facts.routines.values()):
        hint = "write a Python function that calls it, and name that"
        raise CannotAdoptError(f"{label} is not written in Python, so its calls cannot be seen", hint=hint)
    if facts.function:
        if how == STEPS:
            raise UsageError(f"--call steps is for a class, and {label} is none", hint="leave --call out")
        return FunctionStyle(facts.function, facts.constructor, how or KEYWORDS)
    assert facts.constructor, "what is no function is a class"
    if how == STEPS or (how is None and facts.methods):
        return ClassStyle(facts.constructor, facts.methods)
    return FunctionStyle(facts.constructor, None, how or KEYWORDS)


def _contradiction(seen: Captured, result: Any, error: str | None) -> str | None:
    if ("value" in seen and (error or not same(seen["value"], result, 1e-9))) or (
        "raised" in seen and not error
    ):
        there = "raised" if "raised" in seen else f"gave {show(seen['value']):.60}"
        here = f"raised {error}" if error else f"gave {show(result):.60}"
        cause = "its result changes from run to run, or rests on more than its arguments"
        return f"{cause}: it {there}, then {here}"
    return None
