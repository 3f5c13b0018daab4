"""Code that stays loaded in its confined process, for a program that calls it for as long as it likes."""

import threading

from symbolon_registry.engine.calls.drivers.driver import BrokenCallError, Caller, Driver
from symbolon_registry.engine.processes.budget import Stopwatch
from symbolon_registry.engine.protocol import Breached, Reply

CLOSED = Breached("is closed")


class Resident:
    """Takes calls from any thread, one at a time. It allows `seconds` for a start, and as many for a call.

    The process starts at the first call, and anew after one in which it crashed, hung or was interrupted.
    A `timeout` replaces the limit of a call.
    """

    def __init__(self, driver: Driver, seconds: float, timeout: float | None = None) -> None:
        self._caller = Caller(driver)
        self._start_limit = seconds, "timeout_seconds"
        self._call_limit = self._start_limit if timeout is None else (timeout, "timeout")
        self._limit, self._clock = self._start_limit, Stopwatch()
        self._lock = threading.Lock()
        self._is_closed = False

    def start(self) -> None:
        """Start the process ahead of the first call. Raises a SymbolonError if the code cannot be run."""
        with self._lock:
            self._start()

    def call(self, input_json: str) -> Reply:
        """Raises a SymbolonError only if the code cannot be run at all."""
        with self._lock:
            if self._is_closed:
                return CLOSED
            if not self._caller.is_started:
                self._start()
            try:
                self._limit, self._clock = self._call_limit, Stopwatch()
                return self._caller.call(input_json, self._keep_waiting)
            except BaseException:
                self._caller.close()  # Its late reply would be taken for that of the next call.
                raise

    def give_up(self) -> None:
        """Have the call that is under way, and all later ones, end as closed. This never waits."""
        self._is_closed = True

    def close(self) -> None:
        """End the process. A call that is under way in another thread is given up."""
        self.give_up()
        with self._lock:
            self._caller.close()

    def _start(self) -> None:
        try:
            self._limit, self._clock = self._start_limit, Stopwatch()
            self._caller.start(self._keep_waiting)
        except BaseException:
            self._caller.close()
            raise

    def _keep_waiting(self) -> None:
        if self._is_closed:
            raise BrokenCallError(CLOSED.message)
        seconds, setting = self._limit
        if self._clock.read() > seconds:
            raise BrokenCallError(f"did not answer within {seconds:g} s ({setting})")
