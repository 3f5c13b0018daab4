"""Finds the real program behind a version manager's shim.

A shim cannot work in the sandbox: it reads the manager's settings in the user's home, beside such things as
`~/.cargo/credentials.toml`. So the manager is asked beforehand, unconfined, and only its answer runs.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

from symbolon_registry.environments.interpreters import interpreter_of
from symbolon_registry.support.errors import ImplementationError

_MOST_SECONDS = 60
_NO_DOWNLOADS = {"RUSTUP_AUTO_INSTALL": "0", "MISE_AUTO_INSTALL": "0", "MISE_OFFLINE": "1"}
# The last line of a shim by asdf, or by rbenv and the managers that copy it.
_HANDING_OVER = re.compile(rb'^exec (?:"([^"]+)"|(\S+)) exec ', re.MULTILINE)


def program_behind(program: Path, project: Path | None) -> Path:
    """Return what `program` stands for in the folder `project`, which is itself unless it is a shim.

    `program` may be run unconfined, so it must be the user's own. The project may be a stranger's, and its
    files can name any code as their version. So there the manager is only asked `which`, which runs none.
    """
    nowhere = Path(program.anchor)
    if manager := _manager_of(program):
        # Volta fetches what a project pins, and runs the project's hooks to do so.
        folder = project if project and manager.name != "volta" else nowhere
        if found := _ask(program, [str(manager), "which", program.name], folder):
            return found
    if program.name == "node" and (manager or interpreter_of(program)):
        return _ask(program, [str(program), "--print", "process.execPath"], nowhere) or program
    return program


def _manager_of(program: Path) -> Path | None:
    target, rustup = program.resolve(), program.with_name("rustup")
    if target.name == "volta-shim":
        return target.with_name("volta")
    if target.name == "mise" and program.name != "mise":
        return target
    if program != rustup and rustup.exists() and rustup.samefile(program):  # It may be a hard link.
        return rustup
    if program.parent.name == "shims" and interpreter_of(program):
        line = _HANDING_OVER.search(program.read_bytes())
        if line and (manager := shutil.which(os.fsdecode(line[1] or line[2]))):
            return Path(manager).absolute()
    return None


def _ask(shim: Path, command: list[str], folder: Path) -> Path | None:
    """Return the program whose path `command` prints, if it prints one. Raise if it fails."""
    try:
        answer = subprocess.run(
            command,
            cwd=folder,
            env=os.environ | _NO_DOWNLOADS | {"PWD": str(folder)},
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
    path = Path(os.fsdecode(answer.stdout.strip().rpartition(b"\n")[2]))
    return path if path.is_absolute() and os.path.isfile(path) else None
