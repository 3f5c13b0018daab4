import hashlib
import json
import os
import shutil
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

import httpx
import pytest

from symbolon_registry.artifacts.folder import frame
from symbolon_registry.artifacts.kinds import CONTRACT
from symbolon_registry.artifacts.names import Digest
from symbolon_registry.artifacts.paths import MAX_BYTES, MAX_FILES
from symbolon_registry.index.backends.file_index import FileIndex
from symbolon_registry.index.backends.folder import FolderFiles
from symbolon_registry.index.http.uploads import Upload
from symbolon_registry.index.protocol import Publication
from symbolon_registry.index.records import Signature
from symbolon_registry.server.uploads import MOST_QUEUED
from symbolon_registry.support.files import MIB
from tests.servers import symbolon_server, wait_for
from tests.support import changed, contract, contract_files, snapshot, write_contract

pytestmark = pytest.mark.shared_verdicts


def slow(seconds, name="acme/slow@1"):
    return contract(
        name, files=changed("schema.py", "class Input", f"__import__('time').sleep({seconds})\nclass Input")
    )


def put(server, token, archive, route=None, body=None):
    alias = archive.identity.alias
    url = f"{server.url}/api/v1/releases/{route or f'{alias.id}/{alias.version}'}"
    return httpx.put(
        url,
        content=body or Upload(archive, [], []).encode(),
        headers={"authorization": f"Bearer {token}"},
        timeout=60,
    )


def test_reads_are_the_static_layout_with_caching_and_gzip(operator, serve):
    digest = operator.publish("acme/words@1", "--index", "./index")
    server = serve("./index")
    for path, content in snapshot(operator.cwd / "index").items():
        reply = httpx.get(f"{server.url}/{path}")
        assert reply.status_code == 404 if path.startswith((".", "log/commit")) else reply.content == content
    blob = httpx.get(f"{server.url}/blobs/sha256/{digest[7:]}")
    assert ("immutable" in blob.headers["cache-control"], blob.headers["content-encoding"]) == (True, "gzip")
    assert (
        hashlib.sha256(httpx.get(blob.url, headers={"accept-encoding": "gzip;q=0"}).read()).hexdigest()
        == digest[7:]
    )

    listing = httpx.get(f"{server.url}/index/acme/words.json")
    known = {"if-none-match": listing.headers["etag"]}
    assert httpx.get(listing.url, headers=known).status_code == 304
    operator.publish("acme/words@2", "--index", "./index")
    assert len(httpx.get(listing.url, headers=known).json()["releases"]) == 2
    for path in (
        "%2e%2e/tokens",
        "index/%2e%2e/%2e%2e/tokens",
        "static/%2e%2e/app.py",
        "contracts/acme/words/0",
    ):
        assert httpx.get(f"{server.url}/{path}").status_code == 404
    assert operator.error("publish", "contracts", "--index", server.url)["code"] == "read_only_index"
    assert put(server, operator.token, contract("acme/more@1")).status_code == 403
    assert httpx.get(f"{server.url}/health").json() == {"ok": True}


def test_a_token_writes_only_its_namespaces_until_it_is_revoked(operator, serve, symbolon):
    server = serve("./index", "--tokens", "tokens")
    operator.publish("beta/words@1", "--index", "./index")
    symbolon("index", "add", "team", server.url, "--namespace", "*")
    refusal = symbolon.error("publish", write_contract(symbolon.cwd))
    assert refusal["code"] == "authentication"
    assert f"`symbolon login {server.url}`" in refusal["hint"]
    symbolon("login", "team", input=operator.token)
    symbolon.publish()
    symbolon("yank", "acme/words@1", "--reason", "x")
    assert symbolon.error("publish", write_contract(symbolon.cwd, "beta/words@2"))["code"] == "forbidden"
    assert symbolon.error("yank", "beta/words@1", "--reason", "x")["code"] == "forbidden"
    assert (
        put(server, operator.token, contract("beta/words@2"), "acme/words/2").json()["error"]["code"]
        == "wrong_contract"
    )

    (token,) = operator.result("token", "list", "--tokens", "tokens")["tokens"]
    operator("token", "revoke", token["id"], "--tokens", "tokens")
    assert symbolon.error("yank", "acme/words@1", "--undo")["code"] == "authentication"
    httpx.get(f"{server.url}/{operator.token}?token={operator.token}")
    server.terminate()
    assert server.wait(30) == 0
    assert f"{token['id']} PUT /api/v1/releases/acme/words/1 20" in server.log.read_text()
    assert operator.token not in str(snapshot(operator.cwd))


def test_private_asks_for_a_token_on_every_route_but_health(operator, serve):
    digest = operator.publish("acme/words@1", "--index", "./index")
    server = serve("./index", "--tokens", "tokens", "--private")
    for path in (
        "",
        "index.json",
        f"blobs/sha256/{digest[7:]}",
        "contracts/acme/words/1/files/schema.py",
        "static/site.css",
        "api/v1/info",
    ):
        assert httpx.get(f"{server.url}/{path}", auth=("", "wrong")).status_code == 401
        reply = httpx.get(f"{server.url}/{path}", auth=("anyone", operator.token))
        assert (reply.status_code, "public" in reply.headers.get("cache-control", "")) == (200, False)


def test_the_server_trusts_nothing_that_the_client_says(operator, serve, symbolon, host, tmp_path):
    server = serve("./index", "--tokens", "tokens")
    symbolon("login", server.url, input=operator.token)
    before, good = snapshot(operator.cwd / "index"), contract()
    # Unconfined, this one passes on the client's machine.
    fetching = f"__import__('socket').create_connection(('127.0.0.1', {host(tmp_path).server_port}))\ndef run"
    folder = write_contract(symbolon.cwd, files=changed("reference/impl.py", "def run", fetching))
    said = symbolon("publish", folder, "--index", server.url, "--no-sandbox", status=1).stderr
    assert "FAIL  reference" in said
    assert "contract code has no network" in said

    for archive, body, code in (
        (contract(files={"schema.py": "import not_installed"}), None, "cannot_vet_here"),
        (contract(parent="sha256:" + "0" * 64), None, "broken_lineage"),
        (good, Upload(good, [], []).encode().replace(b"Count", b"Mount"), "digest_mismatch"),
        (good, Upload(good, [], [Signature(public_key="", sig="")]).encode(), "unsigned_release"),
        (good, b"nonsense", "invalid_file"),
    ):
        reply = wait_for(
            lambda given=(archive, None, body): (
                (each := put(server, operator.token, *given)).status_code != 202 and each
            )
        )
        assert (reply.status_code, reply.json()["error"]["code"]) == (422, code)
    with socket.create_connection(("127.0.0.1", httpx.URL(server.url).port)) as connection:
        head = (
            f"PUT /api/v1/releases/acme/a/1 HTTP/1.1\r\nhost: x\r\nauthorization: Bearer {operator.token}\r\n"
        )
        connection.sendall(f"{head}content-length: {(128 << 20) + 1}\r\n\r\n".encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
    assert snapshot(operator.cwd / "index") == before


def test_an_upload_answers_202_while_it_is_vetted_and_the_queue_is_bounded(operator, serve):
    server = serve("./index", "--tokens", "tokens")
    with ThreadPoolExecutor(MOST_QUEUED) as pool:
        replies = pool.map(
            lambda n: put(server, operator.token, slow(50, f"acme/c{n}@1")), range(MOST_QUEUED)
        )
    assert {reply.status_code for reply in replies} == {202}
    refused = put(server, operator.token, contract())
    assert (refused.status_code, refused.headers["retry-after"]) == (429, "2")
    assert put(server, operator.token, slow(50, "acme/c0@1")).status_code == 202
    assert httpx.get(f"{server.url}/index.json").status_code == 200
    server.terminate()
    assert server.wait(30) == 0


def test_the_client_repeats_an_upload_through_a_proxy_that_loses_replies(operator, serve, symbolon, host):
    mishaps = [
        lambda request: request.usual() and request.hang_up(),
        *[lambda request: request.reply(504, headers={"retry-after": 0})] * 5,
        lambda request: request.reply(202, b"{}"),
    ]
    proxy = host(
        serve("./index", "--tokens", "tokens").url,
        lambda request: request.command == "PUT" and mishaps and mishaps.pop(0)(request),
    )
    symbolon("login", proxy.url, input=operator.token)
    digest = symbolon.publish("acme/words@1", "--index", proxy.url)
    assert (mishaps, digest in (operator.cwd / "index/index/acme/words.json").read_text()) == ([], True)
    assert (
        symbolon.error("publish", write_contract(symbolon.cwd, title="x"), "--index", proxy.url)["code"]
        == "version_taken"
    )


@pytest.mark.parametrize(
    ("flags", "env"), [(["--no-sandbox"], {}), ([], {"SYMBOLON_SIMULATE_NO_SANDBOX": "1"})]
)
def test_without_a_sandbox_it_refuses_to_take_writes(operator, flags, env):
    outcome = operator.spawned(
        "serve", "./index", "--port", 0, "--tokens", "tokens", *flags, env=env, status=5
    )
    assert "no writes without a sandbox" in outcome.stderr


def test_two_servers_over_one_bucket_lose_nothing_when_one_is_killed(operator, serve, symbolon, bucket):
    victim, survivor = (serve(bucket, "--tokens", "tokens") for _ in range(2))
    for version in range(1, 9):
        write_contract(symbolon.cwd / str(version % 2), f"acme/words@{version}")
    symbolon("validate", ".")
    impatient = (
        "from symbolon_registry.index.http import server_api; server_api.MOST_SECONDS_UNHEARD = 0\n"
        "from symbolon_cli.main import main; main()"
    )
    clients, publisher = [], replace(symbolon, program=(sys.executable, "-c", impatient))
    for folder, server in enumerate((victim, survivor)):
        symbolon("login", server.url, input=operator.token)
        clients.append(publisher.start("publish", folder, "--index", server.url, "--json"))
    wait_for(lambda: " 201 " in victim.log.read_text())
    victim.kill()
    outcomes = [
        each for client in clients for each in json.loads(client.communicate()[0])["result"]["releases"]
    ]
    assert [client.returncode for client in clients] == [4, 0]

    acknowledged = {each["alias"]: each["digest"] for each in outcomes if each["status"] == "published"}
    operator("index", "add", "acme", bucket)
    pulled = operator.result("pull", *acknowledged)["contracts"]
    assert {each["alias"]: each["digest"] for each in pulled} == acknowledged
    assert len(acknowledged) >= 5
    symbolon("publish", "0", "--index", survivor.url)
    assert operator.result("index", "check", bucket)["releases"] == 8


def test_writes_go_on_after_the_supervisor_is_killed_or_its_folder_is_cleaned(
    operator, serve, symbolon, tmp_path
):
    (temporary := tmp_path / "temporary").mkdir()
    server = serve("./index", "--tokens", "tokens", env={"TMPDIR": str(temporary)})
    symbolon("login", server.url, input=operator.token)
    os.kill(int(Path(f"/proc/{server.pid}/task/{server.pid}/children").read_text()), signal.SIGKILL)
    symbolon.publish("acme/words@1", "--index", server.url)
    for folder in temporary.iterdir():
        shutil.rmtree(folder)
    symbolon.publish("acme/words@2", "--index", server.url)
    (operator.cwd / "index/index.json").unlink()
    assert httpx.get(f"{server.url}/health").status_code == 503


def test_a_release_is_not_vetted_again(operator, serve):
    FileIndex(FolderFiles(operator.cwd / "index")).publish(Publication(slow(50), [], {"ok": True}))
    assert put(serve("./index", "--tokens", "tokens"), operator.token, slow(50)).status_code == 200


def test_uploads_that_are_still_arriving_count_against_the_memory_bound(operator, serve):
    server = serve("./index", "--tokens", "tokens")
    head = f"PUT /api/v1/releases/acme/a/1 HTTP/1.1\r\nhost: x\r\nauthorization: Bearer {operator.token}\r\n"
    with ExitStack() as stack:
        for _ in range(4):
            connection = stack.enter_context(
                socket.create_connection(("127.0.0.1", httpx.URL(server.url).port))
            )
            connection.sendall(f"{head}content-length: {128 << 20}\r\n\r\n".encode())
        wait_for(lambda: put(server, operator.token, contract(), body=b"x").status_code == 429)
    wait_for(lambda: put(server, operator.token, contract(), body=b"x").status_code == 422)
    assert " 500 " not in server.log.read_text()
    at_the_limit = wait_for(
        lambda: (reply := put(server, operator.token, contract(), body=bytes(128 << 20))).is_error and reply
    )
    assert at_the_limit.json()["error"]["code"] == "invalid_file"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_the_token_file_keeps_its_owner(operator):
    os.chown(tokens := operator.cwd / "tokens", 12345, 12345)
    operator("token", "create", "--tokens", tokens)
    assert (tokens.stat().st_uid, tokens.stat().st_mode & 0o777) == (12345, 0o600)


def test_each_limit_on_a_write_is_a_clear_refusal_that_changes_nothing(operator, serve):
    operator.publish("acme/words@1", "--index", "./index")
    server, before = serve("./index", "--tokens", "tokens"), snapshot(operator.cwd / "index")

    def upload_of(files):
        body = frame(contract_files("acme/words@2", files=files), CONTRACT)
        listed = [{"digest": Digest.of(body), "size": len(body)}]
        return json.dumps({"format": "symbolon.upload/1", "archives": listed}).encode() + b"\n" + body

    for route, body, limit in (
        ("acme/words/2", (bytes(MIB) for _ in range(129)), "128 MiB"),  # Chunked: it states no length.
        ("acme/words/2", upload_of({"large": "x" * MAX_BYTES}), f"{MAX_BYTES // MIB} MiB"),
        ("acme/words/2", upload_of({f"f{n}": "" for n in range(MAX_FILES)}), f"{MAX_FILES:,} files"),
        ("acme/words/1/yank", bytes(MIB + 1), "1 MiB"),
    ):
        ask = partial(put, server, operator.token, contract(), route, body)
        reply = wait_for(lambda ask=ask: (each := ask()).status_code != 202 and each)
        assert (reply.status_code, f"limit of {limit}" in reply.json()["error"]["message"]) == (413, True)
    assert snapshot(operator.cwd / "index") == before


def test_an_upload_that_stalls_is_cut_off(operator, starts_server):
    hasty = (
        "from symbolon_registry.server import uploads; uploads.SECONDS_TO_ARRIVE = 0.1\n"
        "from symbolon_cli.main import main; main()"
    )
    head = f"PUT /api/v1/releases/acme/a/1 HTTP/1.1\r\nhost: x\r\nauthorization: Bearer {operator.token}\r\n"
    operator = replace(operator, program=(sys.executable, "-c", hasty))
    with (
        symbolon_server(operator, "./index", "--tokens", "tokens") as server,
        socket.create_connection(("127.0.0.1", httpx.URL(server.url).port), timeout=60) as connection,
    ):
        connection.sendall(f"{head}content-length: 100\r\n\r\nthe start".encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
