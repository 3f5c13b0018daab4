"""Limits what packages may unpack to. A wheel is a zip file, so its own size says little about that.

uv unpacks each wheel into a folder of its cache while it fetches it. Those folders are measured as they grow.
"""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from symbolon_registry.environments.errors import PackageError
from symbolon_registry.support.errors import UsageError
from symbolon_registry.support.files import MIB

VARIABLE = "SYMBOLON_MAX_WHEEL_MIB"
MAX_WHEEL_MIB = 4096
WHEELS_AT_THE_LIMIT = 4
"""All the wheels of one environment may take as much as so many of the largest."""

_BLOCK = 4096
_SECONDS_BETWEEN_CHECKS = 0.2


class UnpackingWatch:
    """Watches the folders that appear in uv's cache, `downloads`, while `packages` are installed."""

    def __init__(self, downloads: Path, packages: str) -> None:
        self._downloads = downloads
        self._packages = packages
        self._most = _wheel_limit()
        self._earlier = self._folders()
        self._next_check = 0.0
        self._refused: list[Path] = []

    def check_now_and_then(self) -> None:
        """Spend at most a fifth of the time on measuring."""
        if (started := time.monotonic()) >= self._next_check:
            self.check()
            took = time.monotonic() - started
            self._next_check = time.monotonic() + max(_SECONDS_BETWEEN_CHECKS, 4 * took)

    def check(self) -> None:
        sizes = {folder: disk_use(folder) for folder in self._folders() - self._earlier}
        if too_large := [folder for folder, size in sizes.items() if size > self._most]:
            self._refused = too_large
            raise self._exceeded(self._most, "one wheel")
        if sum(sizes.values()) > WHEELS_AT_THE_LIMIT * self._most:
            self._refused = list(sizes)
            raise self._exceeded(WHEELS_AT_THE_LIMIT * self._most, "all wheels together")

    def discard(self) -> bool:
        """Once uv has ended, remove the folders that were past a limit. Returns whether there were any."""
        # uv may have renamed a folder between the last check and its end.
        if self._refused:
            with suppress(PackageError):
                self.check()
        for folder in self._refused:
            shutil.rmtree(folder, ignore_errors=True)
        return bool(self._refused)

    def _folders(self) -> set[Path]:
        """Those that are being unpacked, and those that are whole."""
        return {*self._downloads.glob(".tmp*"), *self._downloads.glob("archive-v*/*")}

    def _exceeded(self, limit: int, scope: str) -> PackageError:
        return PackageError(
            f"{self._packages} cannot be installed: the limit for {scope} is {limit // MIB:,} MiB, unpacked",
            hint=f"if you trust these packages, raise the limit with {VARIABLE}",
        )


def disk_use(folder: Path) -> int:
    """Count bytes, and at least a block for each file and folder, so that many empty ones count too."""
    total = 0
    for parent, _, names in os.walk(folder):
        total += _BLOCK
        for name in names:
            with suppress(FileNotFoundError):
                total += max(_BLOCK, os.lstat(os.path.join(parent, name)).st_size)
    return total


def _wheel_limit() -> int:
    setting = os.environ.get(VARIABLE) or str(MAX_WHEEL_MIB)
    if not setting.isdecimal():
        raise UsageError(f"{VARIABLE} is `{setting:.40}`, which is no whole number of MiB")
    return int(setting) * MIB
