"""The cores, the supervisor and the temporary folder that all jobs of one engine share."""

import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent import futures
from contextlib import contextmanager
from contextvars import copy_context
from pathlib import Path
from typing import TypeVar

from symbolon_registry.engine.processes.launchers import open_launcher
from symbolon_registry.engine.processes.scratch import remove_tree
from symbolon_registry.support.errors import CancelledError
from symbolon_registry.support.parallel import cores
from symbolon_registry.support.waiting import stop_if_asked

Result = TypeVar("Result")


class Pool:
    def __init__(self, jobs: int | None) -> None:
        self._root = Path(tempfile.mkdtemp(prefix="symbolon-")).resolve()
        self._closed = False
        self.launcher = open_launcher(self._root)
        self.most_jobs = min(jobs or cores(), cores())
        self._threads: futures.ThreadPoolExecutor | None = None
        self._lock = threading.Lock()

    def submit(self, work: Callable[[], Result]) -> futures.Future[Result]:
        with self._lock:
            self.require_open()
            # Not sooner: Python refuses to import it once the main thread has ended, and `load` needs none.
            self._threads = self._threads or futures.ThreadPoolExecutor(self.most_jobs)
            return self._threads.submit(copy_context().run, work)

    @property
    def is_sound(self) -> bool:
        """Whether jobs can still run. Under a server, the supervisor or the folder may go away."""
        return self._root.is_dir() and self.launcher.is_alive()

    def require_open(self) -> None:
        """Raise if the engine was closed, or if the parallel work that this job is part of has failed."""
        stop_if_asked()
        if self._closed:
            raise CancelledError("interrupted")

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        self.require_open()
        folder = tempfile.mkdtemp(dir=self._root)
        try:
            yield Path(folder)
        finally:
            remove_tree(folder)

    def close(self) -> None:
        with self._lock:
            self._closed = True
        if self._threads:
            self._threads.shutdown()
        self.launcher.close()
        remove_tree(self._root)
