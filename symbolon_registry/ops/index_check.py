"""`index check`: verifying an index, repairing it, and accepting a log that has lost entries."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from symbolon_registry.index.backends.file_index import FileIndex
from symbolon_registry.index.errors import (
    DamagedLogError,
    LostHistoryError,
    MalformedIndexError,
    NoIndexError,
)
from symbolon_registry.index.log.checkpoint import Checkpoint
from symbolon_registry.index.protocol import Audit
from symbolon_registry.resolve import Indexes, Route
from symbolon_registry.support.errors import InvalidFileError, Problem
from symbolon_registry.support.files import MIB, read_at_most
from symbolon_registry.support.strict_json import NOT_IN_JSON
from symbolon_registry.support.text import decode


@dataclass(frozen=True)
class IndexCheck(Audit):
    name: str = field(kw_only=True, metadata=NOT_IN_JSON)
    lost_history: LostHistoryError | None = field(default=None, kw_only=True, metadata=NOT_IN_JSON)

    @property
    def error(self) -> MalformedIndexError | None:
        if self.lost_history or not self.problems:
            return self.lost_history
        hint = (
            "--repair finishes a write, and rebuilds the lists, the catalog and index.json;"
            " publishing, pushing or offering the same content again restores its archives"
        )
        problems = "1 problem" if len(self.problems) == 1 else f"{len(self.problems):,} problems"
        return MalformedIndexError(f"{self.name} has {problems}", hint=hint)


def check(
    indexes: Indexes, index: str, *, repair: bool, against: Path | None = None, accept: bool = False
) -> IndexCheck:
    """Verify an index, and hold its log to what this machine has seen and to the checkpoint in `against`.

    With `accept`, the log as it is now takes the place of what this machine has seen.
    """
    route = indexes.routes.find(index)
    opened = indexes.open_logged(route) if against or accept else indexes.open(route)
    witnessed = (_read_checkpoint(against), f"{against} shows") if against else None
    with indexes.observer.task(f"Checking {route.name}"):
        if accept and isinstance(opened, FileIndex):
            _accept(indexes, route, opened, witnessed)
        audit = opened.check(repair=repair)
        lost = _lost_history(opened, witnessed) if isinstance(opened, FileIndex) else None
    if lost:
        audit.problems.append(Problem(lost.message))
    return IndexCheck(**vars(audit), name=route.name, lost_history=lost)


def _read_checkpoint(path: Path) -> Checkpoint:
    """Read a checkpoint that may have come by mail or through an editor."""
    lines = decode(read_at_most(path, MIB, "a checkpoint"), str(path)).strip().splitlines()
    try:
        return Checkpoint.parse("".join(f"{line.strip()}\n" for line in lines))
    except ValueError:
        hint = "`symbolon index log INDEX --checkpoint` prints one, and so does the index's log/checkpoint"
        raise InvalidFileError(
            [Problem("not a checkpoint of an index's log", str(path))], hint=hint
        ) from None


def _lost_history(index: FileIndex, witnessed: tuple[Checkpoint, str] | None) -> LostHistoryError | None:
    try:
        with suppress(DamagedLogError):  # The audit names that.
            log = index.log.open()
            if witnessed:
                index.log.require_extension(log, *witnessed)
    except LostHistoryError as error:
        return error
    return None


def _accept(
    indexes: Indexes, route: Route, index: FileIndex, witnessed: tuple[Checkpoint, str] | None
) -> None:
    """Forget the log that was seen before. Aliases' digests and revoked keys are still remembered."""
    try:
        index.require_index()
    except NoIndexError:
        if witnessed or not (gone := _lost_history(index, None)):
            raise
        index.require_writable()
        indexes.log_memory(route).forget()
        indexes.observer.warn(f"accepted that {gone.message}; an empty index takes its place")
        index.create()
        return
    if witnessed:
        index.log.require_extension(index.log.open_unremembered(), *witnessed)
    if lost := _lost_history(index, None):
        indexes.log_memory(route).forget()
        indexes.observer.warn(f"accepted that {lost.message}")
        return
    with suppress(DamagedLogError):  # The audit names that.
        if index.log.missing_origin(index.log.open()):
            indexes.log_memory(route).forget()
            indexes.observer.warn(f"accepted that the mirror {index.url} does not have the index's log")
