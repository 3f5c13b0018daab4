"""Changes a file of an author's without losing what another command or an editor wrote to it meanwhile."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from symbolon_registry.artifacts.names import Digest
from symbolon_registry.support.files import locked, read_if_present, write_file

if sys.platform != "win32":
    import fcntl


def replace_if_unchanged(path: Path, old: bytes | None, new: bytes | None) -> bool:
    """Give `path` the content `new` if it still has `old`. None stands for no file.

    On False the caller reads the file again, and works its change out anew. So the lock is held only for a
    moment, however long that work takes.
    """
    with _locked_folder(path.resolve().parent):
        if read_if_present(path) != old:
            return False
        if new is None:
            path.unlink(missing_ok=True)
        elif new != old:
            write_file(path, new)
    return True


@contextmanager
def _locked_folder(folder: Path) -> Iterator[None]:
    """No lock file goes into the folder, where it would become part of the contract."""
    if sys.platform == "win32":  # Windows cannot lock a folder, so a temporary file stands for it.
        with locked(Path(tempfile.gettempdir(), f"{Digest.of(bytes(folder)).hex}.lock"), str(folder)):
            yield
    else:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)
