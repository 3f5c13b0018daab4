"""Replaying a whole log: it must add up to its checkpoint, be honest, and agree with every list.

The entries go to a temporary database, which sorts them by list, so that memory does not grow with the log.
"""

import sqlite3
from base64 import b64decode
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import Any

from symbolon_registry.index.errors import DAMAGE, DamagedLogError
from symbolon_registry.index.garbled import read_if_garbled, replace_garbled
from symbolon_registry.index.layout import CHECKPOINT, COMMIT, LOG, each_file
from symbolon_registry.index.log.changes import ADD, Records, changes_between, reconciled, state_of
from symbolon_registry.index.log.checkpoint import Checkpoint
from symbolon_registry.index.log.entries import START, LogEntry, find_newest
from symbolon_registry.index.log.kinds import ListFile, list_file_at, list_files_in
from symbolon_registry.index.log.snapshot import LogSnapshot, parse_entry, replay
from symbolon_registry.index.log.tree import ENTRIES, WIDTH, Edge, Tile
from symbolon_registry.index.log.writer import LogWriter
from symbolon_registry.support.errors import Problem
from symbolon_registry.support.waiting import stop_if_asked

_LISTS_AT_ONCE = 64


@dataclass
class LogFindings:
    entries: int = 0
    faults: list[Problem] = field(default_factory=list)
    """What no repair can put right."""
    mendable: list[Problem] = field(default_factory=list)
    """What a repair puts right, or has."""
    is_log_damaged: bool = False
    """The log could not be replayed, so nothing can be added to it."""


def audit_log(writer: LogWriter, *, repair: bool) -> LogFindings:
    """Replay the log against the lists. With `repair`, make the files what the log says."""
    findings = LogFindings()
    with closing(sqlite3.connect("")) as database:
        try:
            _LogAudit(writer, database, findings, repair).run()
        except DamagedLogError as error:
            findings.faults.append(Problem(error.fault, LOG.rstrip("/")))
            findings.is_log_damaged = True
    return findings


class _LogAudit:
    def __init__(
        self,
        writer: LogWriter,
        database: sqlite3.Connection,
        findings: LogFindings,
        repair: bool,
    ) -> None:
        self._reader = writer.reader
        self._writer = writer
        self._files = writer.reader.files
        self._database = database
        self._findings = findings
        self._repair = repair
        self._entry = lru_cache(maxsize=2048)(self._stored_entry)
        database.execute("CREATE TABLE entries (number INTEGER PRIMARY KEY, path TEXT, content BLOB)")

    def run(self) -> None:
        # Our server does not serve the commit, and a web host need not.
        committed = self._writer.committed_size() if self._files.paths(LOG) is not None else 0
        if self._repair and self._is_unfinished(committed):
            self._findings.mendable.append(Problem("the last write was not finished", COMMIT))
            try:
                self._writer.settle()
            except DamagedLogError:
                # The tiles that it builds on are wrong, and only a replay can mend those.
                if checkpoint := self._reader.checkpoint():
                    self._replay(checkpoint)
                self._writer.settle()
        if checkpoint := self._reader.checkpoint():
            self._replay(checkpoint)
            self._findings.entries = checkpoint.size
            self._check_lists(LogSnapshot(checkpoint, self._reader.tiles))
        elif not committed:
            self._require_never_logged()
        # Asked last, so that a write which is merely under way has had time to end.
        if not self._repair and self._is_unfinished(committed):
            self._findings.mendable.append(Problem("the last write was not finished", COMMIT))

    def _is_unfinished(self, committed: int) -> bool:
        try:
            return committed > (checkpoint.size if (checkpoint := self._reader.checkpoint()) else 0)
        except DamagedLogError:
            return committed > 0

    def _require_never_logged(self) -> None:
        def is_marked(file: ListFile[Any]) -> bool:
            try:
                return file.read(self._files).mark >= 0
            except DAMAGE:
                return False

        if any(map(is_marked, list_files_in(self._files))) and not self._reader.checkpoint():
            self._findings.mendable.append(
                Problem("the log has vanished, so a repair starts anew", CHECKPOINT)
            )

    def _replay(self, checkpoint: Checkpoint) -> None:
        """Hash every entry, and compare the tiles that they give with the stored ones."""
        self._database.execute("DELETE FROM entries")
        edge, wrong = Edge(0, {}), dict[Tile, list[bytes]]()
        dishonest: list[Problem] = []
        last = None
        for content in self._contents(checkpoint.size):
            entry = parse_entry(content, edge.size, self._files.url)
            faults = self._faults_of(entry, last, Checkpoint(checkpoint.origin, edge.size, edge.root))
            dishonest += (Problem(f"entry {entry.number} {fault}", LOG.rstrip("/")) for fault in faults)
            self._database.execute(
                "INSERT INTO entries VALUES (?, ?, ?)", (entry.number, entry.path, content)
            )
            wrong |= self._wrong_among(edge.append(content))
            last = entry
        wrong |= self._wrong_among(edge.tiles())
        if edge.root != checkpoint.root:
            suspect = next(
                (tile._replace(level=ENTRIES).path for tile in wrong if tile.level == 0), "its entries"
            )
            raise DamagedLogError(self._files.url, f"{suspect} does not match the checkpoint")
        if not (last and checkpoint.is_signed_by(last.public_key)):
            raise DamagedLogError(self._files.url, f"{CHECKPOINT} is not signed by the log's last writer")
        self._findings.faults += dishonest
        self._findings.mendable += (
            Problem("the tile does not match the entries", each.path) for each in wrong
        )
        if self._repair:
            self._reader.tiles.write(wrong)

    def _contents(self, size: int) -> Iterator[bytes]:
        bundles = (Tile.of_tree(size, ENTRIES, column) for column in range(-(-size // WIDTH)))
        while some := list(islice(bundles, 8)):
            stop_if_asked()
            for contents in each_file(self._files, self._reader.tiles.fetch, some):
                yield from contents

    def _faults_of(self, entry: LogEntry, last: LogEntry | None, before: Checkpoint) -> Iterator[str]:
        previous, branches = find_newest(entry.path, entry.number, self._entry)
        if (entry.previous, entry.branches) != (previous.number if previous else None, branches):
            yield "points to the wrong entries, which can hide some from readers"
        if last and (entry.seal or entry.key != last.key):
            sealed = before.with_signature(last.public_key, b64decode(entry.seal or ""))
            if not sealed.is_signed_by(last.public_key):
                yield f"follows entries that their writer, {last.key_id}, has not signed"

    def _wrong_among(self, tiles: dict[Tile, list[bytes]]) -> dict[Tile, list[bytes]]:
        def is_stored(tile: Tile) -> bool:
            try:
                return tile.level == ENTRIES or self._reader.tiles.fetch(tile) == tiles[tile]
            except DamagedLogError:
                return False

        return {tile: hashes for tile, hashes in tiles.items() if not is_stored(tile)}

    def _stored_entry(self, number: int) -> LogEntry:
        row = self._database.execute("SELECT content FROM entries WHERE number = ?", (number,)).fetchone()
        if row is None:
            raise DamagedLogError(
                self._files.url, f"an entry refers to entry {number}, which is not before it"
            )
        return parse_entry(row[0], number, self._files.url)

    def _check_lists(self, log: LogSnapshot) -> None:
        self._database.execute("CREATE INDEX by_path ON entries (path, number)")
        lists = ((file, *self._logged(file)) for file in self._all_lists())
        has_started = self._is_logged(START)
        # A repair logs what the lists have besides, except at a mirror.
        to_enter = (
            self._findings.faults if self._repair and self._writer.is_mirror else self._findings.mendable
        )
        while some := list(islice(lists, _LISTS_AT_ONCE)):
            stop_if_asked()
            for lost, unlogged in each_file(self._files, lambda each: self._check_list(log, *each), some):
                self._findings.mendable += lost
                to_enter += unlogged if has_started else []
        if not has_started:
            self._findings.mendable.append(
                Problem("not all that the index held has been entered yet", COMMIT)
            )

    def _all_lists(self) -> Iterator[ListFile[Any]]:
        paths = self._database.execute("SELECT DISTINCT path FROM entries ORDER BY path")
        yield from filter(None, (list_file_at(path) for (path,) in paths))
        yield from (file for file in list_files_in(self._files) if not self._is_logged(file.path))

    def _is_logged(self, path: str) -> bool:
        return bool(self._database.execute("SELECT 1 FROM entries WHERE path = ?", (path,)).fetchone())

    def _logged(self, file: ListFile[Any]) -> tuple[Records, LogEntry | None]:
        """Return what a list's entries add up to, and the newest of them."""
        records: Records = {}
        entry = None
        query = "SELECT number, content FROM entries WHERE path = ? ORDER BY number"
        for number, content in self._database.execute(query, (file.path,)):
            entry = parse_entry(content, number, self._files.url)
            try:
                replay(file, records, entry, self._files.url)
            except DamagedLogError as error:
                self._findings.faults.append(Problem(error.fault, file.path))
        if entry and entry.state != state_of(records):
            self._findings.faults.append(Problem(f"entry {entry.number} misstates what it holds", file.path))
        return records, entry

    def _check_list(
        self, log: LogSnapshot, file: ListFile[Any], logged: Records, newest: LogEntry | None
    ) -> tuple[list[Problem], list[Problem]]:
        """Name what a list has lost, and what it has that is not logged."""
        try:
            stored = file.read(self._files)
        except DAMAGE:
            return self._rebuild(file, logged, newest), []  # The examination of the lists names the others.
        if self._repair and stored.records == logged and stored.is_older_than(newest):
            self._writer.mend(log, file)  # It was rebuilt from other files, and only lacks its mark.
        if stored.records == logged or self._is_ahead(stored.mark, log):
            return [], []
        whole = reconciled(logged, stored.records, is_old_copy=stored.is_older_than(newest))
        lost, unlogged = list(changes_between(stored.records, whole)), changes_between(logged, whole)
        problems = [
            Problem(f"{file.describe(each)} is in the log, and is missing or altered here", file.path)
            for each in lost
        ]
        if problems and self._repair:
            # Another record has taken a logged one's place, and is about to be overwritten.
            if any(each.action == ADD and each.item in stored.records for each in lost):
                content = self._files.read(file.path) or b""
                self._files.update(f"{file.path}.replaced", lambda _: content)
            self._writer.mend(log, file)
        return problems, [Problem(f"{file.describe(each)} is not in the log", file.path) for each in unlogged]

    def _is_ahead(self, mark: int, log: LogSnapshot) -> bool:
        """Whether a list was written after the checkpoint that is being replayed."""
        if mark < log.size:
            return False
        published = self._reader.checkpoint()
        return mark < (published.size if published else 0) or mark < self._writer.committed_size()

    def _rebuild(self, file: ListFile[Any], logged: Records, newest: LogEntry | None) -> list[Problem]:
        if not (self._repair and newest) or (garbled := read_if_garbled(self._files, file.path)) is None:
            return []
        rebuilt = file.parse(None, self._files.url).content_with(logged, newest.number)
        replace_garbled(self._files, file.path, garbled, rebuilt)
        return [Problem("rebuilt from the log, and the old file kept as *.damaged", file.path)]
