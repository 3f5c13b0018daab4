"""Registries that answer 401 or 403, and not 404, for a repository that does not exist."""

import json
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.offers.publishers import CONTRACT, join, offer

pytestmark = pytest.mark.shared_verdicts


def concealing(front, *, status=401, token_status=200):
    """A script that issues tokens, and denies a reader's token whatever has not been pushed to."""
    pushed = set()

    def script(request):
        if request.path.startswith("/token"):
            (scope,) = parse_qs(urlsplit(request.path).query)["scope"]
            return request.reply(token_status, json.dumps({"token": scope}).encode())
        challenge = {"www-authenticate": f'Bearer realm="{front.url}/token"'}
        if not (token := request.headers["authorization"]):
            return request.reply(401, headers=challenge)
        _, repository, actions = token.split(":")
        if request.command == "PUT":
            pushed.add(repository)
        return actions == "pull" and repository not in pushed and request.reply(status, headers=challenge)

    return script


def test_a_name_is_not_taken_elsewhere_while_a_registry_conceals_its_offers(
    symbolon, host, tmp_path, sandbox
):
    symbolon("keygen")
    symbolon.publish()
    offer(symbolon, index="local")
    front = host(tmp_path / "nothing")
    symbolon("index", "add", "hosted", front.url.replace("http", "oci"), "--user")
    use, copy = (
        ["add", CONTRACT, "--use", "ann/words"],
        ["push", CONTRACT, "--index", "./copy", "--with-offers"],
    )
    for answers in ({"status": 401}, {"status": 403}, {"token_status": 403}):
        front.script = concealing(front, **answers)
        for command in (use, copy):
            assert "symbolon index add ann URL" in symbolon.error(*command)["hint"]
    assert "was not searched" in symbolon("impls", CONTRACT).stderr
    symbolon("index", "add", "ann", symbolon.home / "local", "--user")
    symbolon(*use)
    symbolon(*copy)
    assert symbolon.error("add", CONTRACT, "--use", "hosted/words")["code"] == "authentication"


def test_a_refused_login_is_not_taken_for_a_missing_repository(ann, host, tmp_path):
    front = host(tmp_path / "nothing")
    ann("index", "add", "hosted", front.url.replace("http", "oci"), "--user")
    ann("login", "hosted", input="me:expired")
    for script in (concealing(front, token_status=403), lambda request: request.reply(403)):
        front.script = script
        assert ann.error("add", CONTRACT, "--use", "ann/words")["code"] == "authentication"


@pytest.mark.slow
def test_a_first_release_and_a_first_offer_make_their_repositories(
    symbolon, host, docker_registry, oci, sandbox
):
    front = host(docker_registry)
    front.script = concealing(front)
    join(symbolon, f"{front.url.replace('http', 'oci')}/{oci.rpartition('/')[2]}").publish()
    offer(symbolon)
    assert [each["offer"] for each in symbolon.result("impls", CONTRACT)["offers"]] == ["ann/words@1"]
