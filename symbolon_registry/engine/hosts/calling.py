"""Calls ordinary Python code with JSON: builds its arguments, and turns its results into JSON.

    run = adapt(slugify, "keywords", member="slug")
    run({"text": "A b"})  # {"slug": "a-b"}

This file stands alone and needs only the standard library of Python 3.8. It is loaded under the user's own
interpreter, and may be copied as it is into a contract's reference. It has three parts: results, arguments
and calls.
"""

from __future__ import annotations

import base64
import builtins
import collections
import dataclasses
import datetime
import decimal
import enum
import functools
import inspect
import itertools
import json
import pathlib
import re
import sys
import types
import typing
import uuid
from collections import abc
from typing import Any, Callable  # noqa: UP035

if sys.version_info >= (3, 14):
    import annotationlib

KEYWORDS, STEPS = "keywords", "steps"

_MAX_DEPTH = 100
_MAX_ITEMS = 1_000_000
_EMPTY = inspect.Parameter.empty
_Parameter = inspect.Parameter


class CallingError(Exception):
    """The code cannot be called in this way, or its result is no data. That is never a refusal."""

    is_no_refusal = True


# Results


def to_json(value: Any, meanings: list[Any] | None = None, path: tuple[Any, ...] = ()) -> Any:
    """Return a copy of `value` that is made of JSON values. Raises CallingError if it is no data.

    `meanings` gets a pair `[path, kind]` for each part that has other spellings, such as a Decimal or a set.
    """
    if value is None or type(value) in (str, int, float, bool):
        return value
    if len(path) > _MAX_DEPTH:
        raise CallingError(f"returned values nested deeper than {_MAX_DEPTH} levels")
    meanings = [] if meanings is None else meanings
    if isinstance(value, enum.Enum):
        return to_json(value.value, meanings, path)
    for classes, kind, spell in _SCALARS:
        if isinstance(value, classes):
            if kind:
                meanings.append([path, kind])
            return spell(value)
    if hasattr(type(value), "model_dump"):
        return _model_to_json(value, meanings, path)
    if (members := _members_of(value)) is not None:
        if isinstance(value, tuple):
            meanings.append([path, "named tuple"])
        return _object_to_json(members, meanings, path)
    if isinstance(value, abc.Set) and not isinstance(value, abc.MappingView):
        meanings.append([path, "set"])
        value = sorted(value, key=lambda item: _order_of(to_json(item, None, path)))
    elif not isinstance(value, (abc.Sequence, abc.Iterator, abc.MappingView)):
        raise CallingError(f"returned a {type(value).__name__}{_at(path)}, which cannot be turned into JSON")
    items = list(itertools.islice(value, _MAX_ITEMS + 1))
    if len(items) > _MAX_ITEMS:
        raise CallingError(f"returned more than {_MAX_ITEMS:,} items{_at(path)}")
    return [to_json(item, meanings, (*path, place)) for place, item in enumerate(items)]


def _duration_text(value: datetime.timedelta) -> str:
    size = abs(value)
    seconds = f"{size.seconds}.{size.microseconds:06}".rstrip("0").rstrip(".")
    return f"{'-' if value.days < 0 else ''}P{f'{size.days}D' if size.days else ''}T{seconds}S"


# The classes, the kind of meaning if there is more than one spelling, and how to spell one.
_SCALARS: tuple[tuple[Any, str, Callable[[Any], Any]], ...] = (
    (str, "", str.__str__),
    (int, "", int.__int__),
    (float, "", float.__float__),
    ((bytes, bytearray, memoryview), "", lambda value: base64.b64encode(value).decode()),
    (decimal.Decimal, "decimal", lambda value: format(value, "f" if abs(value.adjusted()) < 100 else "")),
    (datetime.datetime, "datetime", lambda value: value.isoformat()),
    (datetime.date, "date", lambda value: value.isoformat()),
    (datetime.time, "time", lambda value: value.isoformat()),
    (datetime.timedelta, "duration", _duration_text),
    (uuid.UUID, "uuid", str),
    (pathlib.PurePath, "path", lambda value: value.as_posix()),
)


def _members_of(value: Any) -> abc.Mapping[Any, Any] | None:
    """Return the members of a mapping, a dataclass or a named tuple, and None for anything else."""
    if isinstance(value, abc.Mapping):
        return value
    if dataclasses.is_dataclass(type(value)):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return {name: value[place] for place, name in enumerate(value._fields)}
    return None


def _object_to_json(members: abc.Mapping[Any, Any], meanings: list[Any], path: tuple[Any, ...]) -> Any:
    result = {}
    for key, item in members.items():
        name = to_json(key, None, path)
        if isinstance(name, (list, dict)):
            raise CallingError(f"returned the key {key!r:.40}{_at(path)}, which cannot be turned into text")
        name = name if isinstance(name, str) else json.dumps(name)
        if name in result:
            raise CallingError(f"returned two keys{_at(path)} that are both {name!r:.40} in JSON")
        result[name] = to_json(item, meanings, (*path, name))
    return result


def _model_to_json(model: Any, meanings: list[Any], path: tuple[Any, ...]) -> Any:
    """Convert a pydantic model. One with a type that only pydantic knows, such as a URL, spells itself."""
    own: list[Any] = []
    try:
        result = to_json(model.model_dump(by_alias=True), own, path)
    except CallingError:
        return model.model_dump(mode="json", by_alias=True)
    meanings += own
    return result


def _order_of(item: Any) -> tuple[int, Any]:
    if isinstance(item, (int, float)):
        return 0, item
    return (1, item) if isinstance(item, str) else (2, json.dumps(item, sort_keys=True))


def _at(path: tuple[Any, ...]) -> str:
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path)
    return f" at `{place.lstrip('.'):.200}`" if place else ""


# Arguments


def from_json(value: Any, annotation: Any) -> Any:
    """Build what `annotation` names from a JSON value. Raises ValueError for text that spells no such thing.

    Nothing is checked: a value of another shape than the annotation's is passed on as it is.
    """
    kind, parts = taken_apart(annotation)
    if value is None or kind is _EMPTY:
        return value
    if kind is typing.Union:
        return _from_union(value, parts)
    if kind is typing.Literal:
        return next((part for part in parts if isinstance(part, enum.Enum) and part.value == value), value)
    if not isinstance(kind, type) or not _has_shape_of(value, kind):
        return value
    if issubclass(kind, enum.Enum):
        is_name = isinstance(value, str) and all(each.value != value for each in kind)
        return kind[value] if is_name and value in kind.__members__ else kind(value)
    if hasattr(kind, "model_validate_json"):
        return kind.model_validate_json(json.dumps(value))
    if isinstance(value, dict):
        return _from_object(value, kind, parts)
    return _from_array(value, kind, parts) if isinstance(value, list) else _from_scalar(value, kind)


def annotations_of(owner: Any) -> dict[str, Any]:
    """Return the annotations of a function's parameters or a class's fields, without those that are unknown.

    Each is evaluated alone, since one that is imported only for a type checker must not spoil the others.
    """
    found = {}
    for each in reversed(owner.__mro__) if isinstance(owner, type) else [inspect.unwrap(owner)]:
        module = sys.modules.get(getattr(each, "__module__", ""))
        names = {**_USUAL_NAMES, **getattr(each, "__globals__", getattr(module, "__dict__", {}))}
        for name, written in _written_annotations(each).items():
            holder = types.SimpleNamespace(__annotations__={name: written})
            try:
                found.update(typing.get_type_hints(holder, names))
            except Exception:
                continue
    return found


_USUAL_NAMES = {
    **{name: getattr(typing, name) for name in typing.__all__ if name in vars(typing)},
    **{name: getattr(datetime, name) for name in ("date", "datetime", "time", "timedelta")},
    "Decimal": decimal.Decimal,
    "Path": pathlib.Path,
    "UUID": uuid.UUID,
}


def _written_annotations(owner: Any) -> dict[str, Any]:
    try:
        return dict(getattr(owner, "__annotations__", {}))
    except Exception:
        if sys.version_info >= (3, 14):  # There, to read them is to evaluate them all, unless as text.
            return annotationlib.get_annotations(owner, format=annotationlib.Format.STRING)
        raise


def taken_apart(annotation: Any) -> tuple[Any, tuple[Any, ...]]:
    """Split `list[int]` into its class and its parts, after removing `Annotated`, `NewType` and aliases."""
    if hasattr(annotation, "__metadata__"):
        return taken_apart(annotation.__origin__)
    for inner in ("__supertype__", "__value__"):
        if not isinstance(annotation, type) and hasattr(annotation, inner):
            return taken_apart(getattr(annotation, inner))
    kind = typing.get_origin(annotation) or annotation
    return typing.Union if kind is getattr(types, "UnionType", ...) else kind, typing.get_args(annotation)


_FROM_TEXT = (str, bytes, bytearray, datetime.date, datetime.time, uuid.UUID, pathlib.PurePath)


def _has_shape_of(value: Any, kind: type) -> bool:
    """Whether `value` is the sort of JSON that a `kind` is built from."""
    if issubclass(kind, enum.Enum) or (
        hasattr(kind, "__pydantic_root_model__") and kind.__pydantic_root_model__
    ):
        return True
    if isinstance(value, dict):
        is_record = dataclasses.is_dataclass(kind) or hasattr(kind, "_fields")
        return is_record or issubclass(kind, abc.Mapping) or hasattr(kind, "model_validate_json")
    if isinstance(value, list) and kind in (bytes, bytearray):
        return all(type(item) is int and 0 <= item < 256 for item in value)
    if isinstance(value, list):
        is_iterable = issubclass(kind, (abc.Sequence, abc.Set)) or kind.__module__ == abc.__name__
        return is_iterable and not issubclass(kind, (abc.Mapping, *_FROM_TEXT))
    if isinstance(value, bool):
        return kind is bool
    if issubclass(kind, (decimal.Decimal, datetime.timedelta)):
        return True
    return issubclass(kind, _FROM_TEXT) if isinstance(value, str) else kind in (int, float)


def _from_union(value: Any, options: tuple[Any, ...]) -> Any:
    """A scalar that the union takes as it is stays so. Otherwise the first option that can be built wins."""
    kinds = [taken_apart(option) for option in options]
    if not isinstance(value, (dict, list)) and any(kind in (type(value), Any) for kind, _ in kinds):
        return value
    if any(kind is typing.Literal and value in parts for kind, parts in kinds):
        return value
    failures = []
    for place, (kind, _) in enumerate(kinds):
        if kind is typing.Union or (isinstance(kind, type) and _has_shape_of(value, kind)):
            try:
                return from_json(value, options[place])
            except (CallingError, ValueError) as error:
                failures.append(error)
    if failures:
        raise failures[0]
    return value


def _from_object(value: dict[str, Any], kind: Any, parts: tuple[Any, ...]) -> Any:
    if not issubclass(kind, abc.Mapping):
        return _callee_of(kind).by_name(kind, value)
    if hasattr(kind, "__total__"):  # A TypedDict.
        fields = _fields_of(kind)
        return {name: from_json(item, fields.get(name, _EMPTY)) for name, item in value.items()}
    keys, items = (*parts, _EMPTY, _EMPTY)[:2]
    built = {_from_key(key, keys): from_json(item, items) for key, item in value.items()}
    return kind(built) if kind in (collections.OrderedDict, collections.Counter) else built


def _from_key(key: str, annotation: Any) -> Any:
    kind, _ = taken_apart(annotation)
    is_number = isinstance(kind, type) and issubclass(kind, (int, float))
    return from_json(json.loads(key) if is_number else key, annotation)


def _from_array(value: list[Any], kind: Any, parts: tuple[Any, ...]) -> Any:
    if hasattr(kind, "_fields"):
        return _callee_of(kind).by_position(kind, value)
    if not (kind is tuple and len(parts) == len(value) and ... not in parts):
        parts = (parts[0] if parts else _EMPTY,) * len(value)
    items = [from_json(item, parts[place]) for place, item in enumerate(value)]
    if not inspect.isabstract(kind):
        return kind(items)
    if issubclass(kind, abc.Set):
        return set(items)
    return iter(items) if issubclass(kind, abc.Iterator) else items


def _from_scalar(value: Any, kind: Any) -> Any:
    if issubclass(kind, (bytes, bytearray)):
        return kind(base64.b64decode(value, validate=True))
    if issubclass(kind, decimal.Decimal):
        try:
            return kind(str(value))
        except decimal.InvalidOperation:
            raise ValueError(f"{value!r:.60} is no decimal number") from None
    if issubclass(kind, (datetime.date, datetime.time)):
        return kind.fromisoformat(re.sub("[Zz]$", "+00:00", value))
    if issubclass(kind, datetime.timedelta):
        return _duration(value) if isinstance(value, str) else kind(seconds=value)
    if kind is int:
        return int(value) if value == int(value) else value
    if kind is float:
        return float(value) if abs(value) <= 2**53 else value
    return kind(value)


def _duration(text: str) -> datetime.timedelta:
    """Read an ISO 8601 duration. As in pydantic, a year has 365 days and a month 30."""
    date, time = ("".join(rf"(?:(\d+(?:\.\d+)?){unit})?" for unit in units) for units in ("YMWD", "HMS"))
    found = re.fullmatch(rf"([-+]?)P(?=.*\d){date}(?:T{time})?", text)
    if not found:
        raise ValueError(f"{text!r:.60} is no ISO 8601 duration")
    years, months, weeks, days, hours, minutes, seconds = (float(each or 0) for each in found.groups()[1:])
    size = datetime.timedelta(365 * years + 30 * months + days, seconds, 0, 0, minutes, hours, weeks)
    return -size if found[1] == "-" else size


# Calls


class Callee:
    """What a function's signature says of its arguments. It is read once, and serves every call."""

    def __init__(self, function: Any) -> None:
        self.name = getattr(function, "__name__", type(function).__name__)
        self.signature = _signature_of(function)
        self.parameters = dict(self.signature.parameters) if self.signature else {}
        self.annotations = _parameter_annotations(function)
        kinds = {each.kind: name for name, each in self.parameters.items()}
        self._rest, self._others = kinds.get(_Parameter.VAR_POSITIONAL), kinds.get(_Parameter.VAR_KEYWORD)
        self.positional = [name for name, each in self.parameters.items() if each.kind < each.VAR_POSITIONAL]
        self.required = [
            name
            for name, each in self.parameters.items()
            if each.default is _EMPTY and name not in (self._rest, self._others)
        ]
        self._faults: dict[Any, str] = {}

    def fault(self, count: int, names: abc.Iterable[str] = ()) -> str:
        """Say why it cannot take `count` arguments by position and these by name. Empty if it can."""
        key = (count, *names)
        if self.signature and key not in self._faults:
            try:
                self.signature.bind(*range(count), **dict.fromkeys(map(str, key[1:])))
                self._faults[key] = ""
            except TypeError as error:
                self._faults[key] = str(error)
        return self._faults.get(key, "")

    def by_name_or_order(self, function: Any, arguments: Any) -> Any:
        """Pass a step's arguments by name. Those with other names fill the parameters left, in order."""
        if isinstance(arguments, list):
            return self.by_position(function, arguments)
        strangers = [name for name in arguments if name not in self.parameters]
        # With `**kwargs` any name is known, so only a parameter that needs a value takes another's.
        free = [
            name for name in (self.required if self._others else self.positional) if name not in arguments
        ]
        takes_any_name = self._others or (self.signature is None and isinstance(function, type))
        if len(strangers) > len(free) and not takes_any_name:
            return self.by_position(function, list(arguments.values()))
        theirs = dict(zip(strangers, free))  # noqa: B905
        return self.by_name(function, {theirs.get(name, name): value for name, value in arguments.items()})

    def by_name(self, function: Any, members: abc.Mapping[str, Any]) -> Any:
        """Call with each member as the parameter of its name, which may be `*args` or `**kwargs` too."""
        named = dict(members)
        if self._others and isinstance(named.get(self._others), dict):
            named.update(named.pop(self._others))
        rest = named.pop(self._rest) if self._rest and isinstance(named.get(self._rest), list) else []
        leading = [
            name
            for name in self.positional
            if rest or self.parameters[name].kind is _Parameter.POSITIONAL_ONLY
        ]
        return self.by_position(function, [*(named.pop(name, _EMPTY) for name in leading), *rest], named)

    def by_position(self, function: Any, values: list[Any], named: dict[str, Any] | None = None) -> Any:
        """Call with `values`, in which `inspect.Parameter.empty` stands for one that is left out."""
        values, named = list(values), named or {}
        while values and values[-1] is _EMPTY:
            values.pop()
        if fault := self.fault(len(values), named):
            raise CallingError(f"could not be called: {self.name}({', '.join(self.parameters)}): {fault}")
        names = itertools.chain(self.positional, itertools.repeat(self._rest))
        arguments = [self._built(next(names), value) for value in values]
        keywords = {
            name: self._built(name if name in self.parameters else self._others, value)
            for name, value in named.items()
        }
        return function(*arguments, **keywords)

    def _built(self, name: str | None, value: Any) -> Any:
        if value is not _EMPTY:
            return from_json(value, self.annotations[name]) if name in self.annotations else value
        default = self.parameters[name].default if name in self.parameters else _EMPTY
        return None if default is _EMPTY else default


def _signature_of(function: Any, *, follow_wrapped: bool = True) -> inspect.Signature | None:
    try:
        if sys.version_info >= (3, 14):
            unevaluated = annotationlib.Format.FORWARDREF
            return inspect.signature(function, follow_wrapped=follow_wrapped, annotation_format=unevaluated)
        return inspect.signature(function, follow_wrapped=follow_wrapped)
    except (TypeError, ValueError):  # Many built-in functions have none.
        return None


def _parameter_annotations(function: Any) -> dict[Any, Any]:
    if isinstance(function, functools.partial):
        return _parameter_annotations(function.func)
    if isinstance(function, type):
        # A dataclass's `__init__` is generated, so the names in its annotations are those of the fields.
        return {**annotations_of(function), **annotations_of(function.__init__)}  # type: ignore[misc]
    is_object = not inspect.isroutine(function) and not hasattr(function, "__wrapped__")
    return annotations_of(type(function).__call__ if is_object else function)


_callee_of = functools.lru_cache(maxsize=None)(Callee)
_fields_of = functools.lru_cache(maxsize=None)(annotations_of)


class Target:
    """A function, a class, or a method together with the class whose new instance it is called on."""

    def __init__(self, function: Any, owner: type | None = None) -> None:
        self._function, self._owner = function, owner
        self.callee = Callee(types.MethodType(function, object()) if owner else function)
        self._methods: dict[str, Callee] = {}

    @classmethod
    def find(cls, module: Any, name: str) -> Target:
        """Look up `function`, `Class`, `Class.method` or `instance.method` in a module."""
        *outer, last = name.split(".")
        holder = functools.reduce(getattr, outer, module)
        found = getattr(holder, last)
        needs_instance = isinstance(holder, type) and Callee(found).positional[:1] == ["self"]
        # The `self` of a built-in method, such as `str.upper`, is an argument like any other.
        return cls(found, holder if needs_instance and inspect.isfunction(inspect.unwrap(found)) else None)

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
        outer = _signature_of(self._function, follow_wrapped=False)
        kinds = [each.kind for each in outer.parameters.values()] if outer else []
        if sum(kind < _Parameter.VAR_POSITIONAL for kind in kinds) == 1 + bool(self._owner):
            return True
        return any(name not in members for name in self.callee.required)

    def likely_call(self, members: abc.Collection[str]) -> str | None:
        """Guess from the signature how it should be called, for a hint."""
        if isinstance(self._function, type) and STEPS in members:
            return STEPS
        own = {*self.callee.parameters, *(_callee_of(self._owner).parameters if self._owner else ())}
        if members and own.issuperset(members):
            return KEYWORDS
        return ",".join(members) if members and not self.callee.fault(len(members)) else None

    def whole(self, value: Any) -> Any:
        """Pass the input as one argument, with nothing built."""
        return awaited(self._bound({})(value))

    def call(self, how: str, value: Any, meanings: list[Any] | None = None) -> Any:
        """Call it by `keywords`, by `steps`, or with the members listed, as in `a,b`. Returns JSON."""
        meanings = [] if meanings is None else meanings
        if not isinstance(value, dict):
            raise CallingError("could not be called: the input is no object, so it has no members")
        if how == STEPS:
            return self._play(value, meanings)
        names = list(self.callee.parameters) if how == KEYWORDS else [name for name in how.split(",") if name]
        for_owner = _callee_of(self._owner).parameters if self._owner else ()
        new = {name: item for name, item in value.items() if name in for_owner and name not in names}
        if how == KEYWORDS:
            members = {name: item for name, item in value.items() if name not in new}
            result = self.callee.by_name(self._bound(new), members)
        else:
            result = self.callee.by_position(self._bound(new), [value.get(name, _EMPTY) for name in names])
        return to_json(awaited(result), meanings)

    def _bound(self, new: dict[str, Any]) -> Any:
        if not self._owner:
            return self._function
        return types.MethodType(self._function, _callee_of(self._owner).by_name(self._owner, new))

    def _play(self, value: dict[str, Any], meanings: list[Any]) -> dict[str, Any]:
        """Make an instance and play the steps. Only the constructor can refuse the whole input."""
        steps, new = value.get(STEPS), value.get("new") or {}
        if not (isinstance(steps, list) and all(isinstance(each, dict) and "call" in each for each in steps)):
            raise CallingError('could not be called: the input needs "steps", each with a "call"')
        instance = awaited(self.callee.by_name_or_order(self._function, new))
        results = []
        for place, step in enumerate(steps):
            own: list[Any] = []
            try:
                result = self._step(instance, str(step["call"]), step.get("args") or {})
                results.append({"value": to_json(result, own, ("results", place, "value"))})
            except (CallingError, ImportError, MemoryError):
                raise
            except Exception as error:
                classes = type(error).__mro__[:-2]
                names = [each.__name__ for each in classes]
                names += [f"{each.__module__}.{each.__name__}" for each in classes]
                own = [[("results", place, "raises"), " ".join(["exception", *names])]]
                results.append({"raises": exception_name(error)})
            meanings += own
        return {"results": results}

    def _step(self, instance: Any, name: str, arguments: Any) -> Any:
        """Call a method or read an attribute. A method that returns its instance, to chain, gives None."""
        if not (hasattr(type(instance), name) or hasattr(instance, name)):
            raise CallingError(f"could not be called: {type(instance).__name__} has no method `{name:.80}`")
        method = getattr(instance, name)
        if not callable(method):
            if arguments:
                raise CallingError(f"could not be called: `{name}` is no method, so it takes no arguments")
            return awaited(method)
        if name not in self._methods:
            self._methods[name] = Callee(method)
        result = awaited(self._methods[name].by_name_or_order(method, arguments))
        return None if result is instance else result


def _may_be_mapping(annotation: Any) -> bool:
    kind, parts = taken_apart(annotation)
    if kind is typing.Union:
        return any(map(_may_be_mapping, parts))
    if kind is Any or not isinstance(kind, type) or getattr(kind, "_is_protocol", False):
        return kind is not typing.Literal
    return issubclass(kind, abc.Mapping) or (kind is object)


def exception_name(error: BaseException) -> str:
    """Name an exception as a step's result does: by its built-in base if that says more than `Exception`."""
    names = (each.__name__ for each in type(error).__mro__ if getattr(builtins, each.__name__, None) is each)
    name = next(names)
    return type(error).__name__ if name == "Exception" else name


def awaited(result: Any) -> Any:
    """Wait for the result of an `async def`. Anything else is returned as it is."""
    if not hasattr(type(result), "__await__") and not hasattr(type(result), "__anext__"):
        return result

    async def wait() -> Any:
        return [item async for item in result] if hasattr(type(result), "__anext__") else await result

    return _event_loop().run_until_complete(wait())


@functools.lru_cache(maxsize=None)  # noqa: UP033
def _event_loop() -> Any:
    """Return the one loop of all calls, since code may keep a lock or a connection between them."""
    import asyncio  # It takes longer to import than all the rest.

    return asyncio.new_event_loop()


def adapt(function: Any, how: str = KEYWORDS, member: str | None = None) -> Callable[[Any], Any]:
    """Make an entrypoint of a function, a class or a `Target`. With `member`, the result fills that one."""
    target = function if isinstance(function, Target) else Target(function)

    def run(value: Any) -> Any:
        result = target.call(how, value)
        return result if member is None else {member: result}

    return run
