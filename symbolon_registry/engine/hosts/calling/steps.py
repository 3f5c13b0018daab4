"""Plays a scenario on an object or a module. `contract/steps.py` describes the forms."""

from __future__ import annotations

import builtins
import types
from collections import abc
from typing import Any

from .making import OPERATORS, Maker, NoResultError, is_reachable, public_member
from .refusals import refusal_in
from .results import CallingError, Reading, to_json
from .signatures import EMPTY, Callee, camel_case
from .waiting import awaited


class Player:
    """Plays scenarios for the code in `module`. It keeps the signatures that it has read."""

    def __init__(self, module: Any, *, is_exact: bool) -> None:
        """With `is_exact`, an argument whose name fits no parameter is an error."""
        self._module, self._is_exact = module, is_exact
        self._callees: dict[Any, Callee] = {}
        self.refusals: abc.Mapping[str, abc.Collection[str]] | None = None
        """In a module's reference: by function, the exceptions that its examples show."""

    def play(self, subject: Any, steps: list[Any], maker: Maker, meanings: list[Any]) -> dict[str, Any]:
        results = []
        for place, step in enumerate(steps):
            path, arguments = ("results", place), step.get("args") or {}
            own: list[Any] = []
            try:
                receiver = subject if step.get("on") is None else self._earlier(maker, step["on"])
                member = self._member(receiver, str(step["call"]), is_subject=receiver is subject)
                returned = self._called(receiver, member, str(step["call"]), arguments, maker)
                result = {"value": _observed(returned, receiver, member, own, (*path, "value"))}
            except (CallingError, ImportError, MemoryError):
                raise
            except Exception as error:
                self._require_refusal(step, error)
                own = [[(*path, "raises"), " ".join(["exception", *_class_names(error)])]]
                returned, result = EMPTY, {"raises": exception_name(error)}
            maker.results.append(returned)
            results.append({**result, **maker.changes(arguments, own, path)})
            meanings += own
        return {"results": results}

    def _require_refusal(self, step: dict[str, Any], error: Exception) -> None:
        """Where a function of the reference crashes it has no answer, so nothing is asked of other code."""
        if self.refusals is None or step.get("on") is not None or isinstance(error, NoResultError):
            return
        if not refusal_in(error, self.refusals.get(step["call"], ())):
            raise CallingError(
                f"crashed in `{step['call']}` with {type(error).__name__}: {error!s:.200};"
                " if that is meant, add it to REFUSALS in reference/impl.py"
            ) from error

    def _earlier(self, maker: Maker, step: Any) -> Any:
        found = maker.result_of(step)
        if isinstance(found, (type, types.ModuleType)) or not is_reachable(type(found), self._module):
            raise CallingError(
                f"could not be called: step {step} gave no object of its own to call a method of"
            )
        return found

    def _member(self, receiver: Any, name: str, *, is_subject: bool) -> Any:
        if isinstance(receiver, types.ModuleType):
            if (found := public_member(receiver, name)) is EMPTY:
                raise CallingError(f"could not be called: it has no function or class `{name:.80}`")
            return found
        for spelling in (
            (name, camel_case(name)) if is_subject or name[:1] != "_" or name in OPERATORS else ()
        ):
            if hasattr(type(receiver), spelling) or hasattr(receiver, spelling):
                return getattr(receiver, spelling)
        raise CallingError(f"could not be called: {type(receiver).__name__} has no method `{name:.80}`")

    def _called(self, receiver: Any, member: Any, name: str, arguments: Any, maker: Maker) -> Any:
        """Call a method, or give the value of an attribute."""
        is_property = isinstance(getattr(type(receiver), name, None), property)
        if not callable(member) or (is_property and not arguments):
            if arguments:
                raise CallingError(f"could not be called: `{name}` is no method, so it takes no arguments")
            return awaited(member)
        if (key := (type(receiver), name)) not in self._callees:
            self._callees[key] = Callee(member)
        result = self._callees[key].by_name_or_order(member, arguments, maker.build, exact=self._is_exact)
        if result is NotImplemented and name not in ("__eq__", "__ne__"):  # As the operator itself would.
            raise TypeError(f"{name} does not take such an argument")
        return name == "__ne__" if result is NotImplemented else awaited(result)


def _observed(returned: Any, receiver: Any, member: Any, meanings: list[Any], path: tuple[Any, ...]) -> Any:
    """A method that returns its own object, to chain, gives None. A new iterator is kept for later steps."""
    if returned is receiver:
        return None
    if isinstance(member, type) and isinstance(returned, abc.Iterator):
        return Reading(meanings).face_of(returned, path)
    return to_json(returned, meanings, path)


def _class_names(error: Exception) -> list[str]:
    """List what a step's exception counts as, as `python_host.describe_error` does for a whole call."""
    classes = type(error).__mro__[:-2]
    names = [each.__name__ for each in classes] + [f"{each.__module__}.{each.__name__}" for each in classes]
    is_null = isinstance(error, (TypeError, AttributeError)) and "'NoneType'" in str(error)
    return [*names, "NullDereference"] if is_null else names


def exception_name(error: BaseException) -> str:
    """Name an exception as a step's result does: by its built-in base if that says more than `Exception`."""
    names = (each.__name__ for each in type(error).__mro__ if getattr(builtins, each.__name__, None) is each)
    name = next(names)
    return type(error).__name__ if name == "Exception" else name
