"""The convention of a contract with `driver = "cli"`, whose implementations are command-line programs.

    input:   {"argv": ["-u", "in.txt"], "files": {"in.txt": "a\\n"}, "stdin": ""}
    output:  {"exit_code": 0, "stdout": "A\\n", "stderr": "", "files": {}}

Each call is one run of the program, in a folder that holds the input's files. The output's `files` are those
that the run made or changed. A contract's observe.py may reduce that output to another.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, Self

from symbolon_registry.artifacts.paths import portability_problems
from symbolon_registry.contract.layout import MODELS, OBSERVE
from symbolon_registry.support.errors import Problem

CLI = "cli"
"""The manifest's name for this driver."""

_MAY_LEAD_OUTSIDE = re.compile(r"(^|^-\w|[=:,@])([/\\~]|\.\.)|[/\\]\.\.|\0")


@dataclass(frozen=True)
class Invocation:
    argv: list[str]
    files: dict[str, str]
    stdin: str

    @classmethod
    def of(cls, value: Any) -> Self:
        """Read an input. Raises ValueError if no program could be run with it."""
        members = value if isinstance(value, dict) else {}
        argv, files, stdin = members.get("argv"), members.get("files") or {}, members.get("stdin") or ""
        if not (isinstance(argv, list) and isinstance(files, dict)) or not all(
            isinstance(text, str) for text in (*argv, *files.values(), stdin)
        ):
            raise ValueError("`argv`, `files` and `stdin` must hold only texts")
        if any("\0" in word for word in argv):
            raise ValueError("a word of `argv` holds a NUL, which no program can be given")
        return cls(argv, files, stdin)


def is_harmless(value: Any) -> bool:
    """Whether a made-up input is fit to be run: its files are portable, and no word leads out of its folder.

    A reference models only that folder, and a program may be run with no sandbox.
    """
    try:
        invocation = Invocation.of(value)
    except ValueError:
        return False
    if any(map(_MAY_LEAD_OUTSIDE.search, [*invocation.argv, *invocation.files])):
        return False
    return not any(portability_problems(dict.fromkeys(invocation.files, b"")))


def exits_badly(output: Any) -> bool:
    return isinstance(output, dict) and bool(output.get("exit_code"))


def form_problems(input_members: Collection[str] | None, observer: object | None) -> Iterator[Problem]:
    """Check the members of `Input` and the loaded observe.py. Either is None if the contract lacks it."""
    members = set(input_members or ())
    if input_members is not None and ("argv" not in members or members - {"argv", "files", "stdin"}):
        yield Problem(
            'with driver = "cli", `Input` has `argv`, and at most `files` and `stdin` besides', MODELS
        )
    if observer and not callable(getattr(observer, "observe", None)):
        yield Problem("does not define `observe(input, result)`", OBSERVE)
