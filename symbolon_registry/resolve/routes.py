"""Which index each namespace resolves at, and what may be sent there. No I/O happens here.

A project file may be a stranger's. It can name any URL, so it is never the reason that a secret is sent
somewhere, and it cannot weaken what the user demands of a URL.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from symbolon_registry.config.home import BUNDLED, Home
from symbolon_registry.config.indexes import IndexEntry, KeyDemand, absolute
from symbolon_registry.config.urls import check_typed_url, place_of
from symbolon_registry.support.errors import NotFoundError, did_you_mean
from symbolon_registry.support.text import hide_passwords

Scope = Literal["project", "user", "built-in", "argument"]


@dataclass(frozen=True)
class Route:
    """An index as it is configured."""

    name: str
    url: str
    """Its identity: the configured URL, before any mirror and without a password."""
    source: Scope
    namespaces: tuple[str, ...]
    location: str = field(repr=False)
    """Where requests go. It may hold a password."""
    demands: tuple[KeyDemand, ...] = ()
    """A release's signatures must meet each of these: the project's, and then the user's."""
    vouched: bool = True
    """Whether the user, and not only a project file, gave `location` for this name."""

    @property
    def is_bundled(self) -> bool:
        return self.source == "built-in" and self.location == str(BUNDLED)

    @property
    def address(self) -> str:
        """`location` without its password, to show and to look up credentials by."""
        return hide_passwords(self.location)

    @property
    def admins(self) -> list[str]:
        return sorted({admin for demand in self.demands for admin in demand.admins})

    def variable(self, suffix: str) -> str:
        """Name the environment variable that sets this index's `URL` or `TOKEN`."""
        return _variable(self.name, suffix)


class Routes:
    """Every configured index: the project's, the user's and the two that are built in."""

    def __init__(self, home: Home, user: Mapping[str, IndexEntry], project: Mapping[str, IndexEntry]) -> None:
        self._user = user
        self.bundled = Route("core", "symbolon:core", "built-in", ("core",), str(BUNDLED))
        self.local = Route("local", "symbolon:local", "built-in", ("*",), str(home.data / "local"))
        # In order of precedence.
        self.all = [
            *(self._route(name, entry, "project") for name, entry in project.items()),
            *(self._route(name, entry, "user") for name, entry in user.items() if name not in project),
            self.bundled,
            self.local,
        ]

    def for_namespace(self, namespace: str) -> Route:
        """The one index at which `namespace` resolves. There is no falling through to another."""
        return next(route for name in (namespace, "*") for route in self.all if name in route.namespaces)

    def named(self, name: str) -> Route:
        for route in self.all:
            if route.name == name:
                return route
        near = did_you_mean(name, (route.name for route in self.all))
        hint = near or f"`symbolon index list` shows the names; write ./{name} for a folder"
        raise NotFoundError(f"there is no index named `{name}`", hint=hint)

    def find(self, index: str) -> Route:
        """The index that an INDEX argument means: a name, a URL or a path, by its syntax alone."""
        if "/" not in index and os.sep not in index and not index.startswith((".", "~")):
            return self.named(index)
        check_typed_url(index)
        return self.at(absolute(index, Path.cwd()))

    def at(self, url: str) -> Route:
        """The index at `url`, with its configuration if it has any."""
        known = next((route for route in self.all if url in (route.url, route.location)), None)
        shown = hide_passwords(url)
        return known or Route(shown, shown, "argument", (), url, self._demanded_keys(shown), vouched=False)

    def _route(self, name: str, entry: IndexEntry, source: Scope) -> Route:
        url = hide_passwords(entry.url)
        mirror = os.environ.get(_variable(name, "URL"))
        own = self._user.get(name)
        same = own.url if own and hide_passwords(own.url) == url else None
        location = absolute(mirror, Path.cwd()) if mirror else same or entry.url
        demands = (*filter(None, [entry.demand]), *self._demanded_keys(url, hide_passwords(location)))
        return Route(name, url, source, entry.namespaces, location, demands, vouched=bool(mirror or same))

    def _demanded_keys(self, *urls: str) -> tuple[KeyDemand, ...]:
        """Return the keys that the user's config demands of these places, under whatever name."""
        return tuple(
            entry.demand
            for entry in self._user.values()
            if entry.demand and place_of(entry.url) in map(place_of, urls)
        )


def _variable(name: str, suffix: str) -> str:
    return f"SYMBOLON_INDEX_{name.upper().replace('-', '_')}_{suffix}"
