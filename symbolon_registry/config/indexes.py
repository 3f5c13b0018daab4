"""The `[indexes]` tables, which the user's config and project files share."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from symbolon_registry.artifacts.names import Name

BUILT_IN = ("core", "local")

Edit = Callable[[Any], None]
"""Changes a table of settings in place."""


class IndexName(Name):
    pattern = r"[a-z0-9][a-z0-9-]{0,99}"
    kind = "an index name (lowercase letters, digits and hyphens)"


@dataclass(frozen=True)
class KeyDemand:
    """Whose signature an index's releases and offers need."""

    keys: tuple[str, ...] = ()
    admins: tuple[str, ...] = ()
    """Their own signatures count, and they allow and revoke other keys in the index's log."""


@dataclass(frozen=True)
class IndexEntry:
    """One `[indexes.NAME]` table."""

    url: str = field(repr=False)
    """A URL, which may hold a password, or an absolute path."""
    namespaces: tuple[str, ...]
    demand: KeyDemand | None = None


def index_entries(settings: Mapping[str, Any], base: Path) -> dict[str, IndexEntry]:
    """Read the indexes out of settings that have passed their model. Relative folders start at `base`."""
    return {
        name: IndexEntry(
            absolute(table["url"], base), tuple(table.get("namespaces", [name])), _demand_in(table)
        )
        for name, table in settings.get("indexes", {}).items()
    }


def _demand_in(table: Mapping[str, Any]) -> KeyDemand | None:
    keys, admins = tuple(table.get("keys", ())), tuple(table.get("admins", ()))
    return KeyDemand(keys, admins) if keys or admins else None


def absolute(url: str, base: Path) -> str:
    """Normalise a URL, or make a path absolute from `base`, so that it can be used as a key."""
    if "://" in url:
        return url.rstrip("/")
    return os.path.abspath(base / os.path.expanduser(url))
