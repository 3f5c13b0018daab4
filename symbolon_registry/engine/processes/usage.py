"""What Linux tells of a running process: the CPU time that it has used, and how long it waited for a core."""

import os
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache

_RUNNING_OR_READING_A_DISK = ("R", "D")


@dataclass
class Usage:
    """The totals of one process and its descendants."""

    cpu_seconds: float = 0
    cpu_seconds_of_ended: float = 0
    """The part of `cpu_seconds` that was used by processes which have ended. Their waits are not known."""
    waits: dict[int, float] = field(default_factory=dict)
    """The seconds that each living thread has waited for a core. A wait is added only once it is over."""
    runnable: set[int] = field(default_factory=set)
    """The threads that are running, or are waiting for a core."""


@cache
def can_measure_waits() -> bool:
    return os.path.exists("/proc/thread-self/schedstat")


def usage_of(pid: int) -> Usage:
    usage, pending = Usage(), [pid]
    while pending:
        with suppress(OSError):  # It has just ended.
            pending += _add_process(pending.pop(), usage)
    return usage


def waits_of_own_threads() -> dict[int, float]:
    """Give the waits of the calling thread, and of those that may keep it from the interpreter's lock."""
    waits = {}
    for thread in threading.enumerate():
        if thread.native_id and (not thread.daemon or thread is threading.current_thread()):
            with suppress(OSError):
                waits[thread.native_id] = _wait_of(f"/proc/self/task/{thread.native_id}")
    return waits


def _add_process(pid: int, usage: Usage) -> list[int]:
    """Add one process to `usage`, and return its children."""
    # Fields 14 to 17 in proc_pid_stat(5): its user and system time, and those of the children it has reaped.
    times = [int(ticks) / os.sysconf("SC_CLK_TCK") for ticks in _status_of(f"/proc/{pid}")[11:15]]
    usage.cpu_seconds += sum(times)
    usage.cpu_seconds_of_ended += sum(times[2:])
    children: list[int] = []
    for thread in os.listdir(f"/proc/{pid}/task"):
        folder = f"/proc/{pid}/task/{thread}"
        with suppress(OSError):
            if _status_of(folder)[0] in _RUNNING_OR_READING_A_DISK:
                usage.runnable.add(int(thread))
            usage.waits[int(thread)] = _wait_of(folder)
            children += map(int, _read(f"{folder}/children").split())
    return children


def _status_of(folder: str) -> list[str]:
    """List the fields of `stat` from the third on. The second is a name, which may hold any character."""
    return _read(f"{folder}/stat").rpartition(b")")[2].decode().split()


def _wait_of(folder: str) -> float:
    return int(_read(f"{folder}/schedstat").split()[1]) / 1e9


def _read(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.read()
