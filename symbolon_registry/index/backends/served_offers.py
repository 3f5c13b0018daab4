"""One contract's offers at an index over HTTP. They are read as files, and written through our server."""

from symbolon_registry.artifacts.names import Alias, Digest
from symbolon_registry.index import layout
from symbolon_registry.index.backends.file_offers import FileOffers, OfferHolder
from symbolon_registry.index.errors import ReadOnlyIndexError, blaming_the_index
from symbolon_registry.index.http.server_api import ServerApi
from symbolon_registry.index.http.uploads import OfferUpload
from symbolon_registry.index.log.kinds import EVIDENCE_LISTS, ListFile
from symbolon_registry.index.offer_records import Offer
from symbolon_registry.index.offers import AttestationFile, Submission
from symbolon_registry.index.records import Publisher
from symbolon_registry.support.models import checked


class ServedOffers(FileOffers):
    def __init__(self, index: OfferHolder, contract: Digest, server: ServerApi) -> None:
        super().__init__(index, contract)
        self._server = server

    def _require_support(self) -> None:
        self._index.require_writable()
        if (self._server.info or {}).get("offers") is not True:
            raise ReadOnlyIndexError(
                f"the server at {self._files.url} is too old to take offers or their evidence",
                hint="ask its operator to upgrade Symbolon to 0.2.0 or later, or choose another --index",
            )

    def publish(self, submission: Submission) -> tuple[Offer, bool]:
        self._require_support()
        # The status cannot tell what is new: the request that made the offer may have lost its reply.
        earlier = {offer.alias for offer in self.listed()}
        lacking = [
            each for each in submission.ancestors if not self._files.exists(layout.blob_path(each.digest))
        ]
        upload = OfferUpload(
            submission.archive,
            submission.contract,
            lacking,
            submission.attestation.content,
            submission.signatures,
            submission.lowest_version,
        )
        route = layout.offer_route(self._contract, submission.name)
        answer, _ = self._server.upload(route, upload.encode(), f"test {submission.name}")
        with blaming_the_index():
            offer = checked(Offer, answer.get("offer"), f"the answer of {self._files.url}")
        self._index.log.remember(self._list)
        return offer, offer.alias not in earlier

    def yank(self, alias: Alias, reason: str | None, publisher: Publisher | None = None) -> None:
        self._require_support()
        self._server.yank(f"{layout.offer_route(self._contract, alias.id)}/{alias.version}", reason)
        self._index.log.remember(self._list)

    def attest(self, implementation: Digest, attestation: AttestationFile) -> None:
        self._require_support()
        route = layout.attestation_route(self._contract, implementation)
        self._server.upload(route, attestation.content, "take the attestation")
        self._index.log.remember(ListFile(EVIDENCE_LISTS, implementation.hex))
