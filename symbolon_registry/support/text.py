"""Reading text and TOML as people save them, and making text fit to show in a message."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from typing import Any

from symbolon_registry.support.errors import InvalidFileError, NewerFormatError, Problem

_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell out the control characters in `text`, so that a terminal shows them and obeys none."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def shorten(text: str, length: int) -> str:
    """The first `length` characters of `text`, followed by `...` if there were more."""
    return f"{text[:length]}..." if len(text) > length else text


def plural(count: int, noun: str) -> str:
    """A count with its noun, such as `1 release` or `3 releases`."""
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


def decode(content: bytes, file: str) -> str:
    """Decode UTF-8, dropping a byte order mark. An error names the line of the first bad byte."""
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        problem = Problem("the text is not UTF-8", file, line)
        raise InvalidFileError([problem], hint="save the file as UTF-8") from None


def parse_toml(text: str, file: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise InvalidFileError([Problem("not valid TOML: nested too deeply", file)]) from None
    except ValueError as error:
        if conflict := re.search(r"^<{7}", text, re.MULTILINE):
            problem = Problem("an unresolved merge conflict", file, text.count("\n", 0, conflict.start()) + 1)
            raise InvalidFileError([problem], hint="resolve it, then run the command again") from None
        place = re.search(r"at line (\d+), column (\d+)", str(error))
        line = int(place[1]) if place else text.rstrip().count("\n") + 1
        # It may well be invisible: a lone CR, a no-break space, or a curly quote that looks straight.
        found = text.split("\n")[line - 1].removesuffix("\r")[int(place[2]) - 1 :][:1] if place else ""
        named = f"; found {found!a}" if found else ""
        raise InvalidFileError([Problem(f"not valid TOML: {error}{named}", file, line)]) from None


def value_at(document: Any, path: Sequence[str]) -> Any:
    """What a document has under these keys, or None."""
    for key in path:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def hide_passwords(text: str) -> str:
    """Take the user and password out of each URL in `text`. A password may hold spaces."""
    return re.sub(r"(?<=://)[^/\s:]*(?::[^/\n]*)?@", "", text)


def line_of_key(toml: str, path: Sequence[str | int]) -> int | None:
    """Find the line that sets `path`, or else the nearest table around it. It is a guess, for messages."""
    wanted = [str(part) for part in path]
    best, depth = None, 0
    table: list[str] = []
    items: dict[str, int] = {}
    for number, line in enumerate(toml.split("\n"), 1):
        if header := re.match(r"\s*\[(\[?)([^\]]+)\]", line):
            table = here = _dotted(header[2])
            if header[1]:
                items[header[2]] = items.get(header[2], -1) + 1
                table.append(str(items[header[2]]))
        elif "=" in line:
            here = table + _dotted(line.partition("=")[0])
        else:
            continue
        shared = min(len(here), len(wanted))
        if shared > depth and here[:shared] == wanted[:shared]:
            best, depth = number, shared
    return best


def _dotted(key: str) -> list[str]:
    return [part.strip("\"'") for part in re.findall(r"\"[^\"]*\"|'[^']*'|[^.\s]+", key)]


def require_format(
    document: object, expected: str, file: str, *, key: str = "format", older: Sequence[str] = ()
) -> None:
    """Refuse a document that is not of the format `expected`, such as `symbolon.lock/2`, or an `older` one.

    Call this before any other check, so that a newer format is not reported as unknown keys.
    """
    found = document.get(key) if isinstance(document, Mapping) else None
    if found in (expected, *older):
        return
    family, _, version = expected.partition("/")
    match = re.fullmatch(rf"{re.escape(family)}/([0-9]{{1,9}})", found) if isinstance(found, str) else None
    if match and int(match[1]) > int(version):
        raise NewerFormatError(
            f"{file} has the format {found}, and this Symbolon reads {expected}", file=file
        )
    state = "is missing" if found is None else f"is {found!r:.60}"
    known = " or ".join(map(repr, [*older, expected]))
    raise InvalidFileError([Problem(f"`{key}` {state}; it must be {known}", file)])


def as_text(content: bytes) -> str | None:
    """Decode a stranger's file, to show it. Return None for a binary one."""
    return None if b"\0" in content else content.decode(errors="replace")
