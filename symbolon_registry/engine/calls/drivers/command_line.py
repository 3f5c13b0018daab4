"""Calls a command-line program: one run for each call, in a scratch folder that holds the input's files."""

import json
import os
import stat
from functools import partial
from pathlib import Path

from symbolon_registry.artifacts.paths import MAX_BYTES, MAX_FILES
from symbolon_registry.contract.command_line import Invocation
from symbolon_registry.engine.calls.drivers.driver import BrokenCallError
from symbolon_registry.engine.calls.drivers.program import Program
from symbolon_registry.engine.processes.pipes import FloodError
from symbolon_registry.engine.processes.process import KeepWaiting, Process
from symbolon_registry.engine.protocol import Exited, Reply
from symbolon_registry.sandbox import MAX_OUTPUT_BYTES
from symbolon_registry.support.files import MIB


class CommandLineDriver:
    def __init__(self, program: Program) -> None:
        self._program = program

    def start(self, keep_waiting: KeepWaiting) -> None:
        """Each call starts its own process."""

    def call(self, input_json: str, keep_waiting: KeepWaiting) -> Reply:
        try:
            invocation = Invocation.of(json.loads(input_json))
        except ValueError as error:
            raise _cannot_run(str(error)) from None
        files = {name: text.encode(errors="replace") for name, text in invocation.files.items()}
        pool = self._program.pool
        with pool.scratch() as folder:
            _write_files(folder, files)
            with Process(
                pool.launcher, self._program.launch(folder, folder, invocation.argv), line_limit=None
            ) as process:
                process.send(invocation.stdin.encode(errors="replace"))
                process.send(None)
                status = process.wait(partial(_unless_flooded, process, keep_waiting))
            _unless_flooded(process, keep_waiting)
            try:
                return Exited(status, process.stdout.text, process.stderr.text, _changed_files(folder, files))
            except (OSError, RecursionError):
                raise BrokenCallError(
                    "left files that cannot be read, or folders nested too deeply"
                ) from None

    def close(self) -> None:
        """Nothing outlives a call."""


def _unless_flooded(process: Process, keep_waiting: KeepWaiting) -> None:
    keep_waiting()
    if process.stdout.overflowed or process.stderr.overflowed:
        raise FloodError(f"printed more than the limit of {MAX_OUTPUT_BYTES // MIB} MiB")


def _write_files(folder: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        path = Path(os.path.normpath(folder / name))
        if os.path.isabs(name) or not path.is_relative_to(folder):
            raise _cannot_run(f"the input file {name!r:.100} is outside the scratch folder")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        except (OSError, ValueError):
            raise _cannot_run(f"the input file {name!r:.100} cannot be written") from None


def _cannot_run(cause: str) -> BrokenCallError:
    return BrokenCallError(f"could not be run: {cause}")


def _changed_files(folder: Path, before: dict[str, bytes]) -> dict[str, str]:
    """Read the regular files that the call made or changed. We are not confined, so no link is followed."""
    given = {os.path.normpath(name): content for name, content in before.items()}
    changed, room = {}, MAX_BYTES
    paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    for count, path in enumerate(paths):
        status, name = path.lstat(), path.relative_to(folder)
        if (room := room - status.st_size) < 0 or count >= MAX_FILES:
            raise BrokenCallError(
                f"wrote more than the limit of {MAX_BYTES // MIB} MiB or {MAX_FILES:,} files"
            )
        if stat.S_ISREG(status.st_mode) and (content := path.read_bytes()) != given.get(str(name)):
            changed[os.fsencode(name.as_posix()).decode(errors="replace")] = content.decode(errors="replace")
    return dict(sorted(changed.items()))
