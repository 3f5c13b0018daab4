"""The user's consent to what a binding asks for: the network, a service, outside files, and variables.

A project file may be a stranger's, so it only asks. Consent is kept in the user's home, for one project and
one contract, as a file for each grant. A binding that comes to ask for anything else has none for that.
"""

import os
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from symbolon_registry.artifacts.names import Alias, Digest
from symbolon_registry.engine.grants import Access
from symbolon_registry.engine.implementation import is_url, parse_implementation
from symbolon_registry.environments.interpreters import project_around, python_of_project
from symbolon_registry.project.bindings import Binding
from symbolon_registry.project.folder import ProjectFolder
from symbolon_registry.support.errors import SymbolonError
from symbolon_registry.support.files import write_file
from symbolon_registry.support.hints import as_command
from symbolon_registry.support.records import RecordFormat
from symbolon_registry.support.text import hide_passwords

_CONSENT = RecordFormat(
    "symbolon.consent/1", {"project": Path, "contract": str, "grant": str}, "remove that file"
)


class ConsentError(SymbolonError):
    """A binding asks for more than the user has allowed."""

    code = "consent_needed"


@dataclass(frozen=True)
class Grant:
    """One thing that a binding asks for."""

    kind: Literal["network", "service", "code", "read", "variable"]
    name: str = ""
    """The URL, the variable, or the path with its links followed."""

    def __str__(self) -> str:
        return {
            "network": "use the network",
            "service": f"send inputs to {hide_passwords(self.name)}",
            "code": f"run code from outside the project, which can read {self.name}",
            "read": f"read {self.name}",
            "variable": f"get the variable {self.name}",
        }[self.kind]

    def flags(self) -> list[str]:
        """Spell the option that grants it for one command."""
        flag = {"code": "--allow-read", "read": "--allow-read", "variable": "--pass-env"}.get(self.kind)
        return [flag, self.name] if flag else ["--allow-network"]

    def is_given_by(self, access: Access) -> bool:
        if self.kind in ("code", "read"):
            return any(Path(self.name).is_relative_to(os.path.realpath(path)) for path in access.allow_read)
        return self.name in access.pass_env if self.kind == "variable" else access.allow_network


def grants_of(binding: Binding, root: Path) -> list[Grant]:
    """List what a binding of the project in `root` asks for."""
    grants = [Grant("service", str(binding.impl))] if is_url(binding.impl) else []
    grants += [Grant("code", folder)] if (folder := _folder_outside(binding, root)) else []
    grants += [Grant("network")] if binding.allow_network else []
    grants += (
        Grant("read", os.path.realpath(root / os.path.expanduser(each))) for each in binding.allow_read
    )
    return grants + [Grant("variable", name) for name in binding.pass_env]


def _folder_outside(binding: Binding, root: Path) -> str | None:
    """Code that lies outside the project may read its own project. Return that one's folder."""
    if binding.use:
        return None
    try:
        folder = parse_implementation(binding.impl, root, binding.call).folder
    except SymbolonError:  # It cannot run either, and the run says why.
        return None
    if folder.is_relative_to(root):
        return None
    from symbolon_registry.sandbox.permissions import SYSTEM  # Any code may read these.

    around = Path(os.path.realpath(project_around(folder)))
    return None if any(map(around.is_relative_to, SYSTEM)) else str(around)


def give_consent(project: ProjectFolder, alias: Alias, grants: Iterable[Grant]) -> None:
    for grant in grants:
        record = _CONSENT.dump(project=project.root, contract=alias.id, grant=str(grant))
        write_file(_file_of(project, alias, grant), record)


def withdraw_consent(project: ProjectFolder, alias: Alias) -> None:
    if (folder := _folder_of(project, alias)).exists():
        shutil.rmtree(folder)


def access_for(project: ProjectFolder, alias: Alias, binding: Binding, typed: Access) -> Access:
    """Add what a binding asks for to what the user `typed`. Raises for a grant without consent."""
    grants = grants_of(binding, project.root)
    lacking = [
        each for each in grants if not (each.is_given_by(typed) or _file_of(project, alias, each).exists())
    ]
    if lacking:
        flags = [word for grant in dict.fromkeys(tuple(each.flags()) for each in lacking) for word in grant]
        raise ConsentError(
            f"the binding of {alias} asks to {' and to '.join(map(str, lacking))}, and has no consent",
            hint=f"if you trust it, run {as_command('allow', alias.id)} once;"
            f" in CI, run {as_command('build', *flags)}",
            asks=[*map(str, lacking)],
        )
    python = typed.python or (binding.python and str(python_of_project(binding.python, project.root)))
    return Access(
        python=python,
        allow_network=typed.allow_network or any(each.kind in ("network", "service") for each in grants),
        allow_read=(*typed.allow_read, *(Path(each.name) for each in grants if each.kind == "read")),
        pass_env=tuple(dict.fromkeys([*typed.pass_env, *binding.pass_env])),
    )


def _folder_of(project: ProjectFolder, alias: Alias) -> Path:
    """Consent is to a contract's id, so that it outlasts an update."""
    return project.home.config / "consents" / _hashed(os.path.realpath(project.root), alias.id)


def _file_of(project: ProjectFolder, alias: Alias, grant: Grant) -> Path:
    return _folder_of(project, alias) / f"{_hashed(grant.kind, grant.name)}.json"


def _hashed(*parts: str) -> str:
    return Digest.of(os.fsencode("\0".join(parts))).hex
