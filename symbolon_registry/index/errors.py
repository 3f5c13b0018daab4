"""The ways in which an index fails. Every URL in these messages is already without its password."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Self

from symbolon_registry.artifacts.archive import InvalidArchiveError
from symbolon_registry.artifacts.names import Alias, Digest
from symbolon_registry.support.errors import (
    DigestMismatchError,
    InvalidFileError,
    LimitError,
    NotFoundError,
    SymbolonError,
)
from symbolon_registry.support.hints import as_command, filled

_MOST_NAMED = 5


class NoIndexError(NotFoundError):
    """There is no index at a URL, or none yet."""

    code = "no_index"
    hint = "check the URL or path; publishing to a missing or empty folder or prefix makes an index there"


class NotAnIndexError(SymbolonError):
    """A folder or prefix holds other things, so no index is made in it."""

    code = "not_an_index"
    hint = "publish to a missing or empty folder or prefix; nothing was written"


class NoReleaseError(NotFoundError):
    """An index has no such version to change."""

    def __init__(self, alias: Alias, url: str) -> None:
        hint = "check the id, the version and the index; for an offer, name its contract with --for"
        super().__init__(f"{url} has no {alias}", hint=hint)


class NoOfferError(NotFoundError):
    """An index has no such offer to change, or to add evidence to."""

    def __init__(self, offer: Alias | Digest, url: str) -> None:
        message = f"{url} has no offer {offer} for this contract"
        super().__init__(message, hint="`symbolon impls REF` lists the offers")


class VersionTakenError(SymbolonError):
    """An index already binds the alias to other content."""

    code = "version_taken"

    def __init__(
        self, alias: Alias, url: str, *, published: Digest, offered: Digest, resolves_here: bool = True
    ) -> None:
        """Without `resolves_here`, the alias means something else as a REF, so the hint gives the digest."""
        parent = alias if resolves_here else published
        super().__init__(
            f"{alias} is already published at {url} as {published}, and this content is {offered}",
            hint=(
                f"a version never changes; `symbolon fork {parent} {alias.id}` starts the next one"
                " from what is published, so move your edits there"
            ),
            alias=alias,
            published=published,
            offered=offered,
        )


class NameTakenError(SymbolonError):
    """A server has another token's report under this name."""

    code = "forbidden"
    hint = "choose another name; if it is yours, have its old token revoked, and use one with the same --name"


class AuthenticationError(SymbolonError):
    """An index wants credentials, or refused those that it was given."""

    code = "authentication"
    hint: str = "run `symbolon login INDEX`, or set SYMBOLON_INDEX_<NAME>_TOKEN"

    @classmethod
    def at(cls, index_url: str, message: str, hint: str | None = None) -> Self:
        """Make the error, with the index's URL in the command that its hint offers."""
        return cls(message, hint=filled(hint or cls.hint, "INDEX", index_url))


class ConcealedError(AuthenticationError):
    """A registry finds no fault with the login, if any, and will not say whether it has a repository."""

    hint = (
        "the registry says this of a repository that does not exist, and of one that you may not read;"
        " if it exists, run `symbolon login INDEX`"
    )


class UnreachableError(SymbolonError):
    """An index gave no answer, or none that says anything about what it holds."""

    code = "index_unreachable"
    hint = "check the URL, the network and any proxy, then run the command again"


class RefusedError(SymbolonError):
    """An index said no to a write, for a reason of its own."""

    code = "index_refused"
    hint = "ask the index's owner; repeating the command will not help"


class MalformedIndexError(SymbolonError):
    """An index gave something other than what its format calls for."""

    code = "malformed_index"
    hint = "check the URL, or ask the index's owner to run `symbolon index check INDEX`"


class DamagedLogError(MalformedIndexError):
    """A file of an index's log is missing, or is not what its checkpoint vouches for."""

    def __init__(self, url: str, fault: str) -> None:
        repair = as_command("index", "check", url, "--repair")
        hint = (
            f"its owner can run {repair} on its folder or bucket, or restore log/ from a backup or a mirror"
        )
        super().__init__(f"the log of {url} is damaged: {fault}", hint=hint)
        self.fault = fault


class LostHistoryError(MalformedIndexError):
    """An index no longer has something that was logged. `details["lost"]` names it, as far as is known."""

    code = "lost_history"

    @classmethod
    def of_list(cls, url: str, path: str, lost: Sequence[str]) -> Self:
        repair = as_command("index", "check", url, "--repair")
        hint = f"its owner can put that back from the log, with {repair} on its folder or bucket"
        return cls(f"{url} has lost or altered {_some_of(lost)}, in {path}", hint=hint, lost=lost)

    @classmethod
    def of_log(cls, url: str, fault: str, lost: Sequence[str]) -> Self:
        hint = (
            "ask its owner why. A mirror that is behind, or an index that was restored from a backup, catches"
            " up if a newer copy is pushed to it with `push --all --from`. If there is none, each reader"
            f" accepts the loss with {as_command('index', 'check', url, '--accept')}"
        )
        named = f". It has lost {_some_of(lost)}" if lost else ""
        return cls(f"the log of {url} {fault}{named}", hint=hint, lost=lost)

    @classmethod
    def of_copy(cls, url: str, lost: Sequence[str]) -> Self:
        hint = (
            "read from the index itself, or have the mirror's owner repeat their `push --with-offers`."
            f" If the index is gone, accept the loss with {as_command('index', 'check', url, '--accept')}"
        )
        message = f"the mirror {url} lacks {_some_of(lost)}, which this machine has seen at the index itself"
        return cls(message, hint=hint, lost=lost)

    @classmethod
    def of_log_files(cls, url: str) -> Self:
        hint = (
            "its owner must restore or serve log/, which a server of release 0.2.0 does not;"
            " if that is lost, `symbolon index check INDEX --repair` starts a new one"
        )
        return cls(f"the log of {url} has vanished: its lists show that it had one", hint=hint, lost=[])


def _some_of(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


class ReadOnlyIndexError(SymbolonError):
    """This kind of index takes no writes."""

    code = "read_only_index"
    hint = "pass --index with a folder, a bucket or a registry that you can write to"


class OfflineError(SymbolonError):
    """Something is needed from a remote index, and the network may not be used."""

    code = "offline"
    hint = "run the command without --offline, or bring the contracts with `symbolon bundle import FILE`"


DAMAGE = (DigestMismatchError, InvalidArchiveError, InvalidFileError, LimitError, MalformedIndexError)
"""Faults in what an index holds, as opposed to failures to reach it."""


@contextmanager
def blaming_the_index() -> Iterator[None]:
    """Turn InvalidFileError into MalformedIndexError, since the file is not the user's to correct."""
    try:
        yield
    except InvalidFileError as error:
        raise MalformedIndexError(error.message) from None
