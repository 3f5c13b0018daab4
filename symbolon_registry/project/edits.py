"""Changes to a project file's list of contracts and to its bindings, with comments and layout kept."""

import re
from collections.abc import Mapping, Sequence
from textwrap import shorten
from typing import Any

import tomlkit

from symbolon_registry.artifacts.names import Alias
from symbolon_registry.project.bindings import Binding
from symbolon_registry.support.text import printable
from symbolon_registry.support.toml_editing import inline, rename_key, table_at

_TABLES_BY_ALIAS = ("implementations", "packages", "parts", "known-failures", "known-failure-prints")
"""What goes with a contract from one version to the next."""


def listed(settings: Any) -> list[Alias]:
    return [Alias(text) for text in settings.get("contracts", ())]


def named(settings: Any) -> list[Alias]:
    """Return every contract of the project, pinned or editable."""
    return [*listed(settings), *map(Alias, settings.get("editable", ()))]


def make_editable(settings: Any, alias: Alias, folder: str) -> None:
    _unlist(settings, alias)
    table_at(settings, "editable")[str(alias)] = folder


def list_contract(settings: Any, alias: Alias) -> None:
    """Add `alias` to `contracts`, one a line and in order, so that two branches seldom conflict."""
    _drop_entry(settings, "editable", alias)
    if "contracts" not in settings:
        settings["contracts"] = tomlkit.array()
    contracts, known = settings["contracts"], listed(settings)
    if not known:
        contracts.multiline(True)
    if alias not in known:
        later = (place for place, other in enumerate(known) if other.order() > alias.order())
        # Among lines of comment it goes last, since it would come between one and what that describes.
        place = len(known) if re.search(r"\n\s*#", contracts.as_string()) else next(later, len(known))
        contracts.insert(place, str(alias))


def replace_contract(settings: Any, old: Alias, new: Alias) -> None:
    """List `new` in place of `old`. It takes over the binding and the like, unless it has its own."""
    for name in _TABLES_BY_ALIAS:
        if old in (table := settings.get(name, {})) and new not in table:
            rename_key(table, str(old), str(new))
    if new not in (known := listed(settings)) and old in known:
        settings["contracts"][known.index(old)] = str(new)
    drop_contract(settings, old)


def drop_contract(settings: Any, alias: Alias) -> None:
    _unlist(settings, alias)
    _drop_entry(settings, "editable", alias)
    for name in _TABLES_BY_ALIAS:
        _drop_entry(settings, name, alias)


def supply(settings: Any, alias: Alias, packages: Sequence[str]) -> None:
    """Record the packages that `alias` is given, or that it is given none."""
    if not packages:
        _drop_entry(settings, "packages", alias)
    elif settings.get("packages", {}).get(alias) != list(packages):
        table_at(settings, "packages")[str(alias)] = list(packages)


def use_parts(settings: Any, alias: Alias, parts: Sequence[str]) -> None:
    table_at(settings, "parts")[str(alias)] = list(parts)


def record_failures(
    settings: Any, alias: Alias, names: Mapping[str, str | None], remarks: Mapping[str, str]
) -> None:
    """Make `names` the known failures of `alias`, each with its print if it has one.

    Old lines keep their comments, and new ones get remarks.
    """
    if not names:
        _drop_entry(settings, "known-failures", alias)
        _drop_entry(settings, "known-failure-prints", alias)
        return
    table = table_at(settings, "known-failures")
    if alias not in table:
        table[str(alias)] = tomlkit.array().multiline(True)
    recorded = table[str(alias)]
    for place in reversed([place for place, name in enumerate(recorded) if name not in names]):
        del recorded[place]
    for name in [name for name in names if name not in recorded]:
        remark = shorten(printable(remarks.get(name, "")), 70, placeholder="...")
        recorded.add_line(name, comment=remark or None)
    recorded.multiline(True)
    if prints := {name: text for name, text in names.items() if text}:
        table_at(settings, "known-failure-prints")[str(alias)] = prints
    else:
        _drop_entry(settings, "known-failure-prints", alias)


def _unlist(settings: Any, alias: Alias) -> None:
    while alias in (known := listed(settings)):
        del settings["contracts"][known.index(alias)]


def _drop_entry(settings: Any, name: str, alias: Alias) -> None:
    if alias in (table := settings.get(name, {})):
        del table[alias]
        if not table:
            del settings[name]


def bind(settings: Any, alias: Alias, binding: Binding) -> None:
    table_at(settings, "implementations")[str(alias)] = inline(binding.to_toml())
    if binding.use:
        record_failures(settings, alias, {}, {})  # An offer is pinned only if it passes every check.
