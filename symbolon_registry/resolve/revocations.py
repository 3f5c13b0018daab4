"""Applying the revocations at the user's indexes to attestations, before a policy weighs them."""

from collections.abc import Collection, Mapping

from symbolon_registry.artifacts.names import Digest, KeyId
from symbolon_registry.evidence.attestations import Attestation
from symbolon_registry.evidence.standing import KeyStanding
from symbolon_registry.index import layout
from symbolon_registry.resolve.indexes import Indexes
from symbolon_registry.resolve.keyring import Keyring
from symbolon_registry.resolve.routes import Route

Evidence = Mapping[Digest, Attestation | str]
"""By its file's digest: an attestation, or the reason why the file is passed over."""


class Revocations:
    """Those of every index that has `admins`. Each is asked once, when a trusted key's evidence is met."""

    def __init__(self, indexes: Indexes) -> None:
        self._keyrings = {route: Keyring(indexes, route) for route in indexes.routes.all if route.admins}

    def applied_to(
        self, evidence: Evidence, trusted: Collection[KeyId], read_at: Route | None = None
    ) -> Evidence:
        """Put a reason in the place of each attestation that a revocation voids. Files have no `read_at`."""
        signed = {
            file: each
            for file, each in evidence.items()
            if isinstance(each, Attestation) and each.key in trusted
        }
        void = {
            file: f"its key is revoked at `{route.name}`: {said.key}"
            for route, keyring in self._keyrings.items()
            for demand in route.demands
            for file, said in signed.items()
            if _is_void(file, said, keyring.standing(demand), keyring, is_read_there=route == read_at)
        }
        return {**evidence, **void}


def _is_void(
    file: Digest, said: Attestation, standing: KeyStanding, keyring: Keyring, *, is_read_there: bool
) -> bool:
    if said.key not in standing.revoked:
        return False
    logged = keyring.history(layout.evidence_path(said.implementation), f"{file} by {said.key}")
    entry = logged[0].number if logged else None
    if said.passed or said.key in standing.compromised:
        return standing.is_void(said.key, entry)
    # To drop a failure could turn a CONFLICT into a FACT, so the log must show that it came too late. It
    # cannot for one that was read elsewhere, since any writer can copy an old failure to this index.
    return is_read_there and entry is not None and 0 < standing.revoked[said.key] <= entry
