"""Counts what each token has stored. The counts lie in the index, so all replicas share them."""

import os
import threading
from collections import Counter
from collections.abc import Callable
from typing import TypeVar

from symbolon_registry.config.tokens import Token
from symbolon_registry.index.backends.file_index import FileIndex
from symbolon_registry.index.errors import MalformedIndexError
from symbolon_registry.index.layout import QUOTA
from symbolon_registry.support.errors import InvalidFileError, LimitError
from symbolon_registry.support.files import MIB
from symbolon_registry.support.strict_json import dump_json, parse_json

BYTES_AN_ENTRY = 2048
"""What an entry of the log is taken to cost, beside the request that made it."""
RESERVE = 16 * MIB
"""How far past its quota a token may still yank and revoke, which must not wait for the operator."""

Outcome = TypeVar("Outcome")


class Quotas:
    """Safe to call from many threads. Writes under way at other replicas can together overshoot a quota."""

    def __init__(self, index: FileIndex) -> None:
        self._index = index
        self._lock = threading.Lock()
        self._under_way: Counter[str] = Counter()

    def charged(self, token: Token, size: int, write: Callable[[], Outcome], reserve: int = 0) -> Outcome:
        """Make a write of `size` bytes if the token has room. One that logs nothing costs nothing."""
        if token.quota is None:
            return write()
        with self._lock:
            self._under_way[token.id] += size
            wanted = self._under_way[token.id]
        try:
            used = self._used(token, self._index.files.read(_path_of(token)))
            if used + wanted > token.quota + reserve:
                raise LimitError(
                    f"{size:,} more bytes would pass the token's quota: {used:,} of {token.quota:,} are used",
                    hint="ask the server's operator for a token with a larger --quota",
                )
            start = log.size if (log := self._index.log.open()) else 0
            outcome = write()
            if entries := self._entries_since(start, token):
                self._charge(token, size + entries * BYTES_AN_ENTRY)
            return outcome
        finally:
            with self._lock:
                self._under_way[token.id] -= size

    def _entries_since(self, start: int, token: Token) -> int:
        if not (log := self._index.log.open()):
            return 0
        publishers = (log.entry(number).publisher for number in range(start, log.size))
        return sum(publisher.token == token.id for publisher in publishers if publisher)

    def _charge(self, token: Token, size: int) -> None:
        charge = os.urandom(8).hex()

        def add(old: bytes | None) -> bytes:
            if old and charge.encode() in old:  # A bucket took the write, and lost its reply.
                return old
            return dump_json({"bytes": self._used(token, old) + size, "last_charge": charge})

        self._index.files.update(_path_of(token), add)

    def _used(self, token: Token, content: bytes | None) -> int:
        try:
            return 0 if content is None else int(parse_json(content, _path_of(token))["bytes"])
        except (InvalidFileError, KeyError, TypeError, ValueError):
            raise MalformedIndexError(f"{_path_of(token)} is damaged; delete it to count anew") from None


def _path_of(token: Token) -> str:
    return f"{QUOTA}{token.id}.json"
