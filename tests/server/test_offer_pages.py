"""What a release's page says of its offers and their evidence."""

import re
import shutil
import threading

import httpx
import pytest

from symbolon_registry.artifacts.names import ContractId
from symbolon_registry.evidence.keys import PrivateKey
from symbolon_registry.evidence.releases import sign_offer
from symbolon_registry.index import layout
from symbolon_registry.index.backends.file_index import FileIndex
from symbolon_registry.index.backends.folder import FolderFiles
from symbolon_registry.index.offers import AttestationFile, Submission
from symbolon_registry.index.protocol import Publication
from symbolon_registry.index.records import Publisher
from symbolon_registry.offers.view import MOST_ATTESTATIONS_SHOWN, MOST_OFFERS_SHOWN
from symbolon_registry.ops import site_names
from symbolon_registry.ops.catalog_view import CatalogReader
from tests.server.offers import attestation, code
from tests.server.pages import text_at
from tests.servers import symbolon_server
from tests.support import REFERENCE, contract, flip_a_bit
from tests.users import User

SCRIPT = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"
ANN, FLOODER = Publisher(token="aaaa", name="Ann"), Publisher(token="ffff")


class Shelf:
    """One released contract, whose offers the tests write behind the server's back."""

    def __init__(self, site, name):
        self.contract, self.key = contract(f"acme/{name}@1"), site.key
        site.index.publish(Publication(self.contract, [], {}))
        self.offers = site.index.offers_for(self.contract.digest)
        self.url = f"{site.url}/contracts/acme/{name}/1"

    def offer(self, name, publisher=None, **options):
        archive = code(of=self.contract, **options)
        passed = AttestationFile(attestation(self.key, archive, self.contract), self.key.public.id, publisher)
        signature = sign_offer(self.key, name, self.contract.digest, archive.digest)
        self.offers.publish(Submission(ContractId(name), archive, passed, [signature], self.contract))
        return archive

    def attest(self, archive, publisher=None, about=None, **options):
        content = attestation(self.key, about or archive, self.contract, **options)
        file = AttestationFile(content, self.key.public.id, publisher, failed="failures" in options)
        self.offers.attest(archive.digest, file)
        return file.entry().digest

    def text(self):
        return text_at(self.url, "offers")


@pytest.fixture(scope="module")
def site(starts_server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    (index := FileIndex(FolderFiles(folder / "index"))).create()
    with symbolon_server(User(folder / "home", folder), "./index") as server:
        server.index, server.folder, server.key = index, folder / "index", PrivateKey.generate(folder / "key")
        yield server


def test_a_page_shows_each_offer_with_its_evidence_and_trusts_no_key(site):
    shelf, key = Shelf(site, "whole"), site.key.public.id
    assert "Nobody has offered" in shelf.text()
    lock = {"requirements.lock": f"left-pad==1.0 --hash=sha256:{'0' * 64}\n"}
    archive = shelf.offer("ann/fast", ANN, manifest='license = "MIT"\n[generator]\nmodel = "m-1"', files=lock)
    shelf.attest(archive, failures={"example:line 2": "gave 3"}, finished="2031-05-06T00:00:00Z")
    shelf.offer("bob/plain")
    parts = [
        "ann/fast@1 1 failing attestation Read its code Languagepython",
        "LicenceMIT Packagesleft-pad==1.0 Generatorm-1",
        f"Digest{archive.digest} Signed by{key}",
        "by Ann, with the token aaaa. The server tested it then.",
        f"add acme/whole@1 --index {site.url} --digest {shelf.contract.digest} --use ann/fast@1",
        f"says it failed {key} dated 2031-05-06 example:line 2: gave 3 says it passed {key} dated 2030-01-02",
        "bob/plain@1 Read its code Languagepython LicenceMIT Packagesnone Digest",
        "The server has not tested it.",
        "counts for nothing unless you trust its key",
    ]
    assert [part for part in parts if part not in shelf.text()] == []
    section = re.search(r'<section id="offers">.*?</section>', httpx.get(shelf.url).text, re.DOTALL)[0]
    assert "good" not in section  # The colour of a pass that the reader can rely on.


def test_a_page_follows_every_offer_yank_and_attestation_at_once(site):
    shelf, alias = Shelf(site, "fresh"), ContractId("ann/fast").at(1)
    archive = code(of=shelf.contract)
    for change, shown in [
        (lambda: shelf.offer("ann/fast"), "--use ann/fast@1"),
        (lambda: shelf.attest(archive, failures={"property:p": "gave 3"}), "gave 3"),
        (lambda: shelf.offers.yank(alias, "too slow"), "too slow"),
        (lambda: shelf.offers.yank(alias, None), "--use ann/fast@1"),
        (lambda: shelf.offer("ann/fast", source=f"{REFERENCE}#"), "ann/fast@2"),
    ]:
        before = httpx.get(shelf.url)
        known = {"if-none-match": before.headers["etag"]}
        assert (shown in before.text, httpx.get(shelf.url, headers=known).status_code) == (False, 304), shown
        change()
        assert shown in httpx.get(shelf.url, headers=known).text
    site.index.yank(shelf.contract.identity.alias, "wrong")
    assert "symbolon add" not in shelf.text()


def test_a_flood_is_cut_short_and_hides_nobody_else(site):
    shelf = Shelf(site, "flooded")
    archive = shelf.offer("ann/fast", ANN)
    shelf.attest(archive, ANN, failures={"property:p": "the one failure"})
    for number in range(30):
        shelf.offer(f"a{number}/spam", FLOODER, source=f"# {number}")
        shelf.attest(archive, FLOODER, finished=f"20{number + 40}-01-01T00:00:00Z")
    text = shelf.text()
    assert text.count("--use a") == MOST_OFFERS_SHOWN
    assert f"These are {MOST_OFFERS_SHOWN} of 31" in text
    anns = text.partition("ann/fast@1")[2]
    assert anns.startswith(" 1 failing attestation not all evidence is shown")
    assert (anns.count("says it"), "the one failure" in anns) == (MOST_ATTESTATIONS_SHOWN, True)
    assert f"perhaps failures: {32 - MOST_ATTESTATIONS_SHOWN} more" in anns


def test_later_passes_cannot_push_a_failure_off_the_page(site):
    shelf = Shelf(site, "outvoted")
    archive = shelf.offer("ann/fast", ANN)
    shelf.attest(archive, ANN, failures={"property:p": "the one failure"})
    for number in range(MOST_ATTESTATIONS_SHOWN):
        shelf.attest(archive, Publisher(token=f"{number}"), finished=f"204{number}-01-01T00:00:00Z")
    assert "ann/fast@1 1 failing attestation" in shelf.text()


def test_a_search_reads_only_the_lists_that_have_changed(site, monkeypatch):
    quiet, busy = Shelf(site, "quiet"), Shelf(site, "busy")
    quiet.offer("zed/old")
    reader = CatalogReader(FileIndex(files := FolderFiles(site.folder)))
    reader.view("zed/", 1)
    busy.offer("zed/new")
    paths, read = [], files.read
    monkeypatch.setattr(files, "read", lambda path: paths.append(path) or read(path))
    assert [hit.offer.alias for hit in reader.view("zed/n", 1).offers] == ["zed/new@1"]
    assert [path for path in paths if quiet.contract.digest.hex in path or "quiet" in path] == []


def test_an_index_with_no_log_is_searched_without_reading_every_release_again(tmp_path, monkeypatch):
    index, archive = FileIndex(files := FolderFiles(tmp_path / "index")), contract("acme/old@1")
    index.publish(Publication(archive, [], {}))
    shutil.rmtree(tmp_path / "index/log")
    listing = tmp_path / "index" / layout.releases_path(archive.identity.alias.id)
    listing.write_text(listing.read_text().replace('"logged"', '"unknown"'))
    reader = CatalogReader(FileIndex(files))
    assert len(reader.view(archive.digest.hex[:8], 1).cards) == 1
    paths, read = [], files.read
    monkeypatch.setattr(files, "read", lambda path: paths.append(path) or read(path))
    reader.view("other", 1)
    assert [path for path in paths if "acme/old" in path] == []


def test_a_search_does_not_wait_for_all_of_a_large_index(site, monkeypatch):
    Shelf(site, "large").offer("yan/late")
    files, may_go_on = FolderFiles(site.folder), threading.Event()
    reader, paths = CatalogReader(FileIndex(files)), files.paths
    monkeypatch.setattr(files, "paths", lambda folder: may_go_on.wait(10) and paths(folder))
    with monkeypatch.context() as patch:
        patch.setattr(site_names, "_MOST_SECONDS_OF_WAITING", 0)
        view = reader.view("large", 1)
    may_go_on.set()
    assert ([card.listed.alias for card in view.cards], view.is_complete) == (["acme/large@1"], False)
    view = reader.view("yan/late", 1)
    assert (len(view.offers), view.is_complete) == (1, True)


def test_every_one_of_more_offers_than_a_page_shows_can_be_reached(site, browser, symbolon):
    shelf = Shelf(site, "popular")
    digests = {f"crowd/n{n:02}@1": shelf.offer(f"crowd/n{n:02}", source=f"# {n}").digest for n in range(35)}
    browser.open(shelf.url)
    shown = browser.value("[...document.querySelectorAll('.offer h3 a')].map(a => a.textContent)")
    assert (len(shown), "These are 20 of 35" in browser.text("#offers")) == (MOST_OFFERS_SHOWN, True)
    listed = symbolon.result(*browser.text("#impls").split()[1:])["offers"]
    assert {each["offer"]: each["digest"] for each in listed} == digests
    pages = (text_at(f"{site.url}/?q=crowd&page={number}", "offers") for number in (1, 2))
    assert re.findall(r"crowd/\S+", " ".join(pages)) == [*digests]
    assert "crowd/n00@1" not in shown
    browser.open(f"{site.url}/?q=crowd/n00")
    for link, end in [(".hits a", ""), (".files a", "/files/impl.py")]:
        browser.value(f"document.querySelector('{link}').click()")
        browser.arrive(f"{site.url}/offered/{shelf.contract.digest.hex}/crowd/n00/1{end}")
    assert browser.text("pre") == "# 0"


def test_offers_are_counted_and_found_from_another_version_and_by_digest(site):
    shelf = Shelf(site, "counted")
    archive = shelf.offer("dan/one", source="# counted")
    shelf.offer("dan/gone")
    shelf.offers.yank(ContractId("dan/gone").at(1), "slow")
    site.index.publish(Publication(contract("acme/counted@2"), [], {}))
    newest = f"{site.url}/contracts/acme/counted"
    assert "@1 has 1 offer." in text_at(newest, "offers")
    assert re.search(r"Versions @2 \S+ @1 1 offer", text_at(newest, "main"))
    assert "acme/counted @2 1 offer" in text_at(f"{site.url}/?q=counted", "main")
    for query in (archive.digest, archive.digest.hex[:12].upper(), "dan/one@1"):
        assert text_at(f"{site.url}/?q={query}", "offers") == "Offers dan/one@1 for acme/counted@1"
    for query in (shelf.contract.digest, shelf.contract.digest.short):
        assert "acme/counted @1" in text_at(f"{site.url}/?q={query}", "main")
    assert "Nothing matches" in text_at(f"{site.url}/?q={'0' * 64}", "main")


def test_a_failure_stands_beside_the_name_and_above_the_command(site):
    shelf = Shelf(site, "refuted")
    shelf.attest(shelf.offer("ann/fast"), failures={"property:p": "gave 3"})
    own_page = f"{site.url}/offered/{shelf.contract.digest.hex}/ann/fast/1"
    for text in (shelf.text(), text_at(own_page, "main")):
        assert text.index("1 failing attestation") < text.index("gave 3") < text.index("--use ann/fast@1")
    wrong = [f"{own_page}0", f"{own_page}x", f"{own_page}/files/none", f"{site.url}/offered/zz/ann/fast/1"]
    assert [httpx.get(url).status_code for url in wrong] == [404] * 4


def test_an_offer_for_a_contract_from_elsewhere_has_a_page(site):
    shelf = Shelf(site, "unused")
    shelf.contract = contract("far/away@1")
    shelf.offers = site.index.offers_for(shelf.contract.digest)
    shelf.offer("eve/guest")
    assert shelf.contract.digest.short in text_at(f"{site.url}/?q=eve/guest", "offers")
    text = text_at(f"{site.url}/offered/{shelf.contract.digest.hex}/eve/guest/1", "main")
    assert ("not released here" in text, "impl.py" in text, "symbolon add" in text) == (True, True, False)


def test_damage_costs_only_its_own_part_of_the_page_until_it_is_mended(site):
    shelf = Shelf(site, "damaged")
    archive = shelf.offer("ann/fast")
    shelf.attest(archive, about=code("# another"), failures={"property:p": "of other code"})
    swapped = site.folder / layout.attestation_path(shelf.attest(archive, failures={"property:p": "gave 3"}))
    flip_a_bit(swapped)
    assert ("not valid for this offer: 2." in shelf.text(), "failed" in shelf.text()) == (True, False)
    flip_a_bit(swapped)
    assert ("gave 3" in shelf.text(), "of other code" in shelf.text()) == (True, False)
    for path, shown in [
        (layout.evidence_path(archive.digest), "Its list of attestations could not be read"),
        (layout.offers_path(shelf.contract.digest), "The list of offers could not be read"),
    ]:
        (site.folder / path).write_text("{")
        assert shown in shelf.text()


@pytest.mark.parametrize("width", [320, 1280])
def test_strangers_text_stays_text_and_fits_the_screen(site, browser, width):
    shelf, word = Shelf(site, f"odd{width}"), "w" * 100
    manifest = f'license = "{SCRIPT}"\n[generator]\nmodel = "{SCRIPT}"'
    archive = shelf.offer(f"{word}/{word}", Publisher(token=word, name=SCRIPT), manifest=manifest)
    shelf.attest(archive, failures={SCRIPT: f"a\u202eb{SCRIPT}{word * 5000}"})
    shelf.offer("ann/gone")
    shelf.offers.yank(ContractId("ann/gone").at(1), SCRIPT)
    browser.open(shelf.url, width=width)
    text = browser.text("#offers")
    assert (text.count(SCRIPT), "a\\u202eb" in text, len(text) < 5000) == (7, True, True)
    facts = "[window.ran, document.querySelectorAll('body script, main img').length]"
    assert browser.value(facts) == [None, 0]
    assert browser.value("document.documentElement.scrollWidth") <= width
