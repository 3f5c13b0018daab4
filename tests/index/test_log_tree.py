"""The pure parts of the log, against the definitions of RFC 9162 and C2SP."""

import random
from base64 import b64decode
from hashlib import sha256
from types import SimpleNamespace

import pytest

from symbolon_registry.index.errors import DamagedLogError
from symbolon_registry.index.log.changes import apply, as_logged, changes_between, encode
from symbolon_registry.index.log.checkpoint import Checkpoint, Signer, new_origin
from symbolon_registry.index.log.entries import find_newest
from symbolon_registry.index.log.tree import ENTRIES, Edge, Tile, Tree, partial_tiles


def by_definition(entries):
    if len(entries) < 2:
        return sha256(b"\0" + entries[0] if entries else b"").digest()
    split = 1 << (len(entries) - 1).bit_length() - 1
    return sha256(b"\1" + by_definition(entries[:split]) + by_definition(entries[split:])).digest()


class Grown:
    url = "memory"

    def __init__(self, size):
        self.entries, edge, self.tiles = [b"%d" % number for number in range(size)], Edge(0, {}), {}
        for entry in self.entries:
            self.tiles |= edge.append(entry)
        self.tiles |= edge.tiles()
        self.tree = Tree(size, edge.root, self)

    def read(self, tiles):
        return [self.tiles[tile] for tile in tiles]

    def forget(self, tiles):
        pass


@pytest.mark.parametrize("size", [0, 1, 2, 3, 7, 255, 256, 257, 513, 65_536, 65_793])
def test_roots_and_entries_are_those_of_the_definition(size):
    grown = Grown(size)
    assert grown.tree.root == by_definition(grown.entries)
    for earlier in {size // 3, size // 256, min(size, 256), max(size - 1, 0)}:
        assert grown.tree.root_at(earlier) == by_definition(grown.entries[:earlier])
        assert not size or grown.tree.entry(earlier % size) == grown.entries[earlier % size]
    (edge := grown.tree.edge()).append(b"next")
    assert edge.root == by_definition([*grown.entries, b"next"])


def test_tiles_are_laid_out_as_c2sp_says():
    assert partial_tiles(70_000) == [Tile(0, 273, 112), Tile(1, 1, 17), Tile(2, 0, 1)]
    assert partial_tiles(256) == [Tile(1, 0, 1)]
    assert Tile(0, 1234067, 256).path == "log/tile/0/x001/x234/067"
    assert Tile(ENTRIES, 1000, 5).path == "log/tile/entries/x001/000.p/5"


@pytest.mark.parametrize("tile", [Tile(ENTRIES, 0, 256), Tile(0, 0, 256), Tile(0, 2, 1), Tile(1, 0, 2)])
def test_no_entry_is_given_if_any_tile_of_its_proof_is_changed(tile):
    grown = Grown(513)
    grown.tiles[tile][0] = bytes(32)
    with pytest.raises(DamagedLogError, match=tile.path):
        grown.tree.entry(0)


def test_a_checkpoint_reads_back_and_ignores_other_keys_signatures():
    signer, other = Signer.throwaway(), Signer.throwaway()
    note = Checkpoint(new_origin(), 7, bytes(32)).signed(signer).note
    read = Checkpoint.parse(f"{note}— witness.example {'A' * 96}\n")
    assert (read.size, read.is_signed_by(signer.public), read.is_signed_by(other.public)) == (7, True, False)
    assert not Checkpoint.parse(note.replace("\n7\n", "\n8\n")).is_signed_by(signer.public)
    assert b64decode(read.verifier_key(signer.public).split("+", 2)[2]) == b"\1" + signer.public
    for wrong in (note[:-1], note.replace("\n7\n", "\n07\n"), "DSSEv1 " + note, read.text):
        with pytest.raises(ValueError, match="not a checkpoint"):
            Checkpoint.parse(wrong)


def test_the_branches_lead_to_each_lists_newest_entry_in_a_few_steps():
    chance, entries, newest, steps = random.Random(1), [], {}, []

    def entry_at(number):
        steps[-1] += 1
        return entries[number]

    for number in range(4000):
        path = f"list {chance.randrange(1500)}"
        steps.append(0)
        found, branches = find_newest(path, number, entry_at)
        assert (found and found.number) == newest.get(path)
        entries.append(SimpleNamespace(number=number, path=path, branches=branches))
        newest[path] = number
    assert max(steps) <= 7


def test_the_changes_between_two_lists_turn_one_into_the_other():
    old = {"a": {"v": 1, "yanked": "x"}, "b": {"v": 2, "signatures": [{"sig": "1"}]}}
    new = {
        "a": {"v": 1},
        "b": {"v": 2, "signatures": [{"sig": "1"}, {"sig": "2"}]},
        "c": {"v": 3, "yanked": "y"},
    }
    changes = list(changes_between(old, new))
    assert [change.action for change in changes] == ["restore", "sign", "add", "yank"]
    for change in changes * 2:
        apply(old, change)
    assert old == new


def test_any_record_fits_in_an_entry():
    logged = as_logged({"version": 1, "title": "é" * 100_000, "more": [0] * 100_000})
    assert (logged["version"], len(encode(logged)) < 1000, as_logged(logged)) == (1, True, logged)
