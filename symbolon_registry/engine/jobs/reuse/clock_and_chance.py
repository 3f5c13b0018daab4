"""Says whether a spec may go by the clock or by chance, so that its replies alone do not decide it."""

import ast
import sys
import warnings
from collections.abc import Mapping

from symbolon_registry.contract.layout import MUTANTS
from symbolon_registry.environments.provided import PROVIDED_MODULES

# With these, code can read a clock, set an alarm, wait with a time-out, draw lots, or import the others.
_SUSPECT_MODULES = {
    *("time", "timeit", "cProfile", "profile", "resource", "logging"),
    *("signal", "faulthandler", "sched"),
    *("_thread", "threading", "concurrent", "asyncio", "multiprocessing", "subprocess"),
    *("queue", "select", "selectors", "socket"),
    *("random", "secrets"),
    *("builtins", "ctypes", "importlib", "pkgutil", "runpy"),
}
_SUSPECT_FUNCTIONS = {"now", "utcnow", "today", "times", "fork", "urandom", "uuid1", "uuid4", "__import__"}


def may_use_clock_or_chance(files: Mapping[str, bytes]) -> bool:
    """Look at each Python file of the spec. A package that we do not know may have a clock of its own."""
    sources = {path: content for path, content in files.items() if path.endswith(".py")}
    own = {name for path in sources for name in path.removesuffix(".py").split("/")}
    harmless = (own | sys.stdlib_module_names | PROVIDED_MODULES | {"pytest"}) - _SUSPECT_MODULES
    try:
        return any(
            _is_suspect(node, harmless)
            for path, content in sources.items()
            if not path.startswith(("reference/", f"{MUTANTS}/"))
            for node in ast.walk(_parsed(content))
        )
    except (MemoryError, RecursionError, SyntaxError, ValueError):
        return True


def _parsed(source: bytes) -> ast.AST:
    with warnings.catch_warnings(action="ignore"):  # Such as that of an unknown escape in a string.
        return ast.parse(source)


def _is_suspect(node: ast.AST, harmless: set[str]) -> bool:
    match node:
        case ast.Import(names=names):
            return any(each.name.partition(".")[0] not in harmless for each in names)
        case ast.ImportFrom(module=str(module), level=0):
            return module.partition(".")[0] not in harmless
        case ast.Attribute(attr=name) | ast.Call(func=ast.Name(id=name)):
            return name in _SUSPECT_FUNCTIONS
    return False
