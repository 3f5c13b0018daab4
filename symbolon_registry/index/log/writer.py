"""Appending to a log, from any number of processes that share only conditional writes to single files.

1. Commit: replace `log/commit`, on the condition that it is still the one that was read, whose write is
   finished. This one step orders all writes. Whoever loses it has written nothing, and tries again.
2. Write the tiles, 3. then the lists, 4. and then the checkpoint, which shows the write to readers.

Steps 2 to 4 follow from the commit alone and can be repeated, so every writer first finishes the last commit.
A crash before step 1 leaves no trace in the log, and one after it only delays the write.
"""

import random
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import islice
from typing import Any

from symbolon_registry.index.errors import DAMAGE, DamagedLogError, ReadOnlyIndexError
from symbolon_registry.index.layout import CHECKPOINT, COMMIT, MIRROR, each_file
from symbolon_registry.index.log.changes import ListChange, apply, changes_between, reconciled
from symbolon_registry.index.log.checkpoint import Checkpoint, Signer
from symbolon_registry.index.log.commits import Commit, ListEdit, draft_commit
from symbolon_registry.index.log.entries import START, LogEntry
from symbolon_registry.index.log.kinds import LIST_KINDS, ListFile, Listing, list_file_at, list_files_in
from symbolon_registry.index.log.reader import LogReader
from symbolon_registry.index.log.snapshot import LogSnapshot, parse_entry
from symbolon_registry.index.log.tree import WIDTH, Tile, Tree
from symbolon_registry.index.records import Publisher
from symbolon_registry.support.errors import BusyError, NewerFormatError
from symbolon_registry.support.files import LOCK_WAIT_SECONDS
from symbolon_registry.support.waiting import Wait

_LISTS_A_COMMIT = 1024

Plan = Callable[[LogSnapshot | None], Sequence[ListEdit]]
"""Says what to log, given the log as it is. It is asked again after a lost race."""


class LogWriter:
    """Safe to call from many threads. `signer` is called once, when the first checkpoint is to be signed."""

    def __init__(self, reader: LogReader, signer: Callable[[], Signer] | None) -> None:
        self.reader = reader
        self._files = reader.files
        self._make_signer = signer or Signer.throwaway
        self._turn = threading.Lock()  # Only to spare this process's threads the race.
        self._may_be_mirror = True

    def amend(
        self,
        file: ListFile[Listing],
        change: Callable[[Listing], Listing],
        publisher: Publisher | None = None,
    ) -> list[ListChange]:
        """Log and store what `change` adds to a list, and return that. `change` may be called many times.

        What the file has lost is put back, and what an older release has added to it is logged first.
        """
        made: list[ListChange] = []
        is_whole = True

        def plan(log: LogSnapshot | None) -> Sequence[ListEdit]:
            nonlocal made, is_whole
            assert log
            stored = file.read(self._files)
            logged, whole = self.reader.compare(log, stored)
            made = list(changes_between(whole, file.records_in(change(stored.listing_with(whole)))))
            is_whole = whole == stored.records
            return [ListEdit(file.path, logged, list(changes_between(logged, whole)), made, publisher)]

        def start() -> None:
            change(file.read(self._files).listing)  # A write that is refused must not give an index its log.
            self.start()

        log = self._write(plan, start)
        if log and not (made or is_whole):
            self.mend(log, file)
        if log and made:
            self.reader.compare(log, file.read(self._files))  # So that this machine remembers its own write.
        return made

    def start(self) -> None:
        """Give the index a log of all that it holds. Writers may do so together, or take over."""
        self.enter(list_files_in(self._files))
        starting = ListEdit(START, {}, (), [ListChange(START, "", {})])
        self._write(lambda log: [] if log and log.has_started else [starting])

    def enter(self, lists: Iterable[ListFile[Any]]) -> None:
        """Log what these lists have and the log lacks. One that cannot be read is left for a repair."""

        def edit_of(log: LogSnapshot | None, file: ListFile[Any]) -> ListEdit:
            try:
                stored = file.read(self._files)
            except (*DAMAGE, NewerFormatError):
                return ListEdit(file.path, {}, ())
            newest = log.newest_about(file.path) if log else None
            logged = log.records(file, newest, stored.records) if log else {}
            whole = reconciled(logged, stored.records, is_old_copy=stored.is_older_than(newest))
            return ListEdit(file.path, logged, list(changes_between(logged, whole)))

        def plan(some: list[ListFile[Any]], log: LogSnapshot | None) -> Sequence[ListEdit]:
            return each_file(self._files, partial(edit_of, log), some)

        remaining = iter(lists)
        while some := list(islice(remaining, _LISTS_A_COMMIT)):
            self._write(partial(plan, some))

    def mend(self, log: LogSnapshot, file: ListFile[Any]) -> None:
        """Put back into a list's file whatever it has lost."""
        if newest := log.newest_about(file.path):
            self._store_list(log, file, newest, [])

    def settle(self) -> bytes | None:
        """Finish the last commit if need be. Returns its file, on which the next commit is conditional."""
        content, published = self._files.read(COMMIT), None
        with suppress(DamagedLogError):
            published = self.reader.checkpoint()
        commit = Commit.parse(content, COMMIT)
        if commit and (published is None or published.size < commit.checkpoint.size):
            self._finish(commit, published)
        return content

    def try_commit(self, last: bytes | None, follows: Checkpoint | None, commit: Commit) -> bool:
        """Make a write, unless another has been committed since `last`, which `settle` gave."""
        content, outcomes = commit.encode(), []

        def replace(old: bytes | None) -> bytes:
            outcomes.append(old in (last, content))
            return content if outcomes[-1] else old or b""

        self._files.update(COMMIT, replace)
        if outcomes[-1]:
            self._finish(commit, follows)
            return True
        # A bucket may have taken the write and lost its reply, and others have since built on it.
        if any(outcomes):
            self.settle()
            log = self.reader.open_unremembered()
            return log is not None and log.extends(commit.checkpoint)
        return False

    def _write(self, plan: Plan, start: Callable[[], None] | None = None) -> LogSnapshot | None:
        """Commit until all of `plan` is logged, and return the log as it then is.

        `start` is called first if the log does not yet have all that the index held.
        """
        self.require_no_mirror()
        wait = None
        while True:
            with self._turn:
                last, log = self.settle(), self.reader.open()
                if not start or (log and log.has_started):
                    if not (edits := [edit for edit in plan(log) if edit.found or edit.made]):
                        return log
                    commit, is_all = draft_commit(log, edits, self._signer)
                    if not self.try_commit(last, log.checkpoint if log else None, commit):
                        wait = wait or Wait(f"{self._files.url}, which others are writing to")
                        self._back_off(wait)
                    elif is_all:
                        return self.reader.open()
                    continue
            start()

    def _back_off(self, wait: Wait) -> None:
        if wait.seconds > LOCK_WAIT_SECONDS:
            raise BusyError(f"other writers kept {self._files.url} busy for {LOCK_WAIT_SECONDS:g} s")
        wait.sleep(random.uniform(0, 0.1))

    def require_no_mirror(self) -> None:
        if self.is_mirror:
            raise ReadOnlyIndexError(
                f"{self._files.url} is a mirror, and a write would fork its log from the original's",
                hint=f"write to the original; to let this copy take its place for good, delete {MIRROR}",
            )

    @property
    def is_mirror(self) -> bool:
        """A mirror is asked each time, so that a running server takes writes once the file is deleted."""
        self._may_be_mirror = self._may_be_mirror and self._files.exists(MIRROR)
        return self._may_be_mirror

    @cached_property
    def _signer(self) -> Signer:
        return self._make_signer()

    def _finish(self, commit: Commit, published: Checkpoint | None) -> None:
        before = Tree(commit.start, commit.follows, self.reader.tiles)
        edge, tiles = before.edge(), dict[Tile, list[bytes]]()
        old_edge = edge.tiles()
        for content in commit.entries:
            tiles |= edge.append(content)
        follows_published = published is None or (
            published.origin == commit.checkpoint.origin
            and published.size <= commit.start
            and published.root == before.root_at(published.size)
        )
        if edge.root != commit.checkpoint.root or not follows_published:
            raise DamagedLogError(self._files.url, f"{COMMIT} does not follow from {CHECKPOINT}")
        entries = [
            parse_entry(content, number, self._files.url)
            for number, content in enumerate(commit.entries, commit.start)
        ]
        self.reader.tiles.write(
            tiles | {tile: row for tile, row in edge.tiles().items() if tile not in old_edge}
        )
        self._store_lists(LogSnapshot(commit.checkpoint, self.reader.tiles), entries)
        self._files.update(CHECKPOINT, partial(_later_of, commit.checkpoint))
        for tile in old_edge:
            if (full := tile._replace(width=WIDTH)) in tiles:
                self.reader.tiles.discard_partial(full)

    def _store_lists(self, log: LogSnapshot, entries: Sequence[LogEntry]) -> None:
        by_file: dict[ListFile[Any], list[LogEntry]] = defaultdict(list)
        for entry in entries:
            if file := list_file_at(entry.path):
                by_file[file].append(entry)
            elif entry.path != START:
                raise NewerFormatError(f"{self._files.url} has a kind of list that this release lacks")

        def store(file: ListFile[Any]) -> None:
            self._store_list(log, file, by_file[file][-1], by_file[file])

        for kind in LIST_KINDS:
            each_file(self._files, store, [file for file in by_file if file.kind is kind])

    def _store_list(
        self, log: LogSnapshot, file: ListFile[Any], newest: LogEntry, new: Sequence[LogEntry]
    ) -> None:
        """Bring a list's file up to its `newest` entry, given the `new` ones, which it may lack."""
        expected: LogEntry | None = newest
        if new:
            expected = None if new[0].previous is None else log.entry(new[0].previous)

        def rewrite(content: bytes | None) -> bytes:
            try:
                stored = file.parse(content, self._files.url)
            except (*DAMAGE, NewerFormatError):
                return content or b""  # It is left for a repair, and must not hold up the other lists.
            # A writer that has fallen behind must not undo later writes. The mark also keeps a list from
            # ever having the same bytes twice, which would fool a bucket's condition.
            if content and stored.mark >= log.size and self.committed_size() > log.size:
                return content
            records = dict(stored.records)
            for entry in new:
                apply(records, entry.change)
            logged = log.records(file, newest, records)
            whole = reconciled(logged, records, is_old_copy=stored.is_older_than(expected))
            if content and whole == stored.records and not stored.is_older_than(newest):
                return content
            return stored.content_with(whole, newest.number)

        self._files.update(file.path, rewrite)

    def committed_size(self) -> int:
        """How many entries the log has once its last commit is finished."""
        commit = Commit.parse(self._files.read(COMMIT), COMMIT)
        return commit.checkpoint.size if commit else 0


def _later_of(checkpoint: Checkpoint, stored: bytes | None) -> bytes:
    with suppress(ValueError):
        if stored and Checkpoint.parse(stored.decode()).size >= checkpoint.size:
            return stored
    return checkpoint.note.encode()
