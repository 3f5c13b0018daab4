"""Contracts as lines of text, and the search over them that every back end shares.

A line is `id`, `title`, `description` and `version`, parted by tabs, with `!` after a yanked version. The
lines of a page are sorted. Searching bytes, and parsing only what is shown, keeps a large catalog quick.
"""

import heapq
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from symbolon_registry.artifacts.names import Alias
from symbolon_registry.index.errors import MalformedIndexError
from symbolon_registry.index.protocol import Listed
from symbolon_registry.support.hints import as_command

MAX_TITLE, MAX_DESCRIPTION = 200, 1000
"""How many characters are searched and shown."""

_EXACT_NAME, _NEARLY_THE_NAME = 16, 8
_BY_FIELD = (4, 2, 1)
"""The score of a word in the id, the title and the description."""
_ENDINGS = {
    b"s": [b""],
    b"es": [b"", b"is"],
    b"ies": [b"y"],
    b"ves": [b"f", b"fe"],
    b"ices": [b"ex", b"ix"],
    b"y": [b"ies"],
}
"""From an English plural to its singular. The other way is needed only where it changes the stem."""


def line_of(listed: Listed) -> bytes:
    title, description = _flat(listed.title, MAX_TITLE), _flat(listed.description, MAX_DESCRIPTION)
    mark = "!" if listed.yanked else ""
    return f"{listed.alias.id}\t{title}\t{description}\t{listed.alias.version}{mark}".encode()


def page_of(lines: Iterable[bytes]) -> bytes:
    return b"".join(line + b"\n" for line in sorted(lines))


def listed_in(line: bytes) -> Listed:
    try:
        contract, title, description, version = line.decode().split("\t")
        return Listed(Alias(f"{contract}@{version.removesuffix('!')}"), title, description, "!" in version)
    except ValueError:
        raise damaged_catalog(f"the catalog has a malformed line: {line!r:.80}") from None


def damaged_catalog(message: str, index: str = "INDEX") -> MalformedIndexError:
    hint = f"its owner can rebuild it with {as_command('index', 'check', index, '--repair')}"
    return MalformedIndexError(message, hint=hint)


def search_pages(pages: Sequence[bytes], words: Sequence[str], *, limit: int, skip: int) -> list[Listed]:
    """The contracts that match every word: those not yanked first, then by score, then by id."""
    query = re.sub(r"(?<=\S)@\d+\b", "", " ".join(words))  # An alias finds its contract.
    terms = [_Term(word) for word in dict.fromkeys(_fold(query.encode(errors="replace")).split())]
    if not terms:
        lines = heapq.merge(*(page.splitlines() for page in pages))
        return [listed_in(line) for line in islice(lines, skip, skip + limit)]
    fold = bytes.lower if all(term.typed.isascii() for term in terms) else _fold
    matches = (match for page in pages for match in _matches(page, terms, fold))
    return [listed_in(line) for _, _, line in heapq.nsmallest(skip + limit, matches)[skip:]]


def ranked(listed: Iterable[Listed], words: Sequence[str], *, limit: int, skip: int = 0) -> list[Listed]:
    """Search a list of contracts, for a back end that has no catalog."""
    return search_pages([page_of(map(line_of, listed))], words, limit=limit, skip=skip)


class _Term:
    """One word of a query. It matches anywhere as typed, and as a whole word in its other number."""

    def __init__(self, typed: bytes) -> None:
        self.typed = typed
        endings = [each for each in _ENDINGS if typed.endswith(each) and len(typed) > len(each) + 1]
        forms = [typed.removesuffix(ending) + other for ending in endings for other in _ENDINGS[ending]]
        self.root = typed.removesuffix(max(endings, key=len, default=b""))
        """What every match starts with, for a quick test."""
        # The root comes before the look behind it, since a pattern that starts with a literal is far faster.
        root, tails = re.escape(self.root), b"|".join(re.escape(form[len(self.root) :]) for form in forms)
        pattern = rb"%s(?<![a-z0-9]%s)(?:%s)(?![a-z0-9])" % (root, root, tails)
        self._other_forms = re.compile(pattern) if forms else None

    def find(self, text: bytes) -> tuple[int, bytes]:
        """Where it first matches, or -1, and in which form."""
        place = text.find(self.typed)
        other = self._other_forms.search(text) if self._other_forms else None
        return (other.start(), other[0]) if other and not 0 <= place < other.start() else (place, self.typed)


def _matches(
    page: bytes, terms: Sequence[_Term], fold: Callable[[bytes], bytes]
) -> Iterator[tuple[bool, int, bytes]]:
    folded = fold(page)
    if not all(term.root in folded for term in terms):
        return
    rarest = max((term.root for term in terms), key=len)
    for line, text in zip(page.split(b"\n"), folded.split(b"\n"), strict=True):
        if text.find(rarest) >= 0 and (score := _score(text, terms)):
            yield text[-1:] == b"!", -score, line


def _score(text: bytes, terms: Sequence[_Term]) -> int:
    """Score a line: each term counts by the first field that holds it. Zero if a term is in none."""
    end_of_id = text.find(b"\t")
    score = 0
    for term in terms:
        place, form = term.find(text)
        if place < 0 or (field := text.count(b"\t", 0, place)) > 2:
            return 0
        if field == 0 and (len(form) == end_of_id or text.endswith(b"/" + form, 0, end_of_id)):
            score += _EXACT_NAME if form == term.typed else _NEARLY_THE_NAME
        else:
            score += _BY_FIELD[field]
    return score


def _fold(text: bytes) -> bytes:
    return unicodedata.normalize("NFC", text.decode(errors="replace").lower()).encode()


def _flat(text: str, length: int) -> str:
    return unicodedata.normalize("NFC", re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text).strip())[:length]
