"""Merging two copies of one of an index's lists, as a restore does.

A merge adds the entries and the signatures that are missing, and changes nothing that is there.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

from symbolon_registry.artifacts.names import Digest
from symbolon_registry.index import layout
from symbolon_registry.index.log.kinds import ListFile, StoredList, list_file_at
from symbolon_registry.index.offer_records import MAX_EVIDENCE, MAX_OFFERS, EvidenceList, OfferList
from symbolon_registry.index.records import Releases, Revocable
from symbolon_registry.support.errors import LimitError

Listing = TypeVar("Listing")


@dataclass(frozen=True)
class MergedList(Generic[Listing]):
    """How to read and merge the list at one path of an index."""

    path: str
    parse: Callable[[bytes], Listing]
    merge: Callable[[Listing, Listing], tuple[Listing, list[str]]]
    """Takes ours and theirs. Returns ours with their additions, and the entries that were not taken."""
    items: Callable[[Listing], Iterator[str]]
    """Names each entry and signature. They are never removed, so a later copy has all of an earlier one's."""


def list_at(path: str) -> MergedList[Any] | None:
    """Return the means to merge the file at `path`, unless it is no list."""
    if contract := layout.contract_at(path):
        parse = partial(Releases.parse, contract=contract, source=path)
        return MergedList(path, parse, _releases, _release_items)
    if not (match := re.fullmatch(rf"({layout.OFFERS}|{layout.EVIDENCE})([0-9a-f]{{64}})\.json", path)):
        return _by_item(file) if (file := list_file_at(path)) else None
    digest = Digest.from_hex(match[2])
    if match[1] == layout.OFFERS:
        return MergedList(path, lambda content: OfferList.parse(content, digest, path), _offers, _offer_items)
    return MergedList(
        path, lambda content: EvidenceList.parse(content, digest, path), _evidence, _evidence_items
    )


def _by_item(file: ListFile[Any]) -> MergedList[Any]:
    """Merge a list whose records have no yanks or added signatures. Where both have an item, ours stands."""

    def merge(ours: Any, theirs: Any) -> tuple[Any, list[str]]:
        stored = StoredList(file, ours, "", exists=True)
        added = {item: each for item, each in file.records_in(theirs).items() if item not in stored.records}
        return stored.listing_with(stored.records | added), []

    return MergedList(
        file.path,
        lambda content: file.kind.parse(file.name, content, file.path),
        merge,
        lambda listing: (file.kind.title(file.name, item) for item in file.records_in(listing)),
    )


def _releases(ours: Releases, theirs: Releases) -> tuple[Releases, list[str]]:
    conflicts: list[str] = []
    for release in theirs.releases:
        own = ours.get(release.version) or release
        if own.digest == release.digest:
            ours = ours.with_release(own.signed(release.signatures))
        if (own.digest, own.yanked) != (release.digest, release.yanked):
            conflicts.append(ours.id.at(release.version))
    return ours, conflicts


def _offers(ours: OfferList, theirs: OfferList) -> tuple[OfferList, list[str]]:
    offers, conflicts = {offer.alias: offer for offer in ours.offers}, []
    for offer in theirs.offers:
        name = f"the offer {offer.alias} for {ours.contract.short}"
        own = offers.get(offer.alias, offer if len(offers) < MAX_OFFERS else None)
        if own and own.digest == offer.digest:
            try:
                offers[offer.alias] = own.signed(offer.signatures)
            except LimitError:
                conflicts.append(f"the full list of signatures of {name}")
        if not own or (own.digest, own.yanked) != (offer.digest, offer.yanked):
            conflicts.append(name)
    return ours.model_copy(update={"offers": list(offers.values())}), conflicts


def _evidence(ours: EvidenceList, theirs: EvidenceList) -> tuple[EvidenceList, list[str]]:
    known = {entry.digest for entry in ours.attestations}
    entries = [*ours.attestations, *(entry for entry in theirs.attestations if entry.digest not in known)]
    conflicts = (
        [f"the full list of evidence about {ours.implementation.short}"] if entries[MAX_EVIDENCE:] else []
    )
    return ours.model_copy(update={"attestations": entries[:MAX_EVIDENCE]}), conflicts


def _release_items(listing: Releases) -> Iterator[str]:
    for release in listing.releases:
        yield from _with_signatures(f"{listing.id.at(release.version)} ({release.digest.short})", release)


def _offer_items(listing: OfferList) -> Iterator[str]:
    for offer in listing.offers:
        yield from _with_signatures(f"the offer {offer.alias} ({offer.digest.short})", offer)


def _evidence_items(listing: EvidenceList) -> Iterator[str]:
    return (f"the attestation {entry.digest.short}" for entry in listing.attestations)


def _with_signatures(name: str, record: Revocable) -> Iterator[str]:
    yield name
    yield from (f"the signature {signature.sig[:12]} of {name}" for signature in record.signatures)
