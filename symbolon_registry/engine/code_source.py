"""The code that `--from` names, with the options that go with it."""

from collections.abc import Sequence
from dataclasses import dataclass

from symbolon_registry.engine.grants import Access
from symbolon_registry.engine.implementation import Calling


@dataclass(frozen=True)
class CodeSource:
    """The IMPL to make a contract of, how to run it, and the command whose calls of it are recorded."""

    implementation: str
    calling: Calling
    access: Access
    command: Sequence[str] = ()
    only: Sequence[str] = ()
    """The functions and classes of a module to take. With none, all that are public."""
    used: bool = False
    """Take only what the command calls."""
