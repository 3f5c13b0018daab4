"""An offer that has just passed on this machine, and how a project comes to bind it."""

from dataclasses import dataclass, field
from typing import Any, Literal

from symbolon_registry.config.editing import adding_index
from symbolon_registry.config.indexes import Edit
from symbolon_registry.engine.report import Check, Difference
from symbolon_registry.project import edits
from symbolon_registry.project.bindings import Binding
from symbolon_registry.project.folder import ProjectFolder
from symbolon_registry.project.index_urls import url_for_project
from symbolon_registry.project.lockfile import OfferPin
from symbolon_registry.resolve import Route
from symbolon_registry.support.strict_json import NOT_IN_JSON


@dataclass(frozen=True)
class UsedOffer:
    """An offer that was fetched, and has just passed its contract's spec on this machine."""

    pin: OfferPin
    """What the lockfile records of it."""
    trusted: bool
    """Whether only an offer that the project's policy establishes may be pinned here."""
    reason: str
    """Why this offer was taken."""
    verdict: Literal["FACT", "REFUTED", "CONFLICT", "UNKNOWN"] | None
    """The verdict of the project's policy. None without a policy."""
    checks: list[Check]
    """One check for each example and each property."""
    differences: list[Difference]
    """Always empty: an offer that differs from the reference is not pinned."""
    compared: int
    """On how many inputs it was compared with the reference."""
    route: Route = field(metadata=NOT_IN_JSON)


def binding_of(project: ProjectFolder, used: UsedOffer) -> Edit:
    """Return the edit that binds the offer, and names its index so that a clone can fetch it too."""
    route, routes, observer = used.route, project.resolver.routes, project.resolver.observer
    served = [name for name in route.namespaces if routes.for_namespace(name).name == route.name]
    url = url_for_project(route.url, project.root, observer) if route.source == "user" else None
    if route.url == routes.local.url:
        observer.warn(
            f"{used.pin.alias} is pinned from the `local` index, which only this machine has;"
            " offer it at a shared index, or vendor it, before others sync"
        )

    def edit(settings: Any) -> None:
        edits.bind(settings, used.pin.contract, Binding.to_offer(used.pin.alias, trusted=used.trusted))
        if url and route.name not in settings.get("indexes", {}):
            adding_index(route.name, url, served, next(iter(route.demands), None))(settings)

    return edit
