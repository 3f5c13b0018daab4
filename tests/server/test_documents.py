"""A document that is uploaded to a server, and its page."""

import httpx
import pytest

from symbolon_registry.server.document_html import DocumentHtml
from tests.document.samples import INDEX, PACK, edited, write_document
from tests.server.pages import text_at
from tests.servers import symbolon_server
from tests.users import User

HOSTILE = "<script>alert(1)</script> [run](javascript:alert(1)) [far](https://example.org/a)"


def test_the_server_vets_a_document_and_shows_it_as_text(serve, operator, symbolon):
    server = serve("./index", "--tokens", "tokens")
    index = edited(f"### pack\n\n{PACK}", "- [pack](pack.md)\n", edited("are packed.", f"{HOSTILE}."))
    symbolon("login", server.url, input=operator.token)
    symbolon("publish", write_document(symbolon, index, files={"pack.md": PACK}), "--index", server.url)
    symbolon(
        "publish",
        write_document(symbolon, edited("`3`", "`4`", INDEX), "acme/packets@2"),
        "--index",
        server.url,
    )
    first, second = (httpx.get(f"{server.url}/contracts/acme/packets/{version}").text for version in (1, 2))
    for shown in (
        "&lt;script&gt;alert(1)",
        'href="https://example.org/a"',
        "past the limit",
        "4 rows, of which 3",
    ):
        assert shown in first
    for hidden in (
        "<script>alert",
        'href="javascript',
        "](pack.md)",
        'href="pack.md"',
        "Hardening",
        "Properties",
    ):
        assert hidden not in first
    assert ("is <strong>breaking</strong>" in first, "has another result" in second) == (True, True)


FIRST, SECOND = "\u05d0\u05d1", "\u0627\u0628"
LINKS = (
    "[a part](#add-up), [a file](pack.md), [its notes](pack.md#notes), [data](data/a.csv), [a mark](#Mark)"
    ' and [a folder](data).[^1] <a id="mark"></a>\n\n[^1]: Deprecated.\n\n'
)
ROWS = f"""\
| spaces | `add-up("a  b", 2)` | `3` |
| leftward | `add-up("{FIRST}", "{SECOND}")` | `3` |
| long | `add-up("{"w" * 300}", 2)` | `3` |
"""


@pytest.fixture(scope="module")
def site(starts_server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    author = User(folder / "home", folder)
    index = edited(f"### pack\n\n{PACK}", "- [pack](pack.md)\n", edited("## Parts", f"{LINKS}## Parts"))
    index = edited("| small numbers", f"{ROWS}| small numbers", index)
    files = {"pack.md": f"# pack\n\n{PACK}\n## Notes\n\nNone.\n", "data/a.csv": "1"}
    later = edited("add-up(1, 2)` | `3`", "add-up(1, 2)` | `4` |\n| prose | any `u8` | a `u16`", index)
    for text, alias in [(index, "acme/packets@1"), (later, "acme/packets@2")]:
        author("publish", write_document(author, text, alias, files=files), "--index", "./index")
    with symbolon_server(author, "./index") as server:
        server.page = f"{server.url}/contracts/acme/packets/2"
        yield server


def test_values_read_as_they_were_written(site, browser):
    browser.open(site.page)
    text = browser.value("document.querySelector('#document').innerText")
    assert 'add-up("a  b", 2)' in text
    assert "items.\nResult: a packet.\nErrors: too-many" in text
    lefts = browser.value(
        "[...document.querySelectorAll('#document bdi')].map(b => b.getBoundingClientRect().left)"
    )
    assert (len(lefts), lefts) == (2, sorted(lefts))
    changes = text_at(site.page, "changes")
    assert ("was3 now4" in changes, "inputany u8" in changes, "`" in changes) == (True, True, False)


def test_links_and_the_list_of_parts_lead_to_their_places(site, browser):
    browser.open(site.page)
    reached = browser.value(
        "Object.fromEntries([...document.querySelectorAll('#document a')].map(a => {"
        " const place = a.hash && document.getElementById(decodeURIComponent(a.hash.slice(1)));"
        " const around = place && place.closest('h4, h5, h6, p, div, section');"
        " return [a.textContent, around ? around.innerText : a.pathname] }))"
    )
    expected = {
        "a part": "add-up",
        "a file": "pack",
        "its notes": "Notes",
        "a mark": "a part",
        "a folder": "Files",
    }
    expected |= {name: name for name in ("pack", "add-up", "packet", "size", "pack-error")}
    expected["data"] = "/contracts/acme/packets/2/files/data/a.csv"
    assert {name: reached[name][: len(start)] for name, start in expected.items()} == expected
    sizes = browser.value(
        "[3, 4, 5, 6].map(n => document.querySelector(`#document h${n}`))"
        ".map(heading => parseFloat(getComputedStyle(heading).fontSize))"
    )
    assert sizes == sorted(set(sizes), reverse=True)


@pytest.mark.parametrize("width", [320, 700, 1280])
def test_a_long_input_hides_no_column(site, browser, width):
    browser.open(site.page, width=width)
    assert browser.value("document.documentElement.scrollWidth") <= width
    hiding = "[...document.querySelectorAll('table')].some(table => table.scrollWidth > table.clientWidth)"
    assert browser.value(hiding) is False


def test_a_part_is_found_by_any_spelling(site):
    assert text_at(f"{site.url}/?q=addUp", "parts") == "Parts of documents add-up in acme/packets@2"
    assert "packets/2#part-add-up" in httpx.get(f"{site.url}/?q=add_up").text


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("**Pre:** a\nwrapped\n**Result:** b", "a\nwrapped<br>\n<strong>Result:"),
        ("Kind: query. Pre: `a Result: b`", "query.<br>\nPre: <code>a Result: b</code>"),
        ("a[^N] [^a-z]\n\n[^n]: b", 'a<a href="#doc-footnote-n"><sup>N</sup></a> [^a-z]'),
        ("[^1]: a\n[^<b>]: b", 'a\n<br><span id="doc-footnote-&lt;b&gt;"></span><sup>&lt;b&gt;</sup> b'),
        ("# A\n# A\n[second](#a-1)", '<a href="#doc-a-1">'),
        ("# Files\n[own](#files)", '<a href="#doc-files">'),
        ("[out](../../x) [far](//example.org) [port](ftp://a)", ">out far port<"),
        ("<a id='a><script>'></a>", 'id="doc-a&gt;&lt;script&gt;"'),
    ],
)
def test_markdown_becomes(text, shown):
    assert shown in DocumentHtml({"index.md": text}, [], {}, "files").by_path["index.md"]
