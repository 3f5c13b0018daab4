"""The environments that this machine has built, each named by what it holds.

    built/<name>/            a virtual environment of our own Python
    built/<name>/users/      an empty file for each contract that has used it, whose time is the last use
    downloads/               uv's cache, which the environments share their files with

An environment is built under a temporary name and renamed, so it is whole or absent. Whoever uses one holds
a shared lock on its `pyvenv.cfg`, and `collect` leaves it alone for that long.
"""

import os
import shutil
import sys
import sysconfig
import threading
import time
import venv
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from symbolon_registry.artifacts.names import Digest
from symbolon_registry.environments.installer import Installer
from symbolon_registry.environments.interpreters import python_in
from symbolon_registry.environments.limits import disk_use
from symbolon_registry.environments.lock import PackagePin
from symbolon_registry.support.files import MIB, TEMPORARY_GLOB, temporary_in
from symbolon_registry.support.observer import Observer

if sys.platform != "win32":
    import fcntl

_MARK = "pyvenv.cfg"
_NO_CONTRACT = "other"
# No install takes this long, so a temporary folder of this age is what a killed process left.
_LITTER_SECONDS = 3600
_NOTABLE_BYTES = 200 * MIB


@dataclass(frozen=True)
class BuiltEnvironment:
    folder: Path

    @property
    def python(self) -> Path:
        return python_in(self.folder)

    @property
    def site_packages(self) -> Path:
        return Path(sysconfig.get_path("purelib", "venv", {"base": str(self.folder)}))


@dataclass(frozen=True)
class RemovedEnvironment:
    packages: list[str]
    """What it held, each as `name==version`."""
    size: int
    """In bytes."""


class EnvironmentCache:
    """Safe to use from many threads and processes."""

    def __init__(self, root: Path, observer: Observer, *, offline: bool) -> None:
        self.installer = Installer(root / "downloads", offline)
        self._built = root / "built"
        self._observer = observer
        self._building: defaultdict[Path, threading.Lock] = defaultdict(threading.Lock)

    def folder_for(self, pins: Sequence[PackagePin]) -> Path:
        interpreter = [sys.base_prefix, sys.version, sysconfig.get_platform()]
        return (
            self._built / Digest.of("\n".join([*interpreter, *map(PackagePin.entry, pins)]).encode()).hex[:32]
        )

    @contextmanager
    def use(self, pins: Sequence[PackagePin], user: Digest | None = None) -> Iterator[BuiltEnvironment]:
        """Yield the environment that holds `pins`, building it if need be. `user` is the contract."""
        folder = self.folder_for(pins)
        with self._building[folder]:
            while not (mark := _hold(folder, alone=False)):
                self._build(pins, folder)
        with mark:
            with suppress(OSError):  # A read-only cache is never collected.
                (folder / "users" / (user.hex if user else _NO_CONTRACT)).touch()
            yield BuiltEnvironment(folder)

    def collect(
        self, pinned: Collection[Digest], seconds: float, *, dry_run: bool
    ) -> list[RemovedEnvironment]:
        """Remove each environment that no `pinned` contract uses, and that nothing has for `seconds`."""
        removed, wanted = [], {digest.hex for digest in pinned}
        for folder in sorted(self._built.glob("[!.]*")):
            users = list(folder.glob("users/*"))
            if any(user.name in wanted or _age(user) < seconds for user in users):
                continue
            if entry := self._remove(folder, dry_run):
                removed.append(entry)
        if not dry_run:
            for litter in self._built.glob(TEMPORARY_GLOB):
                if _age(litter) > _LITTER_SECONDS:
                    shutil.rmtree(litter, ignore_errors=True)
            if self.installer.downloads.exists() and (removed or not seconds):
                self.installer.drop_downloads()
        return removed

    def _build(self, pins: Sequence[PackagePin], folder: Path) -> None:
        """If another process builds the same one meanwhile, the first to finish wins."""
        staged = temporary_in(self._built)
        try:
            venv.EnvBuilder(symlinks=os.name != "nt").create(staged)
            (staged / "users").mkdir()
            if pins:
                verb = "Installing" if self.installer.offline else "Fetching"
                self._observer.note(f"{verb} {', '.join(map(str, pins))}")
                with self._observer.task("Installing packages"):
                    self.installer.install(pins, BuiltEnvironment(staged).site_packages)
                if (size := disk_use(staged)) > _NOTABLE_BYTES:
                    self._observer.note(f"They take {size // MIB:,} MiB, which `symbolon store gc` can free")
            if folder.exists() and not (folder / _MARK).exists():
                shutil.rmtree(folder)  # A cleaner of caches has removed only some of its files.
            try:
                staged.rename(folder)
            except OSError:
                if not (folder / _MARK).exists():
                    raise
        finally:
            shutil.rmtree(staged, ignore_errors=True)

    def _remove(self, folder: Path, dry_run: bool) -> RemovedEnvironment | None:
        """Returns None for one that is in use."""
        if not (mark := _hold(folder, alone=True)):
            return None
        with mark:
            records = BuiltEnvironment(folder).site_packages.glob("*.dist-info")
            size = disk_use(folder)
            entry = RemovedEnvironment(sorted(each.stem.replace("-", "==") for each in records), size)
            if dry_run:
                return entry
            if sys.platform == "win32":
                mark.close()  # There an open file is the lock: it keeps its folder from being renamed.
            try:
                doomed = folder.rename(temporary_in(self._built))
            except PermissionError:
                return None
        shutil.rmtree(doomed, ignore_errors=True)
        return entry


def _hold(folder: Path, *, alone: bool) -> IO[bytes] | None:
    """Lock an environment until the file is closed. None if it is absent, or cannot be had `alone`."""
    with ExitStack() as stack, suppress(FileNotFoundError, NotADirectoryError, BlockingIOError):
        mark = stack.enter_context(open(folder / _MARK, "rb"))
        if sys.platform != "win32":
            fcntl.flock(mark, fcntl.LOCK_EX | fcntl.LOCK_NB if alone else fcntl.LOCK_SH)
        # It may have been removed while we waited.
        if os.path.samestat(os.fstat(mark.fileno()), (folder / _MARK).stat()):
            stack.pop_all()
            return mark
    return None


def _age(path: Path) -> float:
    with suppress(FileNotFoundError):
        return max(0, time.time() - path.stat().st_mtime)
    return 0
