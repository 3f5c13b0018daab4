"""Sets the environment and resource limits of a process that runs foreign code, sandboxed or not."""

import os
import signal
import sys
from pathlib import Path

from symbolon_registry.support.files import MIB

MAX_MEMORY_BYTES = 2048 * MIB
MAX_FILE_BYTES = 256 * MIB
MAX_OUTPUT_BYTES = 1 * MIB

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_FIXED = {
    "LANG": "C.UTF-8",
    "LC_ALL": "C.UTF-8",
    "PATH": "/usr/local/bin:/usr/bin:/bin" if os.name == "posix" else os.defpath,
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "TZ": "UTC",
    # `getpass.getuser` would otherwise turn to /etc/passwd, which cannot be read.
    "USER": "symbolon",
}
_FOLDERS = ("HOME", "TMPDIR", *(("USERPROFILE", "TEMP", "TMP") if os.name == "nt" else ()))
# Without these, some builds of Python do not start.
_NEEDED_TO_START = ("LD_LIBRARY_PATH", "SYSTEMROOT")


def clean_environment(scratch: Path) -> dict[str, str]:
    """Return the variables that foreign code gets. They hold no secret, and are alike on every machine."""
    passed = {name: os.environ[name] for name in _NEEDED_TO_START if name in os.environ}
    return _FIXED | dict.fromkeys(_FOLDERS, str(scratch)) | passed


def limit_resources() -> None:
    """Bound the memory and the file sizes of this process and of each descendant. Lower limits stay."""
    if sys.platform == "win32":
        return
    import resource

    # Not RLIMIT_AS: Node reserves far more address space than it uses.
    limits = {resource.RLIMIT_FSIZE: MAX_FILE_BYTES, resource.RLIMIT_CORE: 0}
    if sys.platform == "linux":
        limits[resource.RLIMIT_DATA] = MAX_MEMORY_BYTES
    for kind, wanted in limits.items():
        lowest = min(
            limit for limit in (wanted, *resource.getrlimit(kind)) if limit != resource.RLIM_INFINITY
        )
        resource.setrlimit(kind, (lowest, lowest))


def adopt_orphans() -> None:
    """Become the parent of every descendant that loses its own, so as to wait for its end."""
    if sys.platform == "linux":
        _prctl(_PR_SET_CHILD_SUBREAPER, 1)


def die_with_parent() -> None:
    """Have Linux kill this process when its parent ends."""
    if sys.platform == "linux":
        _prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))


def _prctl(option: int, value: int) -> None:
    from symbolon_registry.sandbox import kernel  # It loads ctypes, which a reader of the limits is spared.

    kernel.call("prctl", option, value, 0, 0, 0)
