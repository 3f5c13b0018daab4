"""Reading an index's lists, held to its log, and its log held to what this machine has seen of it."""

from contextlib import suppress
from typing import Any

from symbolon_registry.index.errors import DAMAGE, DamagedLogError, LostHistoryError
from symbolon_registry.index.layout import CHECKPOINT, Files, each_file, read_document
from symbolon_registry.index.log.access import LogAccess
from symbolon_registry.index.log.changes import ADD, YANK, Records, changes_between, reconciled
from symbolon_registry.index.log.checkpoint import Checkpoint
from symbolon_registry.index.log.entries import LogEntry
from symbolon_registry.index.log.kinds import EVIDENCE_LISTS, ListFile, Listing, StoredList, list_file_at
from symbolon_registry.index.log.snapshot import LogSnapshot
from symbolon_registry.index.log.tiles import TileFiles
from symbolon_registry.store.cache import Cache
from symbolon_registry.store.logs import SeenList
from symbolon_registry.support.errors import CancelledError, SymbolonError

_MOST_LISTS_COMPARED = 200


class LogReader:
    """Safe to call from many threads."""

    def __init__(self, files: Files, cache: Cache | None, access: LogAccess) -> None:
        self.files = files
        self.tiles = access.tiles or TileFiles(files, cache)
        self._memory = access.memory
        self._warn = access.warn
        self._holds_lists = access.holds_lists
        self._last: LogSnapshot | None = None
        self._warned: set[str] = set()

    def read(self, file: ListFile[Listing]) -> Listing | None:
        """Return a list as the log has it. Raises LostHistoryError if its file lacks any of that."""
        # The log first: a list is written before its checkpoint, so it may then be ahead, but never behind.
        log, stored = self.open() if self._holds_lists else None, file.read(self.files)
        if log is None and stored.mark >= 0 and self._holds_lists:
            if (log := self.open()) is None:
                raise LostHistoryError.of_log_files(self.files.url)
            stored = file.read(self.files)
        if log is None:
            self._hold_to_original(None, file, stored.records)
            return stored.listing if stored.exists else None
        logged, whole = self.compare(log, stored)
        self._hold_to_original(log, file, whole)
        is_ahead = stored.mark >= log.size
        if not is_ahead and (lost := list(changes_between(stored.records, whole))):
            raise LostHistoryError.of_list(self.files.url, file.path, [*map(file.describe, lost)])
        if len(whole) > len(logged) and not file.kind.counts_unlogged and log.has_started:
            if not is_ahead:
                self._warn_of_unlogged(file, [item for item in whole if item not in logged])
            whole = {item: whole[item] for item in logged}
        return stored.listing_with(whole) if stored.exists or whole else None

    def remember(self, file: ListFile[Any]) -> None:
        """Read a list that a server has just written for us, so that this machine notices if that is lost."""
        try:
            self.read(file)
        except CancelledError:
            raise
        except SymbolonError as error:
            self._warn(f"the write was made, and could not be read back: {error.message}")

    def compare(self, log: LogSnapshot, stored: StoredList[Any]) -> tuple[Records, Records]:
        """Return what the log says that a list holds, and that together with what only its file has."""
        file, origin = stored.file, log.checkpoint.origin
        seen = self._memory.recall_list(origin, file.path) if self._memory else None
        if seen and seen.entry >= log.size:
            seen = None  # Another command has just seen a later checkpoint.
        newest = log.newest_about(file.path)
        logged = log.records(file, newest, stored.records, seen)
        if self._memory and newest and not (seen and seen.entry == newest.number):
            self._memory.remember_list(origin, SeenList(file.path, newest.number, logged))
        return logged, reconciled(logged, stored.records, is_old_copy=stored.is_older_than(newest))

    def history(self, log: LogSnapshot, path: str, item: str | None = None) -> list[LogEntry]:
        """The entries about one list, or about one item of it, oldest first."""
        entries = []
        for entry in log.back_from(log.newest_about(path)):
            if item in (None, entry.item):
                entries.append(entry)
            if (entry.item, entry.action) == (item, ADD):
                break
        return entries[::-1]

    def open(self) -> LogSnapshot | None:
        """Return the log as it is now, which must extend what was seen before. None if there is none yet."""
        # The memory first: read second, it could hold what another command has seen since.
        here, at_mirrors = self._memory.recall(Checkpoint.parse) if self._memory else (None, [])
        log = self.open_unremembered(trusted=here)
        origin = log.checkpoint.origin if log else None
        # A mirror that has a log of its own is another index, as far as logs go.
        for seen in filter(None, [here, *(each for each in at_mirrors if each.origin == origin)]):
            self.require_extension(log, seen, "this machine has seen")
        if log and self._memory and log.checkpoint != here:
            self._memory.remember(log.checkpoint.note, lambda note: Checkpoint.parse(note).size < log.size)
        return log

    def open_unremembered(self, trusted: Checkpoint | None = None) -> LogSnapshot | None:
        """Return the log as it is now. The signature is checked, unless the checkpoint is `trusted`."""
        if (checkpoint := self.checkpoint()) is None:
            return None
        if (last := self._last) and last.checkpoint == checkpoint:
            return last
        log = LogSnapshot(checkpoint, self.tiles)
        if checkpoint != trusted and not checkpoint.is_signed_by(log.signer):
            raise DamagedLogError(self.files.url, f"{CHECKPOINT} is not signed by the log's last writer")
        self._last = log
        return log

    def checkpoint(self) -> Checkpoint | None:
        def parse(content: bytes) -> Checkpoint:
            try:
                return Checkpoint.parse(content.decode())
            except ValueError:
                raise DamagedLogError(self.files.url, f"{CHECKPOINT} is cut or garbled") from None

        return read_document(self.files, CHECKPOINT, parse)

    def require_extension(self, log: LogSnapshot | None, seen: Checkpoint, witness: str) -> None:
        """Raise unless the log still has all that it had at the checkpoint which `witness` names."""
        if log and log.extends(seen):
            return
        if log is None:
            fault = f"has vanished: {witness} {_entries(seen.size)}"
        elif log.checkpoint.origin != seen.origin:
            fault = f"was replaced by another: {witness} {_entries(seen.size)} of the old one"
        elif log.size < seen.size:
            fault = f"has shrunk: it has {_entries(log.size)}, and {witness} {seen.size:,}"
        else:
            fault = f"has forked: it does not start with the {_entries(seen.size)} that {witness}"
        raise LostHistoryError.of_log(self.files.url, fault, self._lost_since(seen))

    def missing_origin(self, log: LogSnapshot | None) -> str | None:
        """At a mirror whose `log` is not the one that was seen at the index itself, name that one."""
        original = self._memory.recall_original(Checkpoint.parse) if self._memory else None
        is_same = original and log and log.checkpoint.origin == original.origin
        return original.origin if original and not is_same else None

    def _hold_to_original(self, log: LogSnapshot | None, file: ListFile[Any], records: Records) -> None:
        """Raise if a mirror without the index's log lacks a yank or an attestation that was seen there.

        `push REF` makes such a mirror, so it may well lack whole releases and offers.
        """
        if not (self._memory and (origin := self.missing_origin(log))):
            return
        seen = self._memory.recall_list(origin, file.path)
        lost = [
            file.describe(change)
            for change in changes_between(records, seen.records if seen else {})
            if file.kind is EVIDENCE_LISTS
            or (change.action == YANK and change.item in records and "yanked" not in records[change.item])
        ]
        if lost:
            raise LostHistoryError.of_copy(self.files.url, lost)

    def _lost_since(self, seen: Checkpoint) -> list[str]:
        """Name what the lists that this machine has read no longer have, most recently changed first."""

        def lost_from(known: SeenList) -> list[str]:
            with suppress(*DAMAGE):
                if file := list_file_at(known.path):
                    stored = file.read(self.files).records
                    whole = reconciled(known.records, stored, is_old_copy=False)
                    return [*map(file.describe, changes_between(stored, whole))]
            return []

        lists = self._memory.lists(seen.origin) if self._memory else []
        recent = sorted(lists, key=lambda known: -known.entry)[:_MOST_LISTS_COMPARED]
        return [name for names in each_file(self.files, lost_from, recent) for name in names]

    def _warn_of_unlogged(self, file: ListFile[Any], items: list[str]) -> None:
        if file.path in self._warned:
            return
        self._warned.add(file.path)
        more = f", like {len(items) - 1:,} more," if len(items) > 1 else ""
        self._warn(
            f"{file.kind.title(file.name, items[-1])}{more} is not in the log of {self.files.url}, and is"
            " passed over; if Symbolon 0.2.0 or older wrote it, the index's owner can enter it with"
            " `symbolon index check INDEX --repair`"
        )


def _entries(count: int) -> str:
    return "1 entry" if count == 1 else f"{count:,} entries"
