"""Tells a runtime what it cannot find out in the sandbox: how much memory it has, and where it may write."""

import re
from collections.abc import Sequence
from pathlib import Path

from symbolon_registry.environments.interpreters import is_dotnet
from symbolon_registry.environments.programs import interpreter_of
from symbolon_registry.sandbox.limits import MAX_MEMORY_BYTES

SCRATCH = "\0scratch"
"""Stands for the scratch folder, which is made anew for each process. No real argument can hold a NUL."""

# A JVM sizes its heap by the machine, and not by our limit: it starts with a 64th, and grows to a quarter.
_FIRST_HEAP = "-Xms8m"
_LARGEST_HEAP = "-Xmx1280m"
_SETS_THE_HEAP = re.compile(r"-Xm[sx]|-XX:\w+(HeapSize|RAMPercentage)=")


def with_runtime_options(argv: Sequence[str]) -> list[str]:
    """Put our options before the user's, which therefore win."""
    if Path(argv[0]).name != "java":
        return [*argv]
    # Not JAVA_TOOL_OPTIONS: a JVM announces those on standard error, which a contract may look at.
    largest = [] if any(map(_SETS_THE_HEAP.match, argv)) else [_LARGEST_HEAP]
    return [argv[0], _FIRST_HEAP, *largest, f"-Djava.io.tmpdir={SCRATCH}", *argv[1:]]


def runtime_variables(executables: Sequence[Path]) -> dict[str, str]:
    variables = {}
    for program in executables:
        if program.name == "cargo":
            variables["CARGO_TARGET_DIR"] = f"{SCRATCH}/target"
        elif is_dotnet(program):
            variables["DOTNET_ROOT"] = str(program.resolve().parent)
            variables["DOTNET_EnableDiagnostics"] = "0"  # They listen on a local socket.
            variables["DOTNET_EnableWriteXorExecute"] = "0"  # It maps a file that is far past our limit.
            variables["DOTNET_GCHeapHardLimit"] = f"{MAX_MEMORY_BYTES * 3 // 4:x}"
        elif interpreter_of(program):
            # The start scripts of Gradle, Kotlin and the like pass these on to their JVM.
            variables["JAVA_OPTS"] = f"{_FIRST_HEAP} {_LARGEST_HEAP}"
    return variables


def runtime_of(program: Path) -> str | None:
    """Name the program that `program` needs in order to start: a script's interpreter, or .NET."""
    is_dotnet_app = program.with_name(f"{program.name}.runtimeconfig.json").is_file()
    if is_dotnet_app and not program.with_name("libcoreclr.so").exists():  # Else it brings its own.
        return "dotnet"
    return interpreter_of(program)
