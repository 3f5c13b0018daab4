"""What a server's search finds beyond the catalog: the names of offers and of parts, and digests.

An index keeps no file of them. So they are read once, in the background, and from then on the log says
which lists to read again.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from symbolon_registry.artifacts.names import Alias, Digest
from symbolon_registry.authoring.kinds import readable
from symbolon_registry.index import layout
from symbolon_registry.index.backends.file_index import FileIndex
from symbolon_registry.index.errors import MalformedIndexError
from symbolon_registry.index.log.checkpoint import Checkpoint
from symbolon_registry.index.log.kinds import list_file_at
from symbolon_registry.index.offer_records import OfferList
from symbolon_registry.index.records import Releases
from symbolon_registry.support.errors import SymbolonError

_MOST_SECONDS_OF_WAITING = 2
_SEARCHED_LISTS = (layout.OFFERS, layout.RELEASES)


class OfferName(NamedTuple):
    alias: Alias
    digest: Digest
    is_yanked: bool
    contract: Digest


class PartName(NamedTuple):
    document: Alias
    name: str


class _ContractNames(NamedTuple):
    digests: list[Digest]
    """Of all its versions."""
    shown: Alias
    """The version that the catalog lists, and whose `parts` these are."""
    parts: list[PartName]


class SiteNames:
    """Safe to use from many threads. Only one at a time reads the index, and the others walk over copies."""

    def __init__(self, index: FileIndex) -> None:
        self._index = index
        self._offers: dict[Digest, list[OfferName]] = {}
        self._contracts: dict[str, _ContractNames] = {}
        self._seen: Checkpoint | None = None
        self._unread: set[str] = set()
        """The lists that have changed or could not be read, by path."""
        self._has_failed = False
        self._reader: threading.Thread | None = None
        self._lock = threading.Lock()

    def catch_up(self) -> bool:
        """Read what has changed, and return whether that was done in the time that a visitor will wait."""
        with self._lock:
            if not (self._reader and self._reader.is_alive()):
                self._reader = threading.Thread(target=self._read_changes, daemon=True)
                self._reader.start()
            reader = self._reader
        reader.join(_MOST_SECONDS_OF_WAITING)
        return not (reader.is_alive() or self._has_failed)

    def offers(self) -> Iterator[OfferName]:
        return (offer for offers in self._offers.copy().values() for offer in offers)

    def parts(self) -> Iterator[PartName]:
        return (part for names in self._contracts.copy().values() for part in names.parts)

    def release_digests(self) -> Iterator[Digest]:
        return (digest for names in self._contracts.copy().values() for digest in names.digests)

    def _note_changes(self) -> None:
        log, seen = self._index.log.open(), self._seen
        if log and seen and log.extends(seen):
            self._unread.update(log.entry(number).path for number in range(seen.size, log.size))
        else:
            self._unread.update(self._index.files.paths(layout.OFFERS) or ())
            releases = self._index.files.paths(layout.RELEASES) if log else self._new_in_catalog()
            self._unread.update(releases or ())
        self._seen = log.checkpoint if log else None

    def _new_in_catalog(self) -> Iterator[str]:
        """Yield the paths of the contracts with a new version, for an index that has no log yet."""
        known = {names.shown for names in self._contracts.values()}
        listed = self._index.search([], limit=sys.maxsize)
        return (layout.releases_path(each.alias.id) for each in listed if each.alias not in known)

    def _read_changes(self) -> None:
        try:
            self._note_changes()
            layout.each_file(self._index.files, self._read_list, [*self._unread])
        except SymbolonError:
            self._has_failed = True
        else:
            self._has_failed = False

    def _read_list(self, path: str) -> None:
        with suppress(SymbolonError):  # It stays unread, and the next search tries again.
            file = list_file_at(path) if path.startswith(_SEARCHED_LISTS) else None
            match self._index.log.read(file) if file else None:
                case OfferList(contract=contract, offers=offers):
                    self._offers[contract] = [
                        OfferName(each.alias, each.digest, each.yanked is not None, contract)
                        for each in offers
                    ]
                case Releases() as releases:
                    self._note_releases(releases)
            self._unread.remove(path)

    def _note_releases(self, releases: Releases) -> None:
        if not (shown := releases.shown()):
            return
        alias, known = releases.id.at(shown.version), self._contracts.get(releases.id)
        if known and known.shown == alias:
            parts = known.parts
        elif archive := self._index.archive(shown.digest):
            parts = [PartName(alias, name) for name in readable(archive).parts()]
        else:
            raise MalformedIndexError(f"the index lacks the archive of {alias}")
        digests = [release.digest for release in releases.releases]
        self._contracts[releases.id] = _ContractNames(digests, alias, parts)
