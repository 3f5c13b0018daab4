"""Finds a change to `in_scope`, which says for which inputs a contract promises an answer.

No run shows one, since both references may answer every input alike. Yet a narrower scope takes a promise
from callers, and a wider one holds implementers to more.
"""

import ast
from collections.abc import Iterator, Mapping
from contextlib import suppress

from symbolon_registry.authoring.diffing.changes import Change
from symbolon_registry.authoring.diffing.modules import Definitions, code_in
from symbolon_registry.contract.imports import modules_reached
from symbolon_registry.contract.layout import IN_SCOPE, PROPERTIES
from symbolon_registry.contract.mutants import UNREADABLE


def scope_changes(old: Mapping[str, bytes], new: Mapping[str, bytes]) -> Iterator[Change]:
    with suppress(*UNREADABLE):  # A module that does not parse is reported when the specs are run.
        before, after = _code_of_scope(old), _code_of_scope(new)
        if before and after and before != after:
            yield Change("behaviour", f"{IN_SCOPE} changed", "unknown", "unknown")
        elif after and not before:
            yield Change("behaviour", f"{IN_SCOPE} now leaves some inputs open", "unknown", "compatible")
        elif before and not after:
            yield Change("behaviour", f"{IN_SCOPE} is gone, so no input is open", "compatible", "unknown")


def _code_of_scope(files: Mapping[str, bytes]) -> set[str]:
    """Return the definition of `in_scope` and of all that it uses, without layout or comments."""
    modules = {path: code_in(files[path]) for path in modules_reached(files, [PROPERTIES])}
    (definitions := Definitions(modules)).add_functions(modules)
    _, *used = definitions.with_those_used([(PROPERTIES, ast.Name(IN_SCOPE))])
    return {ast.dump(node) for _, node in used}
