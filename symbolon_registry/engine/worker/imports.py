"""Notices which installed code a job uses, so that no cached result outlives an edit to that code."""

import sys


class ImportWatch:
    def __init__(self) -> None:
        self._known = {*sys.stdlib_module_names, "__main__", "symbolon_registry"}
        self._module_count = 0

    def take_new(self) -> list[str]:
        """List the top-level names that have been imported since the last time."""
        if len(sys.modules) == self._module_count:
            return []
        self._module_count = len(sys.modules)
        new = {name.partition(".")[0] for name in list(sys.modules)} - self._known
        self._known |= new
        return sorted(new)
