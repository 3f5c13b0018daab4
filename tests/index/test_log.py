"""An index's log: crashes and races, what a reader refuses, and what a check names and a repair mends."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import pytest

from symbolon_registry.artifacts.names import Alias, ContractId
from symbolon_registry.index import layout
from symbolon_registry.index.backends.file_index import FileIndex
from symbolon_registry.index.backends.folder import FolderFiles
from symbolon_registry.index.errors import DamagedLogError, LostHistoryError, VersionTakenError
from symbolon_registry.index.log.changes import ListChange
from symbolon_registry.index.log.checkpoint import Signer
from symbolon_registry.index.log.commits import ListEdit, draft_commit
from symbolon_registry.index.log.kinds import RELEASE_LISTS, ListFile, list_file_at
from symbolon_registry.index.log.snapshot import LogSnapshot
from symbolon_registry.index.records import Release, Signature
from tests.index.logs import edit, open_folder, publish, without_log, write_old_lists
from tests.index.offered import WORDS, attestation, code, offers_at, submission
from tests.support import contract, snapshot

ID, FIRST = ContractId("acme/words"), Alias("acme/words@1")
RELEASES = layout.releases_path(ID)
OFFERS, EVIDENCE = layout.offers_path(WORDS.digest), layout.evidence_path(code().digest)


@pytest.fixture
def root(tmp_path):
    """An index with something of everything."""
    index = open_folder(tmp_path / "index")
    publish(index, signatures=[Signature(public_key="a", sig="b")])
    publish(index, "acme/words@2")
    index.yank(FIRST, "miscounts")
    offers_at(index).publish(submission())
    offers_at(index).attest(code().digest, attestation(code(), "a refutation"))
    return tmp_path / "index"


def read_all(index):
    return index.releases(ID).releases, offers_at(index).listed(), offers_at(index).evidence(code().digest)


def problems(root, **options):
    return [str(problem) for problem in open_folder(root).check(**options).problems]


class Interrupted(FolderFiles):
    """Calls `interrupt` before the write that has this number."""

    def __init__(self, root, number, interrupt):
        super().__init__(root)
        self.number, self.interrupt, self.writes = number, interrupt, 0

    def update(self, path, change):
        self.writes += 1
        if self.writes == self.number:
            self.interrupt()
        super().update(path, change)


@pytest.mark.parametrize("is_old", [False, True], ids=["with a log", "while it gets its log"])
@pytest.mark.parametrize("then", ["write", "repair"])
def test_a_crash_at_any_step_loses_nothing_and_is_finished(root, tmp_path, is_old, then):
    before, outcomes = read_all(open_folder(root)), set()
    if is_old:
        without_log(root)
    for step in count(1):
        copy, home = shutil.copytree(root, tmp_path / f"{step}"), tmp_path / f"home{step}"
        files = Interrupted(copy, step, lambda: 1 / 0)
        with suppress(ZeroDivisionError):
            FileIndex(files).yank(ID.at(2), "late")
        assert read_all(open_folder(copy, home))[1:] == before[1:]
        if then == "write":
            publish(open_folder(copy), "acme/other@1")
            assert [each for each in problems(copy) if "catalog" not in each] == []
        else:
            assert problems(copy, repair=True) == problems(copy) == []
        first, second = open_folder(copy, home).releases(ID).releases
        assert first == before[0][0]
        outcomes.add(second.yanked)
        if files.writes < step:
            break
    assert outcomes == {None, "late"}


def test_a_writer_that_stalls_at_any_step_undoes_no_later_write(root, tmp_path):
    for step in range(2, 7):
        copy = shutil.copytree(root, tmp_path / f"{step}")

        def overtake(copy=copy):
            open_folder(copy).yank(ID.at(2), None)
            publish(open_folder(copy), "acme/words@3")

        FileIndex(Interrupted(copy, step, overtake)).yank(ID.at(2), "late")
        assert [each.yanked for each in open_folder(copy).releases(ID).releases] == ["miscounts", None, None]
        assert problems(copy) == []


def test_of_rivals_who_also_start_the_log_one_wins_each_version(root):
    without_log(root)

    def rival(number):
        publish(open_folder(root), f"acme/own{number}@1")
        with suppress(VersionTakenError):
            return publish(open_folder(root), "acme/words@3", title=f"rival {number}").digest

    with ThreadPoolExecutor(6) as pool:
        (winner,) = filter(None, pool.map(rival, range(6)))
    audit = open_folder(root).check()
    assert (open_folder(root).releases(ID).get(3).digest, audit.problems, audit.entries) == (winner, [], 15)


@pytest.mark.parametrize(
    ("path", "change", "named"),
    [
        (RELEASES, lambda listed: listed["releases"].pop(), "the release acme/words@2"),
        (
            RELEASES,
            lambda listed: listed["releases"][0].pop("yanked"),
            "the yank of the release acme/words@1",
        ),
        (RELEASES, lambda listed: listed["releases"][0].pop("signatures"), "a signature of the release"),
        (RELEASES, lambda listed: listed["releases"][1].update(digest=code().digest), "acme/words@2"),
        (RELEASES, None, "the release acme/words@1"),
        (OFFERS, lambda listed: listed["offers"].pop(), "the offer ann/words@1"),
        (
            EVIDENCE,
            lambda listed: listed["attestations"].pop(),
            attestation(code(), "a refutation").entry().digest,
        ),
        (EVIDENCE, None, "the attestation"),
    ],
)
def test_a_stranger_notices_what_a_list_has_lost_and_a_repair_puts_it_back(root, path, change, named):
    before = read_all(open_folder(root))
    edit(root / path, change) if change else (root / path).unlink()
    with pytest.raises(LostHistoryError, match=named):
        read_all(open_folder(root))
    assert any(named in each for each in problems(root))
    assert (problems(root, repair=True), read_all(open_folder(root)), problems(root)) == ([], before, [])


@pytest.mark.parametrize("path", [RELEASES, OFFERS, EVIDENCE])
def test_a_cut_list_is_rebuilt_whole(root, path):
    file = list_file_at(path)
    before = file.read(FolderFiles(root)).records
    (root / path).write_bytes((root / path).read_bytes()[:40])
    assert (problems(root, repair=True), file.read(FolderFiles(root)).records) == ([], before)


def test_a_list_that_claims_to_be_ahead_hides_nothing(root):
    edit(root / EVIDENCE, lambda listed: (listed["attestations"].pop(), listed.update(logged=99)))
    assert len(offers_at(open_folder(root)).evidence(code().digest)) == 2
    assert "missing or altered" in problems(root)[0]


def test_an_old_copy_of_a_list_does_not_bring_back_a_yank(root):
    old = (root / RELEASES).read_bytes()
    open_folder(root).yank(FIRST, None)
    (root / RELEASES).write_bytes(old)
    with pytest.raises(LostHistoryError, match="the restoring of"):
        open_folder(root).releases(ID)
    assert (problems(root, repair=True), open_folder(root).releases(ID).get(1).yanked) == ([], None)


@pytest.mark.parametrize("fault", ["shrunk", "forked", "vanished", "replaced"])
def test_a_reader_refuses_a_log_that_lacks_what_it_has_seen(root, tmp_path, fault):
    backup = shutil.copytree(root, tmp_path / "backup")
    open_folder(root).yank(ID.at(2), "leaks")
    open_folder(root, tmp_path / "home").releases(ID)
    if fault in ("vanished", "replaced"):
        without_log(backup)
    if fault in ("forked", "replaced"):
        publish(open_folder(backup), "acme/other@1")
    for use in (lambda index: index.releases(ContractId("acme/other")), lambda index: index.yank(FIRST, "x")):
        with pytest.raises(LostHistoryError, match=f"{fault}.* lost the yank of the release acme/words@2"):
            use(open_folder(backup, tmp_path / "home"))


def test_an_entry_that_misstates_its_list_fools_no_returning_reader_and_no_check(root, tmp_path):
    read_all(reader := open_folder(root, tmp_path / "home"))
    edit(root / RELEASES, lambda listed: listed["releases"][0].pop("yanked"))
    liar = open_folder(root)
    log = liar.log.open()
    lie = ListEdit(
        RELEASES,
        ListFile(RELEASE_LISTS, ID).read(liar.files).records,
        (),
        [ListChange("yank", "acme/words@2", {"reason": "x"})],
    )
    commit, _ = draft_commit(log, [lie], Signer.throwaway())
    assert liar.log_writer.try_commit(liar.log_writer.settle(), log.checkpoint, commit)
    with pytest.raises(DamagedLogError, match="misstates"):
        reader.releases(ID)
    assert "misstates" in problems(root)[0]


def test_a_write_in_another_keys_name_is_named(root):
    index, signer = open_folder(root), Signer.throwaway()
    log, forger = index.log.open(), Signer(signer.public, Signer.throwaway().sign)
    commit, _ = draft_commit(log, [ListEdit("start", {}, (), [ListChange("start", "", {})])], forger)
    index.log_writer.try_commit(index.log_writer.settle(), log.checkpoint, commit)
    with pytest.raises(DamagedLogError, match="not signed"):
        index.releases(ID)
    log = LogSnapshot(commit.checkpoint, index.log.tiles)
    cover, _ = draft_commit(
        log, [ListEdit("start", {}, (), [ListChange("start", "", {})])], Signer.throwaway()
    )
    index.log_writer.try_commit(index.log_writer.settle(), log.checkpoint, cover)
    assert "has not signed" in problems(root)[0]


@pytest.mark.parametrize("level", ["0", "entries"])
@pytest.mark.parametrize("damage", ["cut", "swapped", "oversized", "missing"])
def test_a_damaged_tile_is_refused_by_name(root, level, damage):
    other = root.with_name("other")
    without_log(shutil.copytree(root, other))
    open_folder(other).check(repair=True)
    path = f"log/tile/{level}/000.p/8"
    whole = (root / path).read_bytes()
    damaged = {"cut": whole[:-7], "swapped": (other / path).read_bytes(), "oversized": bytes(18 << 20)}
    (root / path).write_bytes(damaged[damage]) if damage in damaged else (root / path).unlink()
    with pytest.raises(DamagedLogError, match=path):
        open_folder(root).releases(ID)
    assert path in problems(root)[0]
    # Hashes follow from the entries, and nothing else has the entries.
    assert (
        (problems(root, repair=True) == [])
        == (level == "0")
        == ((root / path).exists() and (root / path).read_bytes() == whole)
    )


@pytest.mark.parametrize("content", [None, b"symbolon/"])
def test_a_lost_checkpoint_is_refused_and_the_next_writer_restores_it(root, tmp_path, content):
    open_folder(root, tmp_path / "home").releases(ID)
    (root / layout.CHECKPOINT).unlink() if content is None else (root / layout.CHECKPOINT).write_bytes(
        content
    )
    with pytest.raises((DamagedLogError, LostHistoryError)):
        open_folder(root).releases(ID)
    open_folder(root).yank(FIRST, None)
    assert open_folder(root, tmp_path / "home").releases(ID).get(1).yanked is None


@pytest.mark.parametrize("then", ["write", "repair"])
def test_what_an_older_release_writes_counts_only_as_far_as_is_safe_until_it_is_entered(root, then):
    def as_an_older_release(listed):
        listed["releases"][1]["yanked"] = "old tool"
        listed["releases"].append(Release.of(third).to_json())

    third, warnings = contract("acme/words@3"), []
    (root / layout.blob_path(third.digest)).write_bytes(third.body)
    edit(root / RELEASES, as_an_older_release)
    seen = open_folder(root, warnings=warnings).releases(ID).releases
    assert [each.yanked for each in seen] == ["miscounts", "old tool"]
    assert "acme/words@3 is not in the log" in warnings[0]
    assert sum("is not in the log" in each for each in problems(root)) == 2
    open_folder(root).yank(FIRST, "again") if then == "write" else problems(root, repair=True)
    assert (open_folder(root).releases(ID).get(3).digest, problems(root)) == (third.digest, [])


def test_a_long_index_is_entered_in_several_commits_and_mirrored_likewise(tmp_path, monkeypatch):
    for module in ("commits", "mirror"):
        monkeypatch.setattr(f"symbolon_registry.index.log.{module}.MOST_ENTRIES", 100)
    write_old_lists(root := tmp_path / "index", 7, 45)
    before = snapshot(root / "index")
    publish(open_folder(root))
    assert snapshot(root / "index").items() > before.items()
    assert not (root / "log/tile/entries/000.p").exists()
    assert open_folder(tmp_path / "mirror").copy_from(open_folder(root)) == 317
    assert snapshot(tmp_path / "mirror/log")["checkpoint"] == snapshot(root / "log")["checkpoint"]
    for number in range(7):
        name = ContractId(f"bulk/c{number}")
        assert (
            open_folder(tmp_path / "mirror").releases(name).releases
            == open_folder(root).releases(name).releases
        )
