"""One contract's offers in an index of plain files."""

from typing import Protocol

from symbolon_registry.artifacts.archive import Archive
from symbolon_registry.artifacts.names import Alias, Digest
from symbolon_registry.index import layout
from symbolon_registry.index.errors import NoOfferError
from symbolon_registry.index.layout import Files
from symbolon_registry.index.log.changes import ADD
from symbolon_registry.index.log.kinds import EVIDENCE_LISTS, OFFER_LISTS, ListFile
from symbolon_registry.index.log.reader import LogReader
from symbolon_registry.index.log.writer import LogWriter
from symbolon_registry.index.offer_records import EvidenceEntry, Offer, OfferList
from symbolon_registry.index.offers import AttestationFile, Submission, require_attestation
from symbolon_registry.index.records import Publisher


class OfferHolder(Protocol):
    """What the offers need of their `FileIndex`."""

    files: Files

    @property
    def log(self) -> LogReader: ...

    @property
    def log_writer(self) -> LogWriter: ...

    def require_index(self) -> None: ...

    def require_writable(self) -> None: ...

    def create(self) -> None: ...


class FileOffers:
    def __init__(self, index: OfferHolder, contract: Digest) -> None:
        self._index = index
        self._files = index.files
        self._contract = contract
        self._list = ListFile(OFFER_LISTS, contract.hex)

    def listed(self) -> list[Offer]:
        self._index.require_index()
        listed = self._index.log.read(self._list)
        return listed.offers if listed else []

    def archive(self, digest: Digest) -> Archive | None:
        body = self._files.read(layout.blob_path(digest))
        return None if body is None else Archive.verified(body, expected=digest, source=self._files.url)

    def publish(self, submission: Submission) -> tuple[Offer, bool]:
        name, archive, publisher = submission.name, submission.archive, submission.attestation.publisher
        attempts: list[Offer] = []

        def with_it(offers: OfferList) -> OfferList:
            offer = offers.offer_for(name, archive, publisher, submission.lowest_version)
            attempts.append(offer.signed(submission.signatures))
            return offers.with_offer(attempts[-1])

        self._index.create()
        with_it(self._list.read(self._files).listing)  # A plain refusal must leave nothing behind.
        self._require_room(archive.digest, submission.attestation)
        # A crash may orphan an archive or evidence, but cannot leave an offer without them.
        self._files.update(layout.blob_path(archive.digest), lambda _: archive.body)
        self._add_evidence(archive.digest, submission.attestation)
        made = self._index.log_writer.amend(self._list, with_it, publisher)
        return attempts[-1], any(change.action == ADD for change in made)

    def yank(self, alias: Alias, reason: str | None, publisher: Publisher | None = None) -> None:
        def withdrawn(offers: OfferList) -> OfferList:
            if not (offer := offers.get(alias)):
                raise NoOfferError(alias, self._files.url)
            return offers.with_offer(offer.yanked_for(reason))

        self._files.require_writable()
        self._index.require_index()
        self._index.log_writer.amend(self._list, withdrawn, publisher)

    def evidence(self, implementation: Digest) -> list[EvidenceEntry]:
        listed = self._index.log.read(ListFile(EVIDENCE_LISTS, implementation.hex))
        return listed.attestations if listed else []

    def attestation(self, implementation: Digest, entry: EvidenceEntry) -> bytes | None:
        if (content := self._files.read(layout.attestation_path(entry.digest))) is not None:
            require_attestation(content, entry, self._files.url)
        return content

    def attest(self, implementation: Digest, attestation: AttestationFile) -> None:
        self._files.require_writable()
        if all(offer.digest != implementation for offer in self.listed()):
            raise NoOfferError(implementation, self._files.url)
        self._require_room(implementation, attestation)
        self._add_evidence(implementation, attestation)

    def _require_room(self, implementation: Digest, attestation: AttestationFile) -> None:
        """A full list must not gather files that it does not name."""
        ListFile(EVIDENCE_LISTS, implementation.hex).read(self._files).listing.with_entry(attestation.entry())

    def _add_evidence(self, implementation: Digest, attestation: AttestationFile) -> None:
        entry, evidence = attestation.entry(), ListFile(EVIDENCE_LISTS, implementation.hex)
        self._files.update(layout.attestation_path(entry.digest), lambda _: attestation.content)
        self._index.log_writer.amend(evidence, lambda listed: listed.with_entry(entry), attestation.publisher)
