"""A log's signed size and root, in the formats c2sp.org/tlog-checkpoint and c2sp.org/signed-note."""

import os
import re
from base64 import b64decode, b64encode
from collections.abc import Callable
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Self

_ED25519 = b"\x01"
# The origin is all that an index can choose of what a writer signs. Held to this form, a checkpoint can never
# be mistaken for another message of the same key, such as the signature of a release.
_NOTE = re.compile(
    r"(symbolon/[0-9a-f]{32})\n([1-9][0-9]{0,17})\n([A-Za-z0-9+/]{42}[AEIMQUYcgkosw048]=)\n"
    r"\n((?:— [^\s+]+ [A-Za-z0-9+/]{6,}={0,2}\n){1,100})"
)


@dataclass(frozen=True)
class Signer:
    """An Ed25519 key that signs checkpoints."""

    public: bytes
    sign: Callable[[bytes], bytes]

    @classmethod
    def throwaway(cls) -> Self:
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

        key = Ed25519PrivateKey.generate()
        return cls(key.public_key().public_bytes_raw(), key.sign)


def new_origin() -> str:
    """Name a new log. A URL would not do: an index has several, and its mirrors have the same log."""
    return f"symbolon/{os.urandom(16).hex()}"


@dataclass(frozen=True)
class Checkpoint:
    origin: str
    size: int
    root: bytes
    signatures: tuple[tuple[str, bytes], ...] = ()
    """Each is a key's name, and four bytes that identify the key followed by the signature."""

    @classmethod
    def parse(cls, note: str) -> Self:
        """Raises ValueError. No signature is checked."""
        if not (match := _NOTE.fullmatch(note)):
            raise ValueError("not a checkpoint of an index's log")
        lines = (line.split(" ") for line in match[4].splitlines())
        signatures = tuple((name, b64decode(signature)) for _, name, signature in lines)
        return cls(match[1], int(match[2]), b64decode(match[3]), signatures)

    @property
    def text(self) -> str:
        """What is signed."""
        return f"{self.origin}\n{self.size}\n{b64encode(self.root).decode()}\n"

    @property
    def note(self) -> str:
        lines = (f"— {name} {b64encode(signature).decode()}\n" for name, signature in self.signatures)
        return f"{self.text}\n{''.join(lines)}"

    def signed(self, signer: Signer) -> Self:
        return self.with_signature(signer.public, signer.sign(self.text.encode()))

    def with_signature(self, key: bytes, signature: bytes) -> Self:
        return replace(self, signatures=((self.origin, self._id_of(key) + signature),))

    def signature_of(self, key: bytes) -> bytes:
        """What claims to be the signature of `key`, or nothing. Other keys' signatures are ignored."""
        wanted = (self.origin, self._id_of(key))
        return next((each[4:] for name, each in self.signatures if (name, each[:4]) == wanted), b"")

    def is_signed_by(self, key: bytes) -> bool:
        from cryptography.exceptions import InvalidSignature
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

        try:
            Ed25519PublicKey.from_public_bytes(key).verify(self.signature_of(key), self.text.encode())
        except (InvalidSignature, ValueError):
            return False
        return True

    def verifier_key(self, key: bytes) -> str:
        """Spell `key` as other tools for signed notes take it."""
        return f"{self.origin}+{self._id_of(key).hex()}+{b64encode(_ED25519 + key).decode()}"

    def _id_of(self, key: bytes) -> bytes:
        return sha256(f"{self.origin}\n".encode() + _ED25519 + key).digest()[:4]
