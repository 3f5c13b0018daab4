"""An index's files in a folder of this machine, or of a shared file system that has locks."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from pathlib import Path

from symbolon_registry.index.layout import Rewrite, limit_of, require_within
from symbolon_registry.support.errors import FileSystemError
from symbolon_registry.support.files import (
    TEMPORARY_GLOB,
    locked,
    refuse_broken_link,
    sync_folder,
    write_file,
)

LOCK = ".symbolon-index.lock"


class FolderFiles:
    """A folder's files. Writers hold a lock for one file at a time; readers need none, as writes rename."""

    remote = False

    def __init__(self, root: Path) -> None:
        self.url = str(root)
        self._root = root

    def read(self, path: str) -> bytes | None:
        with translating_os_errors():
            try:
                with (self._root / path).open("rb") as file:
                    size = os.fstat(file.fileno()).st_size
                    require_within(size, limit_of(path), file.name)
                    return file.read(size)
            except (FileNotFoundError, NotADirectoryError):
                refuse_broken_link(self._root / path)
                return None

    def exists(self, path: str) -> bool:
        with translating_os_errors():
            return (self._root / path).is_file()

    def paths(self, prefix: str) -> Iterator[str]:
        with translating_os_errors():
            yield from self._paths_below(prefix, frozenset())

    def forget(self, path: str) -> bool:
        return False

    def require_writable(self) -> None:
        """A folder's permissions are the system's to judge, at the write."""

    def update(self, path: str, change: Rewrite) -> None:
        with translating_os_errors(), locked(self._root / LOCK, f"the index {self.url}"):
            old = self.read(path)
            if (new := change(old)) != old:
                require_within(len(new), limit_of(path), f"{self.url}/{path}")
                _make_durably((self._root / path).parent)
                write_file(self._root / path, new)

    def discard(self, path: str) -> None:
        # Under the lock, so that the folder does not go from under a write.
        with suppress(OSError), locked(self._root / LOCK, f"the index {self.url}"):
            (shutil.rmtree if path.endswith("/") else os.unlink)(self._root / path)

    def close(self) -> None:
        """Nothing is kept open."""

    def _paths_below(self, prefix: str, entered: frozenset[str]) -> Iterator[str]:
        """Links are followed, as reads follow them. `entered` has the real folders above, to end a loop."""
        folder = self._root / prefix
        if (real := os.path.realpath(folder)) in entered:
            return
        try:
            entries = list(os.scandir(folder))
        except FileNotFoundError:
            refuse_broken_link(folder)
            return
        for entry in entries:
            if entry.is_symlink() and not entry.name.startswith("."):  # An editor's lock is such a link.
                refuse_broken_link(Path(entry.path))
            if entry.is_dir():
                yield from self._paths_below(f"{prefix}{entry.name}/", entered | {real})
            elif entry.name != LOCK and not fnmatch(entry.name, TEMPORARY_GLOB):
                yield prefix + entry.name


def _make_durably(folder: Path) -> None:
    if not folder.is_dir():
        _make_durably(folder.parent)
        folder.mkdir()
        sync_folder(folder.parent)


@contextmanager
def translating_os_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FileSystemError.of(error) from None
