"""The log as its users meet it: history, checkpoints, mirrors, restored backups, and older releases."""

import shutil

import pytest

from symbolon_registry.index import layout
from symbolon_registry.index.backends.file_index import FileIndex
from symbolon_registry.index.backends.folder import FolderFiles
from symbolon_registry.index.errors import LostHistoryError, ReadOnlyIndexError
from symbolon_registry.index.log.access import LogAccess
from symbolon_registry.store.logs import LogMemory
from tests.index.logs import edit, open_folder, publish, without_log
from tests.index.offered import attestation, code, offers_at, submission
from tests.support import ROOT, snapshot

pytestmark = pytest.mark.shared_verdicts


@pytest.fixture
def owner(new_user):
    user = new_user("owner")
    user.index = user.cwd / "index"
    user("index", "add", "acme", user.index)
    user.publish()
    return user


@pytest.fixture
def reader(symbolon, owner, host):
    symbolon("index", "add", "acme", host(owner.index).url)
    return symbolon


def summaries(user, *arguments):
    return [entry["summary"] for entry in user.result("index", "log", *arguments)["entries"]]


def test_the_history_says_who_did_what(owner, reader):
    assert not (owner.home / "keys/signing.pem").exists()
    key = owner.result("keygen")["key_id"]
    owner.publish("acme/other@1")
    owner("yank", "acme/words@1", "--reason", "mis\x1b[2Jcounts")
    published, yanked = reader.result("index", "log", "acme", "acme/words")["entries"]
    assert (yanked["action"], yanked["key"], published["key"] != key) == ("yank", key, True)
    assert reader.result("show", "acme/words@1")["history"] == [published, yanked]
    assert len(summaries(reader, "acme")) == 5
    assert "\x1b" not in reader("index", "log", "acme").stdout
    assert reader.error("index", "log", "acme", "acme/none")["code"] == "not_found"


def test_a_deleted_refutation_is_named_by_a_check(owner):
    offers = offers_at(open_folder(owner.index))
    offers.publish(submission())
    offers.attest(code().digest, refutation := attestation(code(), "a refutation"))
    edit(owner.index / layout.evidence_path(code().digest), lambda listed: listed["attestations"].pop())
    assert refutation.entry().digest in owner("index", "check", "acme", status=1).stdout
    assert (
        summaries(owner, "acme", "ann/words")
        == summaries(owner, "acme")[2:]
        == summaries(owner, "acme", "acme/words@1")[1:]
    )


def test_an_oci_registry_is_said_to_have_no_log(owner):
    owner("index", "add", "images", "oci://127.0.0.1:1/contracts")
    logs = {each["name"]: each["log"] for each in owner.result("index", "list")["indexes"]}
    assert logs == {"acme": True, "images": False, "core": False, "local": True}
    assert owner.error("index", "log", "images", status=5)["code"] == "unsupported"


def test_a_checkpoint_that_someone_else_saw_shows_a_fork(owner, reader):
    copy = shutil.copytree(owner.index, owner.cwd / "copy")
    owner("yank", "acme/words@1", "--reason", "here")
    owner("yank", "acme/words@1", "--reason", "there", "--index", copy)
    note = owner("index", "log", "acme", "--checkpoint").stdout
    assert note.encode() == (owner.index / "log/checkpoint").read_bytes()
    (seen := reader.cwd / "seen.txt").write_bytes(f"\ufeff{note} ".replace("\n", "\r\n").encode())
    reader("index", "check", "acme", "--against", seen)
    assert "has forked" in reader.error("index", "check", copy, "--against", seen)["message"]
    seen.write_text(note[:50])
    assert reader.error("index", "check", "acme", "--against", seen)["code"] == "invalid_file"


@pytest.mark.parametrize("way", ["mirror", "accept"])
def test_after_a_backup_is_restored_the_error_tells_how_to_go_on(owner, reader, way):
    backup = shutil.copytree(owner.index, owner.cwd / "backup")
    owner.publish("acme/words@2")
    owner("push", "--all", "--from", "acme", "--index", "./mirror")
    reader("add", "acme/words")
    shutil.rmtree(owner.index), backup.rename(owner.index)
    error = reader.error("outdated")
    assert (error["code"], error["details"]["lost"]) == ("lost_history", ["the release acme/words@2"])
    assert ("--accept" in error["hint"], "push --all" in error["hint"]) == (True, True)
    shutil.rmtree(reader.cwd / ".symbolon")
    reader("sync", "--locked", "--offline")
    if way == "mirror":
        owner("push", "--all", "--from", "./mirror", "--index", "acme")
        owner.publish("acme/words@3")
        reader("update")
        assert list(reader.pins()) == ["acme/words@3"]
    else:
        assert "has shrunk" in reader("index", "check", "acme", "--accept").stderr
        assert "no longer has acme/words@2" in reader.error("update")["message"]


def test_a_mirror_has_the_same_log_and_is_held_to_it(owner, reader):
    mirror = owner.cwd / "mirror"
    copy, at_mirror = (
        ("push", "--all", "--from", "acme", "--index", mirror),
        {"SYMBOLON_INDEX_ACME_URL": str(mirror)},
    )
    assert [reader.result(*copy)["entries"] for _ in range(2)] == [2, 0]
    reader("add", "acme/words", env=at_mirror)
    owner("yank", "acme/words@1", "--reason", "miscounts")
    reader("outdated")
    assert "has shrunk" in reader.error("outdated", env=at_mirror)["message"]
    assert reader.result(*copy)["entries"] == 1
    assert "miscounts" in reader("outdated", env=at_mirror).stdout
    for part in ("index", "blobs", "reports", "catalog"):
        assert snapshot(mirror / part) == snapshot(owner.index / part)
    reader("index", "check", mirror)
    assert reader.error("yank", "acme/words@1", "--undo", "--index", mirror)["code"] == "read_only_index"


def test_a_partial_copy_has_its_own_log_and_still_serves_as_a_mirror(owner, reader):
    reader("add", "acme/words")
    reader("push", "acme/words@1", "--index", "./partial")
    reader("outdated", env={"SYMBOLON_INDEX_ACME_URL": str(reader.cwd / "partial")})
    assert reader.error("push", "--all", "--from", "acme", "--index", "./partial")["code"] == "index_refused"
    reader("push", "--all", "--index", "./partial", status=2)


@pytest.mark.parametrize("has_log", [True, False])
def test_a_partial_copy_cannot_hide_a_yank_that_was_seen(owner, reader, has_log):
    reader("push", "acme/words@1", "--index", partial := reader.cwd / "partial")
    if not has_log:
        without_log(partial)
    at_copy = {"SYMBOLON_INDEX_ACME_URL": str(partial)}
    owner.publish("acme/words@2")
    owner("yank", "acme/words@1", "--reason", "miscounts")
    reader("add", "acme/words@2")
    error = reader.error("add", "acme/words@1", env=at_copy)
    assert error["details"]["lost"] == ["the yank of the release acme/words@1"]
    reader("index", "check", partial, "--accept", env=at_copy)
    reader("add", "acme/words@1", env=at_copy)


def test_a_partial_copy_cannot_hide_a_refutation_that_was_seen(tmp_path):
    def offers(place):
        memory = LogMemory(tmp_path / "home", "index", place)
        return offers_at(FileIndex(FolderFiles(tmp_path / place), log=LogAccess(memory)))

    for place in ("index", "copy"):
        offers_at(open_folder(tmp_path / place)).publish(submission())
    offers("index").attest(code().digest, refutation := attestation(code(), "a refutation"))
    with pytest.raises(LostHistoryError, match=refutation.entry().digest):
        offers("copy").evidence(code().digest)
    offers("copy").attest(code().digest, refutation)
    assert len(offers("copy").evidence(code().digest)) == 2


def test_a_restore_into_an_empty_place_is_held_to_what_was_seen(owner):
    owner("push", "--all", "--from", "acme", "--index", "./backup")
    owner("yank", "acme/words@1", "--reason", "miscounts")
    shutil.rmtree(owner.index)
    assert "anew" not in owner("push", "--all", "--from", "./backup", "--index", "acme").stderr
    assert owner.error("index", "check", "acme")["details"]["lost"] == [
        "the yank of the release acme/words@1"
    ]


def test_a_mirror_that_is_open_takes_writes_once_it_is_promoted(owner):
    (mirror := open_folder(owner.cwd / "mirror")).copy_from(open_folder(owner.index))
    with pytest.raises(ReadOnlyIndexError):
        publish(mirror, "acme/words@2")
    (owner.cwd / "mirror" / layout.MIRROR).unlink()
    publish(mirror, "acme/words@2")
    assert mirror.check().entries == 3


def test_a_backup_keeps_the_local_history_and_what_was_seen(owner, new_user):
    owner.publish("mine/words@1")
    owner("yank", "mine/words@1", "--reason", "early")
    owner("backup", "create", file := owner.cwd / "home.backup")
    owner("yank", "mine/words@1", "--undo")
    owner("backup", "create", file)
    fresh, busy = new_user("fresh"), new_user("busy")
    busy.publish("mine/other@1")
    for user in (fresh, busy, fresh):
        user("backup", "restore", file)
        user("index", "check", "local")
    assert fresh.result("index", "log", "local") == owner.result("index", "log", "local")
    assert summaries(busy, "local")[1:] == [
        f"published the release mine/{name}@1" for name in ("other", "words")
    ]
    shutil.rmtree(owner.index / "log")
    assert "this machine has seen" in fresh.error("index", "log", owner.index)["message"]


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_a_released_index_gets_its_log_at_the_next_write_and_keeps_all(symbolon, release):
    index = shutil.copytree(ROOT / "fixtures/released" / release / "index", symbolon.cwd / "index")
    before = {path: content for path, content in snapshot(index).items() if not path.startswith("catalog")}
    assert "no log yet" in symbolon("index", "log", index).stdout
    symbolon.publish("new/words@1", "--index", index)
    assert snapshot(index).items() > before.items()
    symbolon("index", "check", index)
    listed = next(index.glob("index/[!n]*/*.json"))
    edit(listed, lambda document: document["releases"].pop())
    assert "is in the log, and is missing" in symbolon("index", "check", index, status=1).stdout
