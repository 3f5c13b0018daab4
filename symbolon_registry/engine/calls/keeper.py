"""Keeps loaded code, with the engine and the folders that it needs, inside a program that is not ours.

Such a program may fork, handle signals, and outlive the engine's supervisor or its temporary folder.
"""

import ctypes
import os
import threading
import weakref
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, suppress
from typing import Any

from symbolon_registry.engine.calls.exceptions import Breach
from symbolon_registry.engine.calls.loaded_code import LoadedCode
from symbolon_registry.engine.calls.pipeline import Answered
from symbolon_registry.engine.calls.resident import CLOSED
from symbolon_registry.engine.processes.launchers import EngineError
from symbolon_registry.engine.protocol import Raised
from symbolon_registry.support.errors import FileSystemError

OpenCode = Callable[[], AbstractContextManager[LoadedCode]]


class Keeper:
    """Loads the code at once, and again in a forked child or after the engine itself has failed."""

    _is_in_call: bool

    def __init__(self, open_code: OpenCode) -> None:
        self._open_code = open_code
        self._is_closed = False
        self._reset()
        _KEEPERS.add(self)
        self._open()

    def call(self, value: Any) -> Answered | Raised:
        with self._lock:
            if self._is_closed:
                raise Breach(CLOSED)
            if self._is_in_call:
                raise Breach("was called by a signal handler in the middle of another call")
            try:
                self._is_in_call = True
                return (self._code or self._open()).call(value)
            except (EngineError, OSError) as error:
                self._release()
                # An OSError with no errno, such as a TimeoutError, may come from the program's own signal
                # handler, and must reach it unchanged.
                if isinstance(error, OSError) and error.errno:
                    raise FileSystemError.of(error) from error
                raise
            finally:
                self._is_in_call = False
                if self._is_closed:
                    self._release()

    def close(self) -> None:
        """End every process. If a signal handler does this during a call, the call ends them instead."""
        self._is_closed = True
        if code := self._code:
            code.give_up()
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
        self._code: LoadedCode | None = None

    def _open(self) -> LoadedCode:
        self._code = code = self._resources.enter_context(self._open_code())
        return code

    def _release(self) -> None:
        self._code = None
        with suppress(EngineError):  # The processes have ended with their supervisor.
            self._resources.close()


_KEEPERS: weakref.WeakSet[Keeper] = weakref.WeakSet()


def _disown_all() -> None:
    for keeper in _KEEPERS:
        keeper.disown()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_all)
