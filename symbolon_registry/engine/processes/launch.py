"""Turns a new process into a worker or a program.

It reads what to become from its standard input, so the supervisor never sees that.
"""

import json
import os
import pkgutil
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from pathlib import Path
from typing import NoReturn, Self

from symbolon_registry import sandbox
from symbolon_registry.support.errors import SymbolonError

_LENGTH_BYTES = 8
_WORKER = "symbolon_registry.engine.worker.main:work"


class Preload(IntEnum):
    """What the supervisor imports for the children that it forks later. Each includes the one before."""

    NOTHING = 0
    PYDANTIC = 1
    HYPOTHESIS = 2


@dataclass(frozen=True)
class Launch:
    argv: list[str] | None
    """The program to run, or None for a worker."""
    env: dict[str, str]
    cwd: str
    permissions: sandbox.Permissions | None

    @classmethod
    def of_worker(cls, contract: Path, scratch: Path, site_packages: str | None, *, confined: bool) -> Self:
        """Make the launch of a worker for the contract that is unpacked in the folder `contract`."""
        packages = [site_packages] if site_packages else []
        permissions = sandbox.contract_permissions(contract, scratch, *packages) if confined else None
        return cls(None, sandbox.clean_environment(scratch), str(scratch), permissions)

    def encode(self) -> bytes:
        body = json.dumps(
            [self.argv, self.env, self.cwd, self.permissions and self.permissions.to_json()]
        ).encode()
        return len(body).to_bytes(_LENGTH_BYTES) + body

    @classmethod
    def read(cls) -> Self:
        argv, env, cwd, permissions = json.loads(_read_exactly(int.from_bytes(_read_exactly(_LENGTH_BYTES))))
        return cls(argv, env, cwd, permissions and sandbox.Permissions.from_json(permissions))


def _read_exactly(size: int) -> bytes:
    """Read from standard input without a buffer, since what follows belongs to the program."""
    received = b""
    while len(received) < size and (more := os.read(0, size - len(received))):
        received += more
    return received


def main() -> NoReturn:
    """Confine this new process, and turn it into what its `Launch` asks for."""
    status = 126
    try:
        launch = Launch.read()
        os.chdir(launch.cwd)
        os.environ.clear()
        os.environ.update(launch.env)
        tempfile.tempdir = None
        sys.dont_write_bytecode = True
        work = pkgutil.resolve_name(_WORKER) if launch.argv is None else partial(_execute, launch.argv)
        sandbox.limit_resources()
        if launch.permissions:
            sandbox.confine(launch.permissions)
        status = work()
    except BaseException as error:
        cause = error.message if isinstance(error, SymbolonError) else f"{type(error).__name__}: {error}"
        os.write(2, f"{cause}\n".encode(errors="replace"))
    finally:
        os._exit(status)


def _execute(argv: list[str]) -> int:
    if sys.platform == "win32":
        return subprocess.call(argv)
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    return os.execv(argv[0], argv)
