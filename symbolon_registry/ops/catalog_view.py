"""What a server's front page lists, and what its search finds: contracts, offers, digests and parts."""

import difflib
import re
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

from symbolon_registry.artifacts.names import Alias, Digest
from symbolon_registry.authoring.kinds import readable
from symbolon_registry.document.model import plain_name
from symbolon_registry.index import layout
from symbolon_registry.index.backends.file_index import FileIndex
from symbolon_registry.index.catalog.search import ranked
from symbolon_registry.index.offer_records import Offer
from symbolon_registry.index.protocol import Listed
from symbolon_registry.offers.view import readable_offers
from symbolon_registry.ops.site_releases import (
    bundled_archives,
    has_offers,
    offer_counts,
    release_with,
    releases_at,
    unless_damaged,
)
from symbolon_registry.support.errors import SymbolonError
from symbolon_registry.support.parallel import in_parallel

PAGE_SIZE, MOST_SUGGESTIONS = 30, 6
_DIGEST = re.compile(r"(?:sha256:)?([0-9a-f]{8,64})")
Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Card:
    listed: Listed
    offers: int
    """For all of its versions together."""


@dataclass(frozen=True)
class OfferHit:
    offer: Offer
    contract: Digest
    release: Alias | None
    """The contract's, if it has a page."""


@dataclass(frozen=True)
class PartHit:
    document: Alias
    name: str


@dataclass(frozen=True)
class CatalogView:
    """One page of results. Each of its lists is paged on its own."""

    cards: list[Card]
    has_more: bool
    offers: list[OfferHit] = field(default_factory=list)
    parts: list[PartHit] = field(default_factory=list)


class CatalogReader:
    """Safe to use from many threads. Only a document's parts are remembered, since an alias stays bound."""

    def __init__(self, index: FileIndex) -> None:
        self._index = index
        self._parts: dict[Alias, list[str]] = {}

    def view(self, query: str, page_number: int) -> CatalogView:
        words, end = query.lower().split(), page_number * PAGE_SIZE
        digest = _DIGEST.fullmatch(query.lower())
        hex_start = digest[1] if digest else None
        contracts = [*self._with_digest(hex_start), *self._contracts(words, limit=end + 1)]
        offers = self._offers(words, hex_start) if words else []
        parts = self._matching_parts(words) if words else []
        this_page = slice(end - PAGE_SIZE, end)
        return CatalogView(
            cards=self._each(self._card, contracts[this_page]),
            has_more=max(len(contracts), len(offers), len(parts)) > end,
            offers=self._each(lambda found: self._offer_hit(*found), offers[this_page]),
            parts=parts[this_page],
        )

    def suggestions_for(self, path: str) -> list[Card]:
        """Find the contracts that a path such as `acme/wrods/2` may have meant. A failing index has none."""
        words = re.findall(r"[a-z0-9-]+", path.lower())[:2]
        with suppress(SymbolonError):
            hits = [hit for word in reversed(words) for hit in self._index.search([word], limit=500)]
            by_id: dict[str, Listed] = {hit.alias.id: hit for hit in [*hits, *self._contracts([], limit=500)]}
            near = difflib.get_close_matches("/".join(words), by_id, MOST_SUGGESTIONS, cutoff=0.7)
            meant = near or list(dict.fromkeys(hit.alias.id for hit in hits))
            return [self._card(by_id[contract]) for contract in meant[:MOST_SUGGESTIONS]]
        return []

    def _contracts(self, words: Sequence[str], limit: int) -> list[Listed]:
        """Search the releases, and with them the bundled contracts that have offers here."""
        bundled = sorted(bundled_archives().values(), key=lambda archive: archive.identity.alias.version)
        are_offered = self._each(lambda archive: has_offers(self._index, archive.digest), bundled)
        offered = [archive.identity for archive, has in zip(bundled, are_offered, strict=True) if has]
        by_id = {each.alias.id: Listed(each.alias, each.title, each.description) for each in offered}
        by_id |= {each.alias.id: each for each in self._index.search(words, limit=limit)}
        return ranked(by_id.values(), words, limit=limit)

    def _card(self, listed: Listed) -> Card:
        releases = unless_damaged(lambda: releases_at(self._index, listed.alias.id))
        return Card(listed, sum(offer_counts(self._index, releases).values()) if releases else 0)

    def _with_digest(self, hex_start: str | None) -> list[Listed]:
        if not hex_start:
            return []
        stored = (path.removeprefix(layout.BLOBS) for path in self._index.files.paths(layout.BLOBS) or ())
        known = {hex_start, *stored, *(digest.hex for digest in bundled_archives())}
        matching = sorted(each for each in known if re.fullmatch(f"(?={hex_start})[0-9a-f]{{64}}", each))
        found = filter(None, (release_with(self._index, Digest.from_hex(each)) for each in matching))
        return [
            Listed(
                each.alias, each.release.title, each.archive.identity.description, bool(each.release.yanked)
            )
            for each in found
        ]

    def _offers(self, words: Sequence[str], hex_start: str | None) -> list[tuple[Offer, Digest]]:
        """Find offers by name or digest, each with its contract's digest. The yanked ones come last."""

        def matching(contract: Digest) -> list[tuple[Offer, Digest]]:
            return [
                (offer, contract)
                for offer in readable_offers(self._index.offers_for(contract)) or ()
                if all(word in offer.alias for word in words)
                or (hex_start and offer.digest.hex.startswith(hex_start))
            ]

        by_contract = self._each(matching, layout.digests_below(self._index.files, layout.OFFERS))
        found = [each for offers in by_contract for each in offers]
        return sorted(found, key=lambda each: (each[0].yanked is not None, each[0].name, -each[0].version))

    def _offer_hit(self, offer: Offer, contract: Digest) -> OfferHit:
        release = release_with(self._index, contract)
        return OfferHit(offer, contract, release.alias if release else None)

    def _matching_parts(self, words: Sequence[str]) -> list[PartHit]:
        """Search the version of each document that the catalog lists, by any spelling of a part's name."""
        aliases = [each.alias for each in self._index.search([], limit=sys.maxsize)]
        self._each(self._read_parts, [alias for alias in aliases if alias not in self._parts])
        wanted = [plain_name(word) for word in words]
        return [
            PartHit(alias, name)
            for alias in aliases
            for name in self._parts.get(alias, ())
            if all(word in plain_name(name) for word in wanted)
        ]

    def _read_parts(self, alias: Alias) -> None:
        """Remember the names of a release's parts. One that cannot be read is tried again next time."""
        releases = unless_damaged(lambda: self._index.releases(alias.id))
        release = releases.get(alias.version) if releases else None
        if release and (archive := unless_damaged(lambda: self._index.archive(release.digest))):
            parts = unless_damaged(readable(archive).parts)
            self._parts[alias] = list(parts or ())

    def _each(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """Threads pay only where each read waits for the network."""
        return in_parallel(work, items) if self._index.files.remote else [work(item) for item in items]
