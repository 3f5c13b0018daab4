"""The commands that hints suggest, spelled so that they can be pasted into a shell.

In any message, `symbolon ...` in backticks is a whole command, with capitals for what only the user knows.
"""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from symbolon_registry.support.errors import SymbolonError

_LOOKS_LIKE_NO_PATH = re.compile(r"[-~]|sha256:|[^./][^/]*/[^/]*$")
"""An option, a home folder, a digest or an id."""


def as_command(*words: str | Path, program: str = "symbolon") -> str:
    """Spell a command, in backticks."""
    return f"`{shlex.join([program, *map(_typed, words)])}`"


def in_project(message: str, folder: Path | None) -> str:
    """Make the commands in a message apply to the project in `folder`, from wherever they are run."""
    if folder is None:
        return message
    option = f"--project {shlex.quote(_typed(folder))} "
    return re.sub("`symbolon (?!--project )", lambda found: found[0] + option, message)


@contextmanager
def about_contract(ref: object) -> Iterator[None]:
    """If the REF is a folder, fill it in for DIR in an error of the engine, which sees only the archive."""
    try:
        yield
    except SymbolonError as error:
        if isinstance(ref, Path):
            error.message = filled(error.message, "DIR", ref)
            error.hint = error.hint and filled(error.hint, "DIR", ref)
        raise


def filled(message: str, blank: str, value: str | Path) -> str:
    """Put `value` in place of the capitals `blank` in a message's commands, once it is known."""
    word = shlex.quote(_typed(value))
    return re.sub(rf"(`symbolon [a-z -]+ ){blank}(?=[ `])", lambda command: command[1] + word, message)


def _typed(word: str | Path) -> str:
    return f"./{word}" if isinstance(word, Path) and _LOOKS_LIKE_NO_PATH.match(str(word)) else str(word)
