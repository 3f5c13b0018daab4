"""`token create`, `list` and `revoke`: manage a server's token file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from symbolon_registry.config.tokens import DEFAULT_QUOTA, Token, create_token, existing_tokens, revoke_token
from symbolon_registry.support.errors import UsageError
from symbolon_registry.support.times import parse_instant

_SECONDS_IN = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400, "y": 365 * 86400}


@dataclass(frozen=True)
class ListedToken:
    id: str
    """What `token revoke` takes. It is no secret."""
    namespaces: Sequence[str]
    """Where it may write; `*` is everywhere. With none, it only reads."""
    created: str
    """When it was made, in RFC 3339."""
    name: str
    """Whose it is, as given with `--name`, or else empty."""
    expires: str | None
    """When it ends, in RFC 3339. None if it never does."""
    quota: int | None
    """How many bytes it may add to an index in all. None is no limit."""


@dataclass(frozen=True)
class NewToken(ListedToken):
    token: str
    """The secret, which is kept nowhere."""


@dataclass(frozen=True)
class TokenList:
    tokens: list[ListedToken]
    """Every token of the file, without its secret."""


def create(
    file: Path,
    namespaces: Sequence[str],
    name: str = "",
    expires: str | None = None,
    quota: str | None = None,
) -> NewToken:
    """`expires` and `quota` are as the user typed them."""
    ends = None if expires is None else _parse_end(expires)
    size = DEFAULT_QUOTA if quota is None else _parse_quota(quota)
    token, secret = create_token(file, namespaces, name, ends, size)
    return NewToken(**vars(_listed(token)), token=secret)


def list_tokens(file: Path) -> TokenList:
    return TokenList([_listed(token) for token in existing_tokens(file)])


def revoke(file: Path, name: str) -> ListedToken:
    return _listed(revoke_token(file, name))


def _listed(token: Token) -> ListedToken:
    return ListedToken(token.id, token.namespaces, token.created, token.name, token.expires, token.quota)


def _parse_end(text: str) -> datetime:
    """Read a span from now, a date, which means its start in UTC, or a time with a zone."""
    try:
        if span := re.fullmatch(r"([0-9]+) ?([smhdwy])", text):
            return datetime.now(UTC) + timedelta(seconds=int(span[1]) * _SECONDS_IN[span[2]])
        return parse_instant(text if ":" in text else f"{text}T00:00:00Z")
    except (OverflowError, ValueError):
        hint = "give a span such as 90d or 12h, a date such as 2030-01-31, or 2030-01-31T12:00:00Z"
        raise UsageError(f"--expires cannot be {text!r:.60}", hint=hint) from None


def _parse_quota(text: str) -> int | None:
    from pydantic import ByteSize, TypeAdapter

    if text == "none":
        return None
    if not re.fullmatch(r"[0-9]{1,15}(\.[0-9]+)? ?([kmgt](i?b)?|b)?", text, re.IGNORECASE | re.ASCII):
        raise UsageError(
            f"--quota cannot be {text!r:.60}", hint="give a size such as 500MB or 2GiB, or `none`"
        )
    return int(TypeAdapter(ByteSize).validate_python(text.lower().removesuffix("b") + "b"))
