"""Keeps the releases' pages, and never sends one that the index has outdated.

A page is kept with the digest of every file that was read to make it, and is sent again only after those
have been read again and found the same. So nothing needs to tell the cache of a yank, a signature, a new
version, a fork, an offer or an attestation, and it makes no difference which replica or publisher wrote it.
"""

import threading
from collections.abc import Callable, Iterator, Mapping
from typing import NoReturn

from anyio import CapacityLimiter, to_thread

from symbolon_registry.artifacts.names import Digest
from symbolon_registry.index import layout
from symbolon_registry.index.backends.file_index import FileIndex
from symbolon_registry.index.errors import DAMAGE
from symbolon_registry.index.log.access import LogAccess
from symbolon_registry.index.log.tiles import TileFiles
from symbolon_registry.server.cache import CachedReply, PreparedReply, ReplyCache
from symbolon_registry.server.rendering import CACHING
from symbolon_registry.support.files import MIB
from symbolon_registry.support.parallel import in_parallel

MOST_CACHED_BYTES = 64 * MIB
_MISSING, _UNREADABLE = "missing", "unreadable"

_Seen = Mapping[str, str]
"""By path: a file's digest, or `_MISSING`, or `_UNREADABLE`."""


class PageCache:
    """Pages are made in threads, as many at once as `limiter` allows. A kept one does not wait its turn."""

    def __init__(self, files: layout.Files, limiter: CapacityLimiter) -> None:
        self._files = files
        self._limiter = limiter
        self._log = LogAccess(tiles=TileFiles(files))  # Tiles go unrecorded: the checkpoint stands for them.
        self._cache: ReplyCache[_Seen] = ReplyCache(MOST_CACHED_BYTES)

    async def page(self, key: str, render: Callable[[FileIndex], str]) -> PreparedReply:
        """Return what `render` would make now. That must depend only on `key` and the index it is given."""
        if reply := await self._kept(key):
            return reply
        async with self._limiter:
            if reply := await self._kept(key):  # Made for another request, while this one waited.
                return reply
            self._cache.put(key, made := await to_thread.run_sync(self._make, render))
            return made.reply

    async def _kept(self, key: str) -> PreparedReply | None:
        cached = self._cache.get(key)
        if cached is None or not await to_thread.run_sync(self._is_unchanged, cached.stamp):
            return None
        return cached.reply

    def _is_unchanged(self, seen: _Seen) -> bool:
        def is_as_seen(path: str) -> bool:
            return _state_of(self._files.read(path)) == seen[path]

        try:
            return all(in_parallel(is_as_seen, [*seen]) if self._files.remote else map(is_as_seen, seen))
        except DAMAGE:
            return False

    def _make(self, render: Callable[[FileIndex], str]) -> CachedReply[_Seen]:
        files = _RecordingFiles(self._files)
        html = render(FileIndex(files, log=self._log)).encode()
        reply = PreparedReply.of(html, Digest.of(html), "text/html; charset=utf-8", CACHING)
        return CachedReply(reply, files.seen)


class _RecordingFiles:
    """An index's files, for reading only, with a record of what was read.

    An archive or attestation that matches its name is left out, since it can never have other content.
    """

    def __init__(self, files: layout.Files) -> None:
        self.url, self.remote = files.url, files.remote
        self.seen: dict[str, str] = {}
        self._files = files
        self._lock = threading.Lock()

    def read(self, path: str) -> bytes | None:
        try:
            state = _state_of(content := self._files.read(path))
        except Exception:
            self._record(path, _UNREADABLE)
            raise
        if content is None or not (layout.is_immutable(path) and Digest(state).hex in path):
            self._record(path, state)
        return content

    def _record(self, path: str, state: str) -> None:
        with self._lock:
            # A file that changed under this page must keep the page from being reused.
            self.seen[path] = state if self.seen.get(path, state) == state else _UNREADABLE

    def exists(self, path: str) -> bool:
        return self.read(path) is not None

    def paths(self, prefix: str) -> Iterator[str] | None:
        return None

    def forget(self, path: str) -> bool:
        return self._files.forget(path)

    def require_writable(self) -> NoReturn:
        raise AssertionError("making a page writes nothing")

    def update(self, path: str, change: layout.Rewrite) -> None:
        self.require_writable()

    def discard(self, path: str) -> None:
        self.require_writable()

    def close(self) -> None:
        """The files belong to the server."""


def _state_of(content: bytes | None) -> str:
    return _MISSING if content is None else Digest.of(content)
