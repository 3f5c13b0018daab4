"""Makes and reads Ed25519 keys, and signs and verifies with them.

A key's id is `ed25519:` and the SHA-256 of its raw public half.
"""

import base64
import hashlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from symbolon_registry.artifacts.names import KeyId
from symbolon_registry.config.home import Home
from symbolon_registry.index.log.checkpoint import Signer
from symbolon_registry.support.errors import AlreadyExistsError, InvalidFileError, NotFoundError, Problem
from symbolon_registry.support.files import MIB, create_file, read_at_most, write_file

_PEM = serialization.Encoding.PEM


def to_base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def from_base64(text: str) -> bytes:
    """Decode standard or URL-safe base64, as DSSE allows. Raise ValueError if it is not canonical."""
    standard = text.replace("-", "+").replace("_", "/")
    if to_base64(content := base64.b64decode(standard, validate=True)) != standard:
        raise ValueError("the base64 is not canonical")
    return content


def _signed_bytes(kind: str, payload: bytes) -> bytes:
    """Apply DSSE's pre-authentication encoding, which ties a signature to one kind of message."""
    return b"DSSEv1 %d %s %d %s" % (len(kind.encode()), kind.encode(), len(payload), payload)


@dataclass(frozen=True)
class PublicKey:
    raw: bytes

    @property
    def id(self) -> KeyId:
        return KeyId(f"ed25519:{hashlib.sha256(self.raw).hexdigest()}")

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            key = serialization.load_pem_public_key(read_at_most(path, MIB, "a key"))
        except (ValueError, UnsupportedAlgorithm):
            key = None
        if not isinstance(key, Ed25519PublicKey):
            hint = "give the .pub file that `symbolon keygen` wrote, or the key's id"
            raise InvalidFileError([Problem("not an Ed25519 public key in PEM form", str(path))], hint=hint)
        return cls(key.public_bytes_raw())

    def signed(self, kind: str, payload: bytes, signature: bytes) -> bool:
        """Return whether this key made `signature` for a payload of this kind."""
        try:
            Ed25519PublicKey.from_public_bytes(self.raw).verify(signature, _signed_bytes(kind, payload))
        except (InvalidSignature, ValueError):
            return False
        return True


class PrivateKey:
    def __init__(self, key: Ed25519PrivateKey) -> None:
        self._key = key
        self.public = PublicKey(key.public_key().public_bytes_raw())

    @classmethod
    def read(cls, path: Path) -> Self:
        if not path.exists():
            raise NotFoundError(f"there is no signing key at {path}", hint="run `symbolon keygen`")
        try:
            key = serialization.load_pem_private_key(read_at_most(path, MIB, "a key"), password=None)
        except (TypeError, ValueError, UnsupportedAlgorithm):
            key = None
        if not isinstance(key, Ed25519PrivateKey):
            problem = Problem("not an unencrypted Ed25519 private key in PEM form", str(path))
            raise InvalidFileError([problem], hint="restore it, or move it away and run `symbolon keygen`")
        return cls(key)

    @classmethod
    def generate(cls, path: Path) -> Self:
        """Write a new key at `path`, and its public half beside it. An existing key is never replaced."""
        key = Ed25519PrivateKey.generate()
        pem = key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        is_new = create_file(path, pem, mode=0o600)
        held = cls.read(path)
        # Also for a key that was there: a crash may have come between its two files.
        public = held._key.public_key().public_bytes(_PEM, serialization.PublicFormat.SubjectPublicKeyInfo)
        write_file(public_file_of(path), public)
        if not is_new:
            hint = "a key is never overwritten; move that file away if you want a new one"
            raise AlreadyExistsError(f"{path} already holds the key {held.public.id}", hint=hint)
        return held

    def sign(self, kind: str, payload: bytes) -> bytes:
        return self._key.sign(_signed_bytes(kind, payload))

    def as_log_signer(self) -> Signer:
        """A checkpoint is signed as it is. Its first line keeps it from passing for a message of `sign`."""
        return Signer(self.public.raw, self._key.sign)


def log_signer(home: Home, *, as_server: bool = False) -> Signer:
    """Find the key for this machine's writes to logs: the user's, or else one that is made for that alone.

    No signing key is made unasked, since it would go on to sign releases. A server has its own.
    """
    if home.key_file.exists() and not as_server:
        return PrivateKey.read(home.key_file).as_log_signer()
    if not home.log_key_file.exists():
        with suppress(AlreadyExistsError):  # Another command was quicker.
            PrivateKey.generate(home.log_key_file)
    return PrivateKey.read(home.log_key_file).as_log_signer()


def public_file_of(private: Path) -> Path:
    return private.with_suffix(".pub")
