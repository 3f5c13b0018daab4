"""Loads private copies of the contract's code, so that the reference and a slip of it can run side by side.

While a copy is entered, its modules stand in `sys.modules` in place of the shared ones. So a helper that it
imports, even late, is its own, and a property that imports the reference still gets the real one.
"""

import json
import os
import sys
from collections.abc import Callable, Mapping
from functools import partial
from importlib.machinery import SourceFileLoader
from importlib.util import decode_source
from types import CodeType, ModuleType
from typing import Any, NamedTuple

from symbolon_registry.contract.layout import MODELS
from symbolon_registry.engine.calls.exceptions import Breach
from symbolon_registry.engine.hosts.python_host import class_names, import_file
from symbolon_registry.engine.worker.folder import ContractFolder
from symbolon_registry.engine.worker.search.watchdog import Watchdog

_get_code = SourceFileLoader.get_code
_decode = json.JSONDecoder().raw_decode


class QuickResult(NamedTuple):
    """A digest of an output or an exception: enough to see that two differ."""

    hash: int
    returned: bool
    length: int

    @classmethod
    def of(cls, result: object) -> "QuickResult":
        try:
            text = (
                f"{class_names(result)}{result.args}" if isinstance(result, BaseException) else repr(result)
            )
        except MemoryError:
            raise Breach("ran out of memory") from None
        except Exception:
            text = ""
        return cls(hash(text), not isinstance(result, BaseException), len(text))


class CodeLoader:
    """Compiles each of the contract's files once, and lets the copy that is entered replace any of them."""

    def __init__(self, folder: ContractFolder, function: str, watchdog: Watchdog) -> None:
        self.folder = folder
        self.function = function
        self.watchdog = watchdog
        self.replaced: Mapping[str, CodeType] = {}
        self.names: set[str] = set()
        """Every name under which a module of the contract has been imported."""
        self._prefix = f"{folder.root}{os.sep}"
        self._compiled: dict[str, CodeType] = {}
        self.note_imports()
        setattr(SourceFileLoader, "get_code", lambda loader, name: self._code_for(loader, name))  # noqa: B010

    def source(self, file: str) -> str:
        return decode_source(self.folder.read(file) or b"")

    def compile(self, file: str, source: str) -> CodeType:
        return compile(source, str(self.folder.root / file), "exec", dont_inherit=True)

    def file_of(self, path: object) -> str | None:
        """The contract's name for `path`, if it is one of its own. The models are shared by all copies."""
        is_own = isinstance(path, str) and path.startswith(self._prefix) and path != self._prefix + MODELS
        return self.folder.relative(os.path.normpath(str(path))) if is_own else None

    def note_imports(self) -> None:
        for name, module in list(sys.modules.items()):
            members = getattr(module, "__dict__", {})
            # A package with no __init__.py has only a path.
            if self.file_of(members.get("__file__") or next(iter(members.get("__path__") or ()), None)):
                self.names.add(name)

    def _code_for(self, loader: SourceFileLoader, name: str) -> CodeType | None:
        if not (file := self.file_of(loader.path)):
            return _get_code(loader, name)
        parts = name.split(".")
        self.names.update(".".join(parts[: count + 1]) for count in range(len(parts)))
        if file not in self._compiled:
            self._compiled[file] = self.compile(file, self.source(file))
        return self.replaced.get(file) or self._compiled[file]


class CodeCopy:
    """The contract's function as `file` defines it, freshly imported with the `replaced` files."""

    def __init__(self, loader: CodeLoader, file: str, replaced: Mapping[str, CodeType] | None = None) -> None:
        self.modules: dict[str, ModuleType] = {}
        self._loader = loader
        self._replaced = replaced or {}
        name, beside = file.removesuffix(".py").replace("/", "_"), str((loader.folder.root / file).parent)
        if beside not in sys.path[:2]:
            sys.path.insert(len(sys.path) if file.startswith("mutants/") else 0, beside)
        module = self._entered(partial(import_file, name=name), str(loader.folder.root / file))
        self._function = getattr(module, loader.function)

    def __call__(self, value: Any) -> Any:
        return self._entered(self._function, value)

    def _entered(self, function: Callable[[Any], Any], value: Any) -> Any:
        loader, modules = self._loader, sys.modules
        shared = {name: modules.pop(name) for name in loader.names if name in modules}
        modules.update(self.modules)
        loader.replaced = self._replaced
        try:
            loader.watchdog.call = object()
            return function(value)
        finally:
            loader.watchdog.call = None
            loader.replaced = {}
            self.modules = {name: modules.pop(name) for name in loader.names if name in modules}
            modules.update(shared)

    @property
    def files(self) -> list[str]:
        files = (self._loader.file_of(getattr(each, "__file__", None)) for each in self.modules.values())
        return sorted({file for file in files if file and file.endswith(".py")})

    def quick_call(self, input_json: str) -> QuickResult:
        """Call the function, with none of the checks on its result. Raises `Breach` if it hangs or runs out
        of memory."""
        try:
            return QuickResult.of(self._entered(self._function, _decode(input_json)[0]))
        except Breach:
            raise
        except MemoryError:
            raise Breach("ran out of memory") from None
        except BaseException as error:
            return QuickResult.of(error)
