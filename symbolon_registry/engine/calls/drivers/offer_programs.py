"""Finds the programs that an offer names, in its command or in a script's first line.

A process may read the installation of each of its programs. An offer is a stranger's, so it must not choose
what that is: it gets its own files, and what is installed on the PATH apart from the user's own work.
"""

import os
import shutil
from pathlib import Path

from symbolon_registry import sandbox
from symbolon_registry.engine.implementation import Implementation
from symbolon_registry.environments.programs import shared_path
from symbolon_registry.support.errors import ImplementationError


def find_for_offer(word: str, offer: Implementation, python: Path, project: Path | None) -> Path:
    """Return the program that `word` names. `python` is the interpreter that has the offer's packages."""
    own = Path(os.path.abspath(offer.folder / word))
    if own.is_relative_to(offer.folder) and os.path.isfile(own):
        return own
    system = map(Path, os.get_exec_path(sandbox.clean_environment(offer.folder)))
    folders = [python.parent, *shared_path(project), *system]
    found = shutil.which(word, path=os.pathsep.join(map(str, folders)))
    if not found or Path(found).parent not in folders:
        raise ImplementationError(
            f"{offer.label}: there is no program `{word}` that an offer may run",
            hint="it must be in the offer's folder, or in one on the PATH that lies in neither your project"
            " nor a virtual environment",
        )
    return Path(found)
