"""Typed entries in the cache, which is kept within a size."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from symbolon_registry.store.cache import Cache
from symbolon_registry.support.files import MIB

Entry = TypeVar("Entry")

MOST_ENTRY_BYTES = 16 * MIB
_MOST_BYTES = 128 * MIB
_MOST_ENTRIES = 2000


class Entries:
    """The entries of one kind. `scope` is all that they depend on, besides what each one's key says."""

    def __init__(self, cache: Cache, kind: str, scope: object) -> None:
        self._cache = cache
        self._kind = kind
        self._scope = json.dumps(scope, default=vars)
        self._has_grown = False

    def get(self, key: object, build: Callable[[Any], Entry]) -> Entry | None:
        """Build the entry from its JSON. Return None for one that is missing or damaged."""
        with suppress(KeyError, RecursionError, TypeError, ValueError):
            if (stored := self._cache.get(self._kind, self._whole(key))) is not None:
                return build(stored)
        return None

    def put(self, key: object, entry: object) -> None:
        """Replace the entry. One that is too large leaves none."""
        content = json.dumps(entry, default=vars).encode()
        self._cache.put_encoded(
            self._kind, self._whole(key), content if len(content) <= MOST_ENTRY_BYTES else b"null"
        )
        self._has_grown = True

    def trim(self) -> None:
        if self._has_grown:
            self._cache.trim(self._kind, _MOST_ENTRIES, _MOST_BYTES)

    def _whole(self, key: object) -> list[str]:
        return [self._scope, json.dumps(key, default=vars)]
