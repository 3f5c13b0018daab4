"""The user's config.toml."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from symbolon_registry.config.indexes import IndexEntry, index_entries
from symbolon_registry.store.cache import Cache
from symbolon_registry.support.files import read_if_present, refuse_broken_link
from symbolon_registry.support.text import decode, parse_toml


class UserConfig:
    """The file is read once, when a setting is first needed."""

    def __init__(self, path: Path, cache: Cache) -> None:
        self.path = path
        self._cache = cache

    @property
    def indexes(self) -> dict[str, IndexEntry]:
        return index_entries(self._table, self.path.parent)

    @property
    def no_sandbox(self) -> bool:
        return bool(self._table.get("no-sandbox"))

    def parse(self, content: bytes) -> Mapping[str, Any]:
        """Parse and check what the file holds or is to hold. Only a new text loads the model."""
        text = decode(content, str(self.path))
        table = parse_toml(text, str(self.path))

        def check() -> None:
            from symbolon_registry.config.settings_model import UserConfigModel, check_settings

            check_settings(UserConfigModel, table, text, self.path)

        if table:
            self._cache.check_once("config", text, check)
        return table

    @cached_property
    def _table(self) -> Mapping[str, Any]:
        refuse_broken_link(self.path)  # With no config, names would resolve elsewhere and need no signature.
        return self.parse(read_if_present(self.path) or b"")
