"""Finds the row that answers a call of a document's fake."""

from collections.abc import Sequence
from typing import Any

from symbolon_registry.artifacts.names import Alias
from symbolon_registry.contract.values import fingerprint, show
from symbolon_registry.document.model import Document, Part, RowCall, plain_name
from symbolon_registry.support.errors import did_you_mean

_MOST_ROWS_SHOWN = 5


class NoRowError(LookupError):
    """No row answers a call. The message says why."""


class RowReplay:
    """Knows the rows that can be run, of the parts `in_use`. None means all parts."""

    def __init__(self, alias: Alias, document: Document, in_use: Sequence[str] | None) -> None:
        self._alias = alias
        self._in_use = in_use
        self._parts = {plain_name(name): part for name, part in document.parts.items()}
        self._calls = {
            (part.name, row.call.key): row.call
            for part in self._parts.values()
            # Rows that were read just as written come last, and so replace a trimmed row with the same call.
            for row in sorted(part.rows, key=lambda row: not row.is_trimmed)
            if row.call
        }

    @property
    def errors(self) -> set[str]:
        """Every error that a part names, or that a row expects."""
        named = {error for part in self._parts.values() for error in part.errors}
        return named | {call.raises for call in self._calls.values() if call.raises}

    def part(self, name: str) -> Part:
        """Find a part by any spelling of its name, such as `count_words` for `count-words`."""
        if part := self._parts.get(plain_name(name)):
            return part
        near = did_you_mean(name, (part.name for part in self._parts.values()))
        raise NoRowError(f"{self._alias} has no part `{name}`" + (f"; {near}" if near else ""))

    def answer(self, name: str, arguments: list[Any]) -> RowCall:
        part = self.part(name)
        if self._in_use is not None and part.name not in self._in_use:
            used = ", ".join(self._in_use)
            raise NoRowError(f"this project relies on {used} of {self._alias}, and not on `{part.name}`")
        if call := self._calls.get((part.name, fingerprint(arguments))):
            return call
        known = [f"{row.input:.200}" for row in part.rows if row.call]
        more = ", ..." if len(known) > _MOST_ROWS_SHOWN else ""
        others = (
            f"it has {', '.join(known[:_MOST_ROWS_SHOWN])}{more}" if known else "none of its rows can be run"
        )
        raise NoRowError(f"no row of {self._alias} has {part.name}({show(arguments)[1:-1]:.1000}); {others}")
