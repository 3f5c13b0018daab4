import json
import re

import httpx
import pytest

from symbolon_registry.evidence.keys import PrivateKey
from symbolon_registry.evidence.releases import sign_release
from symbolon_registry.index.backends.file_index import FileIndex
from symbolon_registry.index.backends.folder import FolderFiles
from symbolon_registry.index.protocol import Publication
from tests.server.pages import text_at, with_manifest
from tests.servers import symbolon_server
from tests.support import EXAMPLES, REFERENCE, contract
from tests.users import User

SCRIPT = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"
FIRST, SECOND = "\u05d0\u05d1", "\u05d2\u05d3"
PROSE = (
    f"**Bold** {SCRIPT} [a](javascript:alert(1)) [b](data:text/html,x) ![c](//other.invalid/c) [d](https://d.invalid)\n"
    "\n"
    "|x|\n"
    "|-:|\n"
    f"|{'w' * 200}|\n"
)


def odd_contracts():
    """One contract with a long word in every place, and one whose texts run from right to left."""
    word = "W" * 150
    example = json.dumps({"input": {"text": word}, "raises": word, "note": word})
    schema = json.dumps({"properties": {word: {"type": "string", "description": word, "default": word}}})
    files = {"examples.jsonl": example, "schema/input.json": schema, word: ""}
    files["properties.py"] = f"def test_{word}(impl): '{word}'"
    yield contract("odd/long@1")
    yield with_manifest(
        contract("odd/long@2", title=word, files=files), description=word, license=word, authors=[word]
    )
    example = json.dumps({"input": [FIRST, SECOND, 3], "output": "a\u202eb", "note": "x\u202ey"})
    leftward = contract("odd/leftward@1", title=f"{FIRST}\u202e", files={"examples.jsonl": example})
    yield with_manifest(leftward, description=f"{FIRST} {SECOND}!\n\n&#x202E;", authors=["\u202eme", FIRST])


@pytest.fixture(scope="module")
def site(starts_server, tmp_path_factory):
    """Written straight into the index, with code that no page may run."""
    folder = tmp_path_factory.mktemp("site")
    index, key = FileIndex(FolderFiles(folder / "index")), PrivateKey.generate(folder / "key")
    example = json.dumps({"input": {"text": SCRIPT}, "raises": "E", "note": SCRIPT})
    files = {
        "schema.py": f"open('{folder}/ran', 'w')",
        "page #1.html": SCRIPT,
        "examples.jsonl": f"{EXAMPLES}{example}",
    }
    claim = contract("core/date-parse@1")
    first = contract(parent=claim.digest)
    second = contract("acme/words@2", title=SCRIPT, parent=first.digest, files=files)
    second = with_manifest(second, description=PROSE)
    check = {"name": "mutants", "title": SCRIPT, "status": "passed"}
    report = {
        "digest": None,
        "alias": None,
        "checks": [check],
        "mutants": {"killed": 5, "total": 6, "survivors": {"mutants/a.py": SCRIPT}},
    }
    index.publish(Publication(first, [claim], {"checks": 7}))
    index.publish(
        Publication(second, [first, claim], report, [sign_release(key, second.identity.alias, second.digest)])
    )
    index.publish(Publication(contract("beta/fork@1", parent=second.digest), [second, first, claim], {}))
    index.yank(first.identity.alias, SCRIPT)
    for archive in odd_contracts():
        index.publish(Publication(archive, [], {}))
    for number in range(35):
        index.publish(Publication(contract(f"many/c{number:02}@1"), [], {}))
    with symbolon_server(User(folder / "home", folder), "./index") as server:
        server.key, server.digest = key.public.id, second.digest
        yield server
    assert not (folder / "ran").exists()


def test_a_release_page_has_every_part(site, browser):
    browser.open(f"{site.url}/contracts/acme/words")
    text = browser.value("document.body.innerText")
    parts = [
        "symbolon add acme/words@2",
        site.digest,
        site.key,
        "yanked",
        "5/6 killed, 1 documented survivor",
        "examples.jsonl:4 was added",
        "one  two",
        "s64",
        "test_counts_what_was_joined",
        "Not recorded",
    ]
    assert [part for part in parts if part not in text] == []
    nodes = browser.value(
        "[...document.querySelectorAll('.graph g')].map(g => [g.classList[0],"
        " g.querySelector('text').textContent])"
    )
    assert nodes == [
        ["claim", "core/date-parse@1"],
        ["released", "acme/words@1"],
        ["this", "acme/words@2"],
        ["fork", "beta/fork@1"],
    ]


@pytest.mark.parametrize(
    "path",
    [
        "",
        "?q=%3Cscript%3E",
        "contracts/acme/words/1",
        "contracts/acme/words/2",
        "contracts/acme/words/2/files/page%20%231.html",
    ],
)
def test_a_contracts_text_stays_text_and_nothing_comes_from_another_host(site, browser, path):
    browser.events.clear()
    browser.open(f"{site.url}/{path}")
    assert "<script>window.ran" in browser.value("document.body.innerText")
    assert browser.value("[window.ran, document.querySelectorAll('body script, main img').length]") == [
        None,
        0,
    ]
    outward = browser.value(
        "[...document.links].map(a => a.href).filter(url => !url.startsWith(location.origin))"
    )
    assert outward == (["https://d.invalid/"] if path.endswith("/2") else [])
    asked = [
        event["params"]["request"]["url"]
        for event in browser.events
        if event.get("method") == "Network.requestWillBeSent"
    ]
    assert asked
    assert all(url.startswith(site.url) for url in asked)
    assert "default-src 'none'" in httpx.get(f"{site.url}/{path}").headers["content-security-policy"]
    complaints = ("Log.entryAdded", "Runtime.exceptionThrown")
    assert [event for event in browser.events if event.get("method") in complaints] == []


@pytest.mark.parametrize(
    "path",
    [
        "",
        "?q=long",
        "contracts/acme/words/2",
        "contracts/odd/long/2",
        "contracts/odd/long/2/files/examples.jsonl",
    ],
)
def test_it_fits_a_phone_in_light_and_dark(site, browser, path):
    backgrounds = set()
    for scheme in ("light", "dark"):
        browser.open(f"{site.url}/{path}", width=360, scheme=scheme)
        assert browser.value("document.documentElement.scrollWidth") <= 360
        boxes = "[...document.querySelectorAll('.scroll:has(table), .tabs')]"
        assert browser.value(f"{boxes}.some(box => box.scrollWidth > box.clientWidth)") is False
        backgrounds.add(browser.value("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2


def test_search_paging_and_copying_work_by_keyboard(site, browser):
    browser.open(f"{site.url}/")
    browser.press("Tab")
    assert browser.value("document.activeElement.textContent") == "Skip to content"
    browser.press(*"/many", "Enter")
    browser.arrive(f"{site.url}/?q=many")
    browser.press(*["Tab"] * 35, "Enter")
    browser.arrive(f"{site.url}/?q=many&page=2")
    assert browser.value("document.querySelectorAll('.cards li').length") == 5
    browser.press(*["Tab"] * 5, "Enter")
    browser.arrive(f"{site.url}/contracts/many/c30/1")
    browser.value("navigator.clipboard.writeText = async text => { window.copied = text }")
    browser.press(*["Tab"] * 14, "Enter")
    digest = contract("many/c30@1").digest
    assert browser.value("window.copied") == f"symbolon add many/c30@1 --index {site.url} --digest {digest}"


def test_behind_a_proxy_the_page_gives_the_public_address(site, browser, host):
    def mount(request):
        request.path = request.path.removeprefix("/registry")

    url = f"{host(site.url, mount).url}/registry"
    assert (
        httpx.get(f"{url}/contracts/acme/words/2/", follow_redirects=True).url
        == f"{url}/contracts/acme/words/2"
    )
    browser.open(f"{url}/contracts/acme/words/2")
    assert f" --index {url} " in browser.text("#add")


@pytest.mark.parametrize("path", ["contracts", "contracts/"])
def test_the_address_above_the_contracts_leads_to_the_catalog(site, path):
    assert httpx.get(f"{site.url}/{path}", follow_redirects=True).url == f"{site.url}/"


def test_the_next_version_is_no_fork_and_the_terms_of_vetting_are_explained(site):
    assert "acme/words@2 later version" in text_at(f"{site.url}/contracts/acme/words/1", "lineage")
    second = f"{site.url}/contracts/acme/words/2"
    assert "beta/fork@1 fork" in text_at(second, "lineage")
    assert re.search("vacuity makes sure.*A mutant is", text_at(second, "vetting"))


def test_an_alias_finds_its_contract(site):
    assert "contracts/beta/fork/1" in httpx.get(f"{site.url}/?q=beta/fork@1").text


def test_right_to_left_text_and_overrides_reorder_nothing_around_them(site, browser):
    browser.open(f"{site.url}/contracts/odd/leftward/1")
    assert "\u202e" not in browser.value("document.documentElement.textContent")
    assert "x\\u202ey" in browser.text("#examples")
    lefts = browser.value(
        "[...document.querySelector('.examples li > code').childNodes].map(node => {"
        " const range = new Range(); range.selectNode(node); return range.getBoundingClientRect().left })"
    )
    assert (len(lefts), lefts) == (5, sorted(lefts))
    assert browser.value("getComputedStyle(document.querySelector('.prose p')).direction") == "rtl"


def test_a_files_page_leads_back_and_a_program_still_gets_the_bytes(site, browser):
    url = f"{site.url}/contracts/acme/words/2/files/reference/impl.py"
    browser.open(url)
    assert browser.text("pre") == REFERENCE
    assert httpx.get(url).text == httpx.get(f"{url}?raw", headers={"accept": "text/html"}).text == REFERENCE
    browser.value("document.querySelector('main a').click()")
    browser.arrive(f"{site.url}/contracts/acme/words/2#files")


@pytest.mark.parametrize(
    ("path", "offered"),
    [
        ("contracts/acme/words/9", "acme/words/2"),
        ("contracts/acme/words/1/files/a/b", "acme/words/1"),
        ("contracts/acme/wrods", "acme/words/2"),
        ("contracts/acme/words@2", "acme/words/2"),
        ("contracts/beta", "beta/fork/1"),
        ("Beta/Fork", "beta/fork/1"),
    ],
)
def test_a_404_offers_what_may_have_been_meant(site, path, offered):
    reply = httpx.get(f"{site.url}/{path}")
    links = [reply.url.join(link) for link in re.findall('href="([^"]*)"', reply.text)]
    assert (reply.status_code, f"{site.url}/contracts/{offered}" in links) == (404, True)


def test_a_private_server_asks_a_browser_for_a_token_with_a_page(operator, serve, browser):
    server = serve("./index", "--tokens", "tokens", "--private")
    assert httpx.get(server.url).json()["error"]["code"] == "authentication"
    assert "Basic" in httpx.get(server.url, headers={"accept": "text/html"}).headers["www-authenticate"]
    browser.open_without_password(f"{server.url}/contracts/acme/words")
    assert "a token as the password" in browser.text("main")
    assert browser.value("getComputedStyle(document.body).marginLeft") == "0px", "the style was refused"
