"""Signs and verifies that a name has a digest, so that a host or mirror cannot substitute other content."""

from collections.abc import Iterable
from contextlib import suppress

from symbolon_registry.artifacts.names import Alias, ContractId, Digest, KeyId
from symbolon_registry.evidence.keys import PrivateKey, PublicKey, from_base64, to_base64
from symbolon_registry.index.records import Signature

RELEASE_TYPE = "application/vnd.symbolon.release.v1"
OFFER_TYPE = "application/vnd.symbolon.offer.v1"


def sign_release(key: PrivateKey, alias: Alias, digest: Digest) -> Signature:
    return sign_statement(key, RELEASE_TYPE, f"{alias} {digest}")


def good_signatures(alias: Alias, digest: Digest, signatures: Iterable[Signature]) -> dict[KeyId, Signature]:
    """Return the signatures that verify, by their signer's id. Malformed ones are left out."""
    return good_signatures_of(RELEASE_TYPE, f"{alias} {digest}", signatures)


def sign_offer(key: PrivateKey, name: ContractId, contract: Digest, digest: Digest) -> Signature:
    """The offer's number is not signed, since the index gives it."""
    return sign_statement(key, OFFER_TYPE, f"{name} {contract} {digest}")


def good_offer_signatures(
    name: ContractId, contract: Digest, digest: Digest, signatures: Iterable[Signature]
) -> dict[KeyId, Signature]:
    return good_signatures_of(OFFER_TYPE, f"{name} {contract} {digest}", signatures)


def sign_statement(key: PrivateKey, payload_type: str, statement: str) -> Signature:
    signature = key.sign(payload_type, statement.encode())
    return Signature(public_key=to_base64(key.public.raw), sig=to_base64(signature))


def good_signatures_of(
    payload_type: str, statement: str, signatures: Iterable[Signature]
) -> dict[KeyId, Signature]:
    good = {}
    for signature in signatures:
        with suppress(ValueError):
            key = PublicKey(from_base64(signature.public_key))
            if key.signed(payload_type, statement.encode(), from_base64(signature.sig)):
                good[key.id] = signature
    return good
