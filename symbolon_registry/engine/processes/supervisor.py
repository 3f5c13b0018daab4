"""The process that forks every child, and imports pydantic and Hypothesis once, if they will be needed.

A message is one byte, a `Preload`. A request for a child comes with four descriptors: a lifeline, and the
child's three standard streams. When the engine shuts the lifeline, or dies, the child is killed. Its id is
sent back at once. Its exit status and CPU time follow only when its whole process group is gone.
"""

import gc
import importlib
import os
import selectors
import signal
import socket
import sys
from contextlib import suppress
from functools import cache
from resource import struct_rusage

from symbolon_registry import sandbox
from symbolon_registry.engine.processes import launch
from symbolon_registry.engine.processes.launch import Preload
from symbolon_registry.engine.processes.scratch import remove_tree

_MOST_DESCRIPTORS = 1 << 14


class Supervisor:
    def __init__(self, control: socket.socket) -> None:
        self._control = control
        self._has_hypothesis = False
        self._lifelines: dict[int, socket.socket] = {}
        self._selector = selectors.PollSelector()
        self._wakeup, wake = os.pipe()
        os.set_blocking(wake, False)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda number, frame: None)
        self._selector.register(control, selectors.EVENT_READ)
        self._selector.register(self._wakeup, selectors.EVENT_READ)

    def serve(self) -> None:
        try:
            while all(self._handle(key) for key, _ in self._selector.select()):
                self._reap()
        finally:
            for pid in list(self._lifelines):
                self._finish(pid)

    def _handle(self, key: selectors.SelectorKey) -> bool:
        if key.fileobj is self._control:
            return self._obey()
        if key.fd == self._wakeup:
            os.read(self._wakeup, 4096)
        else:
            self._finish(key.data)
        return True

    def _obey(self) -> bool:
        """Act on the engine's next message. Returns False once there are no more."""
        message, descriptors, _, _ = socket.recv_fds(self._control, 1, 4)
        if not message:
            return False
        if message[0] >= Preload.PYDANTIC:
            _for_all_children("main")
            _for_all_children("warm_up:warm_up_models")
        if message[0] >= Preload.HYPOTHESIS:
            _for_all_children("property_jobs")
            self._has_hypothesis = True
        if message[0] == Preload.NOTHING:
            self._fork(*descriptors)
            # Warm up after the fork: the first child only inspects, so it need not wait for this.
            if self._has_hypothesis:
                _for_all_children("property_jobs:warm_up")
        return True

    def _fork(self, lifeline: int, *streams: int) -> None:
        if (pid := os.fork()) == 0:
            os.setsid()
            sandbox.die_with_parent()
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            for number, stream in enumerate(streams):
                os.dup2(stream, number)
            # The limit may be "unlimited", which is no C int. Our descriptors have the lowest numbers.
            os.closerange(3, _MOST_DESCRIPTORS)
            launch.main()
        for stream in streams:
            os.close(stream)
        self._lifelines[pid] = socket.socket(fileno=lifeline)
        self._selector.register(self._lifelines[pid], selectors.EVENT_READ, pid)
        with suppress(OSError):
            self._lifelines[pid].sendall(b"%d\n" % pid)

    def _reap(self) -> None:
        with suppress(ChildProcessError):
            while (ended := os.wait4(-1, os.WNOHANG))[0]:
                if ended[0] in self._lifelines:
                    self._finish(*ended)

    def _finish(self, pid: int, status: int | None = None, usage: struct_rusage | None = None) -> None:
        if status is None or usage is None:
            os.kill(pid, signal.SIGKILL)
            _, status, usage = os.wait4(pid, 0)
        # End its descendants too. The system does not reuse a group's id while any member is left.
        with suppress(ProcessLookupError, PermissionError, ChildProcessError):
            os.killpg(pid, signal.SIGKILL)
            while os.waitpid(-pid, 0):
                pass
        with self._lifelines.pop(pid) as lifeline, suppress(OSError):
            self._selector.unregister(lifeline)
            cpu_seconds = usage.ru_utime + usage.ru_stime
            lifeline.sendall(b"%d %f\n" % (os.waitstatus_to_exitcode(status), cpu_seconds))


@cache
def _for_all_children(name: str) -> None:
    """Import one of the worker's modules or, given `module:function`, call that function too."""
    # Frozen objects are never visited. Otherwise each child's first collection would copy every page.
    gc.freeze()
    module, _, function = name.partition(":")
    loaded = importlib.import_module(f"symbolon_registry.engine.worker.{module}")
    if function:
        getattr(loaded, function)()
    importlib.import_module("symbolon_registry.engine.worker.imports").installed_modules()
    gc.freeze()


def main() -> None:
    sandbox.adopt_orphans()
    sandbox.probe()  # So that no child has to load the sandbox.
    try:
        Supervisor(socket.socket(fileno=os.dup(0))).serve()
    finally:
        # Only this process is left to do it if the engine was killed.
        remove_tree(sys.argv[1])
    os._exit(0)
