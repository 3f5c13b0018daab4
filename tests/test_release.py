"""The package as users get it: built, installed outside the checkout, and with no extras."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests import transcripts
from tests.support import ROOT, snapshot
from tests.users import User

pytestmark = pytest.mark.slow

README_INSTALL = "python3 -m venv .venv && .venv/bin/pip install -q . && "
NOT_INSTALLED = ("symbolon", "__editable__", "obstore", "starlette", "uvicorn", "jinja2", "pip")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A wheel built from an sdist. Its dependencies are linked in, so that no network is needed."""
    folder = tmp_path_factory.mktemp("release")
    source = shutil.copytree(
        ROOT, folder / "source", ignore=shutil.ignore_patterns(".*", "*.egg-info", "build", "demo")
    )
    subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation", "-o", folder, source],
        check=True,
        capture_output=True,
    )
    shutil.rmtree(source)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "venv"], check=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "venv", "install", "--no-index", "--no-deps"]
    subprocess.run([*pip, *folder.glob("*.whl")], check=True, capture_output=True)
    packages = next(folder.glob("venv/lib/*/site-packages"))
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if not entry.name.startswith(NOT_INSTALLED) and not (packages / entry.name).exists():
            copy = shutil.copytree if entry.is_dir() else lambda *paths, copy_function: copy_function(*paths)
            copy(entry, packages / entry.name, copy_function=link_or_copy)
    return (str(folder / "venv/bin/symbolon"),)


def link_or_copy(source, target):
    try:
        Path(target).hardlink_to(source)
    except OSError:
        shutil.copy2(source, target)


@pytest.mark.readme
def test_the_main_job(symbolon, new_user, installed):
    user = User(symbolon.home, symbolon.cwd, installed)
    for command in (
        "add core/date-parse@1",
        "init acme/shout",
        "validate contracts/acme/shout/versions/1",
        "publish contracts/acme/shout/versions/1",
        "fork core/date-parse@1 acme/date-parse",
        "publish contracts/acme/date-parse/versions/1",
        "add acme/date-parse@1",
        "add acme/shout --impl contracts/acme/shout/versions/1/reference/impl.py",
    ):
        user(*command.split())
    chain = user.result("lineage", "acme/date-parse@1")["lineage"]
    assert [(each["alias"], each["confirmed"]) for each in chain] == [
        ("acme/date-parse@1", True),
        ("core/date-parse@1", True),
    ]
    clone = new_user("clone").cwd
    for name in ("symbolon-project.toml", "symbolon.lock"):
        shutil.copy(user.cwd / name, clone)
    user("sync", "--locked", cwd=clone)
    assert snapshot(clone / ".symbolon") == snapshot(user.cwd / ".symbolon")
    shutil.copytree(user.cwd / "contracts", clone / "contracts")
    assert "passed" in user("build", cwd=clone).stdout


@pytest.mark.readme
def test_the_readme_runs_and_prints_what_it_shows(symbolon, installed):
    # Installing needs a network, so the environment that the README would make is the one made above.
    before, install, after = (ROOT / "README.md").read_text().partition(README_INSTALL)
    assert install
    (symbolon.cwd / ".venv").symlink_to(Path(installed[0]).parents[1])
    env = symbolon.environment({"PATH": os.defpath})
    assert not (faults := transcripts.faults(before + after, symbolon.cwd, env)), "\n\n".join(faults)


def test_a_command_that_needs_an_extra_says_which(symbolon, installed):
    user = User(symbolon.home, symbolon.cwd, installed)
    assert "symbolon-registry[server]" in user("serve", "local", status=5).stderr
    assert "symbolon-registry[s3]" in user("index", "check", "s3://bucket/x", "--offline", status=5).stderr
    user("token", "create", "--tokens", "tokens")
