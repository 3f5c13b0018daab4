"""Decides whose signatures count at an index. No I/O happens here, and no signature is checked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from symbolon_registry.config.indexes import KeyDemand

Signers = Mapping[str, int | None]
"""The keys whose signatures on something hold, each with the entry that logged its own, if that is known."""


@dataclass(frozen=True)
class KeyStanding:
    """What some administrators have said about keys."""

    allowed: Sequence[str] = ()
    revoked: Mapping[str, int] = field(default_factory=dict)
    """For each key, the first entry of the log at which it no longer counts. That is 0 if it never does."""
    compromised: Sequence[str] = ()
    """The revoked keys that were stolen, so that not even a failure which they attest is believed."""

    def is_void(self, key: str, entry: int | None) -> bool:
        """Tell whether a revocation voids what `key` signed, which was logged as `entry`."""
        return key in self.revoked and (entry is None or entry >= self.revoked[key])

    def keeping(self, earlier: "KeyStanding") -> "KeyStanding":
        """Add the revocations that were known `earlier`. Where this log lacks one, nothing predates it."""
        compromised = sorted({*earlier.compromised, *self.compromised})
        revoked = {key: self.revoked.get(key, 0) for key in sorted({*earlier.revoked, *self.revoked})}
        return KeyStanding(self.allowed, revoked | dict.fromkeys(compromised, 0), compromised)

    def meets(self, demand: KeyDemand, signers: Signers) -> bool:
        trusted = {*demand.keys, *demand.admins, *self.allowed}
        return any(key in trusted and not self.is_void(key, entry) for key, entry in signers.items())
