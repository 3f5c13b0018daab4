"""Where the user's files lie: under SYMBOLON_HOME, or else in the platform's usual folders."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

BUNDLED = Path(__file__).parents[1] / "bundled"
"""The contracts and templates that ship with Symbolon."""


@dataclass(frozen=True)
class Home:
    config: Path
    """config.toml, credentials.json and keys/."""
    data: Path
    """store/, and beside it what cannot be fetched again: local/, aliases/, logs/ and projects/."""
    cache: Path

    @classmethod
    def under(cls, folder: Path) -> Self:
        folder = folder.expanduser().absolute()
        return cls(folder, folder, folder / "cache")

    @classmethod
    def find(cls) -> Self:
        if folder := os.environ.get("SYMBOLON_HOME"):
            return cls.under(Path(folder))
        import platformdirs

        folders = platformdirs.PlatformDirs("symbolon", appauthor=False)
        return cls(folders.user_config_path, folders.user_data_path, folders.user_cache_path)

    @property
    def config_file(self) -> Path:
        return self.config / "config.toml"

    @property
    def credentials_file(self) -> Path:
        return self.config / "credentials.json"

    @property
    def key_file(self) -> Path:
        return self.config / "keys" / "signing.pem"

    @property
    def log_key_file(self) -> Path:
        return self.config / "keys" / "log.pem"

    @property
    def folders(self) -> tuple[Path, ...]:
        """What an implementation must not read, even where it lies inside the project."""
        return self.config, self.data, self.cache
