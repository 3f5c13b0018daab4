"""The project file: `[tool.symbolon]` in pyproject.toml, or the same keys in symbolon-project.toml."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from symbolon_registry.artifacts.names import Alias
from symbolon_registry.config.indexes import Edit, IndexEntry, index_entries
from symbolon_registry.project.bindings import Binding
from symbolon_registry.project.installs import DEFAULT_INSTALL_DIR
from symbolon_registry.store.cache import Cache
from symbolon_registry.support.errors import InvalidFileError, Problem
from symbolon_registry.support.files import read_if_present
from symbolon_registry.support.text import decode, line_of_key, parse_toml, value_at

PYPROJECT = "pyproject.toml"
PROJECT_FILE = "symbolon-project.toml"
_TABLE = ("tool", "symbolon")


def project_file_in(folder: Path) -> Path | None:
    """Return the file that makes `folder` a project, if it has one."""
    own, shared = folder / PROJECT_FILE, folder / PYPROJECT
    content = read_if_present(shared) or b""
    # The pyproject.toml of a folder above may be anyone's, and broken.
    mentioned = b"symbolon" in content.replace(b"\0", b"")
    if not mentioned or value_at(parse_toml(decode(content, str(shared)), str(shared)), _TABLE) is None:
        return own if own.exists() else None
    if own.exists():
        problem = Problem(f"this folder also has a [tool.symbolon] table in {PYPROJECT}", str(own))
        raise InvalidFileError([problem], hint="keep the settings in one of the two")
    return shared


def nearest_project_file(start: Path) -> Path | None:
    return next(filter(None, map(project_file_in, (start, *start.parents))), None)


def new_project_file(folder: Path) -> Path:
    return folder / (PYPROJECT if (folder / PYPROJECT).exists() else PROJECT_FILE)


@dataclass(frozen=True)
class ProjectSettings:
    """What a project file says. Only a text that has not been seen before loads the model."""

    path: Path
    content: bytes
    contracts: list[Alias]
    install_dir: Path
    implementations: Mapping[Alias, Binding]
    indexes: Mapping[str, IndexEntry]
    editable: Mapping[Alias, Path]
    known_failures: Mapping[Alias, Mapping[str, str | None]]
    """The name of each check that is known to fail, with its print if it has one."""
    parts: Mapping[Alias, list[str]]
    """The parts of a document that the project relies on. Of one that is not here, it relies on all."""
    packages: Mapping[Alias, list[str]]
    policy: Path | None
    """The file that says whose evidence about offers this project trusts."""

    @cached_property
    def offers(self) -> dict[Alias, Alias]:
        """The offer that is bound to each listed contract that has one."""
        bindings = ((alias, self.implementations.get(alias)) for alias in self.contracts)
        return {alias: binding.use for alias, binding in bindings if binding and binding.use}

    @classmethod
    def parse(cls, path: Path, content: bytes, cache: Cache) -> Self:
        text = decode(content, str(path))
        table = value_at(parse_toml(text, str(path)), _under(path))
        table = {} if table is None else table

        def check() -> None:
            from symbolon_registry.project.models import check_project

            check_project(table, text, path, _under(path))

        cache.check_once("project", path.name + text, check)
        bindings = table.get("implementations", {})
        return cls(
            path,
            content,
            sorted(set(map(Alias, table.get("contracts", ()))), key=Alias.order),
            _install_dir(table, text, path),
            {Alias(key): Binding.from_toml(each) for key, each in bindings.items()},
            index_entries(table, path.parent),
            _editable(table, text, path),
            _known_failures(table),
            {Alias(key): names for key, names in table.get("parts", {}).items()},
            {Alias(key): each for key, each in table.get("packages", {}).items()},
            path.parent / table["policy"].replace("\\", "/") if "policy" in table else None,
        )

    def edited(self, edit: Edit, cache: Cache) -> Self:
        """Return these settings as they would be after `edit`. Nothing is written."""
        from symbolon_registry.support.toml_editing import edit_toml

        return self.parse(self.path, edit_toml(self.content, str(self.path), edit, _under(self.path)), cache)


def _under(path: Path) -> tuple[str, ...]:
    """Return the keys under which this file holds Symbolon's settings."""
    return _TABLE if path.name == PYPROJECT else ()


def _editable(table: Mapping[str, Any], text: str, path: Path) -> dict[Alias, Path]:
    folders = table.get("editable", {})
    if both := next((alias for alias in folders if alias in table.get("contracts", ())), None):
        line = line_of_key(text, [*_under(path), "editable", both])
        problem = Problem(f"{both} is both editable and listed in `contracts`", str(path), line)
        raise InvalidFileError([problem], hint="remove one of the two")
    for alias, binding in table.get("implementations", {}).items():
        if alias in folders and isinstance(binding, Mapping) and "use" in binding:
            message = f"{alias} cannot be editable and use {binding['use']}, which was made for one digest"
            line = line_of_key(text, [*_under(path), "implementations", alias])
            hint = "bind code of your own to it, as `symbolon add --editable DIR --impl IMPL` does"
            raise InvalidFileError([Problem(message, str(path), line)], hint=hint)
    return {
        Alias(alias): Path(os.path.normpath(path.parent / folder.replace("\\", "/")))
        for alias, folder in folders.items()
    }


def _known_failures(table: Mapping[str, Any]) -> dict[Alias, dict[str, str | None]]:
    prints = table.get("known-failure-prints", {})
    return {
        Alias(key): {name: prints.get(key, {}).get(name) for name in names}
        for key, names in table.get("known-failures", {}).items()
    }


def _install_dir(table: Mapping[str, Any], text: str, path: Path) -> Path:
    given, root = table.get("install-dir", DEFAULT_INSTALL_DIR), path.parent
    folder = Path(os.path.normpath(root / given.replace("\\", "/")))
    inside = folder.is_relative_to(root) and folder.resolve().is_relative_to(root.resolve())
    if not inside or ".git" in folder.relative_to(root).parts:
        line = line_of_key(text, [*_under(path), "install-dir"])
        problem = Problem(f"`install-dir` is {given!r}, which is no folder of the project", str(path), line)
        raise InvalidFileError([problem], hint="name a folder inside the project, with no link leading out")
    return folder
