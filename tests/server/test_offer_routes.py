"""What the server takes as an offer or as evidence, and from whom."""

import base64
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from http.client import HTTPConnection

import httpx
import pytest

from symbolon_registry.artifacts.archive import Archive
from symbolon_registry.artifacts.kinds import DOCUMENT
from symbolon_registry.evidence.keys import PrivateKey
from symbolon_registry.evidence.releases import sign_offer
from symbolon_registry.index.backends.file_index import FileIndex
from symbolon_registry.index.backends.folder import LOCK, FolderFiles
from symbolon_registry.index.http.uploads import Upload
from symbolon_registry.index.layout import (
    MAX_DOCUMENT_BYTES,
    attestation_route,
    evidence_path,
    offer_route,
    offers_path,
    release_route,
)
from symbolon_registry.index.offer_records import MAX_SIGNATURES
from symbolon_registry.index.protocol import Publication
from symbolon_registry.server.uploads import MOST_QUEUED
from symbolon_registry.support.files import MIB, locked
from tests.offers.consumers import DIFFERENT
from tests.server.offers import WORDS, attestation, code, put, put_attestation, put_offer, upload
from tests.servers import symbolon_server
from tests.support import REFERENCE, changed, contract, snapshot

GOOD, OTHER = code(), code(f"{REFERENCE}# another\n")
DOCUMENT_MANIFEST = b'[document]\nid = "acme/paper"\nversion = 1\n'


@pytest.fixture
def key(tmp_path):
    return PrivateKey.generate(tmp_path / "key")


@pytest.fixture
def index(operator):
    """The server's index, in which the contract is released, so that the server need not vet it."""
    index = FileIndex(FolderFiles(operator.cwd / "index"))
    index.publish(Publication(WORDS, [], {"ok": True}))
    return index


@pytest.fixture
def server(serve, index):
    return serve("./index", "--tokens", "tokens")


def new_token(operator, *namespaces):
    flags = [word for each in namespaces for word in ("--namespace", each)]
    return operator.result("token", "create", "--tokens", "tokens", *flags)


def refusal(reply):
    return reply.status_code, reply.json()["error"]["code"]


def forged(content):
    """The same signature, under a statement with another date."""
    envelope = json.loads(content)
    payload = base64.b64decode(envelope["payload"]).replace(b"2030", b"2031")
    return json.dumps(envelope | {"payload": base64.b64encode(payload).decode()}).encode()


def test_each_unsound_upload_gets_its_own_refusal_and_leaves_nothing(operator, server, key):
    before, sound, another = snapshot(operator.cwd / "index"), upload(key, GOOD), contract("acme/other@1")
    failure = attestation(key, GOOD, failures={"example:line 2": "wrong"})
    for body, error, cause in [
        (sound.encode().replace(b"MIT", b"GPL"), "digest_mismatch", "in place of"),
        (replace(sound, archive=OTHER), "invalid_evidence", "about other digests"),
        (replace(sound, attestation=attestation(key, GOOD, another)), "invalid_evidence", "other digests"),
        (replace(sound, attestation=forged(sound.attestation)), "invalid_evidence", "signature does not"),
        (replace(sound, attestation=failure), "invalid_evidence", "records a failure"),
        (replace(sound, attestation=b""), "invalid_evidence", "not an attestation"),
        (upload(key, GOOD, "acme/elsewhere"), "unsigned_release", "a signature does not match"),
        (replace(sound, contract=another), "wrong_contract", "carries the contract"),
        (upload(key, code(of=another)), "wrong_contract", "was made for the contract"),
        (upload(key, WORDS), "invalid_archive", "no implementation"),
        (upload(key, code(manifest="")), "invalid_file", "license` is missing"),
        (upload(key, code(files={"symbolon-line-ends.json": "{}"})), "invalid_archive", "does not match"),
        (sound.encode() + b"x", "invalid_file", "its length"),
        (Upload(WORDS, [], []), "invalid_file", "symbolon.offer-upload"),
    ]:
        reply = put_offer(server, operator.token, body)
        assert (*refusal(reply), cause in reply.json()["error"]["message"]) == (422, error, True), reply.text
    assert refusal(put(server, operator.token, "api/v1/offers/abc/acme/fast", b"")) == (422, "invalid_name")
    assert snapshot(operator.cwd / "index") == before


def test_a_signed_pass_does_not_spare_an_offer_its_test(operator, server, key):
    before = snapshot(operator.cwd / "index")
    lock = f"left-pad==1.0 --hash=sha256:{'0' * 64}\n"
    for archive, error, cause in [
        (code(REFERENCE.replace("len(words)", "1")), "implementation_failed", "does not keep acme/words@1"),
        (code(DIFFERENT), "implementation_failed", "differs from the reference"),
        (code("import pytest"), "implementation_failed", "No module named 'pytest'"),
        (code(manifest='license = "MIT"\nentrypoint = "lost.py"'), "implementation_failed", "does not exist"),
        (
            code(manifest='license = "MIT"\nlanguage = "command"\ncommand = ["no-such-program"]'),
            "implementation_failed",
            "no program",
        ),
        (code("import sys; sys.exit(3)"), "implementation_failed", "does not load"),
        (code(manifest='license = "MIT"\ncall = "txet,"'), "implementation_failed", "no member of the input"),
        (code(files={"requirements.lock": "left-pad==1.0"}), "invalid_file", "hash"),
        (code(files={"requirements.lock": lock}), "packages_unavailable", "only with --allow-packages"),
    ]:
        reply = put_offer(server, operator.token, upload(key, archive))
        assert (*refusal(reply), cause in reply.text) == (422, error, True), reply.text
    assert snapshot(operator.cwd / "index") == before


def test_an_offer_is_tested_without_the_servers_files_variables_or_network(
    operator, serve, index, key, host, tmp_path
):
    server = serve("./index", "--tokens", "tokens", env={"OPERATORS_SECRET": "1"})
    for attempt, cause in [
        (f"open({str(operator.cwd / 'tokens')!r})", "PermissionError"),
        (f"open({str(operator.cwd / 'index/index.json')!r}, 'a')", "PermissionError"),
        ("__import__('os').environ['OPERATORS_SECRET']", "KeyError"),
        (f"__import__('socket').create_connection(('127.0.0.1', {host(tmp_path).server_port}))", "Errno"),
    ]:
        reply = put_offer(server, operator.token, upload(key, code(f"{attempt}\n{REFERENCE}")))
        assert (*refusal(reply), cause in reply.text) == (422, "implementation_failed", True), reply.text


def test_a_contract_that_is_not_released_here_must_be_valid(operator, server, key):
    before = snapshot(operator.cwd / "index")
    for of, error in [
        # It has the name of a release, and a spec that the offer passes.
        (contract(files=changed("reference/impl.py", "len(words)", "0")), "invalid_contract"),
        (contract("acme/fork@1", parent=f"sha256:{'0' * 64}"), "broken_lineage"),
        (Archive.pack({DOCUMENT.manifest: DOCUMENT_MANIFEST}, DOCUMENT), "no_code"),
        (GOOD, "invalid_file"),
    ]:
        reply = put_offer(server, operator.token, upload(key, code(of=of), of=of), of=of)
        assert refusal(reply) == (422, error), reply.text
    assert snapshot(operator.cwd / "index") == before


def test_the_name_needs_its_namespace_and_evidence_needs_any_namespace(operator, server, index, key):
    ann, bob = new_token(operator, "ann"), new_token(operator, "bob")
    body, offers = upload(key, GOOD, "ann/fast"), index.offers_for(WORDS.digest)
    assert refusal(put_offer(server, None, body, "ann/fast")) == (401, "authentication")
    assert refusal(put_offer(server, operator.token, body, "ann/fast")) == (403, "forbidden")
    assert [put_offer(server, ann["token"], body, "ann/fast").status_code for _ in "12"] == [201, 200]

    yank, reason = f"{offer_route(WORDS.digest, 'ann/fast')}/1/yank", b'{"reason": "slow"}'
    assert refusal(put(server, operator.token, yank, reason)) == (403, "forbidden")  # The contract's owner.
    assert refusal(put(server, ann["token"], yank, b'{"reason": ""}')) == (422, "invalid_file")
    missing = put(server, ann["token"], yank.replace("/1/", "/2/"), reason)
    assert (*refusal(missing), str(operator.cwd) in missing.text) == (404, "not_found", False)
    assert put(server, ann["token"], yank, reason).status_code == 200
    undo = httpx.delete(f"{server.url}/{yank}", auth=("", bob["token"]))
    assert refusal(undo) == (403, "forbidden")
    assert [(each.yanked, each.publisher.token) for each in offers.listed()] == [("slow", ann["id"])]

    failure = attestation(key, GOOD, failures={"example:line 2": "wrong"})
    assert refusal(put_attestation(server, None, GOOD, failure)) == (401, "authentication")
    for token in (bob, ann):  # To send another's file again is not to take it over.
        assert put_attestation(server, token["token"], GOOD, failure).status_code == 200
    listed = [(each.publisher.token, each.failed) for each in offers.evidence(GOOD.digest)]
    assert listed == [(ann["id"], False), (bob["id"], True)]


def test_a_token_with_no_namespace_only_reads(operator, server, key):
    put_offer(server, operator.token, upload(key, GOOD)).raise_for_status()
    before, reader = snapshot(operator.cwd / "index"), new_token(operator)["token"]
    release, reason = release_route(WORDS.identity.alias), b'{"reason": "slow"}'
    for reply in (
        put_attestation(server, reader, GOOD, attestation(key, GOOD, failures={"example:line 2": "wrong"})),
        put_offer(server, reader, upload(key, OTHER)),
        put(server, reader, f"{offer_route(WORDS.digest, 'acme/fast')}/1/yank", reason),
        put(server, reader, release, Upload(WORDS, [], []).encode()),
        put(server, reader, f"{release}/yank", reason),
    ):
        assert (*refusal(reply), "may only read" in reply.text) == (403, "forbidden", True)
    assert snapshot(operator.cwd / "index") == before


def test_unsound_evidence_is_refused_and_none_can_be_removed(operator, server, key):
    put_offer(server, operator.token, upload(key, GOOD)).raise_for_status()
    before = snapshot(operator.cwd / "index")
    for archive, content, refused in [
        (GOOD, attestation(key, OTHER), (422, "invalid_evidence")),
        (GOOD, forged(attestation(key, GOOD)), (422, "invalid_evidence")),
        (GOOD, b"[", (422, "invalid_evidence")),
        (GOOD, bytes(MIB + 1), (413, "limit_exceeded")),
        (GOOD, iter([bytes(MIB), b"x"]), (413, "limit_exceeded")),  # Chunked: it states no length.
        (OTHER, attestation(key, OTHER), (404, "not_found")),
    ]:
        reply = put_attestation(server, operator.token, archive, content)
        assert (refusal(reply), str(operator.cwd) in reply.text) == (refused, False)
    for path in (reply.url.path, *(f"/{path}" for path in before if path.startswith(("evidence", "attest")))):
        assert httpx.delete(f"{server.url}{path}", auth=("", operator.token)).status_code == 404
    assert snapshot(operator.cwd / "index") == before


def test_anothers_attestation_cannot_be_multiplied_or_padded(operator, server, index, key):
    """Readers fetch all that is listed under a trusted key, and the envelope around it is not signed."""
    sound, offers = upload(key, GOOD), index.offers_for(WORDS.digest)
    envelope = json.loads(sound.attestation)
    (signature,) = envelope["signatures"]
    copies = [
        json.dumps(envelope | change).encode()
        for change in [
            {"padding": "x" * 100_000},
            {},
            {"signatures": [{"sig": "AAAA"}, signature, signature]},
            {"signatures": [signature | {"keyid": "another"}]},
            {"signatures": [{"sig": base64.urlsafe_b64encode(base64.b64decode(signature["sig"])).decode()}]},
        ]
    ]
    put_offer(server, operator.token, replace(sound, attestation=copies[0])).raise_for_status()
    stranger = new_token(operator, "bob")["token"]
    answers = {put_attestation(server, stranger, GOOD, each).json()["digest"] for each in copies}
    (entry,) = offers.evidence(GOOD.digest)
    assert (answers, offers.attestation(GOOD.digest, entry)) == ({entry.digest}, sound.attestation)


def test_writes_that_wait_for_the_index_keep_no_reader_waiting(operator, server, key):
    put_offer(server, operator.token, upload(key, GOOD)).raise_for_status()
    address, headers = httpx.URL(server.url), {"authorization": f"Bearer {operator.token}"}
    writes = [
        (attestation_route(WORDS.digest, GOOD.digest), attestation(key, GOOD)),
        (f"{offer_route(WORDS.digest, 'acme/fast')}/1/yank", b'{"reason": "slow"}'),
        (f"{release_route(WORDS.identity.alias)}/yank", b'{"reason": "slow"}'),
    ] * 41  # Of each kind, more than the threads that Starlette has for all its routes.
    with ExitStack() as stack:
        waiting = [stack.enter_context(closing(HTTPConnection(address.host, address.port))) for _ in writes]
        with locked(operator.cwd / "index" / LOCK, "the index"):
            for connection, (route, body) in zip(waiting, writes, strict=True):
                connection.request("PUT", f"/{route}", body, headers)
            for path in ("contracts/acme/words", "contracts/acme/words", "health", "static/site.css"):
                assert httpx.get(f"{server.url}/{path}", timeout=20).status_code == 200
        assert {connection.getresponse().status for connection in waiting} == {200}


def test_a_refusal_does_not_tell_where_the_index_lies(operator, server, key):
    put_offer(server, operator.token, upload(key, GOOD)).raise_for_status()
    rival = Upload(contract(title="another"), [], []).encode()
    for route, body, status in [
        (release_route(WORDS.identity.alias), rival, 409),
        ("api/v1/releases/acme/words/7/yank", b'{"reason": "slow"}', 404),
    ]:
        reply = put(server, operator.token, route, body)
        assert (reply.status_code, str(operator.cwd) in reply.text) == (status, False), reply.text
    for path, content, refused in [
        (evidence_path(GOOD.digest), b'{"format": "symbolon.evidence/2"}', (503, "index_unreachable")),
        (offers_path(WORDS.digest), bytes(MAX_DOCUMENT_BYTES + 1), (413, "limit_exceeded")),
    ]:
        (operator.cwd / "index" / path).write_bytes(content)
        for reply in (
            put_attestation(server, operator.token, GOOD, attestation(key, GOOD)),
            put_offer(server, operator.token, upload(key, GOOD)),
        ):
            assert (refusal(reply), str(operator.cwd) in reply.text) == (refused, False), reply.text


def test_a_token_that_floods_is_stopped_and_keeps_no_other_out(operator, starts_server, index, key):
    strict = (
        "from symbolon_registry.index import offer_records as records\n"
        "records.MAX_OFFERS_A_TOKEN, records.MAX_EVIDENCE_A_TOKEN = 1, 2\n"
        "from symbolon_cli.main import main; main()"
    )
    flooder, other = operator.token, new_token(operator, "acme")["token"]
    words = [attestation(key, GOOD, finished=f"203{year}-01-01T00:00:00Z") for year in (1, 2)]
    operator = replace(operator, program=(sys.executable, "-c", strict))
    with symbolon_server(operator, "./index", "--tokens", "tokens") as server:
        put_offer(server, flooder, upload(key, GOOD)).raise_for_status()
        put_attestation(server, flooder, GOOD, words[0]).raise_for_status()
        before = snapshot(operator.cwd / "index")
        for reply in (
            put_attestation(server, flooder, GOOD, words[1]),
            put_offer(server, flooder, upload(key, OTHER)),
        ):
            assert (reply.status_code, "this token has reached the limit" in reply.text) == (413, True)
        assert snapshot(operator.cwd / "index") == before
        assert put_attestation(server, other, GOOD, words[1]).status_code == 200
        assert put_offer(server, other, upload(key, OTHER)).status_code == 201


def test_signatures_cannot_swell_the_list_that_all_offers_share(operator, server, index, key, tmp_path):
    sound = upload(key, GOOD)
    padded = sound.signatures[0].model_copy(update={"padding": "x" * 1000})
    put_offer(server, operator.token, replace(sound, signatures=[padded])).raise_for_status()
    keys = [PrivateKey.generate(tmp_path / f"key{number}") for number in range(MAX_SIGNATURES)]
    more = [sign_offer(each, "acme/fast", WORDS.digest, GOOD.digest) for each in keys]
    assert refusal(put_offer(server, operator.token, replace(sound, signatures=more))) == (
        413,
        "limit_exceeded",
    )
    assert index.offers_for(WORDS.digest).listed()[0].signatures == sound.signatures


def test_a_copy_keeps_its_number_and_takes_no_other_offers(operator, server, key):
    copies = [replace(upload(key, archive), lowest_version=3) for archive in (GOOD, OTHER)]
    assert [put_offer(server, operator.token, each).json()["offer"]["version"] for each in copies] == [3, 4]


def test_concurrent_offers_and_evidence_at_two_replicas_lose_nothing(operator, serve, server, index, key):
    servers, offers = [server, serve("./index", "--tokens", "tokens")], index.offers_for(WORDS.digest)
    archives = [code(f"{REFERENCE}# {number}\n") for number in range(4)]

    def offer(number):
        reply = put_offer(servers[number % 2], operator.token, upload(key, archives[number]))
        return reply.json()["offer"]["version"], archives[number].digest

    def attest(number):
        content = attestation(key, archives[0], failures={"example:line 1": str(number)})
        return put_attestation(servers[number % 2], operator.token, archives[0], content).json()["digest"]

    with ThreadPoolExecutor(8) as pool:
        offered, attested = sorted(pool.map(offer, range(4))), sorted(pool.map(attest, range(20)))
    assert [(each.version, each.digest) for each in offers.listed()] == offered
    assert sorted(each.digest for each in offers.evidence(archives[0].digest)[1:]) == attested


def test_offers_wait_in_the_queue_that_releases_wait_in(operator, server, key):
    def send(number):
        body = upload(key, code(f"__import__('time').sleep(50)  # {number}")).encode()
        return put(server, operator.token, offer_route(WORDS.digest, "acme/fast"), body).status_code

    with ThreadPoolExecutor(MOST_QUEUED) as pool:
        assert set(pool.map(send, range(MOST_QUEUED))) == {202}
    release = put(server, operator.token, release_route(WORDS.identity.alias), Upload(WORDS, [], []).encode())
    assert (send(MOST_QUEUED), release.status_code, send(0)) == (429, 429, 202)
    server.terminate()
    assert server.wait(30) == 0


def test_an_offer_that_hangs_is_cut_off_at_the_contracts_time_limit(operator, server, index, key):
    hasty = contract("acme/hasty@1")
    hasty = hasty.pack(hasty.files | {"symbolon.toml": hasty.files["symbolon.toml"].replace(b"= 60", b"= 1")})
    index.publish(Publication(hasty, [], {"ok": True}))
    hanging = code("def run(data):\n    __import__('time').sleep(600)", of=hasty)
    reply = put_offer(server, operator.token, upload(key, hanging, of=hasty), of=hasty)
    assert (*refusal(reply), "limit" in reply.text) == (422, "implementation_failed", True), reply.text
