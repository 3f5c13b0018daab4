"""Runs a short script of our own under the user's interpreter."""

from pathlib import Path

from symbolon_registry import sandbox
from symbolon_registry.engine.processes.budget import Stopwatch
from symbolon_registry.engine.processes.launch import Launch
from symbolon_registry.engine.processes.pool import Pool
from symbolon_registry.engine.processes.process import Process
from symbolon_registry.environments.interpreters import files_needed_by
from symbolon_registry.support.errors import ImplementationError

_MOST_SECONDS = 120


def run_script(pool: Pool, python: Path, script: str, *, confined: bool) -> str:
    """Return what the script prints."""
    clock = Stopwatch()

    def keep_waiting() -> None:
        pool.require_open()
        if clock.read() > _MOST_SECONDS:
            raise ImplementationError(f"{python} gave no answer within {_MOST_SECONDS} s")

    with pool.scratch() as scratch:
        permissions = (
            sandbox.Permissions.for_program(files_needed_by(python)).writing(scratch) if confined else None
        )
        launch = Launch(
            [str(python), "-I", "-c", script], sandbox.clean_environment(scratch), str(scratch), permissions
        )
        with Process(pool.launcher, launch, line_limit=None) as process:
            process.send(None)
            process.wait(keep_waiting)
    return process.stdout.text
