"""Equality of meaning: a result that was a Decimal, a date or a set equals each spelling of the same value.

A reply lists the places that were such objects, each as `[path, kind]`. Only those get this treatment, so a
text that the code returned as a text is compared letter by letter.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import PurePosixPath
from typing import Any
from uuid import UUID

from symbolon_registry.contract.values import fingerprint, same

Place = Sequence[str | int]
Meaning = tuple[list[str | int], str]
EXCEPTION = "exception"
"""The kind of a step's `raises`. The names of the class and of its bases follow it, after spaces."""
OBJECT = "object"
"""The kind of an object's face. The names of its optional members follow it, after spaces."""


def _duration(text: str) -> timedelta:
    from symbolon_registry.engine.hosts.calling import from_json  # Few results are durations.

    return from_json(text, timedelta)  # type: ignore[no-any-return]


def _decimal(text: str) -> Decimal:
    if not re.fullmatch(r"[-+]?[0-9.]+([eE][-+]?[0-9]+)?", text):
        raise ValueError("Decimal also takes spaces and underscores, which spell no number in JSON")
    return Decimal(text)


def _datetime(text: str) -> datetime:
    if not re.search("[Tt ]", text):
        raise ValueError("a date alone is not its midnight")
    return datetime.fromisoformat(text.upper())


_READERS: dict[str, Callable[[str], object]] = {
    "decimal": _decimal,
    "datetime": _datetime,
    "date": date.fromisoformat,
    "time": time.fromisoformat,
    "duration": _duration,
    "uuid": UUID,
    "path": PurePosixPath,
}


class MeantText(str):
    """The text of an object. It equals any text that means the same, and a Decimal's equals a number too."""

    kind = ""

    def __eq__(self, other: object) -> bool:
        if str.__eq__(self, other) is True:
            return True
        if self.kind.startswith(EXCEPTION):
            return other in self.kind.split()[1:]
        if isinstance(other, str) or (self.kind == "decimal" and type(other) in (int, float)):
            with suppress(ValueError, ArithmeticError, KeyError):
                return _READERS[self.kind](str(self)) == _READERS[self.kind](str(other))
        return False

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__


class MeantSet(list[Any]):
    """The items of a set. It equals a list of them in any order."""

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, list) or len(other) != len(self):
            return False
        left = {fingerprint(item): item for item in other}
        if len(left) != len(self):
            return list.__eq__(self, other)
        respelt = [item for item in self if left.pop(fingerprint(item), self) is self]
        for item in respelt:
            key = next((key for key, each in left.items() if same(each, respelled(item, each))), self)
            if key is self:
                return False
            del left[key]
        return True

    def __ne__(self, other: object) -> bool:
        return not self == other


class MeantTuple(dict[str, Any]):
    """The members of a named tuple, which is a list just as well."""


class MeantObject(dict[str, Any]):
    """The public face of an object. A port may spell its names in camel case."""

    optional: Sequence[str] = ()
    """The members that its class supplies, such as properties. They count only where they are expected."""

    def __or__(self, other: Any) -> Any:
        return self.spelled({name: name for name in self}, other)

    def like(self, expected: dict[str, Any]) -> "MeantObject":
        """Name the members as `expected` does, and drop the optional ones that it lacks."""
        from symbolon_registry.engine.hosts.calling.signatures import camel_case  # Few results are objects.

        theirs = {camel_case(name): name for name in expected if name not in self}
        names = {name: theirs.get(name, name) for name in self}
        return self.spelled(
            {own: name for own, name in names.items() if name in expected or own not in self.optional}
        )

    def spelled(self, names: dict[str, str], more: Any = ()) -> "MeantObject":
        copy = MeantObject({name: self[own] for own, name in names.items()})
        copy.update(more)
        copy.optional = self.optional
        return copy


def marked(output: Any, meanings: Iterable[Meaning]) -> Any:
    """Return a copy of `output` whose values know what they were. A place that is not there is ignored."""
    kinds = {tuple(path): kind for path, kind in meanings}

    def mark(value: Any, path: tuple[str | int, ...]) -> Any:
        kind = kinds.get(path)
        if isinstance(value, dict):
            members = {key: mark(item, (*path, key)) for key, item in value.items()}
            if kind and kind.split()[0] == OBJECT:
                members = MeantObject(members)
                members.optional = kind.split()[1:]
            return MeantTuple(members) if kind == "named tuple" else members
        if isinstance(value, list):
            items = [mark(item, (*path, place)) for place, item in enumerate(value)]
            return MeantSet(items) if kind == "set" else items
        if isinstance(value, str) and kind:
            value = MeantText(value)
            value.kind = kind
        return value

    return mark(output, ()) if kinds else output


def respelled(actual: Any, expected: Any) -> Any:
    """Spell the marked parts of `actual` as `expected` does, wherever the two mean the same."""
    if isinstance(actual, MeantText | MeantSet) and actual == expected:
        return expected
    if isinstance(actual, MeantTuple) and isinstance(expected, list):
        actual = list(actual.values())
    if isinstance(actual, MeantObject) and isinstance(expected, dict):
        actual = actual.like(expected)
    if isinstance(actual, dict) and isinstance(expected, dict):
        return {key: respelled(item, expected.get(key)) for key, item in actual.items()}
    if type(actual) is list and isinstance(expected, list):
        return [*map(respelled, actual, expected), *actual[len(expected) :]]
    return actual


def in_other_form(value: Any, refused: Iterable[Place]) -> Any:
    """Try the other form of what is marked at or below the places that a schema refused.

    That is a number for a Decimal, a list for a named tuple, `Z` for UTC, and an exception's own name.
    """
    places = {tuple(place) for place in refused}

    def change(value: Any, path: tuple[str | int, ...], is_below: bool) -> Any:
        is_below = is_below or path in places
        if isinstance(value, dict):
            members = {key: change(item, (*path, key), is_below) for key, item in value.items()}
            return list(members.values()) if is_below and isinstance(value, MeantTuple) else members
        if isinstance(value, list):
            return type(value)(change(item, (*path, at), is_below) for at, item in enumerate(value))
        return _other_text(value) if is_below and isinstance(value, MeantText) else value

    return change(value, (), False)


def _other_text(text: MeantText) -> Any:
    if text.kind == "decimal":
        with suppress(ValueError, ArithmeticError):
            number = _decimal(text)
            if abs(number.adjusted()) < 300:
                return int(number) if number == number.to_integral_value() else float(number)
    if text.kind.startswith(EXCEPTION):
        return marked(next(iter(text.kind.split()[1:]), str(text)), [([], text.kind)])
    if text.kind in ("datetime", "time"):
        return marked(text.replace("+00:00", "Z"), [([], text.kind)])
    return text
