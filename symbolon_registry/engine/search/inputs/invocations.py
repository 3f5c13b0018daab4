"""Says which made-up inputs of a command line are fit to be run."""

import re
from typing import Any

from symbolon_registry.artifacts.paths import portability_problems

_OUTSIDE = re.compile(r"(^|^-\w|[=:,@])([/\\~]|\.\.)|[/\\]\.\.|\0")


def is_harmless(invocation: Any) -> bool:
    """Whether its files can be written on any system, and no word may name a place outside its folder.

    A reference models only that folder, and a program may be run with no sandbox.
    """
    files = invocation.get("files") or {}
    if any(_OUTSIDE.search(str(word)) for word in [*(invocation.get("argv") or ()), *files]):
        return False
    return not any(portability_problems(files))
