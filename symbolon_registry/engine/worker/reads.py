"""Notices which of the examples and mutants a job reads, so that its outcome can outlive the others.

Python reports each file that it opens and each folder that it lists. Whatever could read without that, such
as another process or a package's C code, counts as reading everything.
"""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from typing import Any

from symbolon_registry.contract.layout import EXAMPLES, MUTANTS
from symbolon_registry.engine.protocol import EVERYTHING
from symbolon_registry.environments.provided import PROVIDED_MODULES

_ON_A_PATH = {"open", "os.listdir", "os.scandir", "os.chdir", "os.link", "os.symlink"}
_OUT_OF_SIGHT = {
    *("os.exec", "os.fork", "os.forkpty", "os.posix_spawn", "os.spawn", "os.system", "subprocess.Popen"),
    *("ctypes.dlopen", "ctypes.dlsym", "sqlite3.connect"),
}
_KNOWN_MODULES = sys.stdlib_module_names | PROVIDED_MODULES
_WITHOUT_AN_EVENT = ("stat", "lstat", "access")


class ReadWatch:
    """It tells `report` of each part once, and only after `start`."""

    def __init__(self, root: str, report: Callable[[str], None]) -> None:
        self._prefix = root + os.sep
        self._report = report
        self._seen: set[str] = set()
        self._is_on = False

    def start(self) -> None:
        self._is_on = True
        for name in _WITHOUT_AN_EVENT:
            setattr(os, name, self._watching(getattr(os, name)))
        events = _ON_A_PATH | _OUT_OF_SIGHT | {"import"}

        # A plain function, since it is called for every `id()`.
        def hook(event: str, arguments: tuple[Any, ...]) -> None:
            if event in events:
                self._hear(event, *arguments[:2])

        sys.addaudithook(hook)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """For the worker's own reading of the examples, of which a job uses only some."""
        was_on, self._is_on = self._is_on, False
        try:
            yield
        finally:
            self._is_on = was_on

    def note(self, part: str) -> None:
        if self._is_on and part not in self._seen and EVERYTHING not in self._seen:
            self._seen.add(part)
            self._report(part)

    def _hear(self, event: str, first_argument: Any = None, second_argument: Any = None) -> None:
        if event in _ON_A_PATH:
            self._note_path(first_argument)
        # `multiprocessing` starts processes without an audit event, so its import has to stand for that.
        elif event in _OUT_OF_SIGHT or first_argument == "multiprocessing":
            self.note(EVERYTHING)
        elif second_argument and first_argument.partition(".")[0] not in _KNOWN_MODULES:
            self.note(EVERYTHING)  # Only the import of a compiled module comes with its file.

    def _note_path(self, path: Any) -> None:
        with suppress(TypeError):  # It is a descriptor, which was noted when it was opened.
            # A path that is spelled in another way, relative to a descriptor say, is judged by its names.
            names = os.path.normpath(os.fsdecode(path)).removeprefix(self._prefix).split(os.sep)
            if names[-1].lower() == EXAMPLES:
                self.note(EXAMPLES)
            elif MUTANTS in map(str.lower, names):
                self.note("/".join(names) if names[0] == MUTANTS else MUTANTS)

    def _watching(self, function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def watched(path: Any, *arguments: Any, **options: Any) -> Any:
            self._note_path(path)
            return function(path, *arguments, **options)

        return watched
