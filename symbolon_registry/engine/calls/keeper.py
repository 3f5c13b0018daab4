"""Keeps a resident, with the engine and the folders that it needs, inside a program that is not ours.

Such a program may fork, handle signals, and outlive the engine's supervisor or its temporary folder.
"""

import ctypes
import os
import threading
import weakref
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, suppress

from symbolon_registry.engine.calls.resident import CLOSED, Resident
from symbolon_registry.engine.processes.launchers import EngineError
from symbolon_registry.engine.protocol import Breached, Reply
from symbolon_registry.support.errors import FileSystemError

OpenResident = Callable[[], AbstractContextManager[Resident]]


class Keeper:
    """Opens a resident at once, and another in a forked child or after the engine itself has failed."""

    _is_in_call: bool

    def __init__(self, open_resident: OpenResident) -> None:
        self._open_resident = open_resident
        self._is_closed = False
        self._reset()
        _KEEPERS.add(self)
        self._open()

    def call(self, input_json: str) -> Reply:
        with self._lock:
            if self._is_closed:
                return CLOSED
            if self._is_in_call:
                return Breached("was called by a signal handler in the middle of another call")
            try:
                self._is_in_call = True
                return (self._resident or self._open()).call(input_json)
            except (EngineError, OSError) as error:
                self._release()
                if isinstance(error, OSError) and error.errno:  # One without may be a signal handler's own.
                    raise FileSystemError.of(error) from error
                raise
            finally:
                self._is_in_call = False
                if self._is_closed:
                    self._release()

    def close(self) -> None:
        """End every process. If a signal handler does this during a call, the call ends them instead."""
        self._is_closed = True
        if resident := self._resident:
            resident.give_up()
        with self._lock:
            if not self._is_in_call:
                self._release()

    def disown(self) -> None:
        """Leave to the parent, in a forked child, the processes and the folders that it goes on using."""
        # Never freed, even as Python ends: to free a generator is to run its `finally`, which ends them.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._resources))
        self._reset()

    def _reset(self) -> None:
        self._lock = threading.RLock()
        self._is_in_call = False
        self._resources = ExitStack()
        self._resident: Resident | None = None

    def _open(self) -> Resident:
        self._resident = resident = self._resources.enter_context(self._open_resident())
        return resident

    def _release(self) -> None:
        self._resident = None
        with suppress(EngineError):  # The processes have ended with their supervisor.
            self._resources.close()


_KEEPERS: weakref.WeakSet[Keeper] = weakref.WeakSet()


def _disown_all() -> None:
    for keeper in _KEEPERS:
        keeper.disown()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_all)
