"""Gathers the certificate authorities that pip would trust, so that uv can be given them as one file.

pip trusts Mozilla's, the system's and those that the user names, all at once. uv trusts one source alone.
"""

import os
import ssl
import sys
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import certifi

from symbolon_registry.environments.uv_settings import TRUST_KEYS

_OF_PIP = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
_OF_UV = ("SSL_CERT_FILE", "SSL_CERT_DIR", "UV_NATIVE_TLS", "UV_SYSTEM_CERTS", "UV_TLS_CA_STORE")
# OpenSSL may have been built for another system, as it is in a Python that uv or conda installs.
SYSTEM_STORES = (
    ssl.get_default_verify_paths().openssl_cafile,
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
)


def trusted_authorities(pips_cert: str | None, uv_keys: Collection[str]) -> bytes | None:
    """Return them as PEM, or None if uv is to choose for itself. `uv_keys` are those of its settings."""
    named = [place for place in (pips_cert, *map(os.environ.get, _OF_PIP)) if place]
    has_chosen = any(map(os.environ.get, _OF_UV)) or not TRUST_KEYS.isdisjoint(uv_keys)
    if not named and (has_chosen or sys.platform != "linux"):  # Elsewhere the system's store is no file.
        return None
    system = [own] if (own := os.environ.get("SSL_CERT_FILE")) else SYSTEM_STORES
    files: list[Path] = []
    for place in (*named, *system, certifi.where()):
        path = Path(os.path.expanduser(place))
        files += sorted(path.glob("*")) if os.path.isdir(path) else [path]
    bundles = []
    for file in files:
        with suppress(OSError):  # If an authority is then missing, the error says where to name it.
            bundles.append(file.read_bytes())
    return b"\n".join(dict.fromkeys(bundles))
