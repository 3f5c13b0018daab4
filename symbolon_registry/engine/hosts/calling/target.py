"""The code that is called: a function, a class, a method or a module, in the way that `--call` names."""

from __future__ import annotations

import functools
import inspect
import sys
import types
import typing
from collections import abc
from typing import Any, Callable  # noqa: UP035

from .making import Maker
from .results import CallingError, to_json
from .signatures import EMPTY, Callee, callee_of, signature_of, taken_apart
from .steps import Player
from .waiting import awaited

KEYWORDS, STEPS = "keywords", "steps"
VALUE = "$value"
"""Holds a function's result, where `$changed` stands beside it."""


class Target:
    """A function, a class, a module, or a method with the class whose new instance it is called on."""

    def __init__(self, function: Any, owner: type | None = None, module: Any = None) -> None:
        self._function, self._owner = function, owner
        self._module = module or sys.modules.get(getattr(function, "__module__", ""))
        self.player = Player(self._module, is_exact=function is module)
        self.callee = Callee(types.MethodType(function, object()) if owner else function)
        self.watches = False
        """A change to an argument is part of the result."""

    @classmethod
    def find(cls, module: Any, name: str) -> Target:
        """Look up `function`, `Class`, `Class.method` or `instance.method`. No name means the module."""
        if not name:
            return cls(module, module=module)
        *outer, last = name.split(".")
        holder = functools.reduce(getattr, outer, module)
        found = getattr(holder, last)
        needs_instance = isinstance(holder, type) and Callee(found).positional[:1] == ["self"]
        # The `self` of a built-in method, such as `str.upper`, is an argument like any other.
        return cls(
            found, holder if needs_instance and inspect.isfunction(inspect.unwrap(found)) else None, module
        )

    def takes_keywords(self, members: abc.Collection[str]) -> bool:
        """Whether it cannot be meant to take the whole input, whose members these are, as one argument."""
        if hasattr(self._function, "__wrapped__") and self._decorator_may_take_input(members):
            return False
        if self.callee.fault(1):
            return True
        first = next(iter(self.callee.parameters), None)
        return first in members and not _may_be_mapping(self.callee.annotations.get(first, Any))

    def _decorator_may_take_input(self, members: abc.Collection[str]) -> bool:
        """A decorated function shows the signature of the one inside, which need not be how it is called.

        So it may be if the decorator takes one argument, or must supply some that are no members.
        """
        outer = signature_of(self._function, follow_wrapped=False)
        kinds = [each.kind for each in outer.parameters.values()] if outer else []
        if sum(kind < inspect.Parameter.VAR_POSITIONAL for kind in kinds) == 1 + bool(self._owner):
            return True
        return any(name not in members for name in self.callee.required)

    def likely_call(self, members: abc.Collection[str]) -> str | None:
        """Guess from the signature how it should be called, for a hint."""
        if isinstance(self._function, type) and STEPS in members:
            return STEPS
        own = {*self.callee.parameters, *(callee_of(self._owner).parameters if self._owner else ())}
        if members and own.issuperset(members):
            return KEYWORDS
        return ",".join(members) if members and not self.callee.fault(len(members)) else None

    def whole(self, value: Any) -> Any:
        """Pass the input as one argument, with nothing built."""
        return awaited(self._bound({}, Maker(self._module))(value))

    def call(self, how: str, value: Any, meanings: list[Any] | None = None) -> Any:
        """Call it by `keywords`, by `steps`, or with the members listed, as in `a,b`. Returns JSON."""
        meanings = [] if meanings is None else meanings
        if not isinstance(value, dict):
            raise CallingError("could not be called: the input is no object, so it has no members")
        maker = Maker(self._module, watches=self.watches)
        if how == STEPS:
            return self._play(value, maker, meanings)
        names = list(self.callee.parameters) if how == KEYWORDS else [name for name in how.split(",") if name]
        for_owner = callee_of(self._owner).parameters if self._owner else ()
        new = {name: item for name, item in value.items() if name in for_owner and name not in names}
        if how == KEYWORDS:
            members = {name: item for name, item in value.items() if name not in new}
            result = self.callee.by_name(self._bound(new, maker), members, maker.build)
        else:
            values = [value.get(name, EMPTY) for name in names]
            result = self.callee.by_position(self._bound(new, maker), values, maker.build)
        own: list[Any] = []
        output = to_json(awaited(result), own)
        changes = maker.changes(value, meanings, ()) if self.watches else {}
        meanings += [[(VALUE, *path), kind] for path, kind in own] if changes else own
        return {VALUE: output, **changes} if changes else output

    def _bound(self, new: dict[str, Any], maker: Maker) -> Any:
        if not self._owner:
            return self._function
        return types.MethodType(self._function, callee_of(self._owner).by_name(self._owner, new, maker.build))

    def _play(self, value: dict[str, Any], maker: Maker, meanings: list[Any]) -> dict[str, Any]:
        """Play the steps on the module or a new instance. Only the constructor can refuse the whole input."""
        steps, subject = value.get(STEPS), self._function
        if not (isinstance(steps, list) and all(isinstance(each, dict) and "call" in each for each in steps)):
            raise CallingError('could not be called: the input needs "steps", each with a "call"')
        if not isinstance(subject, types.ModuleType):
            subject = awaited(self.callee.by_name_or_order(subject, value.get("new") or {}, maker.build))
        return self.player.play(subject, steps, maker, meanings)


def _may_be_mapping(annotation: Any) -> bool:
    kind, parts = taken_apart(annotation)
    if kind is typing.Union:
        return any(map(_may_be_mapping, parts))
    if kind is Any or not isinstance(kind, type) or getattr(kind, "_is_protocol", False):
        return kind is not typing.Literal
    return issubclass(kind, abc.Mapping) or (kind is object)


def adapt(
    function: Any,
    how: str = KEYWORDS,
    member: str | None = None,
    *,
    watches: bool = False,
    refusals: abc.Mapping[str, abc.Collection[str]] | None = None,
) -> Callable[[Any], Any]:
    """Make an entrypoint of a function, a class or a `Target`. With `member`, the result fills that one.

    With `watches`, the output also says which arguments the call has changed. With `refusals`, a step
    in which a module's function crashes gives no result.
    """
    target = function if isinstance(function, Target) else Target(function)
    target.watches, target.player.refusals = watches, refusals

    def run(value: Any) -> Any:
        result, changes = target.call(how, value), {}
        if watches and isinstance(result, dict) and VALUE in result:
            result, changes = result.pop(VALUE), result
        output = result if member is None else {member: result}
        return {**output, **changes} if changes else output

    return run
