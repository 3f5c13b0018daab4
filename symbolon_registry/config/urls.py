"""The text that names an index: a folder's path, or a URL that may carry `user:password@`."""

import ipaddress
import os
import posixpath
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

from symbolon_registry.support.errors import UsageError

REMOTE_SCHEMES = ("http", "https", "s3", "oci")

_URL = re.compile(r"\s*(?P<scheme>[A-Za-z][A-Za-z0-9+.-]*)://(?:(?P<user>.*)@)?(?P<place>[^?#]*)", re.DOTALL)
_OCI_COMPONENT = r"[a-z0-9]+(?:(?:\.|_|__|-+)[a-z0-9]+)*"


class InvalidUrlError(UsageError, ValueError):
    """Text does not name a place that could hold an index."""

    code = "invalid_url"
    hint = "an index is a folder, https://host/path, s3://bucket/prefix or oci://host/prefix"


def scheme_of(url: str) -> str:
    """Return the scheme in lowercase, or an empty text for a path."""
    match = _URL.match(url)
    return match["scheme"].lower() if match else ""


def is_remote(url: str) -> bool:
    return scheme_of(url) in REMOTE_SCHEMES


def without_secrets(url: str) -> str:
    """`url` as it may be shown or stored, even if it is malformed. A path is returned as it is."""
    match = _URL.match(url)
    if not match or scheme_of(url) == "file":
        return url
    return f"{scheme_of(url)}://{match['place'].strip().rstrip('/')}"


def credentials_in(url: str) -> str | None:
    """The `user:password` that a remote URL carries."""
    match = _URL.match(url)
    if not match or not match["user"]:
        return None
    user, _, password = match["user"].partition(":")
    return f"{unquote(user)}:{unquote(password)}"


def folder_of(url: str) -> Path:
    """The folder that a path or a file:// URL names."""
    if not scheme_of(url):
        return Path(url)
    from urllib.request import url2pathname

    return Path(url2pathname(urlsplit(url).path))


def place_of(url: str) -> str:
    """Return a key that all spellings of one URL or folder share, http:// and https:// included."""
    if not is_remote(url):
        return os.path.realpath(folder_of(url))
    parts = urlsplit(without_secrets(url))
    host = re.sub(r"\.?(:0*(80|443)|:)?$", "", parts.netloc.lower())
    path = posixpath.normpath("/" + unquote(parts.path).lstrip("/"))
    return f"{parts.scheme.removesuffix('s')}://{host}{path}"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def check_typed_url(url: str) -> None:
    """`check_url`, which also refuses a host without a scheme: it would quietly become a new folder."""
    check_url(url)
    first = url.partition("/")[0]
    if re.fullmatch(r"[\w-][\w.-]*:\d+|[\w-]+(\.[\w-]+)+", first) and not os.path.exists(first):
        hint = f"start it with https:// or oci://, or write ./{url} for a folder"
        raise InvalidUrlError(f"{url} looks like a host, but it has no scheme", hint=hint)


def check_url(url: str) -> None:
    """Refuse what could not name an index. Nothing is looked up."""
    try:
        fault = _fault(url)
    except ValueError:
        fault = "its host or port is malformed"
    if fault:
        raise InvalidUrlError(f"{without_secrets(url)!r:.200} cannot name an index: {fault}")


def _fault(url: str) -> str | None:
    if not (match := _URL.match(url)):
        return None if url and "\0" not in url else "it is not a path"
    scheme = scheme_of(url)
    if scheme == "file":
        return None if urlsplit(url).netloc in ("", "localhost") else "write file:///absolute/path"
    if scheme not in REMOTE_SCHEMES:
        return f"the scheme `{scheme}` is not supported"
    if re.search(r"[/?#]", match["user"] or ""):
        return "write `/`, `?` and `#` in a password as %2F, %3F and %23, and `@` in a path as %40"
    if match.end() < len(url):
        return "it has a query or a fragment"
    if re.search(r"[\x00-\x20\x7f]", match["place"].strip()):
        return "it holds a space or a control character"
    parts = urlsplit(without_secrets(url))
    if not parts.hostname or parts.port == 0:
        return "it names no bucket" if scheme == "s3" else "it names no host"
    if scheme == "oci" and not re.fullmatch(f"(?:/{_OCI_COMPONENT})*", parts.path):
        return "a repository's path has only lowercase letters and digits, joined by `-`, `_`, `.` or `/`"
    return None
