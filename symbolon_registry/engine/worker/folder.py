"""The unpacked contract, as a worker reads and imports it."""

import glob
import importlib.util
import linecache
import os
import sys
import traceback
from functools import cached_property
from pathlib import Path
from types import ModuleType

from symbolon_registry.contract.examples import Example, scan_examples
from symbolon_registry.contract.layout import PROPERTIES, REFERENCE
from symbolon_registry.engine.hosts.python_host import frames_of, import_file
from symbolon_registry.engine.protocol import Finding
from symbolon_registry.engine.worker.exceptions import (
    ShrinkableBreachError,
    came_from_subject,
    name_of,
    original_of,
)
from symbolon_registry.sandbox.refusals import with_cause
from symbolon_registry.support.errors import Problem

_LONGEST_MESSAGE = 1000


class ContractFolder:
    def __init__(self, root: str) -> None:
        self.root = Path(root)
        self._prefix = root + os.sep
        self._modules: dict[str, ModuleType] = {}

    def make_importable(self) -> None:
        """Do this after the worker's own imports, since a contract's file may have any module's name."""
        sys.path.insert(0, str(self.root))

    def read(self, path: str) -> bytes | None:
        file = self.root / path
        return file.read_bytes().replace(b"\r\n", b"\n") if os.path.isfile(file) else None

    @cached_property
    def examples(self) -> dict[str, Example]:
        return {entry.name: entry for entry in scan_examples(self.read) if isinstance(entry, Example)}

    def load(self, path: str) -> ModuleType:
        """Import a file once. Those at the top are importable by their names, such as `schema`."""
        if path not in self._modules:
            name = path.removesuffix(".py").replace("/", "_")
            if "/" in path:
                # Mutants come last, since one may well be named after the module that it misuses.
                place = len(sys.path) if path.startswith("mutants/") else 0
                sys.path.insert(place, str((self.root / path).parent))
            elif path == PROPERTIES:
                # So that the reference finds its helpers also when a property imports it.
                sys.path.append(str((self.root / REFERENCE).parent))
            known = sys.modules.get(name)
            imported = known and getattr(known, "__file__", None) == str(self.root / path)
            self._modules[path] = known if known and imported else import_file(str(self.root / path), name)
        return self._modules[path]

    def describe(self, error: BaseException) -> str:
        """An exception on one line, the same wherever the contract was unpacked."""
        original = original_of(error)
        try:
            message = error.msg if isinstance(error, SyntaxError) else str(error)
            message = original.message if original else message
        except Exception:
            message = ""
        message = " ".join(message.replace(self._prefix, "")[: 2 * _LONGEST_MESSAGE].split())
        text = f"{name_of(error)}: {message}".removesuffix(": ")[:_LONGEST_MESSAGE]
        if _tried_the_network(error):
            return f"{text} (contract code has no network)"
        return with_cause(text, f"{text} {original.traceback if original else frames_of(error)}")

    def place(self, error: BaseException, default: str | None = None) -> tuple[str | None, int | None]:
        """The contract's innermost line that `error` passed through."""
        places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
        if isinstance(error, SyntaxError) and error.filename and error.lineno:
            places.append((error.filename, error.lineno))
        own = [(self.relative(file), line) for file, line in places if file.startswith(self._prefix)]
        return own[-1] if own else (default, None)

    def origin(self, error: BaseException) -> str:
        """Where `error` was raised, as words to end a message with. Empty if that is not known."""
        file, line = self.place(error)
        original = original_of(error)
        place = (original and original.place) or (file and f"{file}:{line}")
        return f" at {place}" if place else ""

    def cause_of(self, error: BaseException) -> str | None:
        """Sum up a subject's exception or breach, so that the failures it brings about can be grouped."""
        if isinstance(error, ShrinkableBreachError):
            return str(error.args[0].summary)
        if not came_from_subject(error):
            return None
        if (original := original_of(error)) and original.place:
            return f"raised {name_of(error)} at {original.place}"
        return self.describe(error)

    def relative(self, file: str) -> str:
        return file.removeprefix(self._prefix).replace(os.sep, "/")

    def source(self, file: str | None, line: int | None) -> str:
        return linecache.getline(f"{self._prefix}{file}", line or 0).strip()

    def load_failure(self, error: BaseException, file: str) -> Problem:
        where, line = self.place(error, file)
        subject = "" if where == file else f"{file} "
        return Problem(f"{subject}does not load: {self.describe(error)}", where, line)

    def missing_package(self, error: BaseException, step: str) -> Finding | None:
        """The finding for an import that failed only because a package is not installed."""
        if not isinstance(error, ModuleNotFoundError) or not error.name:
            return None
        package = error.name.partition(".")[0]
        if package.startswith("_") or package in sys.modules or importlib.util.find_spec(package):
            return None
        if package in ("reference", "mutants") or any(self.root.rglob(f"{glob.escape(package)}.py")):
            return None  # It is one of the contract's own files, left out or imported from the wrong place.
        problem = Problem(f"the package `{package}` is not installed", *self.place(error))
        return Finding(step, "missing", problem, module=package)


def _tried_the_network(error: BaseException | None) -> bool:
    for _ in range(10):
        if error is None:
            break
        frames = traceback.walk_tb(error.__traceback__)
        if isinstance(error, OSError) and any(
            frame.f_globals.get("__name__") == "socket" for frame, _ in frames
        ):
            return True
        error = error.__cause__ or error.__context__
    return False
