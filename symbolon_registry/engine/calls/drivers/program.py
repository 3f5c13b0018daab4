"""Turns an implementation into a program to start: its command line, its variables and what it may read."""

import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from symbolon_registry import sandbox
from symbolon_registry.engine.calls.drivers.offer_programs import find_for_offer
from symbolon_registry.engine.calls.drivers.runtimes import (
    SCRATCH,
    runtime_of,
    runtime_variables,
    with_runtime_options,
)
from symbolon_registry.engine.grants import Grants, Provenance
from symbolon_registry.engine.hosts import python_host
from symbolon_registry.engine.implementation import Implementation
from symbolon_registry.engine.processes.launch import Launch
from symbolon_registry.engine.processes.pool import Pool
from symbolon_registry.environments.interpreters import (
    choose_python,
    files_needed_by,
    project_around,
    secrets_below,
    visible_entries,
)
from symbolon_registry.environments.programs import shared_path
from symbolon_registry.environments.shims import program_behind
from symbolon_registry.environments.workspaces import hoisted_packages, workspace_around
from symbolon_registry.support.errors import ImplementationError
from symbolon_registry.support.hints import as_command

_STARTUP = Path(python_host.__file__).with_name("startup")


@dataclass(frozen=True)
class Program:
    """All that is needed to start one of an implementation's processes."""

    pool: Pool
    argv: list[str]
    root: Path
    """The project around the implementation. Its files are shown relative to this."""
    working_folder: Path
    variables: dict[str, str]
    """Those that differ from a clean environment."""
    permissions: sandbox.Permissions | None

    def launch(
        self, scratch: Path, working_folder: Path | None = None, arguments: Sequence[str] = ()
    ) -> Launch:
        argv = [word.replace(SCRATCH, str(scratch)) for word in self.argv]
        own = {name: value.replace(SCRATCH, str(scratch)) for name, value in self.variables.items()}
        variables = sandbox.clean_environment(scratch) | own
        permissions = self.permissions and self.permissions.writing(scratch)
        return Launch([*argv, *arguments], variables, str(working_folder or self.working_folder), permissions)


class Surroundings:
    """Where an implementation runs: in which project, under which Python, and with which rights."""

    def __init__(self, implementation: Implementation, grants: Grants, pool: Pool, confined: bool) -> None:
        self.implementation = implementation
        self.calling = implementation.calling
        self.root = _root_of(implementation.folder, grants)
        self.python = choose_python(grants.access.python, grants.project or self.root)
        self._grants = grants
        self._pool = pool
        self._confined = confined

    @cached_property
    def node_root(self) -> Path:
        """The highest folder whose node_modules it may use: the root, or a workspace around that."""
        workspace = workspace_around(self.implementation.folder) if self._grants.reads_project else None
        return workspace if workspace and workspace in self.root.parents else self.root

    def import_paths(self, *first: Path) -> list[str]:
        return [*map(str, dict.fromkeys([*first, self.root, self.root / "src"]))]

    def command(self, words: Sequence[str]) -> Program:
        """Return the program that a command names. Words that name its own files are made absolute."""
        folder, executables = self.implementation.folder, [self.find_program(words[0])]
        if runtime := runtime_of(executables[0]):
            executables.append(self.find_program(runtime))
        argv = [str(executables[0])]
        for word in words[1:]:
            # `python app` names a folder, where `npm run build` and `python -m app` do not.
            is_app = argv == [str(self.python)] and os.path.isdir(folder / word)
            argv.append(str(folder / word) if is_app or os.path.isfile(folder / word) else word)
        others = [each for each in executables if each != self.python]
        return self.program(with_runtime_options(argv), folder, others)

    def program(
        self,
        argv: list[str],
        working_folder: Path,
        executables: Sequence[Path] = (),
        *,
        own_files: Sequence[Path] = (),
    ) -> Program:
        """`executables` are those that `argv` needs besides Python, and `own_files` are its host's."""
        variables = runtime_variables(executables)
        executables = [self.python, *executables]
        folders = [str(each.parent) for each in reversed(executables) if each.parent.name == "bin"]
        path = os.pathsep.join([*folders, sandbox.clean_environment(working_folder)["PATH"]])
        variables |= {"PYTHONUNBUFFERED": "1", "PATH": path}
        if argv[:2] == [str(self.python), "-m"]:
            variables["PYTHONPATH"] = os.pathsep.join(self.import_paths(self.implementation.folder))
        variables |= {name: os.environ[name] for name in self._grants.access.pass_env if name in os.environ}
        argv = self._without_old_bytecode(argv, variables)
        permissions = self._permissions(argv, executables, own_files) if self._confined else None
        return Program(self._pool, argv, self.root, working_folder, variables, permissions)

    def _without_old_bytecode(self, argv: list[str], variables: dict[str, str]) -> list[str]:
        """Change `variables`, and return `argv`, so that no Python runs bytecode from before an edit.

        `startup/sitecustomize.py` sees to that cheaply. A Python that may not run it gets no bytecode at all.
        """
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, [str(_STARTUP), variables.get("PYTHONPATH")]))
        if argv[0] != str(self.python):
            variables["PYTHONPYCACHEPREFIX"] = os.devnull
        flags = takewhile(lambda word: re.fullmatch("-[A-Za-z]+", word), argv[1:])
        if Path(argv[0]).name.startswith("python") and set("".join(flags)) & set("EIS"):
            return [argv[0], "-B", "-X", f"pycache_prefix={os.devnull}", *argv[1:]]
        return argv

    def find_program(self, word: str) -> Path:
        if word in ("python", "python3"):
            return self.python
        if self._grants.provenance is Provenance.OFFERED:
            word = str(find_for_offer(word, self.implementation, self.python, self._grants.project))
        own = self.implementation.folder / word
        installed = shutil.which(word, path=str(self.python.parent)) or shutil.which(word)
        if not (found := own if os.path.isfile(own) else installed):
            hint = "install it, or correct the command; quote a path that has spaces"
            raise ImplementationError(f"{self.implementation.label}: there is no program `{word}`", hint=hint)
        if not os.access(found, os.X_OK):
            chmod = as_command("+x", Path(found), program="chmod")
            hint = f"run {chmod}, or name its interpreter too, as in `node {Path(word).name}`"
            raise ImplementationError(f"{word} is not executable", hint=hint)
        return self._behind_shim(Path(os.path.abspath(found)))

    def _behind_shim(self, program: Path) -> Path:
        """An offer has no say in the version, and runs under the user's default one."""
        is_offered = self._grants.provenance is Provenance.OFFERED
        folder = self.implementation.folder if self._grants.reads_project else self._grants.project
        shared = shared_path(self.root, self._grants.project)
        return program_behind(program, None if is_offered else folder, shared)

    def _permissions(
        self, argv: Sequence[str], executables: Sequence[Path], own_files: Sequence[Path]
    ) -> sandbox.Permissions:
        grants, access, hidden = self._grants, self._grants.access, self._grants.hidden
        if self._grants.provenance is Provenance.OFFERED:
            # Its own programs are readable as it is, and a pyvenv.cfg beside them could name any other.
            executables = [each for each in executables if not each.is_relative_to(self.root)]
            hidden += (grants.project,) if grants.project else ()
        if grants.reads_project:
            named = [path.resolve() for path in access.allow_read]
            secrets = (path for path in secrets_below(self.root) if not path.is_symlink())
            hidden += tuple(path for path in secrets if not any(map(path.resolve().is_relative_to, named)))
        readable = [*own_files, _STARTUP, *visible_entries(self.root), *access.allow_read]
        readable += (part for executable in executables for part in files_needed_by(executable))
        if any(each.name == "node" for each in executables) and self.node_root != self.root:
            readable += hoisted_packages(self.node_root)
        # A command in a file may be a stranger's, so only one that the user typed makes its files readable.
        is_bare_command = self.implementation.command and not self.implementation.has_manifest
        if grants.provenance is Provenance.TYPED and is_bare_command:
            readable += (Path(word) for word in argv if os.path.isabs(word) and os.path.isfile(word))
        allowed = sandbox.Permissions.for_program(readable, network=access.allow_network, browse=[self.root])
        return allowed.hiding(hidden)


def _root_of(folder: Path, grants: Grants) -> Path:
    if not grants.reads_project:
        return folder
    if grants.project and folder.is_relative_to(grants.project):
        return grants.project
    return project_around(folder)
