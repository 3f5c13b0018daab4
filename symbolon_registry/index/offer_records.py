"""What an index says about the implementations that are offered for a contract, and about their evidence.

Members that a newer tool added are kept.
"""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Literal, Self

from pydantic import Field

from symbolon_registry.artifacts.archive import Archive
from symbolon_registry.artifacts.kinds import IMPLEMENTATION
from symbolon_registry.artifacts.names import MAX_VERSION, Alias, ContractId, Digest, KeyId
from symbolon_registry.contract.implementation import ImplementationManifest
from symbolon_registry.contract.layout import REQUIREMENTS
from symbolon_registry.index.errors import MalformedIndexError, blaming_the_index
from symbolon_registry.index.records import Publisher, Revocable, Signature
from symbolon_registry.support.errors import LimitError
from symbolon_registry.support.models import OpenModel, checked
from symbolon_registry.support.strict_json import parse_json
from symbolon_registry.support.text import require_format
from symbolon_registry.support.times import timestamp

OFFERS_FORMAT = "symbolon.offers/1"
EVIDENCE_FORMAT = "symbolon.evidence/1"

MAX_OFFERS = 5000
"""Of one contract at one index."""
MAX_OFFERS_A_TOKEN = 500
MAX_EVIDENCE = 20_000
"""Of one offer at one index."""
MAX_EVIDENCE_A_TOKEN = 2000
"""So that no one holder of a server's token can fill the list, and so keep others out."""
MAX_SIGNATURES = 16
"""Of one offer, since strangers' offers share one list."""

_LONGEST_FACT, _MOST_PACKAGES = 100, 50


class Offer(Revocable):
    """One implementation under one name. All but its name, version and digest is only for display."""

    name: ContractId
    version: int = Field(ge=1, le=MAX_VERSION)
    digest: Digest
    size: int = Field(ge=0)
    published: str
    language: str
    license: str
    packages: list[str] = []
    generator: str | None = None
    publisher: Publisher | None = None

    @property
    def alias(self) -> Alias:
        return self.name.at(self.version)

    def signed(self, signatures: Iterable[Signature]) -> Self:
        offer = super().signed(signatures)
        if offer is not self and len(offer.signatures) > MAX_SIGNATURES:
            raise LimitError(f"{self.alias} would have more than the limit of {MAX_SIGNATURES} signatures")
        return offer

    @classmethod
    def of(cls, alias: Alias, archive: Archive, publisher: Publisher | None = None) -> Self:
        """The record of offering `archive` now. Long facts are cut, so that no offer can bloat the list."""
        manifest = manifest_of(archive)
        writer = manifest.generator
        generator = writer and (writer.model or writer.family or "unnamed")
        offer = cls(
            name=alias.id,
            version=alias.version,
            digest=archive.digest,
            size=len(archive.body),
            published=timestamp(datetime.now(UTC)),
            language=manifest.implementation.language,
            license=manifest.implementation.license[:_LONGEST_FACT],
            packages=_packages_of(archive),
        )
        optional = {"generator": generator and generator[:_LONGEST_FACT], "publisher": publisher}
        return offer.model_copy(update={name: value for name, value in optional.items() if value})


class OfferList(OpenModel):
    """Every offer for one contract at one index, oldest first."""

    format: Literal["symbolon.offers/1"]
    contract: Digest
    offers: list[Offer] = Field(max_length=MAX_OFFERS)

    @classmethod
    def of(cls, contract: Digest, offers: Iterable[Offer] = ()) -> Self:
        return cls(format="symbolon.offers/1", contract=contract, offers=list(offers))

    @classmethod
    def parse(cls, content: bytes, contract: Digest, source: str) -> Self:
        with blaming_the_index():
            require_format(document := parse_json(content, source), OFFERS_FORMAT, source)
            listed = checked(cls, document, source)
        if listed.contract != contract:
            raise MalformedIndexError(f"{source} lists the offers for {listed.contract}, not for {contract}")
        if len({(offer.name, offer.version) for offer in listed.offers}) < len(listed.offers):
            raise MalformedIndexError(f"{source} lists an offer twice")
        return listed

    def get(self, alias: Alias) -> Offer | None:
        return next((offer for offer in self.offers if offer.alias == alias), None)

    def offer_for(
        self, name: ContractId, archive: Archive, publisher: Publisher | None, lowest_version: int = 1
    ) -> Offer:
        """Return the listed offer of `archive` under `name`, or else the next of that name."""
        named = [offer for offer in self.offers if offer.name == name]
        if same := next((offer for offer in named if offer.digest == archive.digest), None):
            return same
        publishers = [offer.publisher for offer in self.offers]
        _require_room(publishers, publisher, MAX_OFFERS, MAX_OFFERS_A_TOKEN, "offers for one contract")
        version = max([lowest_version, *(offer.version + 1 for offer in named)])
        if version > MAX_VERSION:
            raise LimitError(f"{name} has reached the highest number that an offer can have")
        return Offer.of(name.at(version), archive, publisher)

    def with_offer(self, offer: Offer) -> Self:
        """Copy this list, with `offer` at the end or in the place of its alias."""
        offers = {each.alias: each for each in (*self.offers, offer)}
        return self.model_copy(update={"offers": list(offers.values())})


class EvidenceEntry(OpenModel):
    digest: Digest
    """Of the attestation's file."""
    key: KeyId
    """Who signed it, by the index's word. It only tells a reader what to fetch first."""
    failed: bool = False
    """It tells of a failure. This too only says what to fetch first."""
    publisher: Publisher | None = None


class EvidenceList(OpenModel):
    """Every attestation about one implementation at one index, oldest first. It only ever grows."""

    format: Literal["symbolon.evidence/1"]
    implementation: Digest
    attestations: list[EvidenceEntry] = Field(max_length=MAX_EVIDENCE)

    @classmethod
    def of(cls, implementation: Digest, entries: Iterable[EvidenceEntry] = ()) -> Self:
        return cls(format="symbolon.evidence/1", implementation=implementation, attestations=list(entries))

    @classmethod
    def parse(cls, content: bytes, implementation: Digest, source: str) -> Self:
        with blaming_the_index():
            require_format(document := parse_json(content, source), EVIDENCE_FORMAT, source)
            listed = checked(cls, document, source)
        if listed.implementation != implementation:
            raise MalformedIndexError(f"{source} is about {listed.implementation}, not {implementation}")
        return listed

    def with_entry(self, entry: EvidenceEntry) -> Self:
        """Return this list with `entry` at its end, or itself if it has that attestation under that key."""
        if any((each.digest, each.key) == (entry.digest, entry.key) for each in self.attestations):
            return self
        publishers = [each.publisher for each in self.attestations]
        what = "attestations about one offer"
        _require_room(publishers, entry.publisher, MAX_EVIDENCE, MAX_EVIDENCE_A_TOKEN, what)
        return self.model_copy(update={"attestations": [*self.attestations, entry]})


def manifest_of(archive: Archive) -> ImplementationManifest:
    return ImplementationManifest.from_toml(
        IMPLEMENTATION.manifest_in(archive.files), IMPLEMENTATION.manifest
    )


def _packages_of(archive: Archive) -> list[str]:
    if REQUIREMENTS not in archive.files:
        return []
    from symbolon_registry.environments.lock import PackageLock

    pins = sorted({str(pin) for pin in PackageLock.parse(archive.files[REQUIREMENTS], REQUIREMENTS).pins})
    more = [f"and {len(pins) - _MOST_PACKAGES} more"] if len(pins) > _MOST_PACKAGES else []
    return [*(pin[:_LONGEST_FACT] for pin in pins[:_MOST_PACKAGES]), *more]


def _require_room(
    earlier: list[Publisher | None], publisher: Publisher | None, most: int, most_a_token: int, what: str
) -> None:
    if len(earlier) >= most:
        raise LimitError(f"the index has reached the limit of {most:,} {what}")
    if publisher and sum(each.token == publisher.token for each in earlier if each) >= most_a_token:
        raise LimitError(f"this token has reached the limit of {most_a_token:,} {what}")
