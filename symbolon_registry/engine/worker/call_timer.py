"""Limits the time of one call of code that runs in this worker."""

import faulthandler
import os
import signal
from contextlib import suppress

from symbolon_registry.engine.protocol import CALL_NOTE, CallLimits


class CallTimer:
    """Ends the worker when one call takes too long, even inside C code, and leaves a note of its input."""

    def __init__(self, limits: CallLimits | None, *, note: bool) -> None:
        self._limits = limits
        self._note = open(CALL_NOTE, "wb", buffering=0) if note else None  # noqa: SIM115
        with suppress(OSError):
            os.unlink(CALL_NOTE)

    def start(self, text: str = "") -> None:
        self._write(text)
        if self._limits:
            self._set(self._limits.cpu_seconds, self._limits.clock_seconds)

    def stop(self) -> None:
        if self._limits:
            self._set(0, 0)
        self._write("")

    def _set(self, cpu: float, clock: float) -> None:
        if hasattr(signal, "setitimer"):
            signal.setitimer(signal.ITIMER_PROF, cpu)
            signal.setitimer(signal.ITIMER_REAL, clock)
        elif cpu:  # Windows has no such timers, so a thread ends the process by the clock.
            faulthandler.dump_traceback_later(min(2 * cpu, clock), exit=True)
        else:
            faulthandler.cancel_dump_traceback_later()

    def _write(self, text: str) -> None:
        if self._note:
            self._note.seek(0)
            self._note.write(f"{text}\n".encode())
