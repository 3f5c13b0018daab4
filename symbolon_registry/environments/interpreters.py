"""Finding the programs that run an implementation, and what they need to read, without running them."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from symbolon_registry.environments.programs import interpreter_of, shared_path, up_to_home
from symbolon_registry.environments.shims import program_behind
from symbolon_registry.sandbox import installation
from symbolon_registry.support.errors import NotFoundError

_MARKS_OF_A_PROJECT = ("symbolon-project.toml", "pyproject.toml", ".git")

# Not all of conf/, whose management/ may hold passwords. Java 8 keeps its runtime in jre/.
_PARTS_OF_A_JDK = (
    "conf/security",
    "conf/jaxp.properties",
    "conf/logging.properties",
    "conf/net.properties",
    "conf/sound.properties",
    "jre/bin",
    "jre/lib",
    "release",
)

_SECRET_NAMES = {".env", ".envrc", ".git", ".netrc", ".npmrc", ".pypirc", ".aws", ".ssh"}
_NOT_SEARCHED = (".", "node_modules", "site-packages", "__pycache__")
_DEPTH_OF_SECRETS = 4
"""Each run looks again, so it cannot walk all of a large project."""


def python_in(environment: Path | str) -> Path:
    """Return where a virtual environment has its interpreter."""
    return Path(environment, "Scripts/python.exe" if os.name == "nt" else "bin/python")


def project_around(folder: Path) -> Path:
    """Guess the project of `folder`: the nearest folder that looks like one, else the working folder."""
    around = up_to_home(folder)
    marked = (each for each in around if any(os.path.exists(each / name) for name in _MARKS_OF_A_PROJECT))
    return next(marked, Path.cwd() if Path.cwd() in around else folder)


def choose_python(asked: str | None, project: Path) -> Path:
    """`--python`, else the active environment, else the project's .venv, else our own interpreter."""
    if asked:
        found = python_in(asked) if os.path.isdir(asked) else shutil.which(asked)
        if not found or not os.path.exists(found):
            hint = "--python takes an interpreter's name or path, or a virtual environment's folder"
            raise NotFoundError(f"there is no Python at {asked}", hint=hint)
        here = Path.cwd()
        return _behind_script(program_behind(Path(os.path.abspath(found)), here, shared_path(project)))
    conda = os.environ.get("CONDA_PREFIX") if os.environ.get("CONDA_DEFAULT_ENV") != "base" else None
    for environment in filter(None, (os.environ.get("VIRTUAL_ENV"), conda, str(project / ".venv"))):
        if (python := python_in(environment)).exists():
            return python.absolute()
    return Path(sys.executable)


def python_of_project(asked: str, project: Path) -> Path:
    """Find the interpreter that a project file names. The file may be a stranger's, so nothing is run."""
    own = project / os.path.expanduser(asked)
    found = python_in(own) if os.path.isdir(own) else shutil.which(own) or shutil.which(asked)
    hint = "`python` takes a virtual environment's folder or an interpreter; --python takes its place"
    if not found or not os.path.isfile(found):
        raise NotFoundError(f"there is no Python at {asked}", hint=hint)
    python = Path(os.path.abspath(found))
    # A script would have to be run unconfined to learn which interpreter is behind it.
    if not python.resolve().name.startswith(("python", "pypy")) or interpreter_of(python):
        raise NotFoundError(f"{asked} is a script or another program, and no Python interpreter", hint=hint)
    return python


def _behind_script(python: Path) -> Path:
    """Return the interpreter that a script of the user's choice starts, since it may fail in the sandbox."""
    if interpreter_of(python) is None:
        return python
    asking = [str(python), "-I", "-c", "import sys; print(sys.executable)"]
    answer = subprocess.run(asking, capture_output=True, text=True, check=False).stdout.strip()
    if not os.path.isfile(answer):
        raise NotFoundError(f"{python} did not start a Python", hint="give --python an interpreter's path")
    return Path(answer)


def files_needed_by(program: Path) -> list[Path]:
    """The installation that `program` is part of, with its virtual environment if it lies in one."""
    if not (os.path.isfile(program) and os.access(program, os.X_OK)):
        return []  # A project's `.venv/bin/python` may be a link to any file or folder.
    needed = [program]
    for folder in (program.parent, program.resolve().parent):
        if (folder.parent / "pyvenv.cfg").is_file():
            settings = (folder.parent / "pyvenv.cfg").read_text(encoding="utf-8", errors="replace")
            homes = re.findall(r"(?m)^home *= *(.+)/bin$", settings)
            needed += visible_entries(folder.parent)
            # A project can hold this file too, so it is believed only where it names a Python.
            for home in (Path(each) for each in homes if any(Path(each).glob("lib*/py*/os.py*"))):
                needed += _installed_under(home)
        elif folder.name == "bin":
            needed += _installed_under(folder.parent)
    if is_dotnet(program):
        root = program.resolve().parent
        needed += _inside(root, [root / "host", root / "shared"])  # ~/.dotnet also holds the user's keys.
        if (root.parent.parent / "conda-meta").is_dir():
            needed += _installed_under(root.parent.parent)  # It is linked to that environment's libraries.
    return needed


def is_dotnet(program: Path) -> bool:
    return program.name == "dotnet" and program.resolve().with_name("host").joinpath("fxr").is_dir()


def _installed_under(prefix: Path) -> list[Path]:
    prefix = prefix.resolve()
    parts = installation(prefix)
    if (prefix / "bin/java").is_file():
        parts += (prefix / part for part in _PARTS_OF_A_JDK)
    return _inside(prefix, parts)


def _inside(prefix: Path, parts: list[Path]) -> list[Path]:
    """A project can hold what looks like an installation too, so no link in one may lead anywhere else."""
    return [part for part in parts if part.resolve().is_relative_to(prefix)]


def secrets_below(folder: Path, depth: int = _DEPTH_OF_SECRETS) -> Iterator[Path]:
    """Find the dot entries in which tools keep credentials, in the subfolders of `folder` too."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.name in _SECRET_NAMES or entry.name.startswith(".env."):
                yield Path(entry.path)
            elif depth and entry.is_dir(follow_symlinks=False) and not entry.name.startswith(_NOT_SEARCHED):
                yield from secrets_below(Path(entry.path), depth - 1)


def visible_entries(folder: Path) -> list[Path]:
    """List a folder without its dot entries, and without links, which could lead anywhere."""
    return [entry for entry in folder.iterdir() if not (entry.name.startswith(".") or entry.is_symlink())]
