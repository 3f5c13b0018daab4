"""Compares the inputs of two contracts of a whole module, function by function."""

from collections.abc import Iterator
from dataclasses import replace

from symbolon_registry.authoring.diffing.changes import Change
from symbolon_registry.authoring.diffing.schemas import schema_changes
from symbolon_registry.contract.schema_tree import SchemaNode
from symbolon_registry.contract.steps import ARGS, CALL, STEPS


def function_changes(old: SchemaNode, new: SchemaNode) -> Iterator[Change]:
    """`old` and `new` are the roots of `Input`. Functions and methods are matched by their steps' titles."""
    before, after = _steps_of(old), _steps_of(new)
    for key in before | after:
        name = (before.get(key) or after[key]).member(CALL).enum[0]
        if key not in after:
            yield Change("input", f"`{name}` has gone", callers="breaking")
        elif key not in before:
            yield Change("input", f"`{name}` is new", implementers="breaking")
        else:
            for change in schema_changes("input", before[key].member(ARGS), after[key].member(ARGS)):
                yield replace(change, message=f"in `{name}`: {change.message}")


def _steps_of(root: SchemaNode) -> dict[tuple[str, str], SchemaNode]:
    steps = root.member(STEPS).other_items
    named = (each for each in steps.options or [steps] if each.member(CALL).enum)
    return {(str(each.member(CALL).enum[0]), each.reference): each for each in named}
