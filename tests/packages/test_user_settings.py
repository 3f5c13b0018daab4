"""What users have set for pip and uv, and indexes that give less than PyPI does, with the real uv."""

import base64
import datetime
import ipaddress
import os
import ssl

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from symbolon_registry.environments import authorities
from symbolon_registry.environments.errors import PackageError
from symbolon_registry.environments.installer import Installer
from tests.support import write_files
from tests.wheels import sha256


@pytest.fixture
def installer(tmp_path):
    return Installer(tmp_path / "downloads")


def locked(installer, name):
    return [str(pin) for pin in installer.lock([name]).pins]


def demand_a_login(index, monkeypatch):
    answer, login = index.RequestHandlerClass.func.send_head, base64.b64encode(b"ann:secret").decode()

    def guarded(request):
        is_known = request.headers["Authorization"] == f"Basic {login}"
        return answer(request) if is_known else request.send_error(401)

    monkeypatch.setattr(index.RequestHandlerClass.func, "send_head", guarded)
    monkeypatch.setenv("UV_DEFAULT_INDEX", index.url.replace("//", "//ann:secret@"))


@pytest.mark.parametrize("algorithm", ["md5", None])
@pytest.mark.parametrize("place", ["server", "folder"])
def test_each_wheel_gets_a_strong_hash_whatever_the_index_gives(
    installer, index, tmp_path, monkeypatch, algorithm, place
):
    for tag in ("cp312-cp312-win_amd64", "py3-none-any"):
        index.add("thing", "1", tag=tag)
    index.list_files("thing", algorithm)
    index.add("top", "1", requires=["thing; python_version >= '3'"])
    demand_a_login(index, monkeypatch)
    if place == "folder":
        monkeypatch.setenv("UV_DEFAULT_INDEX", str(index.folder))
    lock = installer.lock(["top"])
    assert set(lock.pins[0].hashes) == {f"sha256:{sha256(each)}" for each in index.folder.glob("thing/*.whl")}
    installer.install(lock.for_this_python(), tmp_path / "site")
    assert (tmp_path / "site/thing.py").exists()


@pytest.mark.parametrize(
    "setting",
    [
        "pip.no-deps = true",
        'pip.no-emit-package = ["base"]',
        'exclude-dependencies = ["base"]',
        "override-dependencies = [\"base; sys_platform == 'never'\"]",
        'dependency-metadata = [{ name = "top", version = "1" }]',
    ],
)
def test_a_users_uv_toml_does_not_thin_the_lock(installer, index, tmp_path, setting):
    index.add("base", "1")
    index.add("top", "1", requires=["base"])
    write_files(tmp_path, {"config/uv/uv.toml": setting})
    assert locked(installer, "top") == ["base==1", "top==1"]


def test_a_hash_that_uv_cannot_read_is_named(installer, index):
    index.add("thing", "1")
    index.list_files("thing", "sha1")
    with pytest.raises(PackageError, match="kind of hash"):
        locked(installer, "thing")


def test_a_users_wish_for_source_builds_does_not_rule_out_wheels(installer, index, monkeypatch):
    index.add("thing", "1")
    monkeypatch.setenv("UV_NO_BINARY_PACKAGE", "thing")
    assert locked(installer, "thing") == ["thing==1"]


def test_uv_toml_can_keep_uv_offline(installer, index, tmp_path):
    index.add("cached", "1")
    index.add("other", "1")
    locked(installer, "cached")
    index.requests.clear()
    write_files(tmp_path, {"config/uv/uv.toml": "offline = true"})
    assert locked(installer, "cached") == ["cached==1"]
    with pytest.raises(PackageError, match="offline") as caught:
        locked(installer, "other")
    assert "uv.toml" in caught.value.hint
    assert not index.requests


def test_the_users_and_the_systems_files_are_merged_with_their_own_paths(installer, index, tmp_path):
    index.add("top", "1", requires=["base"])
    index.add("base", "1")
    index.folder.rename(tmp_path / "wheels")
    files = {"config/uv/uv.toml": "top", "system/uv/uv.toml": "base"}
    write_files(tmp_path, {file: f'find-links = ["../../wheels/{name}"]' for file, name in files.items()})
    assert locked(installer, "top") == ["base==1", "top==1"]


def certificate(name, key, signer, extension):
    today = datetime.datetime.now(datetime.UTC)
    subject, issuer = (x509.Name.from_rfc4514_string(f"CN={each}") for each in (name, "authority"))
    days = [today + datetime.timedelta(days) for days in (-1, 1)]
    builder = x509.CertificateBuilder(issuer, subject, key.public_key(), x509.random_serial_number(), *days)
    signed = builder.add_extension(extension, critical=False).sign(signer, hashes.SHA256())
    return signed.public_bytes(serialization.Encoding.PEM)


@pytest.fixture
def authority(index, tmp_path, monkeypatch):
    """Puts the index behind TLS, as pip's, and returns the file of an authority that nobody trusts yet."""
    signer, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    secret = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    files = {
        "ca/ca.pem": certificate("authority", signer, signer, x509.BasicConstraints(True, None)),
        "host.pem": certificate("host", key, signer, address) + secret,
    }
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(write_files(tmp_path, files) / "host.pem")
    accept = index.get_request

    def accept_with_tls():
        connection, client = accept()
        return context.wrap_socket(connection, server_side=True), client

    index.get_request = accept_with_tls
    for name in [name for name in os.environ if name.startswith("SSL_") or name.endswith("_CA_BUNDLE")]:
        monkeypatch.delenv(name)
    monkeypatch.delenv("UV_DEFAULT_INDEX")
    monkeypatch.setenv("PIP_INDEX_URL", index.url.replace("http", "https"))
    return tmp_path / "ca/ca.pem"


@pytest.mark.parametrize(
    "way", ["REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "PIP_CERT", "a folder", "the system"]
)
def test_an_authority_that_pip_trusts_is_trusted(installer, index, authority, monkeypatch, way):
    index.add("thing", "1")
    with pytest.raises(PackageError, match="certificate is not trusted"):
        locked(installer, "thing")
    monkeypatch.chdir(authority.parent)
    if way == "the system":
        monkeypatch.setattr(authorities, "SYSTEM_STORES", [authority])
    elif way == "a folder":
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(authority.parent))
    else:
        monkeypatch.setenv(way, authority.name)
    assert locked(installer, "thing") == ["thing==1"]
