"""Creates, revokes and looks up the server's tokens.

Their file holds only hashes. A token is 256 random bits, so a fast hash is enough.
"""

import os
import re
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from symbolon_registry.artifacts.names import Digest, InvalidNameError, Namespace
from symbolon_registry.support.errors import NotFoundError, SymbolonError, UsageError
from symbolon_registry.support.files import MIB, locked, write_file
from symbolon_registry.support.hints import as_command
from symbolon_registry.support.records import RecordFormat
from symbolon_registry.support.times import parse_instant, timestamp

PREFIX = "symbolon_"
DEFAULT_QUOTA = 1024 * MIB
_LONGEST_NAME = 100


@dataclass(frozen=True)
class Token:
    hash: Digest
    namespaces: tuple[Namespace, ...]
    created: str
    name: str = ""
    """Whose it is, in the operator's words. Each release that it publishes shows this."""
    expires: str | None = None
    quota: int | None = DEFAULT_QUOTA
    """How many bytes it may add to the index in all. None is no limit."""

    @property
    def id(self) -> str:
        return self.hash.hex[:12]

    @property
    def has_expired(self) -> bool:
        return self.expires is not None and parse_instant(self.expires) <= datetime.now(UTC)

    def may_write(self, namespace: str) -> bool:
        return namespace in self.namespaces or "*" in self.namespaces


def _token(
    hash: str,
    namespaces: list[str],
    created: str,
    name: str = "",
    expires: str | None = None,
    quota: int | None = DEFAULT_QUOTA,
) -> Token:
    if not isinstance(namespaces, list) or not (quota is None or type(quota) is int):
        raise TypeError
    expires = None if expires is None else timestamp(parse_instant(expires))
    return Token(Digest(hash), tuple(map(Namespace, namespaces)), str(created), str(name), expires, quota)


_TOKENS = RecordFormat(
    "symbolon.tokens/1",
    {"tokens": lambda entries: [_token(**entry) for entry in entries]},
    "restore the file, or remove it and create the tokens again",
)


def create_token(
    path: Path,
    namespaces: Sequence[str],
    name: str = "",
    expires: datetime | None = None,
    quota: int | None = DEFAULT_QUOTA,
) -> tuple[Token, str]:
    """Add a token to the file. Return it with its secret, which is stored nowhere."""
    if len(name) > _LONGEST_NAME or not name.isprintable() or re.search(rf"{PREFIX}[\w-]{{20}}", name):
        message = f"a token's name is one line of up to {_LONGEST_NAME} characters, with no token in it"
        raise UsageError(message, hint="say whose it is; the pages show the name to every reader")
    now = datetime.now(UTC)
    if expires and expires <= now:
        raise UsageError(
            f"{timestamp(expires)} has passed", hint="give --expires a later time, or one like 90d"
        )
    ends = timestamp(expires) if expires else None
    secret = PREFIX + secrets.token_urlsafe(32)
    try:
        token = _token(_hash(secret), list(dict.fromkeys(namespaces)), timestamp(now), name, ends, quota)
    except InvalidNameError as error:
        raise UsageError(error.message, hint="a namespace is the part of an id before the slash") from None
    _change(path, lambda tokens: [*tokens, token])
    return token, secret


def revoke_token(path: Path, name: str) -> Token:
    """Remove the token whose id or secret is `name`, and return it."""
    matches = (each for each in existing_tokens(path) if name == each.id or _hash(name) == each.hash)
    if (revoked := next(matches, None)) is None:
        hint = f"{as_command('token', 'list', '--tokens', path)} shows the ids"
        raise NotFoundError(f"{path} has no such token", hint=hint)
    _change(path, lambda tokens: [each for each in tokens if each != revoked])
    return revoked


def existing_tokens(path: Path) -> list[Token]:
    if not path.exists():
        raise NotFoundError(
            f"{path} does not exist", hint=f"{as_command('token', 'create', '--tokens', path)} makes it"
        )
    return _read(path)


class TokenFile:
    """A running server's view of the token file, which is read again whenever it changes.

    While the file is missing or damaged, no token is accepted.
    """

    def __init__(self, path: Path, warn: Callable[[str], None]) -> None:
        self._path = path
        self._warn = warn
        self._stamp: object = None
        self._tokens = {token.hash: token for token in _read(path)}

    def exists(self) -> bool:
        return self._path.exists()

    def find(self, secret: str) -> Token | None:
        """None also for a token that has expired."""
        token = self._current().get(_hash(secret))
        return None if token is None or token.has_expired else token

    def has_ended(self, token_id: str) -> bool:
        """Tell whether a token was revoked or has expired. While the file cannot be read, none has."""
        tokens = self._current().values()
        return bool(tokens) and all(token.id != token_id or token.has_expired for token in tokens)

    def _current(self) -> dict[Digest, Token]:
        try:
            status = os.stat(self._path)
            if (stamp := (status.st_ino, status.st_ctime_ns, status.st_size)) != self._stamp:
                self._tokens, self._stamp = {token.hash: token for token in _read(self._path)}, stamp
        except (OSError, SymbolonError) as error:
            self._warn(f"no token is accepted: {error}")
            return {}
        return self._tokens


def _hash(secret: str) -> Digest:
    return Digest.of(secret.encode(errors="replace"))


def _read(path: Path) -> list[Token]:
    values = _TOKENS.read(path)
    return values["tokens"] if values else []


def _change(path: Path, change: Callable[[list[Token]], list[Token]]) -> None:
    """Rewrite the file under a lock. A new file is readable only by its owner."""
    with locked(path.with_name(f".{path.name}.lock"), "the token file"):
        entries = [vars(token) for token in change(_read(path))]
        write_file(path, _TOKENS.dump(tokens=entries), mode=None if path.exists() else 0o600)
