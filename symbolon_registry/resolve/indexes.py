"""The configured indexes, each opened with its credentials when it is first used."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from symbolon_registry.artifacts.archive import Archive
from symbolon_registry.artifacts.names import ContractId, Digest
from symbolon_registry.config.credentials import read_tokens
from symbolon_registry.config.home import Home
from symbolon_registry.config.indexes import IndexEntry
from symbolon_registry.config.settings import UserConfig
from symbolon_registry.index.errors import NoIndexError
from symbolon_registry.resolve.routes import Route, Routes
from symbolon_registry.resolve.sources import Candidate, Source, is_bundled
from symbolon_registry.store.cache import Cache
from symbolon_registry.store.logs import LogMemory
from symbolon_registry.store.store import Origin
from symbolon_registry.support.errors import SymbolonError, UnsupportedError
from symbolon_registry.support.observer import Observer

if TYPE_CHECKING:
    from symbolon_registry.index.backends.file_index import FileIndex
    from symbolon_registry.index.log.checkpoint import Signer
    from symbolon_registry.index.protocol import Index
    from symbolon_registry.index.records import Releases


class Indexes:
    """Safe to use from many threads. `project` gives the project file's indexes, once routes are needed."""

    def __init__(
        self,
        home: Home,
        config: UserConfig,
        project: Callable[[], Mapping[str, IndexEntry]],
        observer: Observer,
        *,
        offline: bool,
    ) -> None:
        self.observer = observer
        self._home = home
        self._config = config
        self._project = project
        self.offline = offline
        self._server_key: Signer | None = None
        self._lock = threading.RLock()
        self._opened: dict[Route, Index] = {}

    @cached_property
    def routes(self) -> Routes:
        return Routes(self._home, self._config.indexes, self._project())

    def reroute(self, project: Mapping[str, IndexEntry]) -> None:
        """Use these as the project's indexes from now on, after its file was read again or edited."""
        self.routes = Routes(self._home, self._config.indexes, project)

    def open(self, route: Route) -> Index:
        from symbolon_registry.index.log.access import LogAccess
        from symbolon_registry.index.open import open_index

        with self._lock:
            if route not in self._opened:
                token, cache = self._token(route), Cache(self._home.cache)
                # `local` lies beside the memory, and is restored or removed with it.
                memory = None if route.source == "built-in" else self.log_memory(route)
                log = LogAccess(memory, self._log_signer, self.observer.warn)
                self._opened[route] = open_index(
                    route.location,
                    token=token,
                    cache=cache,
                    offline=self.offline,
                    observer=self.observer,
                    log=log,
                )
            return self._opened[route]

    def open_logged(self, route: Route) -> FileIndex:
        """Open an index for something that needs its log."""
        from symbolon_registry.index.backends.file_index import FileIndex

        if not isinstance(index := self.open(route), FileIndex):
            hint = "an OCI registry and a source tree cannot keep one; a folder, a bucket and a server do"
            raise UnsupportedError(f"the index `{route.name}` has no log", hint=hint)
        return index

    def log_memory(self, route: Route) -> LogMemory:
        return LogMemory(self._home.data / "logs", route.url, route.address)

    def sign_logs_as_server(self) -> None:
        """From now on, sign writes with the key that this machine has for logs, which is made if need be."""
        from symbolon_registry.evidence.keys import log_signer

        self._server_key = log_signer(self._home, as_server=True)

    def releases(self, route: Route, contract: ContractId) -> Releases | None:
        """List a contract's versions. `local` counts as empty until the first publish makes it."""
        try:
            return self.open(route).releases(contract)
        except NoIndexError:
            if route.source != "built-in":
                raise
            return None

    def lacking(self, route: Route, contract: ContractId, ancestors: Iterable[Archive]) -> list[Archive]:
        """List the ancestors of `contract` that the index's readers would first see with its release."""
        index = self.open(route)
        return [
            archive
            for archive in ancestors
            if not is_bundled(archive)
            and not index.has_archive(archive.digest, contract)
            # An OCI registry may hold an ancestor only in the repository of its own id.
            and not index.has_archive(archive.digest, archive.identity.alias.id)
        ]

    def source(self, route: Route, contract: ContractId) -> Source:
        """Make a source of an index, for the versions and ancestors of `contract`."""

        def find(digest: Digest) -> Candidate | None:
            try:
                archive = self.open(route).archive(digest, contract)
            except NoIndexError:
                if route.source != "built-in":
                    raise
                return None
            lasting = route.is_bundled or not self.open(route).editable
            return Candidate(archive, Origin(route.url, contract) if lasting else None) if archive else None

        return find

    def optional_source(self, route: Route, contract: ContractId) -> Source:
        """`source` for one of several places to look: if the index fails, that is only a warning."""

        def find(digest: Digest) -> Candidate | None:
            try:
                return self.source(route, contract)(digest)
            except SymbolonError as error:
                self.warn_not_searched(route, error)
                return None

        return find

    def warn_not_searched(self, route: Route, error: SymbolonError) -> None:
        advice = f"; {error.hint}" if error.hint else ""
        self.observer.warn(f"the index `{route.name}` was not searched: {error.message}{advice}")

    def close(self) -> None:
        with self._lock:
            for index in self._opened.values():
                index.close()

    def _log_signer(self) -> Signer:
        from symbolon_registry.evidence.keys import log_signer

        return self._server_key or log_signer(self._home)

    def _token(self, route: Route) -> str | None:
        if route.source == "built-in":
            return None
        if token := os.environ.get(route.variable("TOKEN"), "").strip():
            if route.vouched:
                return token
            self.observer.warn(
                f"{route.variable('TOKEN')} is not sent to {route.address}, which only the project file"
                f" names; set {route.variable('URL')} to that URL if you trust it"
            )
        return read_tokens(self._home.credentials_file).get(route.address)
