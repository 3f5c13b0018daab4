"""A pinned offer travels with its project: to clones, into vendor folders and bundles, and through merges."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from symbolon_registry import Project
from symbolon_registry.artifacts.names import Digest
from symbolon_registry.index import layout
from symbolon_registry.store.store import Store
from tests.offers.consumers import (
    PROJECT_FILE,
    WRONG,
    clone,
    copy_of,
    offer_of,
    offer_untested,
    rewrite,
    set_key,
    use,
    variant,
)
from tests.offers.publishers import CONTRACT, offer
from tests.support import REFERENCE, flip_a_bit, snapshot, write_files

pytestmark = [pytest.mark.shared_verdicts, pytest.mark.usefixtures("sandbox")]

BINARY = b"\0one\r\ntwo\n"
TWO_WORDS = '{"text": "two words"}'


@pytest.fixture
def digest(ann, bob):
    """That of ann/words@1, which bob's project uses."""
    digest = Digest(offer(ann, files={"table.bin": BINARY})["implementation"])
    use(bob)
    return digest


@pytest.fixture
def carol(new_user):
    """She has no index, key or archive of her own."""
    return new_user("carol")


def built(user, *flags):
    (result,) = user.result("build", *flags)["contracts"]
    return result["implementation"], result["status"]


def store_of(user):
    return Store(user.home / "store")


def test_a_clone_gets_the_pinned_digest_whatever_came_later(ann, bob, carol, digest):
    offer(ann, source=variant("later"))
    ann("yank", "ann/words@1", "--for", CONTRACT, "--reason", "slow")
    clone(bob, carol)
    result = carol.result("sync", "--locked")["offers"]
    assert (result["installed"], result["added"]) == (["ann/words@1"], [])
    assert offer_of(carol)["digest"] == digest
    assert (copy_of(carol) / "table.bin").read_bytes() == BINARY
    assert built(carol) == ("ann/words@1", "passed")
    before = snapshot(carol.cwd)
    assert "1 contract and 1 offer pinned in symbolon-project.toml, all in place" in carol("sync").stdout
    assert snapshot(carol.cwd) == before


def test_the_project_file_names_the_index_of_an_offer_for_a_contract_from_elsewhere(
    tmp_path, ann, bob, carol
):
    for user in (ann, bob):
        user("index", "add", "code", tmp_path / "code", "--user", "--namespace", "ann")
    offer(ann, index="code")
    use(bob)
    clone(bob, carol)("sync", "--locked")
    assert offer_of(carol)["index"] == "code"


def test_a_clone_refuses_a_swapped_archive(bob, carol, team, digest):
    flip_a_bit(team / layout.blob_path(digest))
    assert clone(bob, carol).error("build")["code"] == "digest_mismatch"


def test_a_lockfile_cannot_give_a_contract_the_offer_for_another(ann, bob, carol, team, digest):
    ann.publish("acme/words@2")
    other = offer_untested(ann, team, "ann/words", REFERENCE, "acme/words@2")
    rewrite(bob.cwd / "symbolon.lock", digest, other)
    assert clone(bob, carol).error("sync")["code"] == "wrong_contract"


def test_the_store_serves_without_the_index(bob, team, digest):
    shutil.rmtree(team)
    shutil.rmtree(bob.cwd / ".symbolon")
    assert built(bob, "--offline") == ("ann/words@1", "passed")


def test_a_vendored_copy_serves_without_the_index_unless_it_is_edited(new_user, bob, carol, team, digest):
    former = copy_of(bob)
    set_key(bob, 'install-dir = "vendor"')
    bob("sync")
    assert (copy_of(bob), former.exists()) == (bob.cwd / "vendor/.offers" / digest.hex, False)
    shutil.rmtree(team)
    assert built(clone(bob, carol), "--offline") == ("ann/words@1", "passed")
    (copy_of(bob) / "impl.py").write_text(WRONG)
    error = clone(bob, new_user("dave")).error("build", "--offline")
    assert "the copy of ann/words@1" in error["message"]


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_git_carries_a_vendored_copy_whole_whatever_it_ignores_or_converts(ann, bob, carol, team):
    files = {"node_modules/a/index.js": "1\n", "returns.txt": b"a\r\r\nb\n", "table.bin": BINARY}
    offer(ann, files=files)
    set_key(bob, 'install-dir = "vendor"')
    use(bob)
    write_files(bob.cwd, {".gitignore": "node_modules/\n*.bin\n", ".gitattributes": "* text=auto\n"})
    git = ["git", "-c", "core.autocrlf=true", "-c", "user.name=Bob", "-c", "user.email=bob@example.com"]
    for words in (["init"], ["add", "."], ["commit", "-m", "Vendor"], ["clone", ".", carol.cwd]):
        subprocess.run([*git, *words], cwd=bob.cwd, check=True, capture_output=True)
    shutil.rmtree(team)
    assert carol.result("sync", "--locked", "--offline")["offers"]["installed"] == []
    assert snapshot(copy_of(carol)) == snapshot(copy_of(bob))


def test_an_edited_copy_never_runs_and_is_moved_aside(bob, digest):
    (copy_of(bob) / "impl.py").write_text(WRONG)
    assert bob.error("call", CONTRACT, TWO_WORDS)["code"] == "digest_mismatch"
    assert built(bob) == ("ann/words@1", "passed")
    assert (copy_of(bob) / "impl.py").read_text() == REFERENCE
    (kept,) = (bob.cwd / ".symbolon/displaced").iterdir()
    assert (kept / "impl.py").read_text() == WRONG


def test_remove_takes_the_pin_the_binding_and_the_copy(bob, digest):
    copy = copy_of(bob)
    assert [pin["digest"] for pin in bob.result("remove", "acme/words")["offers"]["removed"]] == [digest]
    assert (bob.cwd / "symbolon.lock").read_text() == 'format = "symbolon.lock/2"\n'
    assert "ann/words" not in (bob.cwd / PROJECT_FILE).read_text()
    assert not copy.exists()


def test_sync_pins_what_the_project_file_names_only_if_it_passes(ann, bob, team, digest):
    offer_untested(ann, team, "ann/words", WRONG)
    third = offer(ann, source=variant("third"))["implementation"]
    rewrite(bob.cwd / PROJECT_FILE, "ann/words@1", "ann/words@2")
    assert "the offer ann/words@2 is not pinned" in bob.error("build")["message"]
    assert bob.error("call", CONTRACT, TWO_WORDS)["code"] == "stale_lockfile"
    before = snapshot(bob.cwd)
    assert bob.error("sync")["code"] == "implementation_failed"
    assert snapshot(bob.cwd) == before
    rewrite(bob.cwd / PROJECT_FILE, "ann/words@2", "ann/words@3")
    changes = bob.result("sync")["offers"]
    assert [pin["digest"] for pin in (*changes["removed"], *changes["added"])] == [digest, third]
    assert not copy_of(bob).with_name(digest.hex).exists()
    bob("sync", "--locked")


def test_a_change_to_another_contract_keeps_the_pin_of_an_offer_whose_successor_is_untested(ann, bob, digest):
    ann.publish("acme/other@1")
    rewrite(bob.cwd / PROJECT_FILE, "ann/words@1", "ann/words@2")
    bob("add", "acme/other")
    rewrite(bob.cwd / PROJECT_FILE, "ann/words@2", "ann/words@1")
    assert [pin["digest"] for pin in bob.result("sync", "--locked")["offers"]["pins"]] == [digest]


def test_after_a_merge_the_project_file_says_which_pin_stays(bob, digest):
    lockfile = bob.cwd / "symbolon.lock"
    whole = lockfile.read_text()
    ours = whole.splitlines()[-1]
    theirs = ours.replace("words@1", "words@2").replace(digest, Digest.of(b"other"))
    rewrite(lockfile, ours, f"<<<<<<< HEAD\n{theirs}\n=======\n{ours}\n>>>>>>> branch")
    bob("sync")
    assert lockfile.read_text() == whole
    rewrite(lockfile, ours, f"<<<<<<< HEAD\n{theirs.replace('@2', '@1')}\n=======\n{ours}\n>>>>>>> branch")
    assert bob.error("sync")["code"] == "lock_conflict"


def test_a_bundle_carries_the_offer(tmp_path, bob, carol, team, digest):
    file = tmp_path / "all.bundle"
    assert bob.result("bundle", "export", file)["offers"] == {CONTRACT: "ann/words@1"}
    assert json.loads(file.read_bytes().partition(b"\n")[0])["format"] == "symbolon.bundle/2"
    shutil.rmtree(team)
    whole = file.read_bytes()
    file.write_bytes(whole.replace(b"one\ntwo", b"one\ntw0"))
    assert carol.error("bundle", "import", file)["code"] == "digest_mismatch"
    assert carol.result("store", "list")["archives"] == []
    file.write_bytes(whole)
    assert "1 contract and 1 offer" in carol("bundle", "import", file).stdout
    assert built(clone(bob, carol), "--offline") == ("ann/words@1", "passed")


def test_gc_keeps_an_offer_for_as_long_as_it_is_pinned(bob, digest):
    built(bob)
    assert bob.result("store", "gc")["environments"] == []
    assert store_of(bob).archive(digest)
    assert "(an offer)" in bob("store", "list").stdout
    bob("remove", CONTRACT)
    removed = bob.result("store", "gc")["removed"]
    assert [each["digest"] for each in removed if each["offer"]] == [digest]


def test_verify_finds_and_repairs_a_damaged_offer(bob, carol, digest):
    for folder in (bob.cwd, carol.cwd):  # From the project's copy, and then from the index.
        flip_a_bit(store_of(bob).archive_path(digest))
        assert bob.error("store", "verify", cwd=folder)["code"] == "damaged_store"
        bob("store", "verify", "--repair", cwd=folder)
        assert store_of(bob).archive(digest)


def test_call_and_load_run_the_offer_in_a_process_of_its_own(bob, digest, monkeypatch):
    assert json.loads(bob("call", CONTRACT, TWO_WORDS).stdout) == {"words": 2}
    assert bob.error("call", CONTRACT, TWO_WORDS, "--no-sandbox", status=5)["code"] == "no_sandbox"
    monkeypatch.setenv("SYMBOLON_HOME", str(bob.home))
    with Project(bob.cwd).load("acme/words") as words:
        assert words({"text": "a b c"}) == {"words": 3}


@pytest.mark.slow
def test_pytest_runs_the_checks_and_collects_nothing_of_a_vendored_offer(ann, bob):
    offer(ann, files={"conftest.py": "raise SystemExit('imported')", "test_own.py": "raise SystemExit"})
    set_key(bob, 'install-dir = "vendor"')
    use(bob)
    write_files(bob.cwd, {"pytest.ini": "[pytest]\n"})
    outcome = replace(bob, program=(sys.executable, "-m", "pytest"))("--symbolon", "-q", status=None)
    assert ("5 passed" in outcome.stdout, outcome.status) == (True, 0), outcome.text


def test_an_idle_sync_of_an_offer_loads_nothing_slow(bob, digest):
    bob.spawned("sync")
    lines = bob.spawned("sync", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr.splitlines()
    modules = {line.rpartition("|")[2].strip() for line in lines}
    assert modules & {"click", "pydantic", "subprocess", "cryptography"} == {"click"}
