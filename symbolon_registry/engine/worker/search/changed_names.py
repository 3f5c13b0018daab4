"""Finds what a slip that runs on import has changed, so that only the calls which use that need be made."""

import re
from collections.abc import Collection, Mapping
from types import FunctionType, MethodType, ModuleType
from typing import Any

from symbolon_registry.engine.search_protocol import Survey, line_id
from symbolon_registry.engine.worker.search.copies import CodeCopy, CodeLoader

_PLAIN = (str, bytes, int, float, bool, type(None), re.Pattern)
_SLOTS = ("__dict__", "__weakref__")
_LOOKUPS = ("eval", "exec", "getattr", "globals", "modules", "vars", "__dict__")
"""A line with one of these can get at a global without spelling its name."""


class NameIndex:
    """The lines of the reference that calls have run, by the names that they spell."""

    def __init__(self, loader: CodeLoader, survey: Survey, pristine: CodeCopy) -> None:
        """`pristine` is a copy of the reference that has had no call."""
        self._pristine = pristine
        self._entrypoint = loader.function
        self._lines: dict[str, set[int]] = {}
        ran = {line for lines in survey.paths for line in lines}
        for file in survey.files:
            for number, line in enumerate(loader.source(file).split("\n"), line_id(file, 1)):
                for name in re.findall(r"\w+", line) if number in ran else ():
                    self._lines.setdefault(name, set()).add(number)

    def lines_affected_in(self, slipped: CodeCopy) -> set[int] | None:
        """The lines that name a global which differs in `slipped`. None if any line may be affected."""
        try:
            names = _changed_globals(self._pristine.modules, slipped.modules)
        except Exception:
            return None
        # With no change to be seen, the slip has acted on something else, such as a shared module.
        if not names or self._entrypoint in names or any(name in self._lines for name in _LOOKUPS):
            return None
        return {line for name in names for line in self._lines.get(name, ())}


def _changed_globals(old: Mapping[str, ModuleType], new: Mapping[str, ModuleType]) -> Collection[str]:
    if old.keys() != new.keys():
        return ()
    changed = set()
    for before, after in ((vars(old[name]), vars(new[name])) for name in old):
        changed |= before.keys() ^ after.keys()
        shared = (name for name in before.keys() & after.keys() if not name.startswith("__"))
        changed.update(name for name in shared if not _are_alike(before[name], after[name], set()))
    return changed


def _are_alike(one: Any, other: Any, under_way: set[int]) -> bool:
    """Whether two copies of a value hold the same, all the way down. In doubt, they do not."""
    if one is other or id(one) in under_way or isinstance(one, ModuleType):
        return True
    if type(one) in _PLAIN:
        return type(one) is type(other) and one == other
    under_way.add(id(one))
    parts, others = _parts_of(one), _parts_of(other)
    if parts is None or others is None:
        return type(one) is type(other) and bool(one == other) and repr(one) == repr(other)
    return len(parts) == len(others) and all(
        _are_alike(*pair, under_way) for pair in zip(parts, others, strict=True)
    )


def _parts_of(value: Any) -> list[Any] | None:
    """All that `value` is made of. None if it does not show that."""
    if isinstance(value, FunctionType):
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        code = value.__code__
        return [code.co_code, code.co_names, code.co_consts, value.__defaults__, value.__kwdefaults__, *cells]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, type):
        return [
            value.__name__,
            *value.__bases__,
            *(each for name, each in vars(value).items() if name not in _SLOTS),
        ]
    own = list(vars(value).values()) if hasattr(value, "__dict__") else []
    if isinstance(value, dict):
        return [type(value), *value, *value.values(), *own]
    if isinstance(value, list | tuple):
        return [type(value), *value, *own]
    # An object of a built-in class, such as a `partial`, holds more than its attributes.
    is_open = own and all(kind is object or "__dict__" in vars(kind) for kind in type(value).__mro__[-2:])
    return [type(value), *own] if is_open and type(value).__module__ != "functools" else None
