"""The memory of what each index's log has shown this machine: its newest checkpoint, and the lists it read.

logs/<index>/<place>.json                the newest checkpoint seen at the index itself, or at one mirror
logs/<index>/lists/<log>/<list>.json     a list as of one entry
logs/<index>/signers/<signed>.json       who has signed a release or an offer
logs/<index>/standing/<admins>.json      which keys some administrators have allowed and revoked
"""

import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from symbolon_registry.artifacts.names import Digest
from symbolon_registry.support.errors import InvalidFileError
from symbolon_registry.support.files import locked, read_if_present, refuse_broken_link, write_file
from symbolon_registry.support.records import RecordFormat

Parsed = TypeVar("Parsed")

_HINT = "remove that file, and the log is learnt again from its index"
_SEEN_LIST = RecordFormat("symbolon.seen-list/1", {"path": str, "entry": int, "records": dict}, _HINT)
_SIGNERS = RecordFormat("symbolon.seen-signers/1", {"signers": dict}, _HINT)
_STANDING = RecordFormat(
    "symbolon.seen-keys/1", {"allowed": list, "revoked": dict, "compromised": list}, _HINT
)


class SeenList(NamedTuple):
    path: str
    entry: int
    records: dict[str, dict[str, Any]]


class LogMemory:
    """About one index. `index` is its configured URL, and `place` is that or a mirror of it."""

    def __init__(self, root: Path, index: str, place: str) -> None:
        self._folder = root / _name_for(index)
        self._file = self._folder / f"{_name_for(place)}.json"
        self._place = place
        self._original = self._folder / f"{_name_for(index)}.json"

    def recall(self, parse: Callable[[str], Parsed]) -> tuple[Parsed | None, list[Parsed]]:
        """Return the newest checkpoint seen at this place, and those seen at the index's other places."""
        refuse_broken_link(self._folder)  # Otherwise an absent disk would make any log acceptable.
        record = _seen_checkpoint(parse)
        seen = {
            path: values["checkpoint"]
            for path in self._folder.glob("*.json")
            if (values := record.read(path))
        }
        return seen.pop(self._file, None), list(seen.values())

    def recall_original(self, parse: Callable[[str], Parsed]) -> Parsed | None:
        """If this place is a mirror, return the newest checkpoint that was seen at the index itself."""
        values = _seen_checkpoint(parse).read(self._original) if self._original != self._file else None
        return values["checkpoint"] if values else None

    def remember(self, note: str, is_older: Callable[[str], bool]) -> None:
        """Record a checkpoint, unless another command has just recorded one that is not older."""
        record = _seen_checkpoint(str)
        with suppress(PermissionError), locked(self._folder / ".lock", "the memory of logs"):
            if not (known := record.read(self._file)) or is_older(known["checkpoint"]):
                write_file(self._file, record.dump(place=self._place, checkpoint=note))

    def recall_list(self, origin: str, path: str) -> SeenList | None:
        return _read_list(self._list_file(origin, path))

    def remember_list(self, origin: str, seen: SeenList) -> None:
        # Not flushed, as there may be hundreds: without one, a list is still held to the checkpoint.
        with suppress(OSError):
            write_file(self._list_file(origin, seen.path), _SEEN_LIST.dump(**seen._asdict()), durable=False)

    def lists(self, origin: str) -> Iterator[SeenList]:
        return filter(None, map(_read_list, self._list_file(origin, "").parent.glob("*.json")))

    def recall_signers(self, statement: str) -> dict[str, int | None] | None:
        values = _SIGNERS.read(self._folder / "signers" / f"{_name_for(statement)}.json")
        return values["signers"] if values else None

    def remember_signers(self, statement: str, signers: Mapping[str, int | None]) -> None:
        _write_if_changed(
            self._folder / "signers" / f"{_name_for(statement)}.json", _SIGNERS.dump(signers=signers)
        )

    def recall_standing(self, admins: Iterable[str]) -> dict[str, Any] | None:
        return _STANDING.read(self._standing_file(admins))

    def remember_standing(self, admins: Iterable[str], **standing: Any) -> None:
        _write_if_changed(self._standing_file(admins), _STANDING.dump(**standing))

    def _standing_file(self, admins: Iterable[str]) -> Path:
        return self._folder / "standing" / f"{_name_for(' '.join(sorted(admins)))}.json"

    def forget(self) -> bool:
        """Forget the index's log, but not its revocations, which are final. Tells whether it was known."""
        for part in ("lists", "signers"):
            with suppress(FileNotFoundError):
                shutil.rmtree(self._folder / part)
        checkpoints = list(self._folder.glob("*.json"))
        for file in checkpoints:
            file.unlink(missing_ok=True)
        return bool(checkpoints)

    def _list_file(self, origin: str, path: str) -> Path:
        return self._folder / "lists" / _name_for(origin) / f"{_name_for(path)}.json"


def _seen_checkpoint(parse: Callable[[str], Any]) -> RecordFormat:
    return RecordFormat("symbolon.seen-checkpoint/1", {"place": str, "checkpoint": parse}, _HINT)


def _write_if_changed(file: Path, content: bytes) -> None:
    with suppress(PermissionError):
        if read_if_present(file) != content:
            write_file(file, content)


def _read_list(file: Path) -> SeenList | None:
    with suppress(InvalidFileError):
        if values := _SEEN_LIST.read(file):
            return SeenList(**values)
    return None


def _name_for(text: str) -> str:
    return Digest.of(text.encode(errors="surrogateescape")).hex[:32]
