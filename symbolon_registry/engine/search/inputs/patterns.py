"""Writes texts that a regular expression matches, or just fails to. It walks Python's own parse of it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from random import Random
from re import _compiler, _parser  # type: ignore[attr-defined]
from typing import Any

from symbolon_registry.engine.search.inputs.characters import ODD_CHARACTERS, PRINTABLE, shifted
from symbolon_registry.engine.search.inputs.hints import Regex

_CATEGORIES = {
    "CATEGORY_DIGIT": "01121923456780\u0661\uff11",
    "CATEGORY_SPACE": "    \t\n\r\f\v\x1f\xa0\u2003",
    "CATEGORY_WORD": "abzAZ019__\xe9\u0661",
}
_MEMBERS = {"Lu": "\xc9", "Up": "\xc9", "N": "\u0661", "Nd": "\u0661", "M": "\u0301", "Em": "\U0001f600"}
_MOST_REPEATS = 300
_MOST_STEPS = 1000
_MOST_WORDS = 1000


def _in_python(pattern: str) -> str:
    """Respell what only JavaScript's patterns have. A class of Unicode becomes one of its members."""
    pattern = re.sub(r"\(\?<(?=\w)", "(?P<", pattern).replace("[^]", ".")
    pattern = re.sub(r"\\u\{([0-9a-fA-F]{1,6})\}", lambda point: f"\\U{point[1]:0>8}", pattern)
    return re.sub(r"\\[pP]\{(\w*)[^}]*\}", lambda name: _MEMBERS.get(name[1][:2], "\xe9"), pattern)


class PatternWriter:
    """`words` are known to mean something, so a group is often filled with one that it matches."""

    def __init__(self, regex: Regex, words: Sequence[str], random: Random) -> None:
        regex = _in_python(regex[0]), regex[1]
        self.compiled = re.compile(*regex)
        self._tree = _parser.parse(*regex)
        self._words = words[:_MOST_WORDS]
        self._random = random
        self._fitting: dict[int, list[str]] = {}
        self._groups: dict[int, str] = {}
        self._captured: dict[int, list[str]] = {}
        self._steps = self._miss_at = self._usual_steps = 0

    def learn(self, text: str) -> None:
        """Remember what the groups capture in a good text, to fill them with when another part is varied."""
        found = self.compiled.search(text)
        for number, captured in enumerate(found.groups() if found else (), 1):
            if captured is not None:
                self._captured.setdefault(number, []).append(captured)

    def write(self, *, near_miss: bool) -> str:
        """A near miss goes wrong in one place. Lookarounds are not heeded, so any text may fail to match."""
        self._steps, self._groups = 0, {}
        self._miss_at = self._random.randint(1, self._usual_steps + 1) if near_miss else 0
        text = self._sequence(self._tree)
        self._usual_steps = self._steps
        return text

    def _sequence(self, parts: Any) -> str:
        return "".join([self._part(kind.name, detail) for kind, detail in parts.data])

    def _part(self, kind: str, detail: Any) -> str:
        self._steps += 1
        misses, random = self._steps == self._miss_at, self._random
        if self._steps > _MOST_STEPS:
            return ""
        if kind.endswith("REPEAT"):
            return self._repeat(detail, misses)
        if misses:
            return random.choice(["", random.choice(ODD_CHARACTERS), random.choice(PRINTABLE)])
        match kind:
            case "LITERAL":
                return chr(detail)
            case "IN":
                return self._member(detail)
            case "ANY" | "NOT_LITERAL":
                return self._any()
            case "BRANCH":
                return self._sequence(random.choice(detail[1]))
            case "SUBPATTERN":
                self._groups[detail[0]] = text = self._group(detail[0], detail[3])
                return text
            case "ATOMIC_GROUP":
                return self._sequence(detail)
            case "ASSERT" | "ASSERT_NOT" if random.random() < 0.3:
                return self._sequence(detail[1])
            case "GROUPREF":
                return self._groups.get(detail, "")
        return ""

    def _group(self, number: int, parts: Any) -> str:
        if number in self._captured and self._random.random() < 0.6:
            return self._random.choice(self._captured[number])
        if id(parts) not in self._fitting:
            self._fitting[id(parts)] = []
            with suppress(re.error, RuntimeError):  # It may refer to a group outside itself.
                fits = _compiler.compile(parts, self.compiled.flags).fullmatch
                self._fitting[id(parts)] = [word for word in self._words if len(word) < 20 and fits(word)]
        if (fitting := self._fitting[id(parts)]) and self._random.random() < 0.4:
            return self._random.choice(fitting)
        return self._sequence(parts)

    def _repeat(self, detail: tuple[int, int, Any], misses: bool) -> str:
        least, most, parts = detail
        top = most if most <= _MOST_REPEATS else least + 3
        counts = [least - 1, top + 1] if misses else [least, min(least + 1, top), min(least + 2, top), top]
        count = min(self._random.choice(counts), _MOST_REPEATS)
        return "".join([self._sequence(parts) for _ in range(count)])

    def _member(self, members: list[tuple[Any, Any]]) -> str:
        kind, detail = self._random.choice(members)
        if members[0][0].name == "NEGATE":
            return self._any()
        if kind.name == "RANGE":
            first, last = detail
            points = [first, min(first + 1, last), last, self._random.randint(first, last)]
            return shifted(chr(self._random.choice(points)), 0)
        if kind.name == "CATEGORY":
            return self._random.choice(_CATEGORIES.get(detail.name, PRINTABLE))
        return chr(detail)

    def _any(self) -> str:
        return self._random.choice(self._random.choice(["ab01", "ab01", PRINTABLE, ODD_CHARACTERS]))
