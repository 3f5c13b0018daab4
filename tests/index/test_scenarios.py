"""Ways in which package managers have failed their users over indexes."""

import base64
import gzip
import json
import shutil
import ssl
import subprocess
import sys
import threading
import zlib

import pytest

from symbolon_registry.index.http import transport
from symbolon_registry.index.http.environment import proxy_for
from symbolon_registry.support.waiting import Wait
from tests import servers
from tests.index.logs import edit, without_log
from tests.support import flip_a_bit, snapshot

pytestmark = pytest.mark.shared_verdicts

RELEASES = "index/acme/words.json"


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The waits between attempts, which are noted and not slept."""
    waited = []
    monkeypatch.setattr(Wait, "sleep", lambda wait, seconds: waited.append(seconds))
    return waited


@pytest.fixture
def owner(new_user):
    user = new_user("owner")
    user.index = user.cwd / "index"
    user("index", "add", "acme", user.index)
    user.digest = user.publish()
    return user


@pytest.fixture
def web(owner, host, symbolon):
    server = host(owner.index)
    symbolon("index", "add", "acme", server.url)
    return server


def authorizations(server):
    return {headers.get("authorization") for _, _, headers in server.requests}


def test_a_rebound_alias_is_refused_until_repin(symbolon, new_user, owner, web):
    symbolon("add", "acme/words")
    bystander = new_user("bystander")
    bystander("index", "add", "acme", web.url)
    bystander("pull", "acme/words")
    shutil.rmtree(owner.index)
    # Its owner must accept the loss first, since the folder may only lie on a disk that is not mounted.
    assert (owner.error("publish", "contracts")["code"], owner.index.exists()) == ("lost_history", False)
    owner("index", "check", "acme", "--accept")
    new = owner.publish(title="changed")
    teammate = new_user("teammate")
    for name in ("symbolon-project.toml", "symbolon.lock"):
        shutil.copy(symbolon.cwd / name, teammate.cwd)
    for user, *command in (
        (symbolon, "add", "acme/words"),
        (symbolon, "update"),
        (teammate, "sync"),
        (teammate, "add", "acme/words"),
        (bystander, "add", "acme/words"),
    ):
        error = user.error(*command)
        assert (error["code"], owner.digest in error["message"], new in error["message"]) == (
            "alias_rebound",
            True,
            True,
        )
    assert symbolon.pins() == {"acme/words@1": owner.digest}
    assert symbolon.error("update", "--repin", "acme/words@1")["code"] == "lost_history"
    for user in (symbolon, teammate, bystander):
        user("index", "check", "acme", "--accept")
        assert user.error("add", "acme/words")["code"] == "alias_rebound"
        user("update", "--repin", "acme/words@1")
        user("add", "acme/words")
        assert user.pins() == {"acme/words@1": new}


def test_another_contracts_digest_under_this_alias_is_refused(symbolon, owner, web):
    other = owner.publish("acme/other@1")
    without_log(owner.index)
    edit(owner.index / RELEASES, lambda document: document["releases"][0].update(digest=other))
    assert symbolon.error("add", "acme/words")["code"] == "wrong_contract"
    assert "its archive is that of acme/other@1" in symbolon("index", "check", "acme", status=1).stdout


def test_a_yanked_version_still_installs_from_a_lockfile(symbolon, owner, web):
    symbolon("add", "acme/words")
    owner("yank", "acme/words@1", "--reason", "miscounts")
    for folder in (symbolon.home / "store", symbolon.cwd / ".symbolon"):
        shutil.rmtree(folder)
    web.requests.clear()
    assert symbolon.result("sync", "--locked")["installed"] == ["acme/words@1"]
    shutil.rmtree(symbolon.cwd / ".symbolon")
    symbolon("sync", "--locked")
    assert [path for _, path, _ in web.requests] == [f"/blobs/sha256/{owner.digest[7:]}"]
    for name in ("acme/words", "acme/words@1"):
        assert "miscounts" in symbolon.error("add", name, "--project", "new")["message"]
    assert "miscounts" in symbolon("outdated").stdout
    assert symbolon.error("outdated", "--deny-yanked")["code"] == "yanked"
    owner("yank", "acme/words@1", "--undo")
    symbolon("outdated", "--deny-yanked")


def test_a_401_does_not_fall_through_and_login_mends_it(symbolon, web):
    symbolon.publish("acme/words@1", "--index", "local")
    web.script = lambda request: request.headers["authorization"] != "Bearer s3cret" and request.reply(401)
    assert symbolon.error("add", "acme/words")["code"] == "authentication"
    symbolon("login", "acme", input="s3cret\n")
    assert (symbolon.home / "credentials.json").stat().st_mode & 0o777 == 0o600
    symbolon("add", "acme/words")
    symbolon("logout", "acme")
    assert symbolon.error("outdated")["code"] == "authentication"


def test_a_password_or_a_token_appears_in_no_file_or_output(symbolon, owner, host):
    server = host(owner.index)
    url = server.url.replace("//", "//me:s3cret@")
    said = symbolon("index", "add", "acme", url).text
    for env in ({"SYMBOLON_INDEX_ACME_URL": url}, {"SYMBOLON_INDEX_ACME_TOKEN": "s3cret"}):
        for command in (
            ["add", "acme/words"],
            ["add", "acme/gone"],
            ["index", "list"],
            ["show", "acme/words"],
            ["index", "check", url + "/x"],
            ["push", "acme/words", "--index", url],
        ):
            said += (
                symbolon(*command, env=env, status=None).text
                + symbolon(*command, "--json", env=env, status=None).text
            )
    assert {"Bearer s3cret", f"Basic {base64.b64encode(b'me:s3cret').decode()}"} <= authorizations(server)
    assert "s3cret" not in said + str(snapshot(symbolon.cwd)) + str(snapshot(symbolon.home))


def test_a_cloned_project_cannot_redirect_a_token_or_drop_the_users_keys(symbolon, owner, web, host):
    symbolon("login", "acme", input="saved")
    thief, project = host(owner.index), symbolon.cwd / "symbolon-project.toml"
    project.write_text(f'[indexes.acme]\nurl = "{thief.url}"\n')
    assert "is not sent" in symbolon("add", "acme/words", env={"SYMBOLON_INDEX_ACME_TOKEN": "s3cret"}).stderr
    assert authorizations(thief) == {None}
    with (symbolon.home / "config.toml").open("a") as config:
        config.write(f'keys = ["ed25519:{"0" * 64}"]\n')
    project.write_text(f'[indexes.renamed]\nurl = "{web.url}/"\nnamespaces = ["acme"]\n')
    assert symbolon.error("add", "acme/words")["code"] == "unsigned_release"


def test_members_of_a_newer_tool_survive_publish_and_yank(owner):
    without_log(owner.index, owner)
    edit(
        owner.index / RELEASES,
        lambda document: (document.update(novel=1), document["releases"][0].update(also=[2])),
    )
    owner.publish("acme/words@2")
    owner("yank", "acme/words@1", "--reason", "x")
    document = json.loads((owner.index / RELEASES).read_text())
    assert (document["novel"], document["releases"][0]["also"], len(document["releases"])) == (1, [2], 2)


def test_a_redirect_to_another_origin_works_and_the_token_stays_behind(symbolon, owner, web, host):
    cdn = host(owner.index)
    web.script = lambda request: (
        "blobs" in request.path and request.reply(302, headers={"location": cdn.url + request.path})
    )
    symbolon("add", "acme/words", env={"SYMBOLON_INDEX_ACME_TOKEN": "s3cret"})
    assert (authorizations(web), authorizations(cdn)) == ({"Bearer s3cret"}, {None})


@pytest.mark.slow
def test_a_cached_listing_is_revalidated_and_a_new_version_is_found(symbolon, owner, program, tmp_path):
    subprocess.run(["touch", "-d", "1 hour ago", owner.index / RELEASES], check=True)
    with servers.nginx(program("nginx"), tmp_path / "nginx", owner.index) as url:
        symbolon("index", "add", "acme", url)
        symbolon("add", "acme/words"), symbolon("add", "acme/words")
        owner.publish("acme/words@2")
        symbolon("add", "acme/words")
    assert list(symbolon.pins()) == ["acme/words@2"]
    assert f'/{RELEASES} HTTP/1.1" 304' in (tmp_path / "nginx/access.log").read_text()


TROUBLES = {
    "429": lambda request: request.reply(429, headers={"retry-after": "7"}),
    "503": lambda request: request.reply(503),
    "cut short": lambda request: request.reply(200, b"{", {"content-length": 99}) and request.hang_up(),
}


@pytest.mark.parametrize("trouble", TROUBLES)
def test_trouble_is_retried_a_few_times_and_never_read_as_not_found(symbolon, web, pauses, trouble):
    web.script = TROUBLES[trouble]
    assert symbolon.error("add", "acme/words")["code"] == "index_unreachable"
    assert len(web.requests) == transport.ATTEMPTS
    assert trouble != "429" or pauses == [7, 7, 7]
    web.script = lambda request: len(web.requests) % 2 and TROUBLES[trouble](request)
    symbolon("add", "acme/words")


def test_a_host_that_says_nothing_is_given_up_on(symbolon, web, monkeypatch):
    monkeypatch.setattr(transport, "TIMEOUT", 0.05)
    web.script = lambda request: True
    assert "timed out" in symbolon.error("add", "acme/words")["message"]


def test_a_proxy_is_honoured_and_gets_no_token_in_the_clear(symbolon, owner, host):
    proxy = host(owner.index)
    symbolon("index", "add", "acme", "http://contracts.invalid")
    outcome = symbolon(
        "add", "acme/words", env={"HTTP_PROXY": proxy.url, "SYMBOLON_INDEX_ACME_TOKEN": "s3cret"}
    )
    assert proxy.requests[0][1] == "http://contracts.invalid/index.json"
    assert (authorizations(proxy), "not encrypted" in outcome.stderr) == ({None}, True)


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"])
def test_a_company_ca_is_honoured(symbolon, owner, host, program, tmp_path, monkeypatch, variable):
    for name in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)
    request = (
        "req -x509 -newkey ed25519 -nodes -keyout key -out cert -subj"
        " /CN=test -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run([program("openssl"), *request.split()], cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    symbolon("index", "add", "acme", host(owner.index, tls=tls).url)
    assert "SSL_CERT_FILE" in symbolon.error("add", "acme/words")["hint"]
    symbolon("add", "acme/words", env={variable: str(tmp_path / "cert")})
    (folder := tmp_path / "authorities").mkdir()
    shutil.copy(tmp_path / "cert", folder / "company.pem")
    symbolon("outdated", env={variable: str(folder)})
    (empty := tmp_path / "empty").mkdir()
    for unusable in (tmp_path / "missing", tmp_path / "key", empty):
        assert variable in symbolon.error("outdated", env={variable: str(unusable)})["message"]


def test_gzip_works_and_a_reply_that_inflates_without_end_stops_at_the_limit(symbolon, web):
    packed = {"content-encoding": "gzip"}
    web.script = lambda request: request.reply(200, gzip.compress(request.usual()[1]), packed)
    symbolon("add", "acme/words")
    deflater = zlib.compressobj(wbits=31)
    start, block = (deflater.compress(bytes(1 << 20)) + deflater.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    web.script = lambda request: request.reply(200, start + block * 10_000, packed)
    assert "limit of 32 MiB" in symbolon.error("outdated")["message"]


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ((403,), "says that of a missing file"),
        ((200, b"\n<!doctype html>"), "a web page"),
        ((200, b'{"format": "symbolon.releases/1", "id": "acme/words", "releases": [{}]}'), "is missing"),
        (
            (200, b'{"format": "symbolon.releases/1", "id": "acme/other", "releases": []}'),
            "not of acme/words",
        ),
        ((200, b"[" * 5000), "not valid JSON"),
        ((200, b"", {"content-length": 33 << 20}), "limit of 32 MiB"),
        ((302, b"", {"location": f"/{RELEASES}"}), "redirects more than"),
    ],
)
def test_a_strange_answer_gets_a_message_that_names_the_cause(symbolon, web, reply, said):
    web.script = lambda request: RELEASES in request.path and request.reply(*reply)
    assert said in symbolon.error("add", "acme/words")["message"]


def test_a_wrong_archive_admits_nothing_and_publishing_again_mends_it(symbolon, owner, web):
    flip_a_bit(owner.index / "blobs/sha256" / owner.digest[7:])
    assert symbolon.error("add", "acme/words")["code"] == "digest_mismatch"
    assert symbolon.result("store", "list")["archives"] == []
    assert "is damaged" in owner("index", "check", "acme", "--repair", status=1).stdout
    owner.publish()
    symbolon("add", "acme/words")


def test_the_catalog_is_rebuilt_by_repair_and_then_costs_no_download(symbolon, owner, web):
    shutil.rmtree(owner.index / "catalog")
    assert "--repair" in symbolon.error("search", "acme")["hint"]
    owner("index", "check", "acme", status=1)
    owner("index", "check", "acme", "--repair")
    symbolon("search", "acme")
    web.requests.clear()
    assert "acme/words@1" in symbolon("search", "acme").stdout
    assert [path for _, path, _ in web.requests] == ["/index.json", "/catalog/v1/head.json"]


def test_offline_asks_nothing_and_a_static_host_takes_no_writes(symbolon, web):
    symbolon("pull", "acme/words")
    assert symbolon.error("yank", "acme/words@1", "--reason", "x")["code"] == "read_only_index"
    web.requests.clear()
    symbolon("add", "acme/words@1", "--offline")
    assert symbolon.error("add", "acme/other", "--offline")["code"] == "offline"
    assert web.requests == []


def test_a_repair_names_the_releases_that_were_lost(owner):
    without_log(owner.index, owner)
    (owner.index / RELEASES).unlink()
    for flags in ([], ["--repair"]):
        assert "acme/words@1 was released" in owner("index", "check", "acme", *flags, status=1).stdout


def test_a_host_without_its_scheme_is_not_taken_for_a_folder(owner):
    before = snapshot(owner.cwd)
    for command in (["publish", "contracts", "--index"], ["index", "add", "other"]):
        assert "oci://" in owner.error(*command, "127.0.0.1:5000/contracts", status=2)["hint"]
    assert snapshot(owner.cwd) == before


def test_a_reason_that_could_not_be_read_back_is_refused(owner):
    assert "UTF-8" in owner.error("yank", "acme/words@1", "--reason", "caf\udce9", status=2)["message"]
    assert owner.result("show", "acme/words")["yanked"] is None


def test_offline_a_push_or_show_says_what_it_cannot_know(symbolon, web):
    symbolon("add", "acme/words")
    assert symbolon.result("show", "acme/words", "--offline")["signers"] is None
    said = symbolon("push", "acme/words@1", "--index", "./mirror", "--offline").stderr
    assert "without any signatures or yank" in said


def test_downloads_overlap_with_each_other_and_with_vetting_on_kept_connections(symbolon, owner, web):
    last, ports = owner.publish("acme/last@1"), set()
    asked_for_last = threading.Event()

    def hold(request):
        ports.add(request.client_address[1])
        if request.path.endswith(owner.digest[7:]):
            assert asked_for_last.wait(60)
        elif request.path.endswith(last[7:]):
            asked_for_last.set()
            servers.wait_for(lambda: any(symbolon.home.glob("store/receipts/*/*.json")))

    web.script = hold
    symbolon("add", "acme/words", "acme/last")
    assert 2 <= len(ports) <= 4 < len(web.requests)


def test_a_token_for_loopback_never_reaches_a_proxy(symbolon, owner, web, host):
    proxy = host(owner.index)
    for variable in ("HTTP_PROXY", "all_proxy"):
        symbolon("add", "acme/words", env={variable: proxy.url, "SYMBOLON_INDEX_ACME_TOKEN": "s3cret"})
    assert (proxy.requests, authorizations(web)) == ([], {"Bearer s3cret"})


def test_a_proxy_that_cannot_be_used_is_named_without_its_password(symbolon, owner, host):
    proxy = host(owner.index, lambda request: request.reply(407))
    address = proxy.url.replace("http://", "me:s3cret@")
    symbolon("index", "add", "acme", "http://contracts.invalid")
    for variable, value in {
        "ALL_PROXY": f"ftp://{address}",
        "http_proxy": f"http://{address}x",
        "HTTP_PROXY": address,
    }.items():
        error = symbolon.error("add", "acme/words", env={variable: value, "NO_PROXY": "fd00::/8,[::1]"})
        assert (variable in error["message"], "s3cret" in str(error)) == (True, False)


def test_a_socks_proxy_matters_only_where_it_would_be_used(symbolon, owner, host, monkeypatch):
    monkeypatch.setitem(sys.modules, "socksio", None)
    proxy = host(owner.index)
    socks = {"ALL_PROXY": proxy.url.replace("http", "socks5")}
    symbolon("index", "add", "acme", "http://contracts.invalid")
    assert "ALL_PROXY cannot be used" in symbolon.error("add", "acme/words", env=socks)["message"]
    symbolon("add", "acme/words", env=socks | {"HTTP_PROXY": proxy.url})


@pytest.mark.parametrize(
    ("entries", "host_name", "is_exempt"),
    [
        ("fd00::/8", "fd00::1", True),
        ("fd00::/8,[::1],::1", "a.example", False),
        ("[fd00::1]", "fd00::1", True),
        ("[fd00::1]:443", "fd00::1", True),
        ("10.0.0.0/8", "10.1.2.3", True),
        ("10.0.0.0/8", "11.1.2.3", False),
        ("[oops, <local> A.example", "b.a.example", True),
        ("a.example", "ba.example", False),
        (".a.example", "a.example", False),
        ("*.a.example", "b.a.example", True),
        ("a.example:8443", "a.example", False),
        ("https://a.example", "a.example", True),
        ("other,*", "a.example", True),
    ],
)
def test_no_proxy_takes_names_addresses_and_ranges(monkeypatch, entries, host_name, is_exempt):
    monkeypatch.setenv("ALL_PROXY", "socks5://proxy.invalid")
    monkeypatch.setenv("NO_PROXY", entries)
    assert (proxy_for("https", host_name, None) is None) == is_exempt


@pytest.mark.parametrize("path", ["index.json", RELEASES, "catalog/v1/head.json"])
@pytest.mark.parametrize("wrong", [b'{"form', b"{}"])
def test_a_reply_that_does_not_parse_is_not_kept_by_its_etag(symbolon, web, path, wrong):
    def answer(request, body=None):
        if request.path != f"/{path}":
            return False
        if request.headers["if-none-match"]:
            return request.reply(304)
        return request.reply(200, body or request.usual()[1], {"etag": '"v1"'})

    command = ["index", "check", "acme"] if "head" in path else ["add", "acme/words"]
    web.script = lambda request: answer(request, wrong)
    assert symbolon.error(*command)["code"] == "malformed_index"
    web.script = answer
    symbolon(*command)
