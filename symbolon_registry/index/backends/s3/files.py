"""An index's files in an S3-compatible bucket. Conditional writes stand in for a lock."""

import random
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

import obstore
from obstore import exceptions
from obstore.store import S3Store

from symbolon_registry.index import layout
from symbolon_registry.index.backends.s3.client import open_client
from symbolon_registry.index.backends.s3.failures import S3Failure, no_conditional_writes
from symbolon_registry.index.errors import AuthenticationError, OfflineError, RefusedError, UnreachableError
from symbolon_registry.support.errors import SymbolonError, UnknownOutcomeError
from symbolon_registry.support.waiting import Returned, Wait

MOST_CONFLICTS = 100
MOST_FAILURES = 3
PROBE = ".symbolon-index.probe"
"""A file that is written only to see whether the store obeys conditions. Publishers need no right to delete,
so it stays."""
_NO_SUCH_ETAG = '"00000000000000000000000000000000"'
_FAILURES = (exceptions.BaseError, OSError, ValueError)


class BucketFiles:
    remote = True

    def __init__(self, url: str, token: str | None, *, offline: bool) -> None:
        self.url = url
        self._token = token
        self._offline = offline
        self._obeys_conditions = False
        self._probe_lock = threading.Lock()

    def read(self, path: str) -> bytes | None:
        return self._ask(path, partial(self._get, path))[0]

    def exists(self, path: str) -> bool:
        return self._ask(path, partial(self._head, path))

    def paths(self, prefix: str) -> Iterator[str]:
        batches = self._ask(prefix, lambda: obstore.list(self._store, prefix or None, chunk_size=1000))
        while batch := self._ask(prefix, lambda: next(batches, None)):
            yield from (entry["path"] for entry in batch if entry["path"] != PROBE)

    def forget(self, path: str) -> bool:
        return False

    def require_writable(self) -> None:
        """A bucket's permissions are its own to judge, at the write."""

    def update(self, path: str, change: layout.Rewrite) -> None:
        """Write if the file is unchanged since it was read.

        The client repeats requests by itself, so a write that failed may still have landed. A read decides.
        """
        wait, conflicts, failures = Wait(self.url), 0, 0
        failure = None
        old, etag = self._ask(path, partial(self._get, path))
        while (new := change(old)) != old:
            self._require_conditional_writes()
            if failure and failure.is_definite:
                raise failure.translated(self.url, path, writing=True)
            if failure and (conflicts > MOST_CONFLICTS or failures >= MOST_FAILURES):
                cause = "other writers kept changing it" if failure.is_conflict else failure.cause
                raise UnknownOutcomeError(f"a write to {self.url}/{path} was not confirmed: {cause}")
            if not (failure := wait.call(partial(self._put, path, new, etag))):
                return
            if failure.is_conflict:
                conflicts += 1
            else:
                failures += 1
            wait.sleep(random.uniform(0, min(0.02 * (conflicts + 10 * failures), 0.5)))
            old, etag = self._read_back(path)

    def discard(self, path: str) -> None:
        with suppress(SymbolonError):  # Publishers need no right to delete.
            if paths := list(self.paths(path)) if path.endswith("/") else [path]:
                self._ask(path, lambda: obstore.delete(self._store, paths))

    def close(self) -> None:
        """Its connections end with the process."""

    def _require_conditional_writes(self) -> None:
        """Raise if the store takes a write whose condition is false. Rivals would all win there."""
        with self._probe_lock:
            if self._obeys_conditions:
                return
            # The first `create` is rightly taken if the probe is not there yet.
            creates_once = self._refuses_probe(etag=None) or self._refuses_probe(etag=None)
            if not (creates_once and self._refuses_probe(etag=_NO_SUCH_ETAG)):
                with suppress(*_FAILURES):
                    obstore.delete(self._store, PROBE)
                raise no_conditional_writes(f"{self.url} ignores the conditions of a write")
            self._obeys_conditions = True

    def _refuses_probe(self, etag: str | None) -> bool:
        """Write the probe on the condition that it has this ETag, or with None that it is missing."""
        # MinIO hangs up after a refusal, and the next request may be the one to find that out.
        for _ in range(MOST_FAILURES):
            failure = Wait(self.url).call(partial(self._put, PROBE, b"Safe to delete.\n", etag))
            if not failure or failure.is_conflict:
                return failure is not None
            if failure.is_definite:
                raise failure.translated(self.url, PROBE, writing=True)
            cause = failure.cause
        raise UnreachableError(f"{self.url} could not be written to: {cause}")

    def _read_back(self, path: str) -> tuple[bytes | None, str | None]:
        try:
            return self._ask(path, partial(self._get, path))
        except (AuthenticationError, UnreachableError) as error:
            raise UnknownOutcomeError(f"a write could not be read back: {error.message}") from None

    def _ask(self, path: str, request: Callable[[], Returned]) -> Returned:
        """Make a request that only reads, and translate its failure."""
        try:
            return Wait(self.url).call(request)
        except SymbolonError:
            raise
        except _FAILURES as error:
            raise S3Failure.of(error).translated(self.url, path) from None

    def _get(self, path: str) -> tuple[bytes | None, str | None]:
        """Return the file's content and ETag, or two Nones if it is missing."""
        try:
            result = obstore.get(self._store, path)
        except FileNotFoundError as error:
            if S3Failure.of(error).cause == "NoSuchBucket":
                raise
            return None, None
        meta = result.meta
        layout.require_within(meta["size"], layout.limit_of(path), f"{self.url}/{path}")
        return bytes(result.bytes()), meta["e_tag"]

    def _head(self, path: str) -> bool:
        try:
            obstore.head(self._store, path)
        except FileNotFoundError:
            return False
        except exceptions.BaseError as error:
            if not S3Failure.of(error).is_definite:
                raise
            return self._get(path)[0] is not None  # Only the answer to a GET says why it is refused.
        return True

    def _put(self, path: str, content: bytes, etag: str | None) -> S3Failure | None:
        """Write once. A failure is returned if a read should follow, and otherwise raised."""
        layout.require_within(len(content), layout.limit_of(path), f"{self.url}/{path}")
        headers = {"Content-Type": layout.media_type_of(path), "Cache-Control": layout.cache_control_of(path)}
        mode: Any = "create" if etag is None else {"e_tag": etag}
        try:
            obstore.put(self._store, path, content, mode=mode, attributes=headers, use_multipart=False)
        except _FAILURES as error:
            failure = S3Failure.of(error)
            refusal = failure.translated(self.url, path, writing=True)
            if isinstance(refusal, RefusedError):
                return failure
            raise refusal from None
        return None

    @cached_property
    def _store(self) -> S3Store:
        if self._offline:
            raise OfflineError(f"{self.url} is needed, and --offline forbids the network")
        return open_client(self.url, self._token)
