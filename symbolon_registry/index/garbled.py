"""Recognising and replacing a file of an index that is no longer JSON."""

import re
from contextlib import suppress

from symbolon_registry.index.errors import DAMAGE
from symbolon_registry.index.layout import Files
from symbolon_registry.support.errors import InvalidFileError
from symbolon_registry.support.strict_json import parse_json


def read_if_garbled(files: Files, path: str) -> bytes | None:
    with suppress(*DAMAGE):
        content = files.read(path)
        return content if content is not None and is_garbled(content) else None
    return None


def is_garbled(content: bytes) -> bool:
    """Whether it is not JSON, and shows no sign of a newer format, which is not ours to rewrite."""
    try:
        parse_json(content, "")
    except InvalidFileError:
        return not re.search(rb'"format":\s*"symbolon\.[a-z]+/(?:[2-9]|1[0-9])', content)
    return False


def replace_garbled(files: Files, path: str, garbled: bytes, rebuilt: bytes) -> None:
    """Keep a copy of the garbled file, then replace it, unless someone has done so meanwhile."""
    files.update(f"{path}.damaged", lambda _: garbled)
    files.update(path, lambda now: now if now and now != garbled else rebuilt)
