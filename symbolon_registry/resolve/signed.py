"""Releases and offers as things that carry signatures, so that one check serves both."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from symbolon_registry.artifacts.names import Alias, Digest, KeyId
from symbolon_registry.index import layout

if TYPE_CHECKING:
    from symbolon_registry.index.protocol import Index
    from symbolon_registry.index.records import Signature


@dataclass(frozen=True)
class SignedRelease:
    alias: Alias
    digest: Digest

    def __str__(self) -> str:
        return self.alias

    @property
    def statement(self) -> str:
        """All that its signatures are about."""
        return f"{self.alias} {self.digest}"

    @property
    def list_path(self) -> str:
        return layout.releases_path(self.alias.id)

    def signatures_at(self, index: Index) -> list[Signature]:
        release = releases.get(self.alias.version) if (releases := index.releases(self.alias.id)) else None
        return release.signatures if release else []

    def signers_among(self, signatures: Iterable[Signature]) -> list[KeyId]:
        from symbolon_registry.evidence.releases import good_signatures

        return list(good_signatures(self.alias, self.digest, signatures))


@dataclass(frozen=True)
class SignedOffer:
    alias: Alias
    digest: Digest
    contract: Alias
    contract_digest: Digest

    def __str__(self) -> str:
        return f"the offer {self.alias}"

    @property
    def statement(self) -> str:
        return f"{self.alias} {self.contract_digest} {self.digest}"

    @property
    def list_path(self) -> str:
        return layout.offers_path(self.contract_digest)

    def signatures_at(self, index: Index) -> list[Signature]:
        listed = index.offers(self.contract, self.contract_digest).listed()
        return next((offer.signatures for offer in listed if offer.alias == self.alias), [])

    def signers_among(self, signatures: Iterable[Signature]) -> list[KeyId]:
        from symbolon_registry.evidence.releases import good_offer_signatures

        return list(good_offer_signatures(self.alias.id, self.contract_digest, self.digest, signatures))


Signed = SignedRelease | SignedOffer
