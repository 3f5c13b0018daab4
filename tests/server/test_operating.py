"""Tokens that expire or fill up, who may replace a report, rules about keys, and what a monitor sees."""

import json
import shutil

import httpx
import pytest

from tests.support import write_contract, write_files

pytestmark = pytest.mark.shared_verdicts


def token(operator, *options):
    return operator.result("token", "create", "--tokens", "tokens", "--namespace", "acme", *options)


def as_holder(user, server, held):
    user("login", server.url, input=held["token"])
    return user


@pytest.mark.parametrize(
    ("typed", "quota"), [("1", 1), ("500MB", 500_000_000), ("2 GiB", 2 << 30), ("1.5k", 1500), ("none", None)]
)
def test_a_quota_is_read_as_people_type_it(symbolon, typed, quota):
    assert token(symbolon, "--quota", typed)["quota"] == quota


def test_a_token_has_a_quota_by_default_and_bad_limits_are_refused(symbolon):
    assert (
        token(symbolon, "--expires", "2999-01-31").items()
        >= {"quota": 1 << 30, "expires": "2999-01-31T00:00:00Z"}.items()
    )
    for option in (
        "--quota=lots",
        "--quota=-1",
        "--expires=2001-01-01",
        "--expires=90",
        f"--expires={'9' * 30}d",
    ):
        symbolon("token", "create", "--tokens", "tokens", option, status=2)


@pytest.mark.slow
def test_health_needs_no_token_and_metrics_name_only_routes(operator, serve):
    server, held = serve("./index", "--tokens", "tokens", "--private"), token(operator, "--expires", "1h")

    def get(path):
        return httpx.get(f"{server.url}/{path}", headers={"authorization": f"Bearer {held['token']}"})

    assert [httpx.get(f"{server.url}/{path}").status_code for path in ("health", "metrics")] == [200, 401]
    for path in ("contracts/acme/secret", "index/acme/secret.json", "secret", "static/secret"):
        get(path)
    metrics = get("metrics").text
    assert 'route="/contracts/{namespace}/{name}",status="404"} 1.0' in metrics
    assert 'route="/index"' in metrics
    assert not any(word in metrics for word in ("secret", held["id"]))
    file = operator.cwd / "tokens"
    file.write_text(file.read_text().replace(held["expires"], "2001-01-01T00:00:00Z"))
    assert get("index.json").status_code == 401


@pytest.mark.slow
def test_replicas_share_a_quota_which_never_stops_a_yank(operator, serve, symbolon):
    first, second = (serve("./index", "--tokens", "tokens") for _ in range(2))
    held = token(operator, "--quota", "1MB", "--name", "Ann")
    as_holder(as_holder(symbolon, first, held), second, held)
    symbolon.publish("acme/words@1", "--index", first.url)
    count = operator.cwd / f"index/quota/{held['id']}.json"
    used = json.loads(count.read_text())["bytes"]
    symbolon.publish("acme/words@1", "--index", second.url)
    assert json.loads(count.read_text())["bytes"] == used > 0
    file = operator.cwd / "tokens"
    file.write_text(file.read_text().replace("1000000", str(used + 10)))
    refusal = symbolon.error("publish", write_contract(symbolon.cwd, "acme/words@2"), "--index", second.url)
    assert refusal["code"] == "limit_exceeded"
    symbolon("yank", "acme/words@1", "--reason", "full", "--index", second.url)
    operator("token", "revoke", held["id"], "--tokens", "tokens")
    assert symbolon.result("index", "log", first.url)["entries"][-1]["name"] == "Ann"
    assert httpx.get(f"{first.url}/quota/{count.name}").status_code == 404
    assert operator.result("index", "check", "./index")["problems"] == []


@pytest.mark.slow
def test_rules_and_reports_go_through_a_server_where_a_name_has_one_owner(operator, serve, symbolon):
    server, key = serve("./index", "--tokens", "tokens"), symbolon.result("keygen")["key_id"]
    first, heir, other = (token(operator, "--name", name) for name in ("checkout", "checkout", "other"))
    write_files(symbolon.cwd, {"symbolon-project.toml": ""})
    symbolon("index", "add", "acme", server.url, "--admin", key)
    as_holder(symbolon, server, first)("index", "allow-key", "acme", f"ed25519:{'0' * 64}")
    symbolon.publish()
    symbolon("add", "acme/words@1")

    def may_report(held):
        answer = as_holder(symbolon, server, held).json("build", "--report-as", "checkout/live", status=None)
        assert answer["ok"] or answer["error"]["code"] == "forbidden"
        return answer["ok"]

    assert [*map(may_report, (first, other, heir, first))] == [True, False, False, True]
    operator("token", "revoke", first["id"], "--tokens", "tokens")
    assert [*map(may_report, (other, heir))] == [False, True]
    assert "<td>checkout/live</td>" in httpx.get(f"{server.url}/contracts/acme/words").text
    symbolon("index", "revoke-key", "acme", key, "--compromised")
    assert symbolon.error("build")["code"] == "unsigned_release"


@pytest.mark.slow
def test_a_restored_backup_is_noticed_by_the_last_writer_and_by_a_starting_server(operator, serve, symbolon):
    server, index = serve("./index", "--tokens", "tokens"), operator.cwd / "index"
    symbolon("index", "add", "acme", server.url)
    as_holder(symbolon, server, token(operator)).publish()
    backup = shutil.copytree(index, operator.cwd / "backup")
    symbolon("yank", "acme/words@1", "--reason", "miscounts")
    shutil.rmtree(index), backup.rename(index)
    lost = ["the yank of the release acme/words@1"]
    assert symbolon.error("index", "check", "acme")["details"]["lost"] == lost
    assert "--accept" in operator("serve", "./index", "--port", "0", status=1).stderr
