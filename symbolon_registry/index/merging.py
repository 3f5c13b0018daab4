"""The lists of the `local` index, which a restore merges: releases, offers and evidence.

A merge adds the entries that are missing, and never changes one that is there.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

from symbolon_registry.artifacts.names import ContractId, Digest
from symbolon_registry.index import layout
from symbolon_registry.index.offer_records import MAX_EVIDENCE, MAX_OFFERS, EvidenceList, OfferList
from symbolon_registry.index.records import Releases

Listing = TypeVar("Listing")


@dataclass(frozen=True)
class MergedList(Generic[Listing]):
    """How to read and merge the list at one path of an index."""

    path: str
    parse: Callable[[bytes], Listing]
    merge: Callable[[Listing, Listing], tuple[Listing, list[str]]]
    """Takes ours and theirs. Returns ours with their additions, and the entries that were not taken."""


def list_at(path: str) -> MergedList[Any] | None:
    """Return the means to merge the file at `path`, unless it is no list."""
    if contract := layout.contract_at(path):
        return MergedList(
            path, lambda content: Releases.parse(content, contract, path), partial(_releases, contract)
        )
    if not (match := re.fullmatch(rf"({layout.OFFERS}|{layout.EVIDENCE})([0-9a-f]{{64}})\.json", path)):
        return None
    digest = Digest.from_hex(match[2])
    if match[1] == layout.OFFERS:
        return MergedList(path, lambda content: OfferList.parse(content, digest, path), _offers)
    return MergedList(path, lambda content: EvidenceList.parse(content, digest, path), _evidence)


def _releases(contract: ContractId, ours: Releases, theirs: Releases) -> tuple[Releases, list[str]]:
    conflicts: list[str] = []
    for release in theirs.releases:
        if (own := ours.get(release.version)) is None:
            ours = ours.with_release(release)
        elif (own.digest, own.yanked) != (release.digest, release.yanked):
            conflicts.append(contract.at(release.version))
    return ours, conflicts


def _offers(ours: OfferList, theirs: OfferList) -> tuple[OfferList, list[str]]:
    offers, conflicts = {offer.alias: offer for offer in ours.offers}, []
    for offer in theirs.offers:
        if offer.alias not in offers and len(offers) < MAX_OFFERS:
            offers[offer.alias] = offer
        elif not (own := offers.get(offer.alias)) or (own.digest, own.yanked) != (offer.digest, offer.yanked):
            conflicts.append(f"the offer {offer.alias} for {ours.contract.short}")
    return ours.model_copy(update={"offers": list(offers.values())}), conflicts


def _evidence(ours: EvidenceList, theirs: EvidenceList) -> tuple[EvidenceList, list[str]]:
    known = {entry.digest for entry in ours.attestations}
    entries = [*ours.attestations, *(entry for entry in theirs.attestations if entry.digest not in known)]
    conflicts = (
        [f"the full list of evidence about {ours.implementation.short}"] if entries[MAX_EVIDENCE:] else []
    )
    return ours.model_copy(update={"attestations": entries[:MAX_EVIDENCE]}), conflicts
