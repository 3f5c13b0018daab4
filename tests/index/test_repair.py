"""`index check --repair` on an index whose own files are cut, and which has no log to rebuild them from."""

import shutil

import pytest

from symbolon_registry.artifacts.names import Alias, ContractId
from symbolon_registry.index import layout
from symbolon_registry.index.backends.file_index import FileIndex
from symbolon_registry.index.backends.folder import FolderFiles
from symbolon_registry.index.log.writer import LogWriter
from symbolon_registry.index.protocol import Publication
from symbolon_registry.index.records import Signature
from tests.index.logs import without_log
from tests.support import contract, snapshot, write_files

WORDS = ContractId("acme/words")
LIST = layout.releases_path(WORDS)


class Folder:
    def __init__(self, path):
        self.path = path

    @property
    def index(self):
        return FileIndex(FolderFiles(self.path))

    def publish(self, version, parent=None, signatures=(), **changes):
        archive = contract(WORDS.at(version), parent=parent and parent.digest, **changes)
        self.index.publish(Publication(archive, [parent] if parent else [], {"ok": True}, signatures))
        return archive

    def plant(self, archive):
        """Leave what a failed upload of release 0.1.0 could: an archive and its report."""
        files = {layout.blob_path(archive.digest): archive.body, layout.report_path(archive.digest): "{}"}
        write_files(self.path, files)

    def cut_and_repair(self, length=0):
        without_log(self.path)
        (self.path / LIST).write_bytes((self.path / LIST).read_bytes()[:length])
        return self.index.check(repair=True)

    def bindings(self):
        return {each.version: each.digest for each in self.index.releases(WORDS).releases}


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / "index")


def test_a_list_cut_anywhere_gets_the_same_bindings_and_keeps_what_came_before_the_cut(folder):
    first = folder.publish(1, signatures=[Signature(public_key="a", sig="b")])
    folder.publish(12, folder.publish(2, first))
    folder.index.yank(Alias("acme/words@1"), "miscounts")
    folder.index.yank(Alias("acme/words@12"), "worse")
    without_log(folder.path)
    whole, bindings, before = (
        (folder.path / LIST).read_bytes(),
        folder.bindings(),
        folder.index.releases(WORDS),
    )
    for length in [*range(0, len(whole) - 2, 41), whole.index(b'"version": 12') + 12]:
        (folder.path / LIST).write_bytes(whole)
        audit, after = folder.cut_and_repair(length), folder.index.releases(WORDS)
        assert (audit.problems, folder.bindings(), after.newest().version) == ([], bindings, 2)
        assert after.get(1) == before.get(1) or "signatures and dates of acme/words@1" in str(audit.repaired)
        assert after.get(1) == before.get(1) or length < whole.index(b'"version": 2')
        assert (folder.path / f"{LIST}.damaged").read_bytes() == whole[:length]
    assert folder.index.check().problems == []


def test_an_ancestor_is_not_released(folder):
    fork = folder.publish(2, contract("acme/words@1"))
    assert (folder.cut_and_repair().problems, folder.bindings()) == ([], {2: fork.digest})


def test_an_upload_that_failed_before_its_release_is_not_released(folder, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(LogWriter, "amend", lambda *arguments: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            folder.publish(1)
    second = folder.publish(2)
    assert (folder.cut_and_repair().problems, folder.bindings()) == ([], {2: second.digest})


def test_an_archive_with_a_report_that_the_catalog_does_not_bear_out_is_left_out_and_named(folder):
    first, third = folder.publish(1), folder.publish(3)
    folder.plant(contract("acme/words@2", parent=first.digest))
    folder.plant(contract("acme/words@4"))
    doubts = [each.message.partition(" is left out")[0] for each in folder.cut_and_repair().problems]
    assert (doubts, folder.bindings()) == (
        ["acme/words@2", "acme/words@4"],
        {1: first.digest, 3: third.digest},
    )


def test_of_two_archives_for_one_version_only_the_old_list_can_choose(folder):
    winner, loser = folder.publish(1), contract(title="lost the race")
    folder.plant(loser)
    folder.cut_and_repair((folder.path / LIST).read_bytes().index(b'"size"'))
    assert folder.bindings() == {1: winner.digest}
    (doubt,) = folder.cut_and_repair().problems
    assert (folder.bindings(), winner.digest in doubt.message, loser.digest in doubt.message) == (
        {},
        True,
        True,
    )
    folder.publish(1)
    assert folder.index.check().problems == []


def test_a_list_is_rebuilt_without_a_catalog(folder):
    bindings = {version: folder.publish(version).digest for version in (1, 2)}
    shutil.rmtree(folder.path / "catalog")
    assert (folder.cut_and_repair().problems, folder.bindings()) == ([], bindings)


@pytest.mark.parametrize("content", ['{"format": "symbolon.releases/2", "rel', '{"edited": "by hand"}'])
def test_a_list_that_is_not_merely_cut_is_left_alone(folder, content):
    folder.publish(1)
    before = snapshot(write_files(folder.path, {LIST: content}))
    assert len(folder.index.check(repair=True).problems) == 1
    assert snapshot(folder.path) == before


@pytest.mark.parametrize("content", [None, b"", b'{\n  "format": "symb', bytes(36)])
def test_a_cut_marker_is_reported_and_then_written_again(folder, symbolon, content):
    folder.publish(1)
    before, marker = snapshot(folder.path), folder.path / layout.MARKER
    marker.unlink() if content is None else marker.write_bytes(content)
    assert "Damaged index.json" in symbolon("index", "check", folder.path, status=1).stdout
    assert "Repaired index.json" in symbolon("index", "check", folder.path, "--repair").stdout
    assert snapshot(folder.path) == before


def test_another_tools_index_json_is_never_replaced(folder, symbolon):
    before = snapshot(write_files(folder.path, {"index.json": '{"schemaVer', "blobs/sha256/00": ""}))
    assert symbolon.error("index", "check", folder.path, "--repair")["code"] == "malformed_index"
    assert snapshot(folder.path) == before
