"""A log as of one checkpoint: its entries, and what they say that each list holds."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from symbolon_registry.index.errors import DamagedLogError
from symbolon_registry.index.log.changes import ACTIONS, ADD, Records, apply, state_of
from symbolon_registry.index.log.checkpoint import Checkpoint
from symbolon_registry.index.log.entries import START, LogEntry, find_newest
from symbolon_registry.index.log.kinds import ListFile
from symbolon_registry.index.log.tree import TileSource, Tree
from symbolon_registry.store.logs import SeenList
from symbolon_registry.support.errors import NewerFormatError


class LogSnapshot:
    """Every entry that it gives is proved to be under the checkpoint's root."""

    def __init__(self, checkpoint: Checkpoint, tiles: TileSource) -> None:
        self.checkpoint = checkpoint
        self.size = checkpoint.size
        self.tree = Tree(checkpoint.size, checkpoint.root, tiles)
        self.entry = lru_cache(maxsize=1024)(self._entry)
        self._url = tiles.url

    @property
    def signer(self) -> bytes:
        """The key that the checkpoint must be signed by: that of the last writer."""
        return self.entry(self.size - 1).public_key

    @property
    def has_started(self) -> bool:
        """False while what the index held before it had a log is still being entered."""
        return self.newest_about(START) is not None

    def extends(self, earlier: Checkpoint) -> bool:
        if earlier.origin != self.checkpoint.origin or earlier.size > self.size:
            return False
        return earlier.root == (
            self.tree.root if earlier.size == self.size else self.tree.root_at(earlier.size)
        )

    def newest_about(self, path: str) -> LogEntry | None:
        return find_newest(path, self.size, self.entry)[0]

    def back_from(self, entry: LogEntry | None) -> Iterator[LogEntry]:
        """Yield an entry and the earlier ones about the same list, newest first."""
        while entry:
            yield (later := entry)
            entry = None if later.previous is None else self.entry(later.previous)
            if entry and (entry.path != later.path or entry.number >= later.number):
                raise DamagedLogError(self._url, f"entry {later.number} follows the wrong entry")

    def records(
        self, file: ListFile[Any], newest: LogEntry | None, guess: Records, seen: SeenList | None = None
    ) -> Records:
        """What a list holds as of its `newest` entry. A right `guess` spares reading its earlier entries.

        If the list was `seen` before, the entries since must lead from there: a writer who can append to the
        log could otherwise drop an item by stating a false hash.
        """
        if newest and not seen and newest.state == state_of(guess):
            return guess
        later: list[LogEntry] = []
        for entry in self.back_from(newest):
            if seen and entry.number == seen.entry:
                break
            later.append(entry)
        else:
            if seen:
                raise DamagedLogError(
                    self._url, f"it no longer leads to entry {seen.entry}, about {file.path}"
                )
        records = dict(seen.records) if seen else {}
        for entry in reversed(later):
            replay(file, records, entry, self._url)
        if newest and newest.state != state_of(records):
            raise DamagedLogError(self._url, f"entry {newest.number} misstates what {file.path} holds")
        return records

    def _entry(self, number: int) -> LogEntry:
        if not 0 <= number < self.size:
            raise DamagedLogError(self._url, f"an entry refers to entry {number}, which it does not have")
        return parse_entry(self.tree.entry(number), number, self._url)


def parse_entry(content: bytes, number: int, url: str) -> LogEntry:
    try:
        entry = LogEntry.model_validate_json(content)
    except ValueError:
        raise DamagedLogError(url, f"entry {number} is malformed") from None
    if entry.number != number:
        raise DamagedLogError(url, f"entry {number} has the number {entry.number}")
    return entry


def replay(file: ListFile[Any], records: Records, entry: LogEntry, url: str) -> None:
    """Apply an entry to its list's records. Raises if no honest writer could have made it."""
    if entry.action not in ACTIONS:
        raise NewerFormatError(
            f"entry {entry.number} of the log of {url} is of a kind that this release lacks"
        )
    if entry.action == ADD:
        try:
            is_named_rightly = file.kind.item(file.name, entry.data) == entry.item
        except KeyError:
            is_named_rightly = False
        is_allowed = is_named_rightly and (entry.item not in records or file.kind.is_replaceable)
    else:
        is_allowed = entry.item in records
    if not is_allowed:
        what = file.describe(entry.change)
        raise DamagedLogError(url, f"entry {entry.number}, {what}, does not fit the entries before it")
    apply(records, entry.change)
