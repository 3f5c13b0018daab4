"""What a conditional write can do to a publisher, played by a host that stands before real MinIO."""

import pytest

from symbolon_registry.index.backends.s3 import files as module
from symbolon_registry.index.errors import AuthenticationError
from tests import servers
from tests.support import snapshot, write_contract

pytestmark = pytest.mark.shared_verdicts


def error(code):
    return f"<Error><Code>{code}</Code></Error>".encode()


@pytest.fixture
def front(bucket, minio, host, monkeypatch, symbolon):
    server = host(minio)
    monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
    symbolon("index", "add", "acme", bucket)
    return server


def is_release_write(request):
    return request.command == "PUT" and request.path.endswith("words.json")


def once(action):
    """A script that does this to the first write of the releases."""
    done = []
    return lambda request: is_release_write(request) and not done and not done.append(1) and action(request)


@pytest.mark.parametrize(
    "mishap",
    [
        pytest.param(lambda request: request.usual() and request.reply(503), id="landed, and was retried"),
        pytest.param(
            lambda request: request.usual() and request.hang_up(), id="landed, and the reply was lost"
        ),
        pytest.param(
            lambda request: request.reply(409, error("ConditionalRequestConflict")), id="409, nothing stored"
        ),
    ],
)
def test_a_write_is_read_back_to_decide(symbolon, front, mishap):
    front.script = once(mishap)
    digest = symbolon.publish()
    assert symbolon.result("show", "acme/words")["digest"] == digest
    symbolon("index", "check", "acme")


def test_a_write_that_cannot_be_read_back_is_exit_4_and_safe_to_repeat(symbolon, front):
    def go_dark(request):
        front.script = lambda request: request.reply(400, error("Gone"))
        return request.usual() and request.reply(400, error("Gone"))

    front.script = once(go_dark)
    assert symbolon.error("publish", write_contract(symbolon.cwd), status=4)["code"] == "outcome_unknown"
    front.script = lambda request: False
    assert symbolon.error("publish", write_contract(symbolon.cwd, title="other"))["code"] == "version_taken"
    symbolon.publish()
    symbolon("index", "check", "acme")


def test_endless_conflicts_end(symbolon, front, monkeypatch):
    monkeypatch.setattr(module, "MOST_CONFLICTS", 2)
    front.script = lambda request: (
        is_release_write(request) and request.reply(412, error("PreconditionFailed"))
    )
    assert "not confirmed" in symbolon.error("publish", write_contract(symbolon.cwd), status=4)["message"]


def test_wrong_keys_and_a_missing_bucket_are_named(symbolon, front):
    symbolon.publish()
    wrong = {"AWS_SECRET_ACCESS_KEY": "wrong"}
    assert symbolon.error("add", "acme/words", env=wrong)["code"] == "authentication"
    assert "access-key:secret" in symbolon.error("login", "acme", input="dummy-key", status=2)["hint"]
    symbolon("login", "acme", input="dummy-key:dummy-secret")
    symbolon("add", "acme/words", env=wrong | {"AWS_SESSION_TOKEN": "of-other-keys"})
    assert "does not exist" in symbolon.error("index", "check", "s3://no-such-bucket/x")["message"]


def test_a_store_without_conditional_writes_is_unsupported(symbolon, front):
    front.script = lambda request: request.command == "PUT" and request.reply(501, error("NotImplemented"))
    assert "conditional" in symbolon.error("publish", write_contract(symbolon.cwd), status=5)["message"]


@pytest.mark.parametrize(
    ("name", "value"),
    [("AWS_ACCESS_KEY_ID", "dummy-key\r"), ("AWS_REGION", "us east"), ("AWS_ENDPOINT_URL", "127.0.0.1:9")],
)
def test_a_malformed_variable_is_named(symbolon, front, name, value):
    assert name in symbolon.error("add", "acme/words", env={name: value}, status=2)["message"]


def test_a_definite_refusal_is_not_repeated_or_called_uncertain(symbolon, front):
    said = b"<Error><Code>InvalidRequest</Code><Message>encryption is required</Message></Error>"
    front.script = lambda request: request.command == "PUT" and request.reply(400, said)
    refusal = symbolon.error("publish", write_contract(symbolon.cwd))
    assert (refusal["code"], "encryption is required" in refusal["message"]) == ("index_refused", True)
    assert [method for method, _, _ in front.requests].count("PUT") == 1


def test_a_400_for_a_slow_upload_is_repeated(symbolon, front):
    front.script = once(lambda request: request.reply(400, error("RequestTimeout")))
    assert symbolon.publish() == symbolon.result("show", "acme/words")["digest"]


@pytest.mark.parametrize(
    ("methods", "status", "code", "hint"),
    [
        ("GET HEAD PUT", 400, "ExpiredToken", "AWS_SESSION_TOKEN"),
        ("PUT", 400, "ExpiredToken", "AWS_SESSION_TOKEN"),
        ("GET HEAD", 403, "AccessDenied", "s3:ListBucket"),
        ("PUT", 403, "AccessDenied", "s3:PutObject"),
        ("GET HEAD", 403, "RequestTimeTooSkewed", "clock"),
    ],
)
def test_each_denial_has_its_own_hint(symbolon, front, bucket, methods, status, code, hint):
    front.script = lambda request: request.command in methods and request.reply(status, error(code))
    denial = symbolon.error("publish", write_contract(symbolon.cwd))
    assert (denial["code"], hint in denial["hint"]) == ("authentication", True)
    if "HEAD" in methods:
        with pytest.raises(AuthenticationError, match=code):
            module.BucketFiles(bucket, None, offline=False).exists("index.json")


def test_an_empty_variable_is_not_set(symbolon, front, monkeypatch):
    for name in ("AWS_REGION", "AWS_SESSION_TOKEN", "AWS_ENDPOINT_URL_S3", "AWS_CONDITIONAL_PUT"):
        monkeypatch.setenv(name, "")
    monkeypatch.setenv("AWS_DEFAULT_REGION", "eu-west-1")
    symbolon.publish()
    headers = front.requests[-1][2]
    assert ("/eu-west-1/s3/" in headers["authorization"], "x-amz-security-token" in headers) == (True, False)
    half = {"AWS_SECRET_ACCESS_KEY": ""}
    assert "AWS_SECRET_ACCESS_KEY" in symbolon.error("add", "acme/words", env=half)["message"]


def test_a_loopback_endpoint_is_reached_without_the_proxy(symbolon, front, host, tmp_path, monkeypatch):
    proxy = host(tmp_path)
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    symbolon.publish()
    assert proxy.requests == []


def test_a_ca_bundle_that_cannot_be_used_is_named(symbolon, front, tmp_path):
    wrong = {"AWS_CA_BUNDLE": str(tmp_path / "missing")}
    assert "AWS_CA_BUNDLE" in symbolon.error("add", "acme/words", env=wrong)["message"]


@pytest.mark.slow
def test_a_store_that_ignores_conditions_is_found_out_before_the_first_write(symbolon, program, tmp_path):
    with servers.rclone(program("rclone"), tmp_path / "rclone") as url:
        command = ["publish", write_contract(symbolon.cwd), "--index", f"s3://{servers.BUCKET}/main"]
        refusal = symbolon.error(*command, env=servers.s3_environment(url), status=5)
    assert "ignores the conditions" in refusal["message"]
    assert snapshot(tmp_path / "rclone/data") == {}


@pytest.mark.parametrize("header", ["if-match", "if-none-match"])
def test_either_ignored_condition_stops_a_write_to_an_index_that_exists(symbolon, front, header):
    symbolon.publish()
    front.script = lambda request: (
        request.command == "PUT" and header in request.headers and request.reply(200, headers={"etag": '"1"'})
    )
    front.requests.clear()
    assert symbolon.error("yank", "acme/words@1", "--reason", "wrong", status=5)["code"] == "unsupported"
    assert all(path.endswith(module.PROBE) for method, path, _ in front.requests if method == "PUT")
    symbolon("add", "acme/words")
