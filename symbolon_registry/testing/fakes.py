"""The public way to a fake: by the name of a contract that a project pins."""

import os
from contextlib import closing
from typing import TYPE_CHECKING, Literal

from symbolon_registry.ops import fake as fake_operation
from symbolon_registry.ops.pins import locate_pinned
from symbolon_registry.session import Session
from symbolon_registry.support.observer import PythonWarnings

if TYPE_CHECKING:
    from symbolon_registry.faking.fake import Fake


def fake(
    name: str,
    *,
    project: str | os.PathLike[str] | None = None,
    answers: Literal["examples", "reference"] = "examples",
    call: str | None = None,
) -> "Fake":
    """A fake of a contract that the project pins, such as `core/date-parse`.

    It replays the examples and runs no contract code, unless it `answers` from the reference, confined.
    `call` makes it stand for ordinary code: `keywords`, members by position as in `a,b`, or `steps` for a
    class. The project is the one in the folder `project`, or else the nearest above the working folder.
    """
    with closing(Session(PythonWarnings(), project, offline=True)) as session:
        parts = session.project, session.admission, session.own_engine
        return fake_operation.fake(*parts, locate_pinned(session.project, name), answers=answers, call=call)
