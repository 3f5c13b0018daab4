"""A log's tiles as files, with copies in memory and, for a remote index, on this machine's disk."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from symbolon_registry.index.errors import DamagedLogError
from symbolon_registry.index.layout import CHECKPOINT, TILES, Files, each_file, is_in_layout
from symbolon_registry.index.log.checkpoint import Checkpoint
from symbolon_registry.index.log.tree import ENTRIES, WIDTH, Tile, partial_tiles
from symbolon_registry.store.cache import Cache
from symbolon_registry.support.errors import LimitError
from symbolon_registry.support.files import MIB

_MOST_KEPT_BYTES = 32 * MIB


class TileFiles:
    """A tile only grows, so one copy of each is kept, which also serves for every narrower width."""

    def __init__(self, files: Files, cache: Cache | None = None) -> None:
        self.url = files.url
        self._files = files
        self._cache = cache if files.remote else None
        self._kept: dict[tuple[int, int], list[bytes]] = {}
        self._kept_bytes = 0
        self._lock = threading.Lock()

    def read(self, tiles: Sequence[Tile]) -> list[list[bytes]]:
        found = {tile: self._kept.get(tile[:2], []) for tile in tiles}
        lacking = [tile for tile, items in found.items() if len(items) < tile.width]
        for tile, items in zip(lacking, each_file(self._files, self._load, lacking), strict=True):
            found[tile] = items
            self._keep(tile, items)
        return [
            found[tile] if len(found[tile]) == tile.width else found[tile][: tile.width] for tile in tiles
        ]

    def forget(self, tiles: Sequence[Tile]) -> None:
        for tile in tiles:
            self._keep(tile, [])
            if self._cache:
                self._cache.drop("log-tiles", tile[:2])

    def fetch(self, tile: Tile) -> list[bytes]:
        """Read a tile from the index itself. A partial one may have given way to the full one."""
        for stored in dict.fromkeys([tile, tile._replace(width=WIDTH)]):
            try:
                content = self._files.read(stored.path)
            except LimitError:
                raise DamagedLogError(self.url, f"{stored.path} is larger than a tile can be") from None
            if content is not None:
                if len(items := stored.decode(content) or []) != stored.width:
                    raise DamagedLogError(self.url, f"{stored.path} is cut, or has the wrong length")
                return items[: tile.width]
        raise DamagedLogError(self.url, f"{tile.path} is missing")

    def write(self, tiles: Mapping[Tile, list[bytes]]) -> None:
        """Store tiles of committed entries. Whoever else writes one of them writes the same bytes."""

        def write(tile: Tile) -> None:
            content = tile.encode(tiles[tile])
            try:
                self._files.update(tile.path, lambda _: content)
            except LimitError:  # What lies there is too large to be read.
                self._files.discard(tile.path)
                self._files.update(tile.path, lambda _: content)
            self._keep(tile, tiles[tile])

        each_file(self._files, write, list(tiles))

    def discard_partial(self, full: Tile) -> None:
        """Remove the narrower files of a full tile, which together are 128 times its size."""
        self._files.discard(f"{full.path}.p/")

    def _load(self, tile: Tile) -> list[bytes]:
        copy = self._cache.read("log-tiles", tile[:2]) if self._cache else None
        if copy and len(items := tile.decode(copy) or []) >= tile.width:
            return items
        items = self.fetch(tile)
        if self._cache:
            self._cache.write("log-tiles", tile[:2], tile.encode(items))
        return items

    def _keep(self, tile: Tile, items: list[bytes]) -> None:
        with self._lock:
            self._kept_bytes += sum(map(len, items)) - sum(map(len, self._kept.pop(tile[:2], ())))
            self._kept[tile[:2]] = items
            while self._kept_bytes > _MOST_KEPT_BYTES:
                self._kept_bytes -= sum(map(len, self._kept.pop(next(iter(self._kept)))))


def paths_of_log(files: Files) -> Iterator[str]:
    """List what a copy of the log needs, in the order in which to read it while others may be writing."""
    size = 0
    with suppress(ValueError):
        size = Checkpoint.parse((files.read(CHECKPOINT) or b"").decode()).size
    if not size:
        return
    edge = [*partial_tiles(size), Tile.of_tree(size, ENTRIES, size // WIDTH)]
    outgrown = {tile._replace(width=width).path for tile in edge for width in range(tile.width)}
    yield CHECKPOINT
    yield from (path for path in files.paths(TILES) or () if path not in outgrown and is_in_layout(path))
