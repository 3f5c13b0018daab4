import json
import os
import shutil
import stat
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest

from symbolon_registry.artifacts.names import Digest
from symbolon_registry.index.backends.file_index import FileIndex
from symbolon_registry.index.backends.folder import FolderFiles
from symbolon_registry.index.protocol import Publication
from tests.support import contract, flip_a_bit, snapshot, write_contract, write_files

pytestmark = pytest.mark.shared_verdicts


def refusal_to_replace(user, file, *flags):
    """Run a `backup create` that must fail and leave `file` alone, and return its message."""
    before = file.read_bytes()
    message = user.error("backup", "create", file, *flags)["message"]
    assert file.read_bytes() == before
    return message


@pytest.fixture
def backup(symbolon):
    """A backup of a home with a release, an archive that has no source, and a config."""
    symbolon.publish()
    symbolon("pull", write_contract(symbolon.cwd, "acme/other@1"))
    write_files(symbolon.home, {"config.toml": '[indexes.team]\nurl = "https://me:hunter2@localhost/x"\n'})
    symbolon("keygen")
    symbolon("backup", "create", "home.backup")
    return symbolon.cwd / "home.backup"


def test_a_new_home_gets_all_that_cannot_be_fetched(backup, symbolon, new_user):
    other = new_user("other")
    assert other.result("backup", "restore", backup)["conflicts"] == []
    assert snapshot(other.home / "aliases") == snapshot(symbolon.home / "aliases") != {}
    assert other.result("index", "check", "local")["releases"] == 1
    assert "acme/words@1" in other("search", "words", "--offline").stdout
    assert "team" in other("index", "list").stdout
    assert not (other.home / "store/receipts").exists()
    other("add", "acme/words")
    other("pull", contract("acme/other@1").digest)
    assert other.result("backup", "restore", backup)["restored"] == 0


def test_what_can_be_fetched_again_stays_out(symbolon):
    symbolon.publish("acme/words@1", "--index", "./index")
    assert "archives" not in symbolon.result("backup", "create", "a")["files"]
    shutil.rmtree(symbolon.cwd / "index")
    assert symbolon.result("backup", "create", "a")["files"]["archives"] == 1


def test_secrets_go_in_only_when_asked_for(backup, symbolon, new_user):
    secrets = (b"PRIVATE KEY", b"hunter2")
    assert not any(secret in backup.read_bytes() for secret in secrets)
    symbolon("backup", "create", backup, "--with-secrets")
    assert all(secret in backup.read_bytes() for secret in secrets)
    (other := new_user("other"))("backup", "restore", backup)
    for file in (backup, other.home / "keys/signing.pem"):
        assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_a_restore_merges_and_names_each_conflict(symbolon, new_user):
    for version in (1, 2):
        symbolon.publish(f"acme/words@{version}")
    write_files(symbolon.home, {"config.toml": "# mine\n"})
    symbolon("backup", "create", "file")
    other = new_user("other")
    rival = other.publish(title="A rival")
    write_files(other.home, {"config.toml": "# theirs\n"})
    conflicts = other.result("backup", "restore", symbolon.cwd / "file", status=1)["conflicts"]
    assert [each.rpartition("/")[2] for each in conflicts] == [
        "config.toml",
        "words@1.json",
        "words@1 in the `local` index",
    ]
    versions = other.result("show", "acme/words")["versions"]
    assert [each["digest"] for each in versions] == [rival, contract("acme/words@2").digest]
    assert (other.home / "config.toml").read_text() == "# theirs\n"


def without_an_entry(content):
    head, entry, rest = content.split(b"\n", 2)
    return head + b"\n" + rest[json.loads(entry)["size"] :]


@pytest.mark.parametrize(
    ("spoil", "status"),
    [
        (lambda content: content[: len(content) // 2], 1),
        (lambda content: content[: content.rindex(b'{"end"')], 1),
        (lambda content: content + b"\n", 1),
        (lambda content: content.replace(b"Count words", b"Count worms"), 1),
        (lambda content: content.replace(b"config/config.toml", b"../config.toml"), 1),
        (lambda content: content.replace(b"\n", b"\r\n"), 1),
        (without_an_entry, 1),
        (lambda content: b"", 1),
        (lambda content: content.replace(b"backup/1", b"backup/2"), 5),
    ],
)
def test_a_damaged_cut_or_newer_file_changes_nothing(backup, new_user, spoil, status):
    other = new_user("other")
    other("backup", "verify", backup)
    backup.write_bytes(spoil(backup.read_bytes()))
    for command in ("verify", "restore"):
        other("backup", command, backup, status=status)
    assert snapshot(other.home) == {}


def test_another_file_is_not_replaced_and_a_damaged_archive_is_named(backup, symbolon):
    write_files(symbolon.cwd, {"notes": "mine"})
    assert symbolon.error("backup", "create", "notes")["code"] == "already_exists"
    flip_a_bit(next(symbolon.home.glob("local/blobs/sha256/*")))
    assert "without 1 damaged file" in symbolon("backup", "create", "second", status=1).stderr
    assert "local/blobs" in refusal_to_replace(symbolon, backup)


@pytest.mark.parametrize(
    "stray",
    ["aliases/.DS_Store", "aliases/words@1 copy.json", "aliases/a.json~", "local/index/acme/cut.json"],
)
def test_no_file_of_the_home_can_spoil_the_backup_of_the_others(backup, symbolon, new_user, stray):
    write_files(symbolon.home, {stray: "{"})
    status = 1 if stray.startswith("local/") else 0
    assert "is left out" in symbolon("backup", "create", backup, status=status).stderr
    (other := new_user("other"))("backup", "restore", backup)
    assert other.result("index", "check", "local")["releases"] == 1


def test_what_is_no_regular_file_is_not_replaced(symbolon):
    os.mkfifo(symbolon.cwd / "pipe")
    assert symbolon.error("backup", "create", "pipe")["code"] == "already_exists"


def test_a_config_is_in_no_conflict_with_its_own_backup_for_having_a_password(backup, symbolon):
    assert symbolon.result("backup", "restore", backup)["conflicts"] == []
    assert "hunter2" in (symbolon.home / "config.toml").read_text()


def test_a_backup_made_during_publishing_is_whole(symbolon, new_user):
    index = FileIndex(FolderFiles(symbolon.home / "local"))
    with ThreadPoolExecutor(1) as pool:
        jobs = [
            pool.submit(index.publish, Publication(contract(f"acme/c{n}@1"), [], {}, [])) for n in range(40)
        ]
        for number, job in enumerate(jobs[::10]):
            job.result()
            symbolon("backup", "create", f"backup-{number}")
    for number in range(4):
        (other := new_user(f"user-{number}"))("backup", "restore", symbolon.cwd / f"backup-{number}")
        assert other.result("index", "check", "local")["releases"] > number * 10


def test_no_file_is_held_in_memory(symbolon, new_user):
    body = bytes(20 << 20)
    name = Digest.of(body).hex
    write_files(symbolon.home, {f"store/archives/{name[:2]}/{name}": body})
    symbolon("backup", "create", "file")  # Imports do not count.
    tracemalloc.start()
    try:
        symbolon("backup", "create", "file")
        assert new_user("other").result("backup", "restore", symbolon.cwd / "file")["restored"] == 1
        assert tracemalloc.get_traced_memory()[1] < len(body) / 4
    finally:
        tracemalloc.stop()


def test_a_backup_is_not_replaced_by_one_without_its_key(backup, symbolon):
    symbolon("backup", "create", backup, "--with-secrets")
    assert "a signing key" in (message := refusal_to_replace(symbolon, backup))
    assert "passwords" in message
    shutil.rmtree(symbolon.home / "keys")
    symbolon("keygen")
    assert "a signing key" in refusal_to_replace(symbolon, backup, "--with-secrets")


def test_a_backup_is_not_replaced_by_that_of_an_empty_home(backup, new_user):
    assert "config.toml" in refusal_to_replace(new_user("other"), backup)


def test_a_backup_is_not_replaced_by_one_that_lacks_a_signature_or_a_release(symbolon):
    symbolon("keygen")
    symbolon.publish()
    symbolon("backup", "create", file := symbolon.cwd / "file")
    symbolon("yank", "acme/words@1", "--reason", "a yank loses nothing")
    symbolon("backup", "create", file)
    listing = json.loads((path := symbolon.home / "local/index/acme/words.json").read_text())
    del listing["releases"][0]["signatures"]
    path.write_text(json.dumps(listing))
    assert "the signature" in refusal_to_replace(symbolon, file)
    path.write_text(json.dumps(listing | {"releases": []}))
    assert "acme/words@1" in refusal_to_replace(symbolon, file)


def test_an_archive_may_leave_a_backup_only_for_an_index(backup, symbolon):
    shutil.move(symbolon.home / "store", symbolon.cwd / "store")
    assert "the archive" in refusal_to_replace(symbolon, backup)
    symbolon.publish("acme/other@1", "--index", "./index")
    assert symbolon.result("store", "gc")["removed"]
    assert "archives" not in symbolon.result("backup", "create", backup)["files"]


@pytest.mark.parametrize(
    "part", ["local", "local/index/acme", "local/blobs", "aliases", "store/archives", "keys"]
)
def test_a_link_is_followed_and_one_to_an_absent_disk_is_an_error(backup, symbolon, part):
    whole = symbolon.result("backup", "create", "whole", "--with-secrets")["files"]
    shutil.move(symbolon.home / part, disk := symbolon.cwd / "disk")
    (symbolon.home / part).symlink_to(disk)
    (disk / "loop").symlink_to(disk)
    assert symbolon.result("backup", "create", "linked", "--with-secrets")["files"] == whole
    disk.rename(symbolon.cwd / "unmounted")
    assert "is a link" in symbolon.error("backup", "create", "new", "--with-secrets")["message"]
    assert not (symbolon.cwd / "new").exists()


def test_an_empty_mount_point_is_not_taken_for_an_empty_index(backup, symbolon):
    shutil.rmtree(symbolon.home / "local")
    (symbolon.home / "local").mkdir()
    assert "is empty" in symbolon.error("backup", "create", "new")["message"]


def test_a_restore_adds_signatures_to_a_release_that_is_here(symbolon, new_user):
    for user in (symbolon, other := new_user("other")):
        user("keygen")
        user.publish()
    symbolon("backup", "create", "file")
    other("backup", "restore", symbolon.cwd / "file")
    assert len(other.result("publish", "contracts")["releases"][0]["signers"]) == 2


@pytest.mark.parametrize(
    ("part", "command"),
    [("config.toml", "add acme/words"), ("aliases", "add acme/words"), ("keys", "publish contracts")],
)
def test_settings_on_an_absent_disk_are_not_taken_for_none(backup, symbolon, part, command):
    shutil.move(symbolon.home / part, symbolon.cwd / "unmounted")
    (symbolon.home / part).symlink_to(symbolon.cwd / "disk")
    assert "is a link" in symbolon.error(*command.split())["message"]


def test_a_bundle_replaces_only_a_bundle(backup, symbolon):
    symbolon("add", "acme/words")
    assert symbolon.error("bundle", "export", backup)["code"] == "already_exists"
    symbolon("backup", "verify", backup)
    for _ in range(2):
        symbolon("bundle", "export", "pins.bundle")


def test_the_key_that_signs_logs_is_among_the_secrets(backup, symbolon, new_user):
    symbolon("backup", "create", backup, "--with-secrets")
    (other := new_user("other"))("backup", "restore", backup)
    assert (other.home / "keys/log.pem").read_bytes() == (symbolon.home / "keys/log.pem").read_bytes()


def test_a_backup_is_not_written_through_a_link_to_an_absent_disk(backup, symbolon):
    (symbolon.cwd / "nightly").symlink_to(symbolon.cwd / "disk/nightly")
    assert "is a link" in symbolon.error("backup", "create", "nightly")["message"]
    (symbolon.cwd / "disk").mkdir()
    symbolon("backup", "create", "nightly")
    assert (symbolon.cwd / "disk/nightly").is_file()
