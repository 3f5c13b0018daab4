import shutil
import tomllib

import pytest

from symbolon_registry.support import files
from tests.support import changed, snapshot, write_contract, write_files

pytestmark = pytest.mark.shared_verdicts

PROJECT, LOCK = "symbolon-project.toml", "symbolon.lock"


@pytest.fixture
def pinned(symbolon):
    symbolon.publish()
    symbolon("add", "acme/words")
    return symbolon


def settings(user):
    return tomllib.loads((user.cwd / PROJECT).read_text())


def test_the_lockfile_has_the_fixed_form(symbolon):
    parent = symbolon.publish()
    child = symbolon.publish("acme/words@10", parent=parent)
    assert "only this machine has" in symbolon("add", "acme/words@10", "acme/words@1").stderr
    entry = '\n[[contract]]\nalias = "{}"\ndigest = "{}"\nindex = "local"\n'.format
    expected = (
        'format = "symbolon.lock/2"\n'
        f'{entry("acme/words@1", parent)}{entry("acme/words@10", child)}lineage = ["{parent}"]\n'
    )
    assert (symbolon.cwd / LOCK).read_text() == expected
    assert (symbolon.cwd / ".symbolon/contracts/.ancestors" / parent[7:]).is_file()


def test_add_uses_a_pyproject_and_is_found_from_below(symbolon):
    symbolon.publish()
    write_files(
        symbolon.cwd, {"pyproject.toml": '[project]\nname = "x"\n\n[tool.ruff]\nfix = true\n', "sub/a.py": ""}
    )
    symbolon("add", "acme/words")
    symbolon("add", "acme/words", "--impl", "a.py", cwd=symbolon.cwd / "sub")
    table = {"contracts": ["acme/words@1"], "implementations": {"acme/words@1": "sub/a.py"}}
    assert tomllib.loads((symbolon.cwd / "pyproject.toml").read_text())["tool"] == {
        "ruff": {"fix": True},
        "symbolon": table,
    }


def test_another_version_replaces_the_pin_and_takes_its_binding_unless_kept(pinned):
    write_files(pinned.cwd, {"a.js": ""})
    pinned("add", "acme/words@1", "--impl", "node a.js")
    pinned.publish("acme/words@2")
    assert "acme/words@2 replaces acme/words@1" in pinned("add", "acme/words").stdout
    assert settings(pinned) == {
        "contracts": ["acme/words@2"],
        "implementations": {"acme/words@2": {"command": ["node", "a.js"]}},
    }
    assert not (pinned.cwd / ".symbolon/contracts/acme/words/versions/1").exists()
    pinned("add", "acme/words@1", "--keep")
    assert list(pinned.pins()) == ["acme/words@1", "acme/words@2"]
    pinned("remove", "acme/words")
    assert (settings(pinned), pinned.pins()) == ({"contracts": []}, {})


@pytest.mark.parametrize(
    ("file", "old", "new", "said"),
    [
        (LOCK, None, None, "does not exist"),
        (PROJECT, '"acme/words@1",', "", "is pinned, but not in"),
        (
            PROJECT,
            '"acme/words@1",',
            '"acme/words@1", "core/date-parse@1"',
            "core/date-parse@1 is not pinned",
        ),
        (PROJECT, "]\n", ']\n[indexes.acme]\nurl = "elsewhere"\n', "now resolves at `acme`"),
        (LOCK, '"local"\n', f'"local"\nlineage = ["sha256:{"0" * 64}"]\n', "another lineage"),
    ],
)
def test_a_locked_sync_refuses_a_stale_lockfile_and_changes_nothing(pinned, file, old, new, said):
    path = pinned.cwd / file
    path.write_text(path.read_text().replace(old, new)) if old else path.unlink()
    before = snapshot(pinned.cwd)
    error = pinned.error("sync", "--locked")
    assert (error["code"], said in error["message"]) == ("stale_lockfile", True)
    assert snapshot(pinned.cwd) == before


@pytest.mark.parametrize(
    ("file", "content", "status", "said"),
    [
        (PROJECT, "contract = []", 1, "did you mean `contracts`"),
        (PROJECT, '\ncontracts = ["acme/words"]', 1, f"{PROJECT}:2"),
        (PROJECT, "contracts = [", 1, "not valid TOML"),
        (PROJECT, "contracts = []".encode("utf-16"), 1, "not UTF-8"),
        (PROJECT, '[implementations]\n"acme/words@1" = { comand = ["x"] }', 1, "did you mean `command`"),
        (PROJECT, 'requires-symbolon = ">=9"\nnovelty = 1', 5, "requires Symbolon >=9"),
        ("pyproject.toml", "[tool.symbolon]", 1, "also has"),
        (LOCK, 'format = "symbolon.lock/2"\n[[contract]]\nalais = "x"', 1, "did you mean `alias`"),
        (LOCK, "", 1, "`format` is missing"),
    ],
)
def test_a_broken_file_gets_one_error_and_changes_nothing(pinned, file, content, status, said):
    before = snapshot(write_files(pinned.cwd, {file: content}))
    for command in (["sync"], ["add", "acme/words"], ["list"]):
        error = pinned.error(*command, status=status)
        assert said in error["message"]
        assert error["hint"]
    assert snapshot(pinned.cwd) == before


@pytest.mark.parametrize(
    ("arguments", "status", "hint"),
    [
        (["add", "core/date-prase@1"], 1, "`core/date-parse@1`"),
        (["add", "cor/date-parse"], 1, "`core/date-parse`"),
        (["add", "core/date-parse@7"], 1, "`core/date-parse@2`"),
        (["add", "core/date-parse@one"], 2, "core/date-parse@1"),
        (["add", "core/date-parse", "--index", "cor"], 1, "`core`"),
        (["add", "core/date-parse", "--impl", "gone.py"], 1, "IMPL is"),
        (["add", "./gone"], 1, "named like"),
        (["sync"], 1, "symbolon add"),
        (["remove", "core/date-parse"], 1, "symbolon add"),
    ],
)
def test_a_mistake_gets_a_hint_and_creates_nothing(symbolon, arguments, status, hint):
    assert hint in symbolon.error(*arguments, status=status)["hint"]
    assert list(symbolon.cwd.iterdir()) == []


def test_a_folder_or_a_digest_is_pinned_only_as_a_release(symbolon):
    assert "symbolon publish" in symbolon.error("add", folder := write_contract(symbolon.cwd))["hint"]
    digest = symbolon.publish()
    symbolon("add", digest[:19])
    assert symbolon.pins() == {"acme/words@1": digest}
    assert symbolon.error("add", write_files(folder, {"more": ""}))["code"] == "wrong_contract"


def test_a_lockfile_cannot_pass_one_contract_off_as_another(pinned):
    lock, other = pinned.cwd / LOCK, pinned.publish("acme/other@1")
    lock.write_text(lock.read_text().replace(pinned.pins()["acme/words@1"], other))
    for flags in ([], ["--trust-lock"]):
        assert pinned.error("sync", "--locked", *flags)["code"] == "wrong_contract"


def test_trust_lock_installs_what_cannot_be_vetted_here_and_admits_nothing(symbolon):
    folder = write_contract(
        symbolon.cwd / "tree", files=changed("symbolon.toml", "[spec]", '[runtime]\npython = ">=4"\n[spec]')
    )
    digest = symbolon.result("digest", folder)["digest"]
    lock = (
        'format = "symbolon.lock/2"\n'
        "[[contract]]\n"
        'alias = "acme/words@1"\n'
        f'digest = "{digest}"\n'
        'index = "acme"\n'
    )
    write_files(
        symbolon.cwd, {PROJECT: 'contracts = ["acme/words@1"]\nindexes.acme.url = "tree"\n', LOCK: lock}
    )
    assert "--trust-lock" in symbolon.error("sync", "--locked", status=5)["hint"]
    assert symbolon.result("sync", "--locked", "--trust-lock")["installed"] == ["acme/words@1"]
    assert symbolon.result("store", "list")["archives"] == []
    symbolon("sync", "--locked", status=5)


def test_a_pin_that_a_branch_removed_is_uninstalled(pinned):
    write_files(pinned.cwd, {PROJECT: "", LOCK: 'format = "symbolon.lock/2"\n'})
    pinned("sync", "--locked")
    assert list((pinned.cwd / ".symbolon/contracts").iterdir()) == []


def test_an_index_of_the_users_is_copied_into_the_project(symbolon, new_user, tmp_path):
    symbolon.publish("acme/words@1", "--index", tmp_path / "index")
    symbolon.publish("beta/words@1", "--index", tmp_path / "index")
    assert symbolon.result("index", "add", "acme", tmp_path / "index")["file"].endswith("config.toml")
    symbolon("add", "acme/words")
    symbolon("add", "beta/words", "--index", "acme")
    assert settings(symbolon)["indexes"] == {
        "acme": {"url": str(tmp_path / "index"), "namespaces": ["acme", "beta"]}
    }
    other = new_user("other")
    for name in (PROJECT, LOCK):
        shutil.copy(symbolon.cwd / name, other.cwd)
    assert len(other.result("sync", "--locked")["installed"]) == 2


def test_a_namespace_resolves_at_one_index_and_never_falls_through(pinned):
    pinned.publish("beta/words@1", "--index", "./index")
    assert pinned.result("index", "add", "team", "./index", "--namespace", "acme")["file"].endswith(PROJECT)
    assert settings(pinned)["indexes"]["team"]["url"] == "index"
    assert "the index `team` has no acme/words" in pinned.error("add", "acme/words")["message"]
    assert pinned.error("index", "add", "acme", "./more")["code"] == "routing_conflict"
    assert [each["name"] for each in pinned.result("index", "list")["indexes"]] == ["team", "core", "local"]
    pinned("index", "remove", "team")
    pinned("sync", "--locked")


def test_a_project_that_stays_locked_is_exit_3(pinned, monkeypatch):
    monkeypatch.setattr(files, "LOCK_WAIT_SECONDS", 0.05)
    with files.locked(pinned.cwd / ".symbolon/lock", "the project"):
        assert pinned.error("remove", "acme/words", status=3)["code"] == "busy"


def test_outdated_and_update(pinned):
    assert pinned.result("outdated")["contracts"] == []
    old = pinned.pins()["acme/words@1"]
    new = pinned.publish("acme/words@2", parent=old)
    pinned.publish("acme/words@3")
    pinned("yank", "acme/words@3", "--reason", "oops")
    assert pinned.result("outdated")["contracts"] == [
        {"alias": "acme/words@1", "newest": "acme/words@2", "yanked": None}
    ]
    before = snapshot(pinned.cwd)
    assert "Would update acme/words@1 to acme/words@2" in pinned("update", "--dry-run").stdout
    assert snapshot(pinned.cwd) == before
    assert "`acme/words`" in pinned.error("update", "acme/wrods")["hint"]
    assert "For callers: compatible" in pinned("update", "acme/words").stdout
    assert pinned.pins() == {"acme/words@2": new}
    assert pinned.result("update")["moves"] == []


def test_trust_lock_makes_no_new_pin(symbolon):
    write_files(symbolon.cwd, {PROJECT: 'contracts = ["core/date-parse@1"]'})
    assert symbolon.error("sync", "--trust-lock")["code"] == "stale_lockfile"


def test_an_authors_own_folder_outlives_its_pin_and_a_vendored_copy_does_not(symbolon, new_user):
    write_files(symbolon.cwd, {PROJECT: 'install-dir = "contracts"'})
    symbolon.publish()
    symbolon("publish", write_contract(new_user("other").cwd, "acme/copied@1"))
    symbolon("add", "acme/words", "acme/copied")
    symbolon("remove", "acme/words", "acme/copied")
    assert [path.name for path in (symbolon.cwd / "contracts/acme").iterdir()] == ["words"]


@pytest.mark.parametrize("typed", ["date-parse", "Core/Date-Parse"])
def test_an_id_that_reads_as_a_path_suggests_the_id(symbolon, typed):
    assert "`core/date-parse`" in symbolon.error("add", typed)["hint"]
