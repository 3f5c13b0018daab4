"""What a program's constants, tables and patterns suggest about the inputs that matter to it."""

import ast
import math
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from functools import cache
from itertools import islice
from typing import TypeVar

from symbolon_registry.contract.mutants import strip_prose

Key = TypeVar("Key")
Regex = tuple[str, int]
"""A regular expression and its flags."""

_LONGEST_WORD = 80
_LONGEST_ALPHABET = 100
_MOST_ENTRIES = 1000
_DEEPEST = 6
_LARGEST = 10**400


@dataclass
class Hints:
    """The dictionaries serve as sets that keep their order."""

    words: dict[str, None] = field(default_factory=dict)
    numbers: dict[float, None] = field(default_factory=dict)
    patterns: dict[Regex, None] = field(default_factory=dict)
    kin: dict[str, list[str]] = field(default_factory=dict)
    """For a word of a table, in lower case: all the words of that table."""

    def learn(self, value: object, depth: int = 0) -> None:
        """Take in a constant, or all that a table holds."""
        if isinstance(value, bytes):
            value = value.decode("latin-1")
        if isinstance(value, str):
            self._learn_text(str.__str__(value))
        elif isinstance(value, int | float | Fraction | Decimal) and not isinstance(value, bool):
            self._learn_number(value)
        elif isinstance(value, re.Pattern) and isinstance(value.pattern, str):
            self.patterns[value.pattern, value.flags] = None
        elif isinstance(value, list | tuple | set | frozenset | dict) and depth < _DEEPEST:
            self._learn_table(value, depth)

    def apart_from(self, other: "Hints") -> "Hints":
        """The hints that only one of the two has."""
        words, numbers = _in_only_one(self.words, other.words), _in_only_one(self.numbers, other.numbers)
        return Hints(words, numbers, _in_only_one(self.patterns, other.patterns))

    def _learn_text(self, text: str) -> None:
        if len(text) <= _LONGEST_WORD:
            self.words[text] = None
            with suppress(ValueError):
                self._learn_number(int(text) if text.isdecimal() else float(text))
        parts = [part for part in text.split()[:_MOST_ENTRIES] if len(part) <= _LONGEST_WORD]
        self.words.update(dict.fromkeys(parts))
        self._relate(parts)
        if len(text) <= _LONGEST_ALPHABET and (len(set(text)) == len(text) and not text.isidentifier()):
            self.words.update(dict.fromkeys(text))
            self._relate(list(text))

    def _learn_number(self, number: float | Fraction | Decimal) -> None:
        with suppress(OverflowError, ValueError):
            if isinstance(number, int) and abs(number) < _LARGEST:
                self.numbers[int(number)] = None
            elif math.isfinite(number):
                self.numbers[float(number)] = None

    def _learn_table(self, table: Iterable[object], depth: int) -> None:
        ordered = sorted(table, key=repr) if isinstance(table, set | frozenset) else table
        entries = list(islice(ordered, _MOST_ENTRIES))
        self._relate([entry for entry in entries if isinstance(entry, str)])
        if isinstance(table, Mapping):
            entries += islice(table.values(), _MOST_ENTRIES)
        for entry in entries:
            self.learn(entry, depth + 1)

    def _relate(self, words: list[str]) -> None:
        for word in words if len(words) > 1 else ():
            if len(words) > len(self.kin.get(word.lower(), ())):
                self.kin[word.lower()] = words


@cache
def constants_in(source: str) -> list[tuple[int, object]]:
    """The literals of Python source with their lines, apart from docstrings and the messages of refusals."""
    strip_prose(tree := ast.parse(source))
    found: list[tuple[int, object]] = []
    pending: list[ast.AST] = [tree]
    for node in pending:
        if isinstance(node, ast.Constant):
            found.append((node.lineno, node.value))
        elif isinstance(node, ast.List | ast.Tuple | ast.Set):
            found.append((node.lineno, [item.value for item in node.elts if isinstance(item, ast.Constant)]))
        if not isinstance(node, ast.Raise):
            pending += ast.iter_child_nodes(node)
    return found


def _in_only_one(one: dict[Key, None], other: dict[Key, None]) -> dict[Key, None]:
    return {key: None for key in one | other if (key in one) != (key in other)}
