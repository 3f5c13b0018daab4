"""Doing the same thing for many contracts at once. The threads only wait: for workers, disks and servers."""

import os
import threading
from collections.abc import Callable, Sequence
from contextvars import copy_context
from typing import TypeVar

from symbolon_registry.support.observer import Observer
from symbolon_registry.support.waiting import Stopped, stop_if_asked, stop_signals

Item = TypeVar("Item")
Result = TypeVar("Result")
_DOWNLOADS = 8

LOADING_PYDANTIC = threading.Lock()
"""Its modules import each other, so two threads that began with different ones could see one half made."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(work: Callable[[Item], Result], items: Sequence[Item], threads: int = 8) -> list[Result]:
    """Call `work` on each item and return the results in order.

    After a failure or Ctrl-C no more items are begun, and those under way end at their next `Wait`. If
    several items have failed by then, the error of the earliest is raised.
    """
    if len(items) < 2:
        return [work(item) for item in items]
    from concurrent.futures import ThreadPoolExecutor

    stop = threading.Event()

    def run(item: Item) -> Result:
        stop_signals.set((*stop_signals.get(), stop))
        try:
            stop_if_asked()
            return work(item)
        except BaseException:
            stop.set()
            raise

    pool = ThreadPoolExecutor(threads)
    try:
        futures = [pool.submit(copy_context().run, run, item) for item in items]
        errors = [future.exception() for future in futures]
    finally:
        stop.set()
        pool.shutdown(wait=False, cancel_futures=True)
    for error in errors:
        if error and not isinstance(error, Stopped):
            raise error
    return [future.result() for future in futures]


def with_progress(
    observer: Observer, label: str, work: Callable[[Item], Result], items: Sequence[Item]
) -> list[Result]:
    """`in_parallel` as one task of `observer`, with enough threads that downloads overlap with vetting."""
    if not items:
        return []
    with observer.task(label, len(items) if len(items) > 1 else None) as advance:

        def counted(item: Item) -> Result:
            result = work(item)
            advance(1)
            return result

        return in_parallel(counted, items, _DOWNLOADS + (os.cpu_count() or 1))
