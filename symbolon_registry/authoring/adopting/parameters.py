"""Relates a routine's parameters to the members of an input: their values in a call, and their types."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from symbolon_registry.authoring.adopting.cases import spelling
from symbolon_registry.authoring.adopting.inference import infer, is_recipe, record, union, widened
from symbolon_registry.contract.schema_tree import IMPLIED, parse_schema
from symbolon_registry.contract.schemas import Schema
from symbolon_registry.contract.steps import ARGS, EARLIER_RESULT
from symbolon_registry.engine.calls.probing import Captured, ParameterFacts, Routine, SeenCall
from symbolon_registry.support.errors import SymbolonError, UsageError

UNKNOWN: Schema = {"is_unknown": True}
"""The type of a parameter that has no annotation, and that no call was seen to use."""

ADVICE = "write a function that takes and returns data and calls this code, and name that with --from"


class CannotAdoptError(SymbolonError):
    """No valid contract can be made of some code as it is."""

    code = "cannot_adopt"
    hint = ADVICE


class UnusableCallError(Exception):
    """A call that was seen cannot be made with JSON. The message says why."""


StepOf = Callable[[Captured], int | None]
"""Gives the number of the earlier step that returned an argument, if one did."""


class Parameters:
    """With `names`, the first parameters go by those names, and the others are out of reach."""

    def __init__(self, routine: Routine, names: Sequence[str] | None = None) -> None:
        self.routine = routine
        self._by_name = {each.name: each for each in routine.parameters}
        self._members = {name: name for name in self._by_name}
        if names is not None:
            positional = [each.name for each in routine.parameters if each.is_positional]
            self._members = dict(zip(positional, names, strict=False))
            if len(names) > len(positional) or not self._members.keys() >= {
                each.name for each in self.required
            }:
                message = f"--call {','.join(names)} does not fit the parameters ({', '.join(self._by_name)})"
                raise UsageError(message, hint="leave --call out, to pass the members by keyword")

    @property
    def required(self) -> list[ParameterFacts]:
        return [each for each in self.routine.parameters if each.default is None]

    def fault(self, seen: Sequence[Mapping[str, Any]] = ()) -> str | None:
        """Say why no call can be made with data, unless one of these was."""
        faulty = (each for each in self.required if each.fault and not seen)
        return next((f"`{each.name}` is {each.fault}, which is no data" for each in faulty), None)

    def members_in(
        self, call: SeenCall, *, exact: bool, step_of: StepOf = lambda given: None
    ) -> dict[str, Any]:
        """Return the arguments as members, without those that are their defaults.

        Unless `exact`, they are plain JSON where that may do: a tuple is a list, an annotated date text.
        """
        if variable := call.outcome.get("secret"):
            raise UnusableCallError(f"its result holds the value of {variable}, which is a secret")
        members = {}
        for name, given in call.arguments.items():
            parameter = self._by_name[name]
            if _spelling_of(given) == _spelling_of(parameter.default):
                continue
            if name not in self._members:
                raise UnusableCallError(f"`{name}` is not among the members that --call lists")
            step = step_of(given)
            members[self._members[name]] = (
                _json_for(parameter, given, call, exact) if step is None else {EARLIER_RESULT: step}
            )
        if missing := [each.name for each in self.required if self._members[each.name] not in members]:
            raise UnusableCallError(f"a decorator or a subclass hides the value of `{missing[0]}`")
        return members

    def takes(self, members: Mapping[str, Any]) -> bool:
        return {each.name for each in self.required} <= members.keys() <= self._by_name.keys()

    def schema(self, seen: Sequence[Mapping[str, Any]], *, only_seen: bool = False) -> Schema:
        """Make a record of the parameters. An optional one of which nothing is known is left out."""
        members = {}
        for name, member in self._members.items():
            values, parameter = [each[member] for each in seen if member in each], self._by_name[name]
            is_wanted = values or parameter.default is None or not only_seen
            if is_wanted and (found := _type_of(parameter, values)) is not None:
                members[member] = found
        return record(members, [self._members[each.name] for each in self.required])


def _spelling_of(given: Captured | None) -> str:
    return spelling(given and {key: part for key, part in given.items() if key != "object"})


def _json_for(parameter: ParameterFacts, given: Captured, call: SeenCall, exact: bool) -> Any:
    name = parameter.name
    if "secret" in given:
        raise UnusableCallError(f"`{name}` holds the value of {given['secret']}, which is a secret")
    if "opaque" in given:
        raise UnusableCallError(f"`{name}` is {given['opaque']}, which is no data")
    fits = "value" in given and parameter.type and parse_schema(parameter.type).fits(given["value"])
    is_plain = "value" in given and (fits or not given["built"])
    if is_plain and parameter.type and not fits and "raised" in call.outcome and not parameter.is_rest:
        raise UnusableCallError(
            f"`{name}` is refused for not being what its annotation says, so the schema rules it out"
        )
    if is_plain and not (exact and "made" in given):
        return given["value"]
    if "made" not in given:
        raise UnusableCallError(f"`{name}` holds an object that was not seen being made; annotate it")
    return given["made"][ARGS][0] if parameter.is_rest else given["made"]


def _type_of(parameter: ParameterFacts, values: list[Any]) -> Schema | None:
    """A default is only implied. As a `default` it would be filled in, which would hide a change of it."""
    default = parameter.default or {}
    is_scalar = "value" in default and not isinstance(default["value"], list | dict)
    has_default = is_scalar and (parameter.type or not default["built"])
    if parameter.fault and not values:
        return None
    if has_default:
        values = [*values, default["value"]]
    if not parameter.type and all(value is None for value in values):
        was_seen = len(values) > bool(has_default)
        return {"type": "null"} if was_seen else None if default else UNKNOWN
    if parameter.type:
        recipes = [each for each in values if is_recipe(each) and not parse_schema(parameter.type).fits(each)]
        declared = union([parameter.type, infer(recipes)]) if recipes else parameter.type
        found = widened(declared, values)
    else:
        found = infer(values)
    return found | {IMPLIED: default["value"]} if has_default else found
