"""Reads the user's and the system's `uv.toml`, and keeps what says where packages come from.

uv never sees those files. Their other settings suit the user's own work, but would change a lock that
everybody shares: `no-deps`, `exclude-dependencies` and `no-emit-package`, for example, leave packages out.
"""

import os
import tomllib
from pathlib import Path
from typing import Any

from symbolon_registry.environments.errors import PackageError
from symbolon_registry.support.files import read_if_present
from symbolon_registry.support.text import decode

INDEX_KEYS = {"index", "index-url", "extra-index-url", "find-links", "no-index"}
TRUST_KEYS = {"native-tls", "system-certs", "tls-ca-store"}
_KEPT = {
    *INDEX_KEYS,
    *TRUST_KEYS,
    *("index-strategy", "keyring-provider", "torch-backend", "preview", "preview-features"),
    *("offline", "allow-insecure-host", "trusted-host", "http-proxy", "https-proxy", "no-proxy"),
    *("concurrent-downloads", "concurrent-installs"),
    # These choose among versions, and a user may count on them for safety.
    *("exclude-newer", "exclude-newer-package", "audit", "resolution", "prerelease", "prerelease-package"),
}


def uv_settings() -> dict[str, Any]:
    """Return the settings in the form of one `uv.toml`, which means the same in any folder."""
    settings: dict[str, Any] = {}
    for file in _files():
        try:
            table = tomllib.loads(decode(read_if_present(file) or b"", str(file)))
        except tomllib.TOMLDecodeError as error:
            raise PackageError(f"{file} is no valid TOML: {error}", hint="correct the file") from None
        settings = _merged(settings, _kept(table, file.parent))
    return settings


def as_url(place: str, base: Path = Path()) -> str:
    """Turn a path, which may be relative to `base`, into a URL. A URL stays as it is."""
    return place if not place or "://" in place else (base / os.path.expanduser(place)).absolute().as_uri()


def _files() -> list[Path]:
    """List the files that uv would read. An earlier one overrides a later one."""
    if named := os.environ.get("UV_CONFIG_FILE"):
        if not os.path.exists(named):
            # To go on would be to ask the public index for what may be a private name.
            raise PackageError(f"UV_CONFIG_FILE names {named}, which does not exist", hint="correct it")
        return [Path(named)]
    if os.environ.get("UV_NO_CONFIG", "").lower() in ("1", "true"):
        return []
    if os.name == "nt":
        user, system = os.environ.get("APPDATA", ""), [os.environ.get("PROGRAMDATA", "")]
    else:
        user = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
        system = [*(os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":"), "/etc"]
    first_of_system = [folder for folder in system if os.path.isfile(Path(folder, "uv", "uv.toml"))][:1]
    return [Path(folder, "uv", "uv.toml") for folder in (user, *first_of_system) if folder]


def _kept(table: dict[str, Any], folder: Path) -> dict[str, Any]:
    kept = {
        key: _anchored(each, folder) if key in INDEX_KEYS else each
        for key, each in table.items()
        if key in _KEPT
    }
    return kept | {"pip": _kept(pip, folder)} if isinstance(pip := table.get("pip"), dict) else kept


def _anchored(places: Any, folder: Path) -> Any:
    """A path in a `uv.toml` starts at that file's `folder`."""
    match places:
        case str():
            return as_url(places, folder)
        case list():
            return [_anchored(each, folder) for each in places]
        case {"url": url}:
            return places | {"url": _anchored(url, folder)}
    return places


def _merged(first: Any, second: Any) -> Any:
    """As uv merges: lists are joined, and of two other values the first counts."""
    if isinstance(first, dict) and isinstance(second, dict):
        return second | {key: _merged(each, second.get(key)) for key, each in first.items()}
    return first + second if isinstance(first, list) and isinstance(second, list) else first
