"""What a release's page says, and that it is never out of date."""

import asyncio
import re

import httpx
import pytest
from anyio import CapacityLimiter

from symbolon_registry.evidence.keys import PrivateKey
from symbolon_registry.evidence.releases import sign_release
from symbolon_registry.index.backends.file_index import FileIndex
from symbolon_registry.index.backends.folder import FolderFiles
from symbolon_registry.index.layout import blob_path
from symbolon_registry.index.protocol import Publication
from symbolon_registry.index.records import Publisher
from symbolon_registry.server.cache import CachedReply, PreparedReply, ReplyCache
from symbolon_registry.server.page_cache import PageCache
from tests.server.pages import text_at, with_manifest
from tests.servers import symbolon_server
from tests.support import changed, contract, flip_a_bit
from tests.users import User

ANOTHER_RESULT = changed("examples.jsonl", '{"words": 2}', '{"words": 3}')


@pytest.fixture(scope="module")
def site(starts_server, tmp_path_factory):
    """A server, whose index the tests write to behind its back."""
    folder = tmp_path_factory.mktemp("site")
    (index := FileIndex(FolderFiles(folder / "index"))).create()

    def publish(archive, *ancestors, report=None, signatures=()):
        index.publish(Publication(archive, ancestors, report or {}, signatures))
        return f"{server.url}/contracts/{archive.identity.alias.replace('@', '/')}"

    with symbolon_server(User(folder / "home", folder), "./index") as server:
        server.index, server.publish = index, publish
        yield server


def test_a_page_follows_every_change_to_the_index_at_once(site, tmp_path):
    parent = contract("base/words@1")
    this = contract("fresh/words@1", parent=parent.digest)
    fork = contract("fork/words@1", parent=this.digest)
    key, alias = PrivateKey.generate(tmp_path / "key"), this.identity.alias
    url, signature = site.publish(this, parent), sign_release(key, alias, this.digest)
    for change, shown in [
        (lambda: site.index.yank(alias, "reason a"), "reason a"),
        (lambda: site.index.yank(alias, "reason b"), "reason b"),
        (lambda: site.index.yank(alias, None), "Add it"),
        (lambda: site.index.yank(alias, "<i>"), f"yanked the release {alias}: &lt;i&gt;"),
        (lambda: site.index.yank(alias, None, Publisher(token="t1", name="ann")), "ann (token t1)"),
        (lambda: site.publish(this, parent, signatures=[signature]), key.public.id),
        (lambda: site.publish(contract("fresh/words@2")), "There is a newer version"),
        (lambda: site.publish(fork, this, parent), "fork/words@1"),
        (lambda: site.publish(parent), "released here"),
        (lambda: site.index.yank(fork.identity.alias, "x"), "yanked</tspan> · fork"),
        (lambda: site.index.yank(parent.identity.alias, "x"), "yanked</tspan> · ancestor"),
    ]:
        before = httpx.get(url)
        known = {"if-none-match": before.headers["etag"]}
        assert (shown in before.text, httpx.get(url, headers=known).status_code) == (False, 304), shown
        change()
        assert shown in httpx.get(url, headers=known).text


def test_one_readers_address_is_not_shown_to_another(site):
    url = site.publish(contract("address/words@1"))
    headers = {"host": "other.invalid", "x-forwarded-prefix": "/a b;$(c)/"}
    assert " --index http://other.invalid/a%20b%3B%24%28c%29 " in text_at(url, "add", headers=headers)
    assert f" --index {site.url} " in text_at(url, "add")


def test_a_page_is_made_again_only_if_something_that_it_read_has_changed(tmp_path):
    index, archive, made = FileIndex(FolderFiles(tmp_path)), contract(), []
    index.publish(Publication(archive, [], {}))
    flip_a_bit(tmp_path / blob_path(archive.digest))

    def render(index):
        made.append(index.files.read(blob_path(archive.digest)) == archive.body)
        return str(index.releases(archive.identity.alias.id))

    async def ask():
        cache = PageCache(index.files, CapacityLimiter(1))
        for published in (archive, archive, contract("acme/more@1")):  # Only the last adds to the log.
            await cache.page("key", render)
            index.publish(Publication(published, [], {}))
            await cache.page("key", render)

    asyncio.run(ask())
    assert made == [False, True, True]


def test_the_cache_forgets_what_was_used_longest_ago():
    entry = CachedReply(PreparedReply.of(bytes(10_000), contract().digest, "text/plain", "no-cache"), None)
    cache = ReplyCache(25_000)
    for key in "abac":
        cache.put(key, cache.get(key) or entry)
    assert [key for key in "abc" if cache.get(key)] == ["a", "c"]


def test_a_yanked_release_offers_another_in_its_place(site):
    site.publish(contract("gone/words@1"))
    url = site.publish(archive := contract("gone/words@2"))
    site.index.yank(archive.identity.alias, "wrong")
    page = httpx.get(url).text
    assert ("symbolon add" in page, "Add it" in page) == (False, False)
    assert re.search(r'Use <a href="[./]*contracts/gone/words/1">', page)
    assert "yanked · this release" in text_at(url, "lineage")


def test_the_banner_names_each_breaking_version_on_the_way_to_the_newest(site):
    urls = [
        site.publish(contract(f"steps/words@{version}", files=ANOTHER_RESULT if version > 2 else {}))
        for version in range(1, 5)
    ]
    banner = "There is a newer version: @4."
    breaking = "The change from @2 to @{} is breaking for callers and implementers."
    assert [text_at(url, "newer") for url in urls] == [*[f"{banner} {breaking.format(3)}"] * 2, banner, None]
    site.index.yank(contract("steps/words@3").identity.alias, "wrong")
    assert text_at(urls[0], "newer") == f"{banner} {breaking.format(4)}"
    assert text_at(urls[3], "changes").startswith("Changes from steps/words@2")


def test_a_break_is_found_past_the_versions_that_are_compared_one_by_one(site):
    urls = [
        site.publish(contract(f"far/words@{version}", files=ANOTHER_RESULT if version > 22 else {}))
        for version in range(1, 26)
    ]
    assert "The change from @20 to @25 is breaking" in text_at(urls[0], "newer")


@pytest.mark.parametrize(("old", "new"), [("next/words@1", "next/words@2"), ("root/words@1", "mine/own@1")])
def test_changes_show_both_results_the_licence_and_the_properties(site, old, new):
    files = ANOTHER_RESULT | changed("properties.py", "test_counts_what_was_joined", "test_other")
    site.publish(parent := contract(old))
    url = site.publish(with_manifest(contract(new, parent=parent.digest, files=files), license="GPL-3.0"))
    parts = [
        f"Changes from {old}",
        'input{"text": "one two"} was{"words": 2} now{"words": 3}',
        "The licence changed from Apache-2.0 to GPL-3.0.",
        "The property test_counts_what_was_joined was removed.",
        "The property test_other was added.",
    ]
    text = text_at(url, "changes")
    assert [part for part in parts if part not in text] == []
    assert httpx.get(url).text.count("Changes from") == 1


@pytest.mark.parametrize(("killed", "tone"), [(0, "bad"), (1, "wary"), (2, "good")])
def test_a_kill_rate_is_green_only_if_every_mutant_is_killed(site, killed, tone):
    check = {"name": "examples", "title": "examples are valid", "status": "passed", "detail": "3"}
    report = {"digest": None, "alias": None, "checks": [check], "mutants": {"killed": killed, "total": 2}}
    url = site.publish(contract(f"rate/c{killed}@1"), report=report)
    assert f'<span class="tag {tone}">{killed}/2 mutants killed' in httpx.get(url).text
    assert "passed examples are valid (3)" in text_at(url, "vetting")
