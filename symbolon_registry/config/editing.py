"""Edits to the `[indexes]` of the user's config or of a project file."""

from collections.abc import Sequence
from typing import Any

from symbolon_registry.config.indexes import BUILT_IN, Edit, KeyDemand
from symbolon_registry.config.settings import UserConfig
from symbolon_registry.support.errors import AlreadyExistsError, NotFoundError, UsageError, did_you_mean
from symbolon_registry.support.files import locked, read_if_present, write_file
from symbolon_registry.support.toml_editing import edit_toml, table_at


def adding_index(name: str, url: str, namespaces: Sequence[str], demand: KeyDemand | None = None) -> Edit:
    """Return the edit that adds an index. One with the same name and URL gains the namespaces and keys."""
    _require_configurable(name)

    def edit(settings: Any) -> None:
        is_new = name not in settings.get("indexes", {})
        table = table_at(settings, "indexes", name)
        if table.setdefault("url", url) != url:
            hint = f"run `symbolon index remove {name}` first, or choose another name"
            raise AlreadyExistsError(f"there is already an index named `{name}`, at another URL", hint=hint)
        known = [] if is_new else table.get("namespaces", [str(name)])
        table["namespaces"] = list(dict.fromkeys(map(str, [*known, *namespaces])))
        for member, keys in vars(demand or KeyDemand()).items():
            if keys:
                table[member] = list(dict.fromkeys(map(str, [*table.get(member, ()), *keys])))

    return edit


def removing_index(name: str) -> Edit:
    _require_configurable(name)

    def edit(settings: Any) -> None:
        if name not in (indexes := settings.get("indexes", {})):
            hint = did_you_mean(name, indexes) or "`symbolon index list` shows the names"
            raise NotFoundError(f"there is no index named `{name}`", hint=hint)
        del indexes[name]
        if not indexes:
            del settings["indexes"]

    return edit


def edit_user_config(config: UserConfig, edit: Edit) -> None:
    """Apply `edit` under a lock. Nothing is written unless the result is a valid config."""
    path = config.path
    with locked(path.with_suffix(".lock"), "the config file"):
        content = edit_toml(read_if_present(path) or b"", str(path), edit)
        config.parse(content)
        write_file(path, content)


def _require_configurable(name: str) -> None:
    if name in BUILT_IN:
        hint = "to take over its namespace, add an index of another name with --namespace"
        raise UsageError(f"`{name}` is a built-in index, which cannot be added or removed", hint=hint)
