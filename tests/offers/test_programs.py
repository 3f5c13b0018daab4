"""The programs that an offer names give it no way to read the user's files."""

import os
import sys
from pathlib import Path

import pytest

from symbolon_registry.engine.calls.drivers.program import Surroundings
from symbolon_registry.engine.grants import Grants
from symbolon_registry.engine.implementation import Implementation
from symbolon_registry.support.errors import ImplementationError
from tests.offers.consumers import offer_untested
from tests.offers.publishers import CONTRACT
from tests.support import REFERENCE, write_files

pytestmark = pytest.mark.usefixtures("sandbox")


def install(prefix, *others):
    """Make the program `tool` under `prefix`, with a library, and return its path."""
    write_files(prefix, {"bin/tool": "#!/bin/sh\n", "lib/secret": ""} | dict.fromkeys(others, ""))
    (prefix / "bin/tool").chmod(0o755)
    return prefix / "bin/tool"


def readable(tmp_path, word, files=None):
    """What an offer of these files may read if its command is `word`, in the project `tmp_path/project`."""
    folder = write_files(tmp_path / "offer", files or {"data": ""})
    for path in files or ():
        (folder / path).chmod(0o755)
    offer = Implementation("ann/words@1", folder, command=(str(word),))
    grants = Grants.for_offer(sys.executable, tmp_path / "project", [])
    program = Surroundings(offer, grants, None, confined=True).command(offer.command)
    return set(map(Path, program.permissions.read))


@pytest.fixture
def put_on_path(monkeypatch):
    return lambda program: monkeypatch.setenv("PATH", str(program.parent), prepend=os.pathsep)


def test_an_offer_gets_the_installation_of_a_program_on_the_path(tmp_path, put_on_path):
    put_on_path(tool := install(tmp_path / "opt"))
    for word in ("tool", tool):
        assert tmp_path / "opt/lib" in readable(tmp_path, word)


@pytest.mark.parametrize("way", ["{tool}", "../work/bin/tool", "/usr/bin/../..{tool}"])
def test_an_offer_cannot_name_a_program_elsewhere(tmp_path, way):
    word = way.format(tool=install(tmp_path / "work"))
    for command, files in ((word, None), ("./run", {"run": f"#!{word}\n"})):
        with pytest.raises(ImplementationError, match="that an offer may run"):
            readable(tmp_path, command, files)


@pytest.mark.parametrize(("prefix", "files"), [("project", []), ("project/x", []), ("venv", ["pyvenv.cfg"])])
def test_an_offer_gets_no_program_of_the_project_or_of_a_virtual_environment(
    tmp_path, put_on_path, prefix, files
):
    put_on_path(install(tmp_path / prefix, *files))
    with pytest.raises(ImplementationError, match="that an offer may run"):
        readable(tmp_path, "tool")


def test_an_offer_cannot_pose_as_a_virtual_environment_of_the_users_python(tmp_path):
    python = install(tmp_path / "conda", "lib/python3.12/os.py")
    files = {"bin/run": "#!/bin/sh\n", "pyvenv.cfg": f"home = {python.parent}\n"}
    assert tmp_path / "conda/lib" not in readable(tmp_path, "bin/run", files)


@pytest.mark.shared_verdicts
def test_an_offer_that_names_a_program_of_the_project_is_not_pinned(ann, bob, team):
    manifest = (
        f'[implementation]\ncontract = "{ann.contract}"\nlicense = "MIT"\nauthors = []\n'
        f'language = "command"\ncommand = ["{install(bob.cwd)}"]\n'
    )
    offer_untested(ann, team, "ann/words", REFERENCE, files={"symbolon-impl.toml": manifest})
    assert "that an offer may run" in bob.error("add", CONTRACT, "--use", "ann/words")["message"]
