"""Finds the real program behind a version manager's shim.

A shim cannot work in the sandbox: it reads the manager's settings in the user's home, beside such things as
`~/.cargo/credentials.toml`. So the manager is asked beforehand, unconfined, and only its answer runs.
The project may be a stranger's, so the manager sees neither its files nor its folders on the PATH.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from symbolon_registry.environments.programs import interpreter_of
from symbolon_registry.environments.version_files import plain_version_files
from symbolon_registry.support.errors import ImplementationError

_MOST_SECONDS = 60
_NO_DOWNLOADS = {"RUSTUP_AUTO_INSTALL": "0", "MISE_AUTO_INSTALL": "0", "MISE_OFFLINE": "1"}
# The last line of a shim by asdf, or by rbenv and the managers that copy it.
_HANDING_OVER = re.compile(rb'^exec (?:"([^"]+)"|(\S+)) exec ', re.MULTILINE)


def program_behind(program: Path, project: Path | None, shared: Sequence[Path]) -> Path:
    """Return what `program` stands for in the folder `project`, which is itself unless it is a shim.

    `shared` is the part of the PATH that is the user's own. Nothing outside it is taken for a shim.
    """
    if program.parent not in shared:
        return program
    path = os.pathsep.join(map(str, shared))
    if manager := _manager_of(program, path):
        versions = plain_version_files(project) if project else {}
        if found := _ask(program, [str(manager), "which", program.name], path, versions):
            return found
    if program.name == "node" and (manager or interpreter_of(program)):
        return _ask(program, [str(program), "--print", "process.execPath"], path, {}) or program
    return program


def _manager_of(program: Path, path: str) -> Path | None:
    target, rustup = program.resolve(), program.with_name("rustup")
    if target.name == "volta-shim":
        return target.with_name("volta")
    if target.name == "mise" and program.name != "mise":
        return target
    if program != rustup and rustup.exists() and rustup.samefile(program):  # It may be a hard link.
        return rustup
    if program.parent.name == "shims" and interpreter_of(program):
        line = _HANDING_OVER.search(program.read_bytes())
        if line and (manager := shutil.which(os.fsdecode(line[1] or line[2]), path=path)):
            return Path(manager).absolute()
    return None


def _ask(shim: Path, command: list[str], path: str, files: Mapping[str, str]) -> Path | None:
    """Run `command` in a new folder that holds `files`. Return the program that it names, if any."""
    try:
        # A manager reads every folder above too, and anyone may write to the one for temporary files.
        with TemporaryDirectory(prefix=".symbolon-", dir=Path.home()) as folder:
            for name, text in files.items():
                Path(folder, name).write_text(text, "utf-8")
            answer = subprocess.run(
                command,
                cwd=folder,
                env=os.environ | _NO_DOWNLOADS | {"PWD": folder, "PATH": path},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_MOST_SECONDS,
                check=True,
            )
    except (OSError, subprocess.SubprocessError) as error:
        said = (getattr(error, "stderr", None) or b"").decode(errors="replace") or str(error)
        raise ImplementationError(
            f"{shim} is a shim, and does not say which program it stands for: {' '.join(said.split()):.300}",
            hint="have your version manager install that version, or put the real program first on the PATH",
        ) from None
    found = Path(os.fsdecode(answer.stdout.strip().rpartition(b"\n")[2]))
    return found if found.is_absolute() and os.path.isfile(found) else None
