"""The time limit of one run of a spec, and the clock that it is measured by."""

import threading
import time

from symbolon_registry.support.errors import Problem

_LONGEST_TICK_SECONDS = 1.5


class Stopwatch:
    """Counts the time for which this process was running, and not suspended.

    Whoever waits reads it many times a second, so a long gap between two readings was a pause.
    """

    def __init__(self) -> None:
        self._seconds = 0.0
        self._last_reading = time.monotonic()
        self.was_paused = False

    def read(self) -> float:
        now = time.monotonic()
        gap, self._last_reading = now - self._last_reading, now
        if gap > _LONGEST_TICK_SECONDS:
            self.was_paused = True
        else:
            self._seconds += gap
        return self._seconds


class TimeBudget:
    """Bounds the sum of the jobs' times, as if they had run one after another.

    So neither the number of cores nor the wait for a free one changes a verdict.
    """

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.left = seconds
        self.overruns: list[Problem] = []
        """What was running when the time ran out."""
        self._lock = threading.Lock()

    def charge(self, seconds: float) -> None:
        with self._lock:
            self.left -= seconds
