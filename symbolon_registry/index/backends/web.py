"""An index's files on a web host."""

from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import NoReturn

from symbolon_registry.artifacts.names import Digest
from symbolon_registry.index import layout
from symbolon_registry.index.errors import AuthenticationError, MalformedIndexError, ReadOnlyIndexError
from symbolon_registry.index.http.transport import HttpReply, Transport, authorization_for
from symbolon_registry.store.cache import Cache
from symbolon_registry.support.observer import Observer

_MISSING = (404, 410)


class WebFiles:
    """A web host's files, read-only. Documents are cached with their ETags, and revalidated before use."""

    remote = True

    def __init__(
        self, url: str, token: str | None, cache: Cache, *, offline: bool, observer: Observer
    ) -> None:
        self.url = url
        self.authorization = authorization_for(token, url) if token else None
        self.transport = Transport(url, offline=offline, observer=observer)
        self._cache = cache

    def read(self, path: str) -> bytes | None:
        # Tiles and the catalog's pages have caches of their own.
        is_tile, is_page = path.startswith(layout.TILES), path.startswith(f"{layout.CATALOG}contracts/")
        is_document = not (layout.is_immutable(path) or is_tile or is_page)
        etag, cached = self._cached(path) if is_document else ("", b"")
        # A search of an old catalog does no harm, where an old list would hide a yank or a refutation.
        is_list = path.startswith((*layout.LISTS, layout.CHECKPOINT))
        if etag and self.transport.offline and not is_list:
            return cached
        headers = {} if layout.is_immutable(path) or is_tile else {"cache-control": "no-cache"}
        reply = self._ask("GET", path, headers | ({"if-none-match": etag} if etag else {}))
        if etag and reply.status == 304:
            return cached
        if not self._is_there(reply):
            return None
        if not is_tile and reply.body.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
            hint = "check the URL; the host must answer 404 for a missing file, and show no login page"
            raise MalformedIndexError(
                f"{reply.url} answered with a web page, not a file of an index", hint=hint
            )
        if is_document:
            self._save(path, reply)
        return reply.body

    def exists(self, path: str) -> bool:
        return self._is_there(self._ask("HEAD", path, {}))

    def paths(self, prefix: str) -> None:
        """A web host cannot list."""

    def forget(self, path: str) -> bool:
        if self.transport.offline:
            return False  # The copy is all that there is.
        return self._cache.drop("index-files", path)

    def require_writable(self) -> NoReturn:
        hint = "publish to the folder or bucket behind it, with --index"
        raise ReadOnlyIndexError(f"{self.url} is a static web host, which takes no writes", hint=hint)

    def update(self, path: str, change: layout.Rewrite) -> None:
        self.require_writable()

    def discard(self, path: str) -> None:
        self.require_writable()

    def close(self) -> None:
        self.transport.close()

    def _ask(self, method: str, path: str, headers: dict[str, str]) -> HttpReply:
        return self.transport.request(
            method,
            f"{self.url}/{path}",
            authorization=self.authorization,
            headers=headers,
            limit=layout.limit_of(path),
        )

    def _is_there(self, reply: HttpReply) -> bool:
        if reply.status == 403:
            raise AuthenticationError(
                f"{reply.url} answered 403 Forbidden: access is refused,"
                " or the host says that of a missing file",
                hint="check the name and your login; a bucket says 404 only to those who may list it",
            )
        if reply.status != 200 and reply.status not in _MISSING:
            raise reply.failure()
        return reply.status == 200

    def _cached(self, path: str) -> tuple[str, bytes]:
        with suppress(ValueError):
            check, etag, body = (self._cache.read("index-files", path) or b"").split(b"\n", 2)
            if check.decode() == Digest.of(body):
                return etag.decode("ascii"), body
        return "", b""

    def _save(self, path: str, reply: HttpReply) -> None:
        with suppress(ValueError):
            if (etag := reply.headers.get("etag")) and not _may_change_unnoticed(reply):
                head = f"{Digest.of(reply.body)}\n{etag}\n".encode("ascii")
                self._cache.write("index-files", path, head + reply.body)


def _may_change_unnoticed(reply: HttpReply) -> bool:
    """Whether the file is too fresh to cache: an ETag made of size and time misses a write that second."""
    if "last-modified" not in reply.headers or "date" not in reply.headers:
        return False
    written, now = (
        parsedate_to_datetime(reply.headers[name]).timestamp() for name in ("last-modified", "date")
    )
    return now - written < 2
