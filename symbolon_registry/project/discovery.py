"""Walking a repository as its owner sees it: without hidden folders, environments, or what git ignores."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from symbolon_registry.project.ignore_rules import IGNORE_FILE, ignoring_rule, rules_above, rules_in
from symbolon_registry.project.settings import PROJECT_FILE, PYPROJECT, project_file_in
from symbolon_registry.support.errors import SymbolonError


def is_tooling(name: str) -> bool:
    """Whether a file or folder of this name belongs to some tool, and is none of the user's work."""
    return name.startswith(".") or name in ("node_modules", "__pycache__")


def walk(
    top: Path, *, ignoring: bool = True, on_error: Callable[[OSError], None] | None = None
) -> Iterator[tuple[Path, list[str]]]:
    """Yield each folder in order, with its files' names. No link to a folder is followed."""
    inherited = {top: rules_above(top) if ignoring else []}
    for place, folders, files in os.walk(top, onerror=on_error):
        here = Path(place)
        rules = inherited.pop(here)
        is_environment = "pyvenv.cfg" in files or "conda-meta" in folders
        if is_environment and here != top and not (PROJECT_FILE in files or PYPROJECT in files):
            folders.clear()
            continue
        if ignoring and IGNORE_FILE in files:
            rules = [*rules, *rules_in(here / IGNORE_FILE, here)]
        own = (name for name in folders if not is_tooling(name))
        folders[:] = sorted(name for name in own if not ignoring_rule(rules, here / name, is_folder=True))
        inherited |= {here / name: rules for name in folders}
        yield here, files


def find_projects(top: Path, on_error: Callable[[OSError], None] | None = None) -> list[Path]:
    """Find the folders of the projects at or below `top`, those whose file cannot be read included.

    `on_error` is told of each folder that cannot be listed.
    """
    return [
        folder
        for folder, files in walk(top, on_error=on_error)
        if PROJECT_FILE in files or (PYPROJECT in files and _may_be_project(folder))
    ]


def _may_be_project(folder: Path) -> bool:
    with suppress(SymbolonError, OSError):
        return project_file_in(folder) is not None
    return True
