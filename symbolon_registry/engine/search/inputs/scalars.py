"""Changes one text or one number a little, in the ways that find the edges of a program."""

import math
import re
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from random import Random
from typing import TypeVar

from symbolon_registry.engine.search.inputs.characters import ODD_CHARACTERS, PRINTABLE, look_alikes, shifted
from symbolon_registry.engine.search.inputs.hints import Hints, Regex
from symbolon_registry.engine.search.inputs.patterns import PatternWriter

Item = TypeVar("Item")

TOKEN = re.compile(r"[0-9]+|[^\W\d_]+|.", re.DOTALL)
_DIGITS = re.compile("[0-9]{1,30}")
_SMALL = (0, 0, 1, 1, 2, 3, 5, 7, 9, 10, 11, 12, 13, 28, 29, 30, 31, 32, 59, 60, 99, 100, 255, 256, 999, 1000)
_LARGE = (9999, 10**4, 65535, 10**6, 2**31, 2**32, 2**53 + 1, 2**63, 10**21)
_FRACTIONS = (0.5, 1.5, 2.5, 0.1, 0.25, 0.005, 0.999, 1e-7, 1e-12)
_LONGEST_PADDING = 2000
_MOST_PATTERNS = 200
_MOST_TEXTS = 60
_LONGEST_SEARCH = 200


class Scalars:
    """`focus` has the hints that matter most. It is drawn on as often as all of `hints`."""

    def __init__(self, random: Random, hints: Hints, focus: Hints) -> None:
        self.allows_large_numbers = True
        self._random = random
        self._writers_by_regex: dict[Regex, PatternWriter | None] = {}
        self._texts: list[str] = []
        self._trusts_patterns = True
        self.follow(hints, focus)

    def follow(self, hints: Hints, focus: Hints) -> None:
        """Draw on these from now on."""
        self._kin = hints.kin
        self._words = [list(each.words) for each in (hints, focus) if each.words] or [["a"]]
        self._numbers = [list(each.numbers) for each in (hints, focus) if each.numbers] or [[0]]
        self._patterns = [list(each.patterns)[:_MOST_PATTERNS] for each in (hints, focus) if each.patterns]
        self._changes: list[Callable[[str], str]] = [
            *(self._insert, self._insert, self._insert, self._surround, self._surround, self._cut),
            *(self._replace_character, self._replace_character, self._replace_token, self._replace_token),
            *(self._replace_kin, self._replace_digits, self._replace_digits, self._rearrange),
            *(self._rearrange, self._change_case, self._pad, self._replace_all),
        ]
        if self._patterns:
            self._changes += [self._from_pattern] * (12 if focus.patterns else 4)

    def forget_patterns(self) -> None:
        """Stop using patterns, since one has taken too long."""
        self._trusts_patterns = False

    def pick(self, items: Sequence[Item]) -> Item:
        """As `Random.choice`, in a third of the time."""
        return items[int(self._random.random() * len(items))]

    def learn(self, text: str) -> None:
        self._texts.append(text[:_LONGEST_SEARCH])

    def word(self) -> str:
        return self.pick(self.pick(self._words))

    def text_near(self, text: str) -> str:
        return self.pick(self._changes)(text) if text else self._piece(text)

    def number_near(self, number: float, *, whole: bool) -> float:
        hint, step = self.pick(self.pick(self._numbers)), self.pick((-1, 1))
        near = [hint, hint, hint + step, -hint, number + step, -number, step * self.pick(_SMALL)]
        near += [self.pick(_SMALL), self._random.randint(0, 10 ** self.pick((1, 2, 3, 4)))]
        with suppress(OverflowError):
            near += [number * self.pick((2, 10, hint)), number / 2, number + step * hint]
            if not whole:
                fraction = step * self.pick(_FRACTIONS)
                near += [fraction, number + fraction, self.pick((hint, -hint)) + fraction]
        if self.allows_large_numbers:
            near.append(step * self.pick(_LARGE))
        chosen = self.pick(near)
        if isinstance(chosen, float) and not math.isfinite(chosen):
            return 0
        return int(chosen) if whole else chosen

    def length(self) -> int:
        """A length at which one of the program's numbers may be a limit."""
        hint = self.pick(self.pick(self._numbers))
        return int(hint) + self.pick((-1, 0, 1)) if 0 < hint <= _LONGEST_PADDING else self.pick((0, 1, 2, 12))

    def _writer_for(self, regex: Regex) -> PatternWriter | None:
        """Make one when it is first needed. None for a pattern that Python cannot read."""
        if regex not in self._writers_by_regex:
            self._writers_by_regex[regex] = None
            with suppress(re.error, ValueError, OverflowError):
                self._writers_by_regex[regex] = writer = PatternWriter(regex, self._words[0], self._random)
                for text in self._texts[:_MOST_TEXTS]:
                    writer.learn(text)
        return self._writers_by_regex[regex]

    def _place(self, text: Sequence[str]) -> int:
        return int(self._random.random() * len(text))

    def _piece(self, text: str) -> str:
        """Something to put into `text`."""
        match self.pick(range(8)):
            case 0 | 1:
                return self.pick(ODD_CHARACTERS)
            case 2:
                return self.pick(PRINTABLE)
            case 3 | 4 if text:
                return self.pick(text)
            case 5 if 32 <= (point := self.pick(self.pick(self._numbers))) <= sys.maxunicode:
                return shifted(chr(int(point)), self.pick((-1, 0, 1)))
        return self.word()

    def _insert(self, text: str) -> str:
        at = self._place(text)
        return text[:at] + self._piece(text) + text[at:]

    def _surround(self, text: str) -> str:
        piece = self._piece(text) * self.pick((1, 1, 2))
        return self.pick((piece + text, text + piece, text + piece, piece + text + piece))

    def _cut(self, text: str) -> str:
        at = self._place(text)
        return self.pick(
            (text[:at], text[at:], text[:-1], text[:at] + text[at + 1 :], text[:at] + text[at + 1 :])
        )

    def _replace_character(self, text: str) -> str:
        old = text[at := self._place(text)]
        new = self.pick((self.pick(look_alikes(old)), shifted(old, self.pick((-1, 1))), self._piece(text)))
        return text[:at] + new + text[at + 1 :]

    def _replace_token(self, text: str) -> str:
        tokens = TOKEN.findall(text)
        tokens[self._place(tokens)] = self.pick((self.word(), self._piece(text), ""))
        return "".join(tokens)

    def _replace_kin(self, text: str) -> str:
        """Put another entry of one of the program's tables in place of one that the text has."""
        tokens = [text] if text.lower() in self._kin else TOKEN.findall(text)
        if places := [at for at, token in enumerate(tokens) if token.lower() in self._kin]:
            at = self.pick(places)
            tokens[at] = self.pick((self.pick(self._kin[tokens[at].lower()]), self.pick(self._words[-1])))
        return "".join(tokens) if places else self._replace_token(text)

    def _replace_digits(self, text: str) -> str:
        if not (runs := list(_DIGITS.finditer(text))):
            return self._insert(text)
        run = self.pick(runs)
        digits = str(abs(self.number_near(int(run[0]), whole=True)))
        digits = self.pick((digits, digits, digits.zfill(len(run[0])), f"0{run[0]}"))
        return text[: run.start()] + digits + text[run.end() :]

    def _rearrange(self, text: str) -> str:
        tokens = TOKEN.findall(text)
        start = self._place(tokens)
        run = tokens[start : (end := start + self.pick((1, 1, 2, 2, 3, 5)))]
        rest = tokens[:start] + tokens[end:]
        at = self._place(rest)
        doubled, moved = tokens[:end] + run + tokens[end:], rest[:at] + run + rest[at:]
        return "".join(self.pick((rest, doubled, doubled, moved, tokens + run)))

    def _change_case(self, text: str) -> str:
        return self.pick((str.upper, str.lower, str.title, str.swapcase))(text)

    def _pad(self, text: str) -> str:
        length, at = self.length(), self._place(text)
        filler = self.pick((text[at], "a")) * self.pick((length - len(text), length))
        return self.pick((text[:at] + filler + text[at:], (text + filler)[:length]))

    def _replace_all(self, text: str) -> str:
        return self.pick((self.word(), text.replace(self.pick(text), self._piece(text))))

    def _from_pattern(self, text: str) -> str:
        """Put what a pattern matches, or nearly does, in place of the text, of a match in it, or into it."""
        patterns = self.pick(self._patterns)
        tries = min(len(patterns), 3) if self._trusts_patterns else 0
        if not (some := [each for _ in range(tries) if (each := self._writer_for(self.pick(patterns)))]):
            return self._insert(text)
        # One that matches the text already is likely to suit the rest of the input.
        writer = next((each for each in some if each.compiled.search(text[:_LONGEST_SEARCH])), some[0])
        written = writer.write(near_miss=self._random.random() < 0.3)
        at, chance = self._place(text), self._random.random()
        if chance < 0.4:
            return written
        if chance < 0.8 and (old := writer.compiled.search(text[:_LONGEST_SEARCH], self.pick((0, at)))):
            group = self.pick(range(writer.compiled.groups + 1))
            new = writer.compiled.search(written[:_LONGEST_SEARCH])
            if old[group] is not None:
                middle = (new[group] or "") if new and group else written
                return text[: old.start(group)] + middle + text[old.end(group) :]
        return text[:at] + written + text[at:]
