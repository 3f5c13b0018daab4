"""Asking an index what an alias means, and deciding whether to believe it."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from symbolon_registry.artifacts.names import Alias, ContractId, Digest, KeyId
from symbolon_registry.index.errors import DAMAGE, LostHistoryError, OfflineError
from symbolon_registry.resolve.errors import AliasReboundError, LostReleaseError, YankedError
from symbolon_registry.resolve.indexes import Indexes
from symbolon_registry.resolve.keyring import Keyring
from symbolon_registry.resolve.routes import Route
from symbolon_registry.resolve.signed import SignedRelease
from symbolon_registry.resolve.sources import Pin
from symbolon_registry.store.aliases import AliasMemory
from symbolon_registry.support.errors import NotFoundError, SymbolonError, did_you_mean
from symbolon_registry.support.hints import as_command

if TYPE_CHECKING:
    from symbolon_registry.index.records import Release


@dataclass(frozen=True)
class Resolution:
    """What an index says that an alias means."""

    alias: Alias
    digest: Digest
    route: Route
    release: Release | None
    """None if the index was not asked, because the alias is remembered and the network may not be used."""

    def require_same_digest(self, pin: Pin | None) -> None:
        """Hold the index to a pin: a lockfile remembers an alias even on a machine that never saw it."""
        if pin and pin.index == self.route.name and pin.digest != self.digest:
            raise AliasReboundError(pin.alias, pin.index, pin.digest, self.digest)

    def require_not_yanked(self) -> None:
        if self.release and self.release.yanked is not None:
            reason, hint = (
                self.release.yanked,
                f"choose another version; `symbolon show {self.alias}` lists them",
            )
            raise YankedError(f"{self.alias} was yanked: {reason}", hint=hint, reason=reason)


class ReleaseFinder:
    """Turns names into digests, and holds each index to what it has said before."""

    def __init__(self, indexes: Indexes, memory: AliasMemory) -> None:
        self.memory = memory
        self._indexes = indexes

    def resolve(
        self, name: Alias | ContractId, route: Route | None = None, *, repin: bool = False
    ) -> Resolution:
        """Ask the namespace's one index what `name` means. An id means its newest version not yanked.

        The answer must match the memory of aliases, unless `repin`, and be signed by a key in force.
        """
        route = route or self._indexes.routes.for_namespace(name.namespace)
        contract = name.id if isinstance(name, Alias) else name
        try:
            releases = self._indexes.releases(route, contract)
        except OfflineError:
            # Memory does not say who signed, so it is no answer where a signature is demanded.
            if isinstance(name, Alias) and not route.demands and (known := self._recall(route, name)):
                return Resolution(name, known, route, None)
            raise
        except LostHistoryError as error:
            raise (None if repin else self._rebinding_in(route, contract, error)) or error from None
        if not releases or not releases.releases:
            raise NotFoundError(f"the index `{route.name}` has no {contract}", hint=self._advice(route, name))
        release = releases.get(name.version) if isinstance(name, Alias) else releases.shown()
        if release is None:
            versions = sorted(each.version for each in releases.releases)
            listed = ", ".join(map(str, versions[-10:]))
            hint = f"did you mean `{contract.at(versions[-1])}`? The versions are {listed}"
            raise NotFoundError(f"the index `{route.name}` has no {name}", hint=hint)
        alias = contract.at(release.version)
        if not repin and (known := self._recall(route, alias)) and known != release.digest:
            raise AliasReboundError(alias, route.name, known, release.digest)
        Keyring(self._indexes, route).require_signed(SignedRelease(alias, release.digest), release.signatures)
        return Resolution(alias, release.digest, route, release)

    def require_listed(self, pinned: Alias, route: Route) -> None:
        """Call this before a pin moves to a lower version. A yank is a reason for that, and a loss is not."""
        releases = self._indexes.releases(route, pinned.id)
        if not (releases and releases.get(pinned.version)):
            raise LostReleaseError(pinned, route.name)

    def remember(self, route: Route, alias: Alias, digest: Digest, *, repin: bool = False) -> None:
        """Record what `alias` means at an index, unless people edit that index's contracts in place."""
        if not self._indexes.open(route).editable:
            self.memory.remember(route.url, alias, digest, replace=repin)

    def _rebinding_in(
        self, route: Route, contract: ContractId, loss: LostHistoryError
    ) -> AliasReboundError | None:
        """Find the worst that can come with lost history: a known version that now means other content."""
        from symbolon_registry.index.backends.file_index import FileIndex

        index = self._indexes.open(route)
        with suppress(*DAMAGE):
            for release in index.stored_releases(contract).releases if isinstance(index, FileIndex) else ():
                alias = contract.at(release.version)
                if (known := self._recall(route, alias)) and known != release.digest:
                    error = AliasReboundError(alias, route.name, known, release.digest)
                    repin = as_command("update", "--repin", alias)
                    error.message += f"; {loss.message}"
                    error.hint = f"{loss.hint}. If the digest still differs then, {repin} accepts it"
                    return error
        return None

    def _recall(self, route: Route, alias: Alias) -> Digest | None:
        return None if self._indexes.open(route).editable else self.memory.recall(route.url, alias)

    def _advice(self, route: Route, name: Alias | ContractId) -> str:
        """Make the hint for a contract that the index does not have."""
        contract, at, version = name.partition("@")
        routes, namespace = self._indexes.routes, name.namespace
        if self._indexes.releases(routes.bundled, ContractId(contract)):
            return f"it is bundled with Symbolon, but hidden: `{namespace}` resolves at `{route.name}`"
        known: set[str] = set()
        for each in dict.fromkeys([route, routes.bundled]):
            for words in ([], [namespace], [contract.partition("/")[2]]):
                with suppress(SymbolonError):
                    known.update(hit.alias.id for hit in self._indexes.open(each).search(words, limit=500))
        if near := did_you_mean(contract, known - {contract}):
            return near.replace("`?", f"{at}{version}`?")
        if route is routes.local:
            return f"publish it, or say where `{namespace}` lives: `symbolon index add {namespace} URL`"
        return "`symbolon search WORDS` finds contracts"


def signers_of(alias: Alias, release: Release) -> list[KeyId]:
    """List the keys whose signatures on `release` hold. An unsigned one does not load cryptography."""
    if not release.signatures:
        return []
    from symbolon_registry.evidence.releases import good_signatures

    return list(good_signatures(alias, release.digest, release.signatures))
