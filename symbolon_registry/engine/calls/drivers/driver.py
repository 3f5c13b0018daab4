"""What every way of calling an implementation offers: start, call and close."""

from collections.abc import Callable
from typing import Protocol

from symbolon_registry.engine.processes.pipes import FloodError
from symbolon_registry.engine.processes.process import KeepWaiting
from symbolon_registry.engine.protocol import Breached, Reply


class BrokenCallError(Exception):
    """A call went so wrong that the driver must be started again. The message says what the code did."""


class Driver(Protocol):
    """Serves one job, so it is used by one thread at a time."""

    def start(self, keep_waiting: KeepWaiting) -> None:
        """Get ready for calls, at first and again after `close`. Raises if the code cannot be run at all."""

    def call(self, input_json: str, keep_waiting: KeepWaiting) -> Reply: ...

    def close(self) -> None:
        """End every process, and remove every file, that `start` or a call made."""


NewDriver = Callable[[], Driver]


def printed_before(error: BaseException) -> str:
    """What the code had printed when a call ended in `error`. A driver adds that to the error as a note."""
    return "".join(getattr(error, "__notes__", ()))


class Caller:
    """Starts a driver at the first call, and again after a broken one, so that every call gets a reply."""

    def __init__(self, driver: Driver) -> None:
        self._driver = driver
        self.is_started = False

    def start(self, keep_waiting: KeepWaiting) -> None:
        self._driver.start(keep_waiting)
        self.is_started = True

    def call(self, input_json: str, keep_waiting: KeepWaiting) -> Reply:
        try:
            if not self.is_started:
                self.start(keep_waiting)
            return self._driver.call(input_json, keep_waiting)
        except (BrokenCallError, FloodError) as error:
            self.close()
            return Breached(str(error), printed_before(error))

    def close(self) -> None:
        self.is_started = False
        self._driver.close()
