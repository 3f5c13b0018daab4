"""Writes that a crash cannot leave half done, and locks between processes.

Everything is first made under a name that ends in `.tmp` and starts with a dot, then renamed. Readers
never look at such names, so what a killed process leaves behind is only litter.
"""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from symbolon_registry.support.errors import BusyError, FileSystemError, LimitError
from symbolon_registry.support.waiting import Wait

LOCK_WAIT_SECONDS = 120.0
MIB = 1 << 20
TEMPORARY_GLOB = ".symbolon-*.tmp"


def temporary_in(folder: Path) -> Path:
    """An unused name in `folder`, for something that will be renamed into place."""
    return folder / TEMPORARY_GLOB.replace("*", os.urandom(8).hex())


def write_file(
    path: Path, content: bytes | Iterable[bytes], *, mode: int | None = None, durable: bool = True
) -> None:
    """Replace `path` in one step. A link is followed, and an existing file keeps its mode and owner.

    `durable=False` skips the wait for the disk, for what can be made again.
    """
    path = Path(os.path.realpath(path))
    old = None
    with suppress(FileNotFoundError):
        old = path.stat()
    if old and mode is None:
        mode = stat.S_IMODE(old.st_mode)
    with _staged(path, content, mode, durable) as staged:
        if old and os.name == "posix":
            with suppress(OSError):  # Under sudo, a server's token file must stay the server's.
                os.chown(staged, old.st_uid, old.st_gid)
        os.replace(staged, path)


def create_file(path: Path, content: bytes | Iterable[bytes], *, mode: int | None = None) -> bool:
    """Write `path` in one step unless it exists. Returns whether this call wrote it."""
    with _staged(path, content, mode, durable=True) as staged:
        try:
            os.link(staged, path)
        except FileExistsError:
            return False
    return True


@contextmanager
def _staged(path: Path, content: bytes | Iterable[bytes], mode: int | None, durable: bool) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    staged = temporary_in(path.parent)
    try:
        with open(staged, "xb", opener=lambda name, flags: os.open(name, flags, mode or 0o666)) as file:
            if mode is not None:
                staged.chmod(mode)
            file.writelines([content] if isinstance(content, bytes) else content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        yield staged
        if durable:
            sync_folder(path.parent)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        with suppress(OSError):
            staged.unlink()


def sync_folder(folder: Path) -> None:
    """Wait until the names in `folder` are on the disk. Windows has no call for that."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def read_if_present(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None


def refuse_broken_link(missing: Path) -> None:
    """Raise if a path seems missing only because a link on the way leads nowhere, as to an absent disk."""
    for place in (missing, *missing.parents):
        if place.exists():
            return
        if place.is_symlink():
            message = f"{place} is a link to {os.readlink(place)}, which is not there"
            raise FileSystemError(message, hint="mount its disk, or remove the link")


def is_replaceable(path: Path, start: bytes) -> bool:
    """Whether an output may go to `path`: nothing is there, or an empty file, or one with this `start`."""
    if not path.is_file():
        return not path.exists()
    with path.open("rb") as file:
        return file.read(len(start)) in (b"", start)


def read_at_most(path: Path, limit: int, what: str) -> bytes:
    """Read a file, refusing one of more than `limit` bytes. `what` names the kind of file in the error."""
    with path.open("rb") as file:
        content = file.read(limit + 1)
    if len(content) > limit:
        raise LimitError(f"{path}: larger than {limit // MIB} MiB, the limit for {what}")
    return content


@contextmanager
def locked(path: Path, what: str) -> Iterator[None]:
    """Hold the lock file `path`. The system releases it if the process dies."""
    import filelock

    path.parent.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(path)
    wait = Wait(f"{what}, which another process has locked")
    while True:
        with suppress(filelock.Timeout):
            lock.acquire(timeout=0.1, poll_interval=0.01)
            break
        wait.check()
        if wait.seconds > LOCK_WAIT_SECONDS:
            raise BusyError(f"{what} stayed locked by another process for {LOCK_WAIT_SECONDS:g} s")
    try:
        yield
    finally:
        lock.release()
