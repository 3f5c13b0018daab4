"""What a REF names for someone who only wants to read it: a contract, or code that is offered for one."""

from dataclasses import dataclass, replace
from pathlib import Path

from symbolon_registry.artifacts.archive import Archive
from symbolon_registry.artifacts.kinds import IMPLEMENTATION
from symbolon_registry.artifacts.names import Alias, ContractId, Ref
from symbolon_registry.project.folder import ProjectFolder
from symbolon_registry.resolve import Located, Route
from symbolon_registry.store.store import Origin
from symbolon_registry.support.errors import NotFoundError, UsageError


@dataclass(frozen=True)
class OfferedCode:
    """An implementation that matches its digest. It has been neither tested nor run."""

    archive: Archive
    origin: Origin | None
    alias: Alias | None = None
    """None if it was named by its digest."""
    yanked: str | None = None


def look_up(
    project: ProjectFolder, ref: Ref, index: str | None, offered_for: Ref | None, *, drafts: bool
) -> Located | OfferedCode:
    """Find `ref`, which with `offered_for` is an offer's name. With `drafts`, an editable contract counts."""
    resolver = project.resolver
    route = resolver.routes.find(index) if index else None
    if offered_for:
        return _offer_named(project, ref, locate_contract(project, offered_for, route), route)
    if isinstance(ref, Path | Alias | ContractId) or any(
        pin.digest.startswith(ref) for pin in project.pins()
    ):
        try:
            return locate_contract(project, ref, route) if drafts or route else project.locate_published(ref)
        except NotFoundError as error:
            if isinstance(ref, Alias | ContractId):
                error.hint = "; ".join(filter(None, [error.hint, "if it is an offer, add --for CONTRACT"]))
            raise
    candidate = resolver.by_digest(ref, route)
    if candidate.archive.kind is IMPLEMENTATION:
        return OfferedCode(candidate.archive, candidate.origin)
    located = resolver.located(candidate, project.copies())
    if not route:
        return located
    source = resolver.indexes.source(route, located.alias.id)
    return replace(located, route=route, elsewhere=(*project.copies(), source))


def locate_contract(project: ProjectFolder, ref: Ref, route: Route | None) -> Located:
    """Ask `route`, if one is given, what a name means. A bundled contract need not be released there."""
    resolver = project.resolver
    if not (route and isinstance(ref, Alias | ContractId)):
        return project.locate(ref)
    if resolver.routes.for_namespace(ref.namespace).is_bundled:
        releases = resolver.indexes.releases(route, ref.id if isinstance(ref, Alias) else ref)
        if not (releases and (releases.get(ref.version) if isinstance(ref, Alias) else releases.shown())):
            return project.locate(ref)
    return resolver.locate_release(resolver.releases.resolve(ref, route), *project.copies())


def _offer_named(project: ProjectFolder, name: Ref, contract: Located, route: Route | None) -> OfferedCode:
    from symbolon_registry.resolve.offers import OfferFinder  # It loads all that signatures need.

    if not isinstance(name, Alias | ContractId):
        raise UsageError("--for goes with an offer's name, such as ann/dates@1", hint="a digest needs none")
    found = OfferFinder(project.resolver.indexes, contract.alias, contract.archive.digest).find(name, route)
    found.require_signed()
    origin = Origin(found.route.url, contract.alias.id)
    return OfferedCode(found.fetch(), origin, found.offer.alias, found.offer.yanked)
