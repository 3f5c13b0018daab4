"""Describes what a confined process may reach, starting from what every program needs."""

import functools
import glob
import os
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

PACKAGE = Path(__file__).parents[1]

# Not all of /usr: container images keep applications in /usr/src, and their settings in /usr/local/etc.
SYSTEM = (
    *(
        f"{root}/{name}"
        for root in ("", "/usr", "/usr/local")
        for name in ("bin", "sbin", "lib", "lib64", "libexec", "include", "share")
    ),
    "/nix/store",
    "/dev/random",
    "/dev/urandom",
    "/dev/zero",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/etc/mime.types",
    "/etc/ssl/openssl.cnf",
    "/etc/pki/tls/openssl.cnf",
    "/etc/crypto-policies",
    *glob.glob("/etc/java*"),
    "/proc/cpuinfo",
    "/proc/meminfo",
    "/sys/devices/system/cpu",
)

_NAMES_AND_CERTIFICATES = (
    "/etc/gai.conf",
    "/etc/host.conf",
    "/etc/hosts",
    "/etc/nsswitch.conf",
    "/etc/resolv.conf",
    "/etc/services",
    "/etc/ca-certificates",
    "/etc/pki/ca-trust",
    "/etc/ssl/cert.pem",
    "/etc/ssl/certs",
)

# Not the whole prefix, which may be ~/.local or a project's own folder.
_PARTS_OF_A_PREFIX = (
    "bin",
    "lib",
    "lib64",
    "pyvenv.cfg",
    "share/zoneinfo",
    "ssl/cacert.pem",
    "ssl/cert.pem",
    "ssl/openssl.cnf",
)


@dataclass(frozen=True)
class Permissions:
    """What a confined process may reach.

    Each path is absolute and covers all that is below it. A path that does not exist grants nothing.
    """

    read: tuple[str, ...] = ()
    """To read and to run."""
    write: tuple[str, ...] = ()
    network: bool = False
    browse: tuple[str, ...] = ()
    """To list the names in, as an import needs to, but not to read."""

    @classmethod
    def for_program(
        cls, read: Iterable[Path | str], *, network: bool = False, browse: Iterable[Path] = ()
    ) -> Self:
        """Allow reading the system's programs and libraries, and the paths in `read`."""
        readable = (*SYSTEM, *(_NAMES_AND_CERTIFICATES if network else ()), *read)
        return cls(_unique(readable), (os.devnull,), network, _unique(browse))

    def writing(self, scratch: Path) -> Self:
        """Return a copy that may also write in `scratch`."""
        return replace(self, write=_unique((*self.write, scratch)))

    def hiding(self, hidden: Iterable[Path]) -> Self:
        """Return a copy that cannot read below `hidden`, except for paths there that are allowed by name.

        Landlock cannot subtract, so a folder that holds a hidden path is replaced by its other entries.
        """
        secrets = {path.resolve() for path in hidden if path.exists()}
        around = {parent for path in secrets for parent in path.parents}
        read, browse = [], list(self.browse)
        pending = [Path(path).resolve() for path in self.read]
        while pending:
            if (path := pending.pop()) in around:
                browse.append(str(path))
                pending += (entry for entry in path.iterdir() if not entry.is_symlink())
            elif path not in secrets:
                read.append(path)
        return replace(self, read=_unique(read), browse=_unique(browse))

    def to_json(self) -> dict[str, Any]:
        return dict(vars(self))

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(tuple(data["read"]), tuple(data["write"]), data["network"], tuple(data["browse"]))


def _unique(paths: Iterable[Path | str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(os.path.abspath, paths)))


def installation(prefix: Path | str) -> list[Path]:
    """List the folders of programs and libraries under an installation's `prefix`."""
    return [Path(prefix, part) for part in _PARTS_OF_A_PREFIX]


def contract_permissions(folder: Path, scratch: Path, *packages: str) -> Permissions:
    """Let contract code read this interpreter, `folder` and its `packages`, and write `scratch`."""
    return Permissions.for_program((*_this_interpreter(), folder, *packages)).writing(scratch)


@functools.cache
def _this_interpreter() -> tuple[str, ...]:
    """List the paths of Python, its packages and Symbolon, without the rest of an editable checkout."""
    prefixes = {sys.prefix, sys.exec_prefix, sys.base_prefix, sys.base_exec_prefix}
    parts = [part for prefix in sorted(prefixes) for part in installation(prefix)]
    paths = (os.path.realpath(sys.executable), *parts, *package_folders(), PACKAGE)
    return _unique(path for path in map(str, paths) if os.path.exists(path))


def package_folders() -> list[str]:
    """List the folders on this process's import path that packages were installed into."""
    return [entry for entry in sys.path if entry and any(Path(entry).glob("*.dist-info"))]
