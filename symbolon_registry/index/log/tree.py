"""The Merkle tree of RFC 9162, cut into the tiles of c2sp.org/tlog-tiles. No I/O happens here.

A tile holds up to 256 hashes. Those of level 0 are of entries, and each one above is the root of a full tile
below. So the partial tiles give the root of the whole tree, and every other tile is proved by its parent.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from hashlib import sha256
from typing import NamedTuple, Protocol, Self

from symbolon_registry.index.errors import DamagedLogError
from symbolon_registry.index.layout import TILES

HEIGHT, WIDTH = 8, 256
ENTRIES = -1
"""The level of the tiles that hold the entries themselves, which C2SP calls entry bundles."""
EMPTY_ROOT = sha256().digest()
MAX_ENTRY_BYTES = 0xFFFF
_HASH_BYTES = 32


def leaf_hash(entry: bytes) -> bytes:
    return sha256(b"\0" + entry).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\1" + left + right).digest()


def subtree_hash(hashes: Sequence[bytes]) -> bytes:
    """The root above `hashes`, whose number is a power of two."""
    while len(hashes) > 1:
        hashes = list(map(node_hash, hashes[::2], hashes[1::2]))
    return hashes[0]


class Tile(NamedTuple):
    level: int
    column: int
    """Its place in its level, from 0."""
    width: int

    @classmethod
    def of_tree(cls, size: int, level: int, column: int) -> Self:
        """The tile at this place, as wide as a tree of `size` entries has it."""
        return cls(level, column, min(WIDTH, _row_length(size, level) - column * WIDTH))

    @property
    def path(self) -> str:
        *leading, last = (group.zfill(3) for group in f"{self.column:,}".split(","))
        level = "entries" if self.level == ENTRIES else str(self.level)
        name = "/".join([level, *(f"x{group}" for group in leading), last])
        return TILES + (name if self.width == WIDTH else f"{name}.p/{self.width}")

    def encode(self, items: Sequence[bytes]) -> bytes:
        if self.level != ENTRIES:
            return b"".join(items)
        return b"".join(len(entry).to_bytes(2) + entry for entry in items)

    def decode(self, content: bytes) -> list[bytes] | None:
        """Split a file of this level into its hashes or entries. None if it ends in the middle of one."""
        if self.level != ENTRIES:
            starts = range(0, len(content), _HASH_BYTES)
            return None if len(content) % _HASH_BYTES else [content[at : at + _HASH_BYTES] for at in starts]
        entries: list[bytes] = []
        position = 0
        while position < len(content) and len(entries) < WIDTH:
            start = position + 2
            position = start + int.from_bytes(content[position:start])
            entries.append(content[start:position])
        return entries if position == len(content) else None


def partial_tiles(size: int) -> list[Tile]:
    """The hash tiles at the right edge of a tree, lowest first."""
    levels = range(size.bit_length() // HEIGHT + 1)
    tiles = (Tile(level, *divmod(_row_length(size, level), WIDTH)) for level in levels)
    return [tile for tile in tiles if tile.width]


def _row_length(size: int, level: int) -> int:
    return size >> HEIGHT * max(level, 0)


class Edge:
    """A tree's partial tiles, which are all that it takes to know its root and to append to it."""

    def __init__(self, size: int, rows: Mapping[int, Sequence[bytes]]) -> None:
        """`rows` has the content of each level's partial tile."""
        self.size = size
        self._rows = defaultdict(list, {level: list(row) for level, row in rows.items()})
        # The roots of the largest complete subtrees, from left to right: one for each set bit of `size`.
        self._peaks: list[bytes] = []
        for tile in reversed(partial_tiles(size)):
            row = self._rows[tile.level]
            while row:
                count = 1 << len(row).bit_length() - 1
                self._peaks.append(subtree_hash(row[:count]))
                row = row[count:]

    @property
    def root(self) -> bytes:
        root = self._peaks[-1] if self._peaks else EMPTY_ROOT
        for peak in reversed(self._peaks[:-1]):
            root = node_hash(peak, root)
        return root

    def append(self, entry: bytes) -> dict[Tile, list[bytes]]:
        """Add an entry, and return the tiles that it has filled."""
        node, height = leaf_hash(entry), 0
        self._rows[ENTRIES].append(entry)
        self._rows[0].append(node)
        while self.size >> height & 1:
            node, height = node_hash(self._peaks.pop(), node), height + 1
            if height % HEIGHT == 0:
                self._rows[height // HEIGHT].append(node)
        self._peaks.append(node)
        self.size += 1
        full = [level for level, row in self._rows.items() if len(row) == WIDTH]
        return {self._last_tile(level): self._rows.pop(level) for level in full}

    def tiles(self) -> dict[Tile, list[bytes]]:
        return {self._last_tile(level): list(row) for level, row in self._rows.items() if row}

    def _last_tile(self, level: int) -> Tile:
        return Tile.of_tree(self.size, level, (_row_length(self.size, level) - 1) // WIDTH)


class TileSource(Protocol):
    """Gives tiles of the right width, and vouches for nothing else."""

    url: str

    def read(self, tiles: Sequence[Tile]) -> list[list[bytes]]: ...

    def forget(self, tiles: Sequence[Tile]) -> None:
        """Drop any cached copies, which have proved wrong."""


class Tree:
    """The tree that has this `size` and `root`. Whatever it returns has been proved against that root."""

    def __init__(self, size: int, root: bytes, source: TileSource) -> None:
        self.size = size
        self.root = root
        self._source = source
        self._proved: dict[Tile, list[bytes]] = {}

    def entry(self, number: int) -> bytes:
        column, place = divmod(number, WIDTH)
        bundle, leaves = (Tile.of_tree(self.size, level, column) for level in (ENTRIES, 0))
        if leaves not in self._proved:
            # One round trip for all that the proof will ask for.
            self._source.read([bundle, *self._unproved_from(leaves)])
        expected = self._hashes(leaves)[place]
        return self._read([bundle], lambda read: leaf_hash(read[0][place]) == expected)[0][place]

    def root_at(self, size: int) -> bytes:
        """The root that the tree had at an earlier size. An old checkpoint that has it is consistent."""
        return Edge(size, self._rows_at(size)).root

    def edge(self) -> Edge:
        entries = [self.entry(number) for number in range(self.size - self.size % WIDTH, self.size)]
        return Edge(self.size, {ENTRIES: entries, **self._rows_at(self.size)})

    def _rows_at(self, size: int) -> dict[int, list[bytes]]:
        return {
            old.level: self._hashes(Tile.of_tree(self.size, old.level, old.column))[: old.width]
            for old in partial_tiles(size)
        }

    def _hashes(self, tile: Tile) -> list[bytes]:
        if tile in self._proved:
            return self._proved[tile]
        if tile.width == WIDTH:
            expected = self._hashes(self._parent(tile))[tile.column % WIDTH]
            (self._proved[tile],) = self._read([tile], lambda read: subtree_hash(read[0]) == expected)
            return self._proved[tile]
        edge = partial_tiles(self.size)

        def give_the_root(rows: list[list[bytes]]) -> bool:
            by_level = {each.level: row for each, row in zip(edge, rows, strict=True)}
            return Edge(self.size, by_level).root == self.root

        self._proved.update(zip(edge, self._read(edge, give_the_root), strict=True))
        return self._proved[tile]

    def _parent(self, tile: Tile) -> Tile:
        return Tile.of_tree(self.size, tile.level + 1, tile.column // WIDTH)

    def _unproved_from(self, tile: Tile) -> Iterator[Tile]:
        while tile.width == WIDTH and tile not in self._proved:
            yield tile
            tile = self._parent(tile)
        if tile not in self._proved:
            yield from partial_tiles(self.size)

    def _read(self, tiles: list[Tile], are_right: Callable[[list[list[bytes]]], bool]) -> list[list[bytes]]:
        if are_right(read := self._source.read(tiles)):
            return read
        self._source.forget(tiles)
        if are_right(read := self._source.read(tiles)):
            return read
        names = " or ".join(tile.path for tile in tiles)
        raise DamagedLogError(self._source.url, f"{names} does not match the checkpoint")
