"""Relates a routine's parameters to the members of an input: their values in a call, and their types."""

from collections.abc import Mapping, Sequence
from typing import Any

from symbolon_registry.authoring.adopting.cases import spelling
from symbolon_registry.authoring.adopting.inference import infer, record, widened
from symbolon_registry.contract.schema_tree import parse_schema
from symbolon_registry.contract.schemas import Schema
from symbolon_registry.engine.calls.probing import ParameterFacts, Routine, SeenCall
from symbolon_registry.support.errors import SymbolonError, UsageError

UNKNOWN: Schema = {"is_unknown": True}
"""The type of a parameter that has no annotation, and that no call was seen to use."""

ADVICE = "a contract's inputs and results are data; annotate the code, or name a function that wraps it"


class CannotAdoptError(SymbolonError):
    """No valid contract can be made of some code as it is."""

    code = "cannot_adopt"
    hint = ADVICE


class UnusableCallError(Exception):
    """A call that was seen cannot be made with JSON. The message says why."""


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

    @property
    def fault(self) -> str | None:
        """Say why its annotations rule out any call with data."""
        faulty = (each for each in self.required if each.fault)
        return next((f"`{each.name}` is {each.fault}, which is no data" for each in faulty), None)

    def members_in(self, call: SeenCall) -> dict[str, Any]:
        """Return the arguments as members, without those that are their defaults."""
        if variable := call.outcome.get("secret"):
            raise UnusableCallError(f"its result holds the value of {variable}, which is a secret")
        members = {}
        for name, given in call.arguments.items():
            parameter = self._by_name[name]
            if spelling(given) != spelling(parameter.default):
                if fault := self._fault_in(parameter, call):
                    raise UnusableCallError(f"`{name}` {fault}")
                members[self._members[name]] = given["value"]
        if missing := [each.name for each in self.required if self._members[each.name] not in members]:
            raise UnusableCallError(f"`{missing[0]}` was not seen")
        return members

    def _fault_in(self, parameter: ParameterFacts, call: SeenCall) -> str | None:
        given = call.arguments[parameter.name]
        if "secret" in given:
            return f"holds the value of {given['secret']}, which is a secret"
        if "opaque" in given or parameter.fault:
            return f"is {given.get('opaque', parameter.fault)}, which is no data"
        if parameter.name not in self._members:
            return "is not among the members that --call lists"
        if given["built"] and not parameter.type:
            return f"holds a value of the type {given['built']}, and has no annotation to build one from"
        if (
            parameter.type
            and "raised" in call.outcome
            and not parse_schema(parameter.type).fits(given["value"])
        ):
            return "is refused for not being what its annotation says, so the schema rules it out"
        return None

    def schema(self, seen: Sequence[Mapping[str, Any]]) -> Schema:
        """Make a record of the parameters. An optional one of which nothing is known is left out."""
        members = {}
        for name, member in self._members.items():
            values = [each[member] for each in seen if member in each]
            if (found := _type_of(self._by_name[name], values)) is not None:
                members[member] = found
        return record(members, [self._members[each.name] for each in self.required])


def _type_of(parameter: ParameterFacts, values: list[Any]) -> Schema | None:
    default = parameter.default or {}
    is_scalar = "value" in default and not isinstance(default["value"], list | dict)
    has_default = is_scalar and (parameter.type or not default["built"])
    if has_default:
        values = [*values, default["value"]]
    if parameter.fault:
        return None
    if not parameter.type and all(value is None for value in values):
        return None if default else UNKNOWN
    found = widened(parameter.type, values) if parameter.type else infer(values)
    return found | {"default": default["value"]} if has_default else found
