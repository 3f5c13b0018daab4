"""Sorts the inputs on which an implementation differs by cause, and finds one small input for each cause."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from symbolon_registry.engine.judge.differences import answer_of, kind_of
from symbolon_registry.engine.search.inputs.neighbours import texts_in
from symbolon_registry.engine.search.inputs.scalars import TOKEN
from symbolon_registry.engine.search.inputs.shrinking import shrink
from symbolon_registry.engine.search_protocol import Disagreement
from symbolon_registry.engine.worker.search.explorer import Meeting
from symbolon_registry.engine.worker.search.oracle import Oracle
from symbolon_registry.engine.worker.search.sides import Side

_MOST_HANGS_WHILE_SHRINKING = 5
_IDLE_TRIES_OF_A_KIND = 4
"""After this many inputs of one kind have shrunk to a known cause, the rest are taken to have one too."""


class Suspect(NamedTuple):
    found: Disagreement
    kind: tuple[str, ...]
    paths: tuple[int, int]
    """The reference's and the implementation's."""
    clue: str
    """The words in the input that only the implementation has among its constants."""


class Causes:
    def __init__(self, oracle: Oracle, rival: Side, attempts: int, most_of_a_kind: int) -> None:
        """`attempts` is how many calls may go into making one input smaller."""
        self._oracle = oracle
        self._rival = rival
        self._attempts = attempts
        self._most_of_a_kind = most_of_a_kind
        self._innocent = (0, 0)
        """The jumps that some input has made on which both sides agree."""
        self._waiting: list[Suspect] = []
        self._shown: list[Suspect] = []
        self._idle_tries = Counter[object]()

    def note(self, meeting: Meeting) -> Disagreement | None:
        visit = meeting.visit
        if not (meeting.wrong_answer and visit.expected):
            self._innocent = (self._innocent[0] | visit.path, self._innocent[1] | meeting.path)
            return None
        found = Disagreement(visit.value, visit.expected, meeting.wrong_answer)
        if self._oracle.expected(visit.value) != visit.expected:
            return None
        self._waiting.append(self._suspect(found, (visit.path, meeting.path)))
        return found

    def take_new(self) -> Iterator[Suspect]:
        """Shrink one input of each cause that has none yet. The shortest go first."""
        waiting, self._waiting = sorted(self._waiting, key=lambda each: len(json.dumps(each.found.input))), []
        for suspect in waiting:
            shown = sum(each.kind == suspect.kind for each in self._shown)
            is_spent = self._idle_tries[suspect.kind, bool(suspect.clue)] >= _IDLE_TRIES_OF_A_KIND
            if shown >= self._most_of_a_kind or is_spent or self._is_explained(suspect, is_shrunk=False):
                continue
            small = self._shrunk(suspect)
            if small and not self._is_explained(small, is_shrunk=True):
                self._shown.append(small)
                yield small
            else:
                self._idle_tries[suspect.kind, bool(suspect.clue)] += 1

    def _is_explained(self, suspect: Suspect, *, is_shrunk: bool) -> bool:
        """Two inputs share a cause if they go wrong alike, and make a jump that only wrong ones make.

        Where no jump tells, as when a pattern has changed, they share it if their paths are the same, or if
        the one cannot be made small without taking nearly all of the other's path.
        """
        for known in self._shown:
            if known.kind != suspect.kind or (suspect.clue and suspect.clue != known.clue):
                continue
            pairs = list(zip(known.paths, suspect.paths, self._innocent, strict=True))
            if known.paths == suspect.paths or any(one & other & ~fine for one, other, fine in pairs):
                return True
            if is_shrunk and not any((one | other) & ~fine for one, other, fine in pairs):
                shared = sum((one & other).bit_count() for one, other, _ in pairs)
                if 4 * shared >= 3 * min(sum(map(int.bit_count, each.paths)) for each in (known, suspect)):
                    return True
        return False

    def _shrunk(self, suspect: Suspect) -> Suspect | None:
        """None if a fresh copy of the reference has another answer, so that there is no one right answer."""
        oracle = self._oracle
        for found in (smallest(oracle, self._rival, suspect.found, self._attempts), suspect.found):
            if oracle.expected(found.input, oracle.load()) == found.expected:
                paths = oracle.reference.trace(found.input).path, self._rival.trace(found.input).path
                return self._suspect(found, paths)
        return None

    def _suspect(self, found: Disagreement, paths: tuple[int, int]) -> Suspect:
        theirs, ours = self._rival.hints.all.words, self._oracle.reference.hints.all.words
        words = {word for text in texts_in(found.input) for word in (text, *TOKEN.findall(text))}
        words |= {word.lower() for word in words}
        clue = sorted(word for word in words if len(word) > 1 and word in theirs and word not in ours)
        return Suspect(found, kind_of(found), paths, " ".join(clue))


def smallest(oracle: Oracle, rival: Side, found: Disagreement, attempts: int) -> Disagreement:
    """Find the input nearest to the examples, and the simplest, that goes wrong in the same way."""
    hangs, kind = oracle.watchdog.hangs, kind_of(found)
    shown = {json.dumps(found.input): found}

    def shows(candidate: Any) -> Any | None:
        text = oracle.as_given(candidate)
        if text is None or oracle.watchdog.hangs - hangs > _MOST_HANGS_WHILE_SHRINKING:
            return None
        if (expected := oracle.expected(value := json.loads(text))) is None:
            return None
        if not oracle.is_wrong(expected, actual := rival.ask(value).call, rival):
            return None
        shown[text] = other = Disagreement(value, expected, answer_of(actual))
        return value if kind_of(other) == kind else None

    small = shrink(found.input, oracle.schema, shows, attempts, oracle.examples)
    return shown.get(oracle.as_given(small) or "", found)
