"""Finds the installed code that a worker says it has imported.

A worker gives only names. Were it to give paths, a stranger's contract could have the engine list any folder.
"""

from contextlib import suppress
from functools import lru_cache
from importlib.machinery import PathFinder
from importlib.util import find_spec


@lru_cache(maxsize=1024)
def paths_of(name: str, site_packages: str | None, run: str) -> list[str]:
    """Give the file of a top-level module, or the folders of a package. Nothing is imported.

    `site_packages` is the contract's environment, which comes first. All jobs of a run name much the same
    modules, so each is looked up once for each `run`, which is any text that is its own.
    """
    if not name.isidentifier():
        return []
    with suppress(ImportError, ValueError):
        own = PathFinder.find_spec(name, [site_packages]) if site_packages else None
        if spec := own or find_spec(name):
            return list(spec.submodule_search_locations or filter(None, [spec.origin]))
    return []
