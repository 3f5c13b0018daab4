"""Every command that a page shows is run in a shell, as it stands, by someone who has set nothing up."""

import html
import itertools
import re

import httpx
import pytest

from tests.document.samples import edited, write_document
from tests.offers.publishers import CONTRACT, implementation, join, offer
from tests.server.pages import text_at
from tests.server.test_journeys import paste
from tests.support import BUNDLED, REFERENCE

pytestmark = pytest.mark.shared_verdicts


def commands_at(url, **options):
    codes = re.findall(
        r"<code[^>]*>(.*?)</code>", httpx.get(url, **options).raise_for_status().text, re.DOTALL
    )
    texts = (html.unescape(re.sub("<[^>]*>", "", code)) for code in codes)
    return [text for text in texts if "symbolon " in text]


@pytest.fixture
def newcomer(new_user):
    numbers = itertools.count()
    return lambda: new_user(f"newcomer{next(numbers)}")


def offers_page(url, **options):
    reply = httpx.get(url, **options)
    return str(reply.url.join(re.search(r'href="([^"#]*/offered/[^"#]*)"', reply.text)[1]))


@pytest.mark.parametrize("flags", [[], ["--private"]])
def test_those_of_a_release_and_its_offer(operator, serve, new_user, newcomer, flags):
    operator.publish(CONTRACT, "--index", "./index")
    operator.publish("acme/words@2", "--index", "./index")
    offer(join(new_user("ann"), operator.cwd / "index"))
    operator("yank", "acme/words@2", "--index", "./index", "--reason", "too soon")
    server, login = serve("./index", "--tokens", "tokens", *flags), {"auth": ("", operator.token)}
    first, second = (f"{server.url}/contracts/acme/words/{version}" for version in (1, 2))
    commands = {
        each for url in (first, second, offers_page(first, **login)) for each in commands_at(url, **login)
    }
    verbs = {verb for command in commands for verb in re.findall(r"symbolon (\w+)", command)}
    assert verbs - {"login"} == {"add", "impls", "offer", "pull", "diff", "show"}
    for command in sorted(commands):
        paste(newcomer(), command, operator.token)


def test_those_of_a_bundled_contract_that_has_only_offers_here(operator, serve, new_user, newcomer):
    alias, server = "core/semver-compare@1", serve("./index", "--tokens", "tokens")
    page = f"{server.url}/contracts/core/semver-compare"
    assert httpx.get(page).status_code == 404
    ann = join(new_user("ann"), operator.cwd / "index")
    source = (BUNDLED / "core/semver-compare/versions/1/reference/impl.py").read_text()
    ann("offer", implementation(ann, source=source, contract=alias), "--as", "ann/semver", "--index", "team")
    for query in ("", "semver"):
        assert "core/semver-compare @1 1 offer" in text_at(f"{server.url}/?q={query}", "main")
    assert "comes with Symbolon" in text_at(page, "publisher")
    commands = {*commands_at(page), *commands_at(offers_page(page))}
    assert len(commands) == 4
    for command in sorted(commands):
        paste(newcomer(), command)


def test_a_document_brings_what_it_names_in_other_namespaces(operator, serve, symbolon):
    def naming(alias, digest, under):
        return edited(under, f"{under}\nContract: `{alias}` `{digest}`")

    yell = operator.publish("ann/yell@1", "--index", "./index")
    lender = write_document(operator, naming("ann/yell@1", yell, "### add-up\n"), "bob/types@1")
    operator("publish", lender, "--index", "./index")
    text = naming("bob/types@1", operator("digest", lender).stdout.split()[0], "### size\n")
    operator("publish", write_document(operator, text), "--index", "./index")
    paste(symbolon, text_at(f"{serve('./index').url}/contracts/acme/packets", "add"))
    assert sorted(symbolon.pins()) == ["acme/packets@1", "ann/yell@1", "bob/types@1"]
    symbolon("sync", "--locked")


def test_an_offer_is_pulled_and_shown_and_never_run(
    operator, serve, new_user, symbolon, newcomer, monkeypatch
):
    operator.publish(CONTRACT, "--index", "./index")
    source = f"{REFERENCE}# \x1b[2J\n"
    digest = offer(join(new_user("ann"), operator.cwd / "index"), source=source)["implementation"]
    at = ("--index", serve("./index").url)
    monkeypatch.setattr("symbolon_registry.engine.lazy.LazyEngine.get", lambda _: pytest.fail("code ran"))
    for named in ([digest], ["ann/words", "--for", CONTRACT]):
        files = newcomer().result("show", *named, *at)["files"]
        assert {each["path"]: each["text"] for each in files}["impl.py"] == source
        reader = newcomer()
        assert reader.result("pull", *named, *at)["offers"][0]["digest"] == digest
        printed = reader("show", digest[:19], "--offline").stdout
        assert ("  def run(" in printed, "\x1b" in printed) == (True, False)
        reader("store", "verify")
    assert "--for CONTRACT" in symbolon.error("show", "ann/words", *at)["hint"]
    assert symbolon.error("show", "ann/wrods", "--for", CONTRACT, *at)["code"] == "not_found"
    assert symbolon.error("show", digest, "--for", CONTRACT, *at, status=2)["code"] == "usage"
