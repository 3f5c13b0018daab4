"""The convention by which a change to an argument is part of an output.

    {"result": true, "$changed": {"stock": {"a": 1}}}

The member `$changed` holds each argument that looks different after the call, and is absent if none does. It
stands in `Output`, or in the result of a step. A contract whose schema lacks it asks nothing about arguments.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from symbolon_registry.contract.layout import SCHEMAS

CHANGED = "$changed"
_VALUE = "$value"


def watches_arguments(files: Mapping[str, bytes]) -> bool:
    """Whether the contract that has these `files` follows the convention."""
    return f'"{CHANGED}"'.encode() in files.get(SCHEMAS["Output"], b"")


def result_members(members: Iterable[str]) -> list[str]:
    """Keep those members of `Output` that a function's result fills."""
    return [name for name in members if name != CHANGED]


def split_changes(returned: Any) -> tuple[Any, dict[str, Any]]:
    """Take apart what a host reports of a function: its result, and `{"$changed": ...}` or nothing."""
    if isinstance(returned, dict) and returned.keys() == {_VALUE, CHANGED}:
        return returned[_VALUE], {CHANGED: returned[CHANGED]}
    return returned, {}
