"""The two ways to get a new process: forked by the supervisor or, where that is not safe, spawned."""

import os
import signal
import site
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from symbolon_registry import sandbox
from symbolon_registry.engine.processes.budget import note_waiting_for
from symbolon_registry.engine.processes.forking import can_fork
from symbolon_registry.engine.processes.launch import Preload
from symbolon_registry.engine.processes.usage import Usage, usage_of
from symbolon_registry.support.errors import SymbolonError

# These processes are short-lived and allocate much, so frequent collections would cost a tenth of their time.
_START = (
    "import gc; gc.set_threshold(100_000); from symbolon_registry.engine.processes.{} import main; main()"
)

Streams = tuple[int, int, int]


class EngineError(SymbolonError):
    """The engine's own processes failed, which says nothing about any contract."""

    code = "engine_failed"
    hint = (
        "Symbolon may be damaged, or older than this Python or one of its packages; install it again,"
        " in its newest release"
    )


class Handle(Protocol):
    def be_timed(self) -> None:
        """Tell the calling thread's stopwatch that the thread waits for this process."""

    def wait(self, timeout: float | None) -> int | None:
        """The exit status, negative for a signal. None if the process still runs after `timeout`."""

    def stop(self) -> int:
        """End the process and its descendants, and return its exit status."""


class Launcher(Protocol):
    can_poll: bool
    """Whether pipes can be polled here, as they can wherever there is `fork`."""

    def start(self, streams: Streams) -> Handle:
        """A process that has copies of these descriptors as its streams, and waits for its `Launch`."""

    def preload(self, wanted: Preload) -> None:
        """Begin the imports that workers will need. It only saves time, and does not wait for them."""

    def is_alive(self) -> bool: ...

    def close(self) -> None: ...


def open_launcher(root: Path) -> Launcher:
    """Choose the launcher for this system. `root` is the engine's temporary folder."""
    return _Forking(root) if can_fork() else _Spawning(root)


def _python(module: str, root: Path, streams: Streams) -> subprocess.Popen[bytes]:
    """Run one of our modules in this interpreter, with our packages and a clean environment."""
    elsewhere = [entry for entry in sandbox.package_folders() if entry not in site.getsitepackages()]
    env = sandbox.clean_environment(root) | {"PYTHONPATH": os.pathsep.join(elsewhere)}
    del env["PYTHONDONTWRITEBYTECODE"]
    return subprocess.Popen(
        # Not -I, which would also ignore the fixed hash seed.
        [sys.executable, "-P", "-s", "-c", _START.format(module), root],
        stdin=streams[0],
        stdout=streams[1],
        stderr=streams[2],
        cwd=root,
        env=env | {"HYPOTHESIS_NO_PLUGINS": "1", "PYDANTIC_DISABLE_PLUGINS": "__all__"},
        start_new_session=True,
    )


class _Forking:
    can_poll = True

    def __init__(self, root: Path) -> None:
        self._control, theirs = socket.socketpair()
        with theirs:
            streams = (theirs.fileno(), subprocess.DEVNULL, subprocess.PIPE)
            self._supervisor = _python("supervisor", root, streams)
        self._lock = threading.Lock()
        self._last_words: str | None = None

    def start(self, streams: Streams) -> Handle:
        lifeline, theirs = socket.socketpair()
        # If the supervisor is gone, the handle says so.
        with theirs, self._lock, suppress(OSError):
            socket.send_fds(self._control, [bytes([Preload.NOTHING])], [theirs.fileno(), *streams])
        return _Forked(lifeline, self)

    def preload(self, wanted: Preload) -> None:
        with self._lock, suppress(OSError):
            self._control.send(bytes([wanted]))

    def is_alive(self) -> bool:
        return self._supervisor.poll() is None

    def close(self) -> None:
        with self._lock:
            if self._last_words is None:
                with suppress(OSError):  # To close it is not enough while a forked child holds a copy.
                    self._control.shutdown(socket.SHUT_WR)
                self._control.close()
                _, complaint = self._supervisor.communicate()
                self._last_words = complaint.decode(errors="replace").strip().rpartition("\n")[2]

    def failure(self) -> EngineError:
        self.close()
        cause = self._last_words or f"exit status {self._supervisor.returncode}"
        was_killed = self._supervisor.returncode == -signal.SIGKILL
        hint = "it was killed, perhaps for want of memory; run the command again" if was_killed else None
        return EngineError(f"the process that supervises contract code has ended: {cause}", hint=hint)


class _Forked:
    """The supervisor sends two lines: the child's id, and at its end its exit status and its CPU time."""

    def __init__(self, lifeline: socket.socket, launcher: _Forking) -> None:
        self.has_ended = False
        self._lifeline = lifeline
        self._launcher = launcher
        self._heard = b""

    def be_timed(self) -> None:
        if not self._heard and not self.has_ended:
            self._listen(0)
        note_waiting_for(self)

    def usage(self) -> Usage:
        match self._heard.split():
            case [pid]:
                return usage_of(int(pid))
            case [_, _, cpu_seconds]:
                return Usage(float(cpu_seconds), cpu_seconds_of_ended=float(cpu_seconds))
            case _:
                return Usage(runnable={0})  # The supervisor has yet to fork it, so it has no id.

    def wait(self, timeout: float | None) -> int | None:
        while not self.has_ended:
            if not self._listen(timeout):
                return None
        if self._heard.count(b"\n") < 2:
            raise self._launcher.failure()
        return int(self._heard.split()[1])

    def _listen(self, timeout: float | None) -> bool:
        """Return False if the supervisor says nothing within `timeout`."""
        self._lifeline.settimeout(timeout)
        try:
            more = self._lifeline.recv(256)
        except (TimeoutError, BlockingIOError):
            return False
        except OSError:
            more = b""
        self._heard += more
        if not more or self._heard.count(b"\n") == 2:
            self.has_ended = True
            self._lifeline.close()
        return True

    def stop(self) -> int:
        with suppress(OSError):
            self._lifeline.shutdown(socket.SHUT_WR)
        return self.wait(None) or 0


class _Spawning:
    can_poll = False

    def __init__(self, root: Path) -> None:
        self._root = root

    def start(self, streams: Streams) -> Handle:
        return _Spawned(_python("launch", self._root, streams))

    def preload(self, wanted: Preload) -> None:
        """Each process makes its own imports."""

    def is_alive(self) -> bool:
        return True

    def close(self) -> None:
        """Each process is stopped by the job that started it."""


class _Spawned:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self._process = process
        self.has_ended = False

    def be_timed(self) -> None:
        note_waiting_for(self)

    def usage(self) -> Usage:
        return Usage() if self.has_ended else usage_of(self._process.pid)

    def wait(self, timeout: float | None) -> int | None:
        try:
            self._process.wait(timeout)
        except subprocess.TimeoutExpired:
            return None
        return self.stop()

    def stop(self) -> int:
        if not self.has_ended and sys.platform != "win32":
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self.has_ended = True
        self._process.kill()
        return self._process.wait()
