"""Finds the package index that the user has set, for uv or else for pip, and puts it in uv's terms.

Only the user's variables and the user's and system's files count. A project or a contract has no say.
"""

import configparser
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import platformdirs

from symbolon_registry.environments.authorities import trusted_authorities
from symbolon_registry.environments.errors import PackageError
from symbolon_registry.environments.uv_settings import INDEX_KEYS, as_url, uv_settings
from symbolon_registry.support.files import read_if_present
from symbolon_registry.support.text import decode

_UV_VARIABLES = ("UV_DEFAULT_INDEX", "UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS")
_YES = ("1", "true", "t", "yes", "y", "on")
_PIP_FILE = "pip.ini" if os.name == "nt" else "pip.conf"


@dataclass(frozen=True)
class IndexSettings:
    """What uv must be told. URLs go in variables, since they may hold passwords and a command is public."""

    variables: dict[str, str] = field(default_factory=dict)
    flags: list[str] = field(default_factory=list)
    uv_toml: dict[str, Any] = field(default_factory=dict)
    authorities: bytes | None = None
    """The certificates to trust, in place of uv's own choice."""

    @property
    def is_offline(self) -> bool:
        variable = os.environ.get("UV_OFFLINE")
        return variable.lower() in _YES if variable else self.uv_toml.get("offline") is True

    def main_index_alone(self) -> "IndexSettings | None":
        """Return these settings without pip's extra indexes and folders, or None if it has none."""
        others = ("UV_INDEX", "UV_FIND_LINKS")
        is_pips = not os.environ.get("UV_FIND_LINKS")
        if self.flags or not is_pips or not any(name in self.variables for name in others):
            return None
        variables = {name: value for name, value in self.variables.items() if name not in others}
        return replace(self, variables=variables | {"UV_HTTP_RETRIES": "0"})


def index_settings() -> IndexSettings:
    """Return uv's settings and, unless those name an index, pip's too, which uv does not read."""
    uv_toml = uv_settings()
    if any(map(os.environ.get, _UV_VARIABLES)) or INDEX_KEYS & {*uv_toml, *uv_toml.get("pip", ())}:
        links = ",".join(map(as_url, os.environ.get("UV_FIND_LINKS", "").split(",")))
        anchored = {"UV_FIND_LINKS": links} if links else {}  # uv runs in another folder.
        return IndexSettings(anchored, [], uv_toml, trusted_authorities(None, uv_toml))
    pip = _pip_settings()
    variables = {
        "UV_DEFAULT_INDEX": as_url(pip.get("index-url", "")),
        "UV_INDEX": " ".join(_places(pip.get("extra-index-url", ""))),
        "UV_FIND_LINKS": ",".join(_places(pip.get("find-links", ""))),
        # As with pip, a version that one index lacks may come from the next.
        "UV_INDEX_STRATEGY": "unsafe-first-match",
        "UV_INSECURE_HOST": " ".join(pip.get("trusted-host", "").split()),
        "SSL_CLIENT_CERT": pip.get("client-cert"),
        "ALL_PROXY": pip.get("proxy"),
    }
    no_index = pip.get("no-index", "").lower() in _YES
    return IndexSettings(
        {name: value for name, value in variables.items() if value and not os.environ.get(name)},
        ["--no-index"] if no_index else [],
        uv_toml,
        trusted_authorities(pip.get("cert"), uv_toml),
    )


def _places(setting: str) -> Iterator[str]:
    """Yield each URL of a setting. A folder becomes one, or like pip we pass over it if it is not there."""
    for place in setting.split():
        if "://" in place or os.path.exists(os.path.expanduser(place)):
            yield as_url(place)


def _pip_files() -> list[Path]:
    """List the files that pip reads. A later one overrides an earlier one."""
    named = os.environ.get("PIP_CONFIG_FILE")
    if named == os.devnull:
        return []
    folders = platformdirs.PlatformDirs("pip", appauthor=False, roaming=True, multipath=True)
    system = [*folders.site_config_dir.split(os.pathsep), "/etc"]
    user = [os.path.expanduser("~/.pip"), folders.user_config_dir]
    if sys.platform == "darwin":
        user.insert(1, os.path.expanduser("~/.config/pip"))
    if named and os.path.exists(named):
        return [*(Path(folder, _PIP_FILE) for folder in (*system, sys.prefix)), Path(named)]
    return [Path(folder, _PIP_FILE) for folder in (*system, *user, sys.prefix)]


def _pip_settings() -> dict[str, str]:
    """Return the settings that `pip install` would go by."""
    parser = configparser.RawConfigParser()
    for file in _pip_files():
        try:
            parser.read_string(decode(read_if_present(file) or b"", str(file)))
        except configparser.Error:
            # To go on would be to ask the public index for what may be a private name.
            raise PackageError(f"{file} is no valid pip configuration", hint="correct the file") from None
    pairs = [pair for name in ("global", "install") if name in parser for pair in parser.items(name)]
    pairs += ((name[4:], value) for name, value in os.environ.items() if name.startswith("PIP_") and value)
    return {name.lower().replace("_", "-"): value for name, value in pairs}
