"""What pinned documents ask of a project: that the parts in use exist, and their contracts are pinned."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from symbolon_registry.artifacts.archive import Archive
from symbolon_registry.artifacts.names import Alias, Digest
from symbolon_registry.document.model import NamedContract, only_types_are_borrowed
from symbolon_registry.document.reading import read_document
from symbolon_registry.resolve import Resolver, Route
from symbolon_registry.resolve.errors import WrongContractError


@dataclass(frozen=True)
class Need:
    """A part of a document names a contract."""

    document: Alias
    part: str
    contract: NamedContract

    def __str__(self) -> str:
        return f"the part `{self.part}` of {self.document} names {self.contract.alias}"

    def require_digest(self, digest: Digest) -> None:
        if digest != self.contract.digest:
            raise WrongContractError(
                f"{self} as {self.contract.digest}, and here that alias is {digest}",
                hint=f"resolve `{self.contract.alias.namespace}` at the index that its authors use",
            )


def needs_of(documents: Mapping[Alias, Archive], in_use: Mapping[Alias, Sequence[str]]) -> Iterator[Need]:
    """Yield what the parts in use name. Raises for a part that is in use and does not exist."""
    read = {alias: read_document(archive.files) for alias, archive in documents.items()}
    for alias, document in read.items():
        document.require_parts(in_use.get(alias, ()), alias)
        for part in document.relied_on(in_use.get(alias)):
            if not part.contract:
                continue
            if other := read.get(part.contract.alias):
                other.require_parts([part.name], part.contract.alias)
                if {part.kind, other.parts[part.name].kind} != {"type"}:
                    raise only_types_are_borrowed(part.name, part.contract.alias)
            yield Need(alias, part.name, part.contract)


def found_only_at(
    resolver: Resolver, route: Route, documents: Sequence[Archive], parts: Sequence[str] | None
) -> Iterator[Alias]:
    """Yield what these `parts` name, at any depth, that `route` has and that no configured index is for.

    A part gives a digest, so the index that a document came from cannot put another contract in its place.
    """
    indexes, local = resolver.indexes, resolver.routes.local

    def is_at(place: Route, named: NamedContract) -> bool:
        releases = indexes.releases(place, named.alias.id)
        release = releases.get(named.alias.version) if releases else None
        return release is not None and release.digest == named.digest

    pending, seen = [(archive, parts) for archive in documents], set[NamedContract]()
    while pending:
        archive, in_use = pending.pop()
        for part in read_document(archive.files).relied_on(in_use):
            if not (named := part.contract) or named in seen:
                continue
            seen.add(named)
            usual = resolver.routes.for_namespace(named.alias.namespace)
            if usual not in (local, route) or not is_at(route, named):
                continue
            if usual is local and not is_at(local, named):
                yield named.alias
            found = indexes.source(route, named.alias.id)(named.digest)
            if found and found.archive.kind.names_contracts:
                pending.append((found.archive, None))
