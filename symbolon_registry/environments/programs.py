"""What can be told of a program without running it: whether it is a script, and whose folder it lies in."""

import os
import re
from pathlib import Path


def interpreter_of(program: Path) -> str | None:
    """The program that a script's first line names."""
    with program.open("rb") as file:
        first = re.match(rb"#! *(?:\S*/env +(?:-S +)?)?(\S+)", file.read(256))
    return os.fsdecode(first[1]) if first else None


def shared_path(*projects: Path | None) -> list[Path]:
    """List the folders on the PATH that hold installed programs, which no project can have put there.

    That rules out a virtual environment, a `node_modules`, the `projects` and any repository around them.
    """
    ruled_out = [
        folder
        for project in filter(None, projects)
        for folder in up_to_home(project.resolve())
        if folder == project.resolve() or os.path.exists(folder / ".git")
    ]
    return [
        folder
        for folder in map(Path, os.get_exec_path())
        if folder.is_absolute()
        and "node_modules" not in folder.parts
        and not os.path.isfile(folder.parent / "pyvenv.cfg")
        and not any(map(Path(os.path.realpath(folder)).is_relative_to, ruled_out))
    ]


def up_to_home(folder: Path) -> list[Path]:
    """List `folder` and its parents, nearest first. The home and all above it are too wide for a project."""
    home = Path.home()
    return [each for each in (folder, *folder.parents) if not home.is_relative_to(each)]
