"""One write to a log, as it is stored at the moment that it takes effect. No I/O happens here."""

import json
from base64 import b64decode, b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple, Self

from symbolon_registry.index.log.changes import ListChange, Records, apply, encode, state_of
from symbolon_registry.index.log.checkpoint import Checkpoint, Signer, new_origin
from symbolon_registry.index.log.entries import LogEntry, find_newest
from symbolon_registry.index.log.snapshot import LogSnapshot
from symbolon_registry.index.log.tree import EMPTY_ROOT, MAX_ENTRY_BYTES, Edge
from symbolon_registry.index.records import Publisher
from symbolon_registry.support.errors import InvalidFileError, LimitError
from symbolon_registry.support.text import require_format
from symbolon_registry.support.times import timestamp

COMMIT_FORMAT = "symbolon.commit/1"
MOST_ENTRIES, MOST_BYTES = 2048, 4 << 20
"""Of one commit. A longer write is made in several."""


@dataclass(frozen=True)
class Commit:
    """New entries, with the root that they follow and the signed checkpoint that they lead to.

    That is all it takes to finish the write, so any writer can, and needs no key for it.
    """

    follows: bytes
    entries: Sequence[bytes]
    checkpoint: Checkpoint

    @property
    def start(self) -> int:
        return self.checkpoint.size - len(self.entries)

    def encode(self) -> bytes:
        members = {"follows": b64encode(self.follows).decode(), "checkpoint": self.checkpoint.note}
        return encode({"format": COMMIT_FORMAT, **members, "entries": [*map(bytes.decode, self.entries)]})

    @classmethod
    def parse(cls, content: bytes | None, source: str) -> Self | None:
        """None if the file is missing or garbled. Until it has a checkpoint, no reader relies on a commit."""
        try:
            require_format(document := json.loads(content or b""), COMMIT_FORMAT, source)
            entries = [entry.encode() for entry in document["entries"]]
            commit = cls(b64decode(document["follows"]), entries, Checkpoint.parse(document["checkpoint"]))
        except (AttributeError, InvalidFileError, KeyError, RecursionError, TypeError, ValueError):
            return None
        return commit if commit.start >= 0 and all(len(each) <= MAX_ENTRY_BYTES for each in entries) else None


class ListEdit(NamedTuple):
    """What is to be logged about one list."""

    path: str
    logged: Records
    """What the log says that it holds now."""
    found: Sequence[ListChange]
    """What its file has beyond that."""
    made: Sequence[ListChange] = ()
    """What this writer changes."""
    publisher: Publisher | None = None


def draft_commit(log: LogSnapshot | None, edits: Sequence[ListEdit], signer: Signer) -> tuple[Commit, bool]:
    """Make the commit that logs `edits`, or as many of them as fit. Also tells whether all did."""
    edge = log.tree.edge() if log else Edge(0, {})
    start, time, key = edge.size, timestamp(datetime.now(UTC)), b64encode(signer.public).decode()
    seal = b64encode(log.checkpoint.signature_of(log.signer)).decode() if log else None
    entries: list[LogEntry] = []
    room, wanted = MOST_BYTES, sum(len(edit.found) + len(edit.made) for edit in edits)

    def entry_at(number: int) -> LogEntry:
        return log.entry(number) if log and number < start else entries[number - start]

    for edit in edits:
        records, changes = dict(edit.logged), [*edit.found, *edit.made]
        for count, change in enumerate(changes, 1):
            if len(entries) == MOST_ENTRIES or room <= 0:
                break
            apply(records, change)
            room -= len(encode(change))
            is_last = count == len(changes) or len(entries) + 1 == MOST_ENTRIES or room <= 0
            is_found = count <= len(edit.found)
            previous, branches = find_newest(edit.path, start + len(entries), entry_at)
            entry = LogEntry(
                number=start + len(entries),
                time=time,
                key=key,
                publisher=None if is_found else edit.publisher,
                found=is_found,
                path=edit.path,
                **change._asdict(),
                previous=previous.number if previous else None,
                state=state_of(records) if is_last else None,
                seal=None if entries else seal,
                branches=branches,
            )
            entries.append(entry)
    encoded = [entry.encode() for entry in entries]
    for content in encoded:
        if len(content) > MAX_ENTRY_BYTES:
            raise LimitError(f"an entry of the log would pass the limit of {MAX_ENTRY_BYTES:,} bytes")
        edge.append(content)
    checkpoint = Checkpoint(log.checkpoint.origin if log else new_origin(), edge.size, edge.root)
    commit = Commit(log.tree.root if log else EMPTY_ROOT, encoded, checkpoint.signed(signer))
    return commit, len(entries) == wanted
