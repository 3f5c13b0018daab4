"""The time limit of one run of a spec, and the clock that it is measured by."""

import threading
import time
from collections.abc import Mapping
from typing import Protocol

from symbolon_registry.engine.processes.usage import Usage, can_measure_waits, waits_of_own_threads
from symbolon_registry.support.errors import Problem

_LONGEST_TICK_SECONDS = 1.5
_SECONDS_BETWEEN_MEASUREMENTS = 0.1


class Measurable(Protocol):
    @property
    def has_ended(self) -> bool: ...

    def usage(self) -> Usage: ...


class _Awaited(threading.local):
    """The processes that this thread has waited for since its stopwatch last looked."""

    def __init__(self) -> None:
        self.processes: set[Measurable] = set()


_AWAITED = _Awaited()


def note_waiting_for(process: Measurable) -> None:
    """Have this thread's stopwatch count the work of `process`, and leave out its waits for a core."""
    _AWAITED.processes.add(process)


class Stopwatch:
    """Counts the time that one thread, and the processes it waits for, would have taken on an idle machine.

    So computing and sleeping count, but not the wait for a core, which only Linux reports, nor a suspension.
    Whoever waits reads it many times a second, so a long gap between two readings was a suspension.
    """

    def __init__(self) -> None:
        self.clock_seconds = 0.0
        """The time with the waits for a core."""
        self._last_reading = time.monotonic()
        self._work_seconds = 0.0
        self._unmeasured_seconds = 0.0
        self._seconds_in_doubt = 0.0
        self._own_cpu_seconds = time.thread_time()
        self._own_waits: dict[int, float] = {}
        self._usages: dict[Measurable, Usage] = {}
        _AWAITED.processes.clear()

    def read(self) -> float:
        """Cheap enough for every call, since the latest tenth of a second may still include waits."""
        now = time.monotonic()
        gap, self._last_reading = now - self._last_reading, now
        if gap <= _LONGEST_TICK_SECONDS:
            self.clock_seconds += gap
            self._unmeasured_seconds += gap
        if self._unmeasured_seconds >= _SECONDS_BETWEEN_MEASUREMENTS:
            self._measure()
        return self._work_seconds + self._unmeasured_seconds

    def read_exactly(self) -> float:
        self.read()
        self._measure()
        return self._work_seconds

    def _measure(self) -> None:
        seconds, self._unmeasured_seconds = self._unmeasured_seconds, 0
        before = {process: Usage() for process in _AWAITED.processes} | self._usages
        _AWAITED.processes.clear()
        if not can_measure_waits():
            self._work_seconds += seconds
            return
        after = {process: process.usage() for process in before}
        changes = [(before[process], after[process]) for process in before]
        changes.append((Usage(), self._own_usage()))
        work, self._seconds_in_doubt = work_within(seconds, changes, self._seconds_in_doubt)
        self._work_seconds += work
        self._usages = {process: usage for process, usage in after.items() if not process.has_ended}

    def _own_usage(self) -> Usage:
        """Measure this thread since the last time. It also waits while another holds the interpreter."""
        cpu_seconds, waits, own = time.thread_time(), waits_of_own_threads(), threading.get_native_id()
        waited = _growth(self._own_waits, waits)
        seconds = waited.pop(own, 0) + max(waited.values(), default=0)
        usage = Usage(cpu_seconds - self._own_cpu_seconds, waits={own: seconds})
        self._own_cpu_seconds, self._own_waits = cpu_seconds, waits
        return usage


def work_within(seconds: float, changes: list[tuple[Usage, Usage]], in_doubt: float) -> tuple[float, float]:
    """Say how much of an interval was work, given each process's usage before and after it.

    That is the interval less the waits for a core. Where those are not all known, only CPU time counts.
    Code that never ends must keep computing or sleeping, so it runs out of time either way.

    Linux reports a wait only once it is over. So while a thread is runnable, the latest interval's sleep may
    be a wait after all. That is returned second, and comes back as `in_doubt` with the next interval.
    """
    used = sum(max(0, after.cpu_seconds - before.cpu_seconds) for before, after in changes)
    computed = min(seconds, used)
    if any(_has_unknown_waits(before, after) for before, after in changes):
        return computed, 0
    waited = sum(sum(_growth(before.waits, after.waits).values()) for before, after in changes)
    slept = max(0, in_doubt + seconds - waited - computed)
    in_doubt = min(slept, seconds) if any(after.runnable for _, after in changes) else 0
    return computed + slept - in_doubt, in_doubt


def _has_unknown_waits(before: Usage, after: Usage) -> bool:
    """Whether a process has ended, or a thread may have been waiting since before the interval."""
    waited = _growth(before.waits, after.waits)
    has_lost_one = after.cpu_seconds_of_ended > before.cpu_seconds_of_ended
    return has_lost_one or not all(waited.get(thread) for thread in after.runnable)


def _growth(before: Mapping[int, float], after: Mapping[int, float]) -> dict[int, float]:
    return {thread: seconds - before.get(thread, 0) for thread, seconds in after.items()}


class TimeBudget:
    """Bounds the sum of the jobs' times, as if they had run one after another.

    So neither the number of cores nor the load on them changes a verdict.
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
