"""Tells from a program's error what the sandbox refused it, and what the user can do."""

import re
from typing import NamedTuple

from symbolon_registry.support.errors import GrantAdvice


class Refusal(NamedTuple):
    pattern: str
    cause: str
    hint: str


# The most specific comes first.
_REFUSALS = (
    Refusal(
        r"listen EACCES.*tsx-",
        "the `tsx` command listens on a local socket, which the sandbox refuses",
        "run it as `node --import tsx FILE`, which needs no socket",
    ),
    Refusal(
        r"multiprocessing[/\\](synchronize|shared_memory|heap)\.py",
        "`multiprocessing` needs /dev/shm, which other programs share, so the sandbox refuses it",
        "use threads, or `multiprocessing.Process` with a `Pipe`; if you trust the code, pass --no-sandbox",
    ),
    Refusal(
        r"listen EACCES|AF_UNIX",
        "it opened a socket to listen on, which the sandbox refuses",
        GrantAdvice("--allow-network grants TCP and UDP; a local socket needs --no-sandbox"),
    ),
    Refusal(
        r"socket\.py|connect EACCES|getaddrinfo|name resolution",
        "the sandbox has no network",
        GrantAdvice("--allow-network grants it"),
    ),
)
_DENIED = re.compile("Permission ?(denied|Error)|EACCES|EAI_AGAIN|name resolution", re.IGNORECASE)


def refusal_in(text: str) -> Refusal | None:
    """Recognise a refusal in an error with its traceback, or in what a program printed."""
    if not _DENIED.search(text):
        return None
    return next((each for each in _REFUSALS if re.search(each.pattern, text) or each.cause in text), None)


def with_cause(message: str, text: str) -> str:
    """Add to `message` the refusal that `text` shows, if any."""
    return f"{message} ({refusal.cause})" if (refusal := refusal_in(text)) else message


def sandbox_hint(text: str) -> str | None:
    """Say what to do, if `text` suggests that the sandbox stopped a program."""
    if refusal := refusal_in(text):
        return refusal.hint
    if _DENIED.search(text):
        return GrantAdvice(
            "the sandbox may have refused that; --allow-read PATH and --allow-network grant more"
        )
    return None
