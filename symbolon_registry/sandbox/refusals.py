"""Tells from a program's error which limit or which rule of the sandbox stopped it, and what to do."""

import re
from typing import NamedTuple

from symbolon_registry.sandbox.limits import MAX_FILE_BYTES, MAX_MEMORY_BYTES
from symbolon_registry.support.errors import GrantAdvice
from symbolon_registry.support.files import MIB


class Refusal(NamedTuple):
    pattern: str
    cause: str
    hint: str


_BY_FORK = 'use threads, or `multiprocessing.get_context("fork").Process` with a `Pipe`'
_MEMORY = f"{MAX_MEMORY_BYTES // MIB:,} MiB of memory"

# These need no word of a denial beside them.
_UNMISTAKABLE = (
    Refusal(
        r"lang\.OutOfMemoryError|os::commit_memory|insufficient memory for the Java",
        f"a JVM's heap must fit in the limit of {_MEMORY}",
        f"keep -Xms and -Xmx well below the limit of {_MEMORY}; with neither, the heap may grow to 1,280 MiB",
    ),
    Refusal(
        r"ran out of memory|\bMemoryError|OutOfMemoryException|Out of memory\.|heap out of memory"
        r"|memory allocation of \d+ bytes failed|(runtime|fatal error): (out of memory|cannot allocate)"
        r"|Cannot allocate memory|std::bad_alloc|Array buffer allocation failed|Fatal process (OOM|out of)",
        f"a process may use {_MEMORY}",
        f"keep it within the limit of {_MEMORY}",
    ),
    Refusal(
        r"File size limit exceeded|(Errno 27\]|IOException:) File too large|too large \(os error|\bEFBIG",
        f"a file may hold {MAX_FILE_BYTES // MIB} MiB",
        f"keep each file that it writes within the limit of {MAX_FILE_BYTES // MIB} MiB",
    ),
    Refusal(
        r"Failed to create CoreCLR",
        "in the sandbox, .NET can start only as the command's own process",
        "name the program itself, as in `dotnet app.dll`; in a script, start it with `exec`",
    ),
    Refusal(
        r"No \.NET SDKs were found|Microsoft\.DotNet\.Cli|failed to get `\S+` as a dependency"
        r"|failed to write \S*Cargo\.lock|no matching package named|go: downloading ",
        "a build in the sandbox can neither reach your tools' caches nor write to the project",
        "build it first, and name the program that the build makes",
    ),
    Refusal(
        r"rustup could not choose|/shims/\S+: .*Permission denied",
        "a version manager's shim cannot read its settings in the sandbox",
        "name the program as the command's first word, with the shim on your PATH and outside the project",
    ),
    Refusal(
        r"status 127\b.*(not found|No such file)|JAVA_HOME is not set",
        "the sandbox's PATH has only the system's programs and the command's own",
        GrantAdvice("name that program in the command itself, or give --pass-env PATH and --allow-read"),
    ),
)

_NO_NETWORK = (
    "EAI_AGAIN|name resolution|UnknownHostException|socket: permission denied|Could not resolve host"
)
# The most specific comes first.
_DENIALS = (
    Refusal(
        r"listen EACCES.*tsx-",
        "the `tsx` command listens on a local socket, which the sandbox refuses",
        "run it as `node --import tsx FILE`, which needs no socket",
    ),
    Refusal(
        r"multiprocessing[/\\](synchronize|shared_memory|heap)\.py",
        "`multiprocessing` needs /dev/shm, which other programs share, so the sandbox refuses it",
        f"{_BY_FORK}; if you trust the code, pass --no-sandbox",
    ),
    Refusal(
        r"multiprocessing[/\\](popen_)?forkserver\.py",
        "the fork server of `multiprocessing` listens on a local socket, which the sandbox refuses",
        f"{_BY_FORK}; from Python 3.14, the default start method is a fork server",
    ),
    Refusal(
        r"listen EACCES|AF_UNIX",
        "it opened a socket to listen on, which the sandbox refuses",
        GrantAdvice("--allow-network grants TCP and UDP; a local socket needs --no-sandbox"),
    ),
    Refusal(
        rf"socket\.py|connect EACCES|getaddrinfo|SocketException|{_NO_NETWORK}",
        "the sandbox has no network",
        GrantAdvice("--allow-network grants it"),
    ),
)
_DENIED = re.compile(
    rf"Permission ?(denied|Error)|EACCES|\bEPERM\b|Operation not permitted|{_NO_NETWORK}"
    r"|AccessDeniedException|UnauthorizedAccessException|Access to the path",
    re.IGNORECASE,
)


def refusal_in(text: str) -> Refusal | None:
    """Recognise a refusal in an error with its traceback, or in what a program printed."""
    possible = _UNMISTAKABLE + (_DENIALS if _DENIED.search(text) else ())
    return next((each for each in possible if re.search(each.pattern, text) or each.cause in text), None)


def with_cause(message: str, text: str) -> str:
    """Add to `message` the refusal that `text` shows, if any."""
    refusal = refusal_in(text)
    return f"{message} ({refusal.cause})" if refusal and refusal.cause not in message else message


def sandbox_hint(text: str) -> str | None:
    """Say what to do, if `text` suggests that the sandbox or a limit stopped a program."""
    if refusal := refusal_in(text):
        return refusal.hint
    if _DENIED.search(text):
        return GrantAdvice(
            "the sandbox may have refused that; --allow-read PATH and --allow-network grant more,"
            " and code can write only in $TMPDIR"
        )
    return None
