"""Spells the command that runs one failed check again."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import replace

from symbolon_registry.engine.lazy import LazyEngine
from symbolon_registry.engine.report import Check
from symbolon_registry.project.folder import ProjectFolder


def repeat_flags(project: ProjectFolder, engine: LazyEngine) -> list[str]:
    """List the common options that a command needs to run a check again in the same way."""
    supplied = [word for each in engine.packages.given for word in ("--with", each)]
    return [*project.flags(), *supplied, *([] if engine.sandboxed() else ["--no-sandbox"])]


def with_repeats(checks: Sequence[Check], command: Callable[[str], list[str]]) -> list[Check]:
    """Give each failed check the command that runs it alone."""
    return [
        replace(each, repeat=shlex.join(command(each.name))) if each.problems else each for each in checks
    ]
