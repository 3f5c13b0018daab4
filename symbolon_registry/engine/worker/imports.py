"""Notices which installed code a job uses, so that no cached result outlives an edit to that code."""

import sys

_MARK = f"{__name__}.seen"
"""An entry of `sys.modules`, which keeps its order. All that comes before it has been looked at."""
_installed: set[str] = set()


def installed_modules() -> set[str]:
    """Name the top-level modules that this process has imported, apart from the standard library and ours.

    The supervisor calls it too. A worker that read all the names itself would copy each page that holds one.
    """
    added = list(iter(reversed(sys.modules).__next__, _MARK))
    sys.modules[_MARK] = sys.modules.pop(_MARK, sys)
    tops = {name.partition(".")[0] for name in added}
    _installed.update(tops - sys.stdlib_module_names - {"__main__", "symbolon_registry"})
    return _installed


class ImportWatch:
    def __init__(self) -> None:
        self._reported: set[str] = set()

    def take_new(self) -> list[str]:
        """List the top-level names that have been imported since the last time."""
        new = installed_modules() - self._reported
        self._reported |= new
        return sorted(new)
