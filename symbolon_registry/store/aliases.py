"""The memory of which digest each index has bound each alias to.

It cannot be fetched again, so it lives outside the store's folder, and nothing removes from it.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from symbolon_registry.artifacts.names import Alias, Digest
from symbolon_registry.support.errors import InvalidFileError
from symbolon_registry.support.files import create_file, refuse_broken_link, write_file
from symbolon_registry.support.records import RecordFormat

_BINDING = RecordFormat(
    "symbolon.binding/1",
    {"index": str, "alias": Alias, "digest": Digest},
    "remove that file, and the alias is learnt again from its index",
)


class AliasMemory:
    """Bindings, a file for each. `index` is always an index's configured URL, never that of a mirror."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def recall(self, index: str, alias: Alias) -> Digest | None:
        if values := _BINDING.read(path := self._path(index, alias)):
            return Digest(values["digest"])
        refuse_broken_link(path)  # Otherwise an absent disk would make any digest acceptable.
        return None

    def remember(self, index: str, alias: Alias, digest: Digest, *, replace: bool = False) -> None:
        """Record a binding. One that is already known stays, unless `replace` is set."""
        known = self.recall(index, alias)
        if known is None or (replace and known != digest):
            write = write_file if replace else create_file
            write(self._path(index, alias), _BINDING.dump(index=index, alias=alias, digest=digest))

    def bindings(self) -> Iterator[tuple[str, Alias, Digest]]:
        """Yield the index, the alias and the digest of each binding whose file can be read."""
        for path in self._root.glob("*/*/*.json"):
            with suppress(InvalidFileError):
                if values := _BINDING.read(path):
                    yield values["index"], values["alias"], values["digest"]

    def _path(self, index: str, alias: Alias) -> Path:
        return self._root / Digest.of(index.encode(errors="surrogateescape")).hex[:32] / f"{alias}.json"
