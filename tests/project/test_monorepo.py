import os
from xml.etree import ElementTree

import pytest

from symbolon_registry.engine.engine import Engine
from symbolon_registry.project.discovery import find_projects
from tests.support import REFERENCE, mutant, write_contract, write_files

PROJECT = """\
contracts = ["acme/words@1"]
implementations."acme/words@1" = "words.py"
indexes.acme.url = "../tree"
"""


def write_projects(user, **codes):
    write_contract(user.cwd / "tree")
    for name, code in codes.items():
        write_files(user.cwd / name, {"symbolon-project.toml": PROJECT, "words.py": code})


@pytest.mark.shared_verdicts
def test_one_report_covers_every_project_and_a_broken_one_stops_no_other(symbolon):
    write_projects(symbolon, api=REFERENCE, web=mutant("if not words", "if False"))
    write_files(symbolon.cwd, {"broken/pyproject.toml": "[tool.symbolon\n"})
    synced = symbolon.json("sync", "--all", status=1)
    assert synced["error"]["message"] == "1 of 3 projects failed: broken"
    assert [bool(each["changes"]) for each in synced["result"]["projects"]] == [True, False, True]
    text = symbolon("build", "--all", "--junit", "all.xml", status=1).text
    assert [line.split()[:4] for line in text.splitlines()[1:4]] == [
        ["api", "acme/words@1", "words.py", "passed"],
        ["broken", "-", "-", "error"],
        ["web", "acme/words@1", "words.py", "failed"],
    ]
    assert "broken/pyproject.toml:1" in text
    assert "2 of 3 projects failed: broken, web" in text
    suites = ElementTree.parse(symbolon.cwd / "all.xml").getroot()
    assert [(each.get("name"), each.get("failures"), each.get("errors")) for each in suites] == [
        ("api: acme/words@1", "0", "0"),
        ("broken", "0", "1"),
        ("web: acme/words@1", "2", "0"),
    ]
    write_files(symbolon.cwd, {".gitignore": "broken\n"})
    symbolon("build", "--all", "--accept")
    write_contract(symbolon.cwd / "tree", title="Another")
    warnings = sorted(symbolon.json("build", "--all")["warnings"])
    assert [each.partition(": tree/")[0] for each in warnings] == ["api", "web"]
    assert "no check" in symbolon.error("build", "--all", "-k", "nothing")["message"]
    assert symbolon.error("sync", "--all", cwd=symbolon.cwd / "tree")["code"] == "no_project"


@pytest.mark.slow
def test_a_contract_that_many_projects_pin_is_vetted_once(symbolon, monkeypatch):
    vettings, vet = [], Engine.vet
    monkeypatch.setattr(Engine, "vet", lambda *given, **named: vettings.append(1) or vet(*given, **named))
    write_projects(symbolon, a=REFERENCE, b=REFERENCE, c=REFERENCE)
    symbolon("sync", "--all")
    assert len(vettings) == 1


def test_the_search_passes_over_what_is_ignored(tmp_path):
    found = ["", "a", "a/nested", "b/out", "vendor-kept"]
    passed_over = ["a/out", "build", "a/build/x", "vendor-old", "mine", ".cache/x", "node_modules/x", "env/x"]
    top = tmp_path / "services"
    write_files(top, {f"./{name}/symbolon-project.toml": "" for name in found + passed_over})
    write_files(tmp_path, {".gitignore": "\ufeffbuild/\r\n!\r\nvendor-*\r\n", ".git/info/exclude": "mine"})
    rules = {".gitignore": "!vendor-kept", "a/.gitignore": "/out"}
    write_files(top, rules | {"env/pyvenv.cfg": "", "other/pyproject.toml": "[project]"})
    (top / "link").symlink_to(top)
    assert find_projects(top) == [top / name for name in found]


@pytest.mark.parametrize(
    ("patterns", "found"),
    [
        ("a/**\n!a/b/", ["a", "a/b", "b", "b/b"]),
        ("a/**/", ["a", "b", "b/b"]),
        ("**\n!b/", ["b", "b/b"]),
        ("a/b\n!/a", ["a", "b", "b/b"]),
    ],
)
def test_a_pattern_ignores_just_the_folders_that_it_does_in_git(tmp_path, patterns, found):
    files = {f"{name}/symbolon-project.toml": "" for name in ("a", "a/b", "b", "b/b")}
    write_files(tmp_path, files | {".gitignore": patterns})
    assert find_projects(tmp_path) == [tmp_path / name for name in found]


def test_a_project_that_is_its_own_environment_is_found(tmp_path):
    write_files(tmp_path, {"api/symbolon-project.toml": "", "api/pyvenv.cfg": ""})
    assert find_projects(tmp_path) == [tmp_path / "api"]


def test_a_folder_or_a_project_file_that_cannot_be_read_is_named(symbolon, monkeypatch):
    write_files(symbolon.cwd, {f"{name}/symbolon-project.toml": "" for name in (".", "locked")})
    (symbolon.cwd / "linked").mkdir()
    (symbolon.cwd / "linked/symbolon-project.toml").symlink_to("gone")
    scandir = os.scandir

    def refusing(path):  # Root may list any folder, whatever its mode.
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    synced = symbolon.json("sync", "--all", status=1)
    assert synced["error"]["message"] == "1 of 2 projects failed: linked"
    assert synced["warnings"][0].endswith("locked was not searched for projects: Permission denied")
