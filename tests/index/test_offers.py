"""One suite for the offers of every back end."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

import pytest

from symbolon_registry.artifacts.names import Alias, ContractId, KeyId
from symbolon_registry.index import layout, offer_records
from symbolon_registry.index.errors import NoOfferError, ReadOnlyIndexError
from symbolon_registry.index.offers import AttestationFile
from symbolon_registry.index.protocol import Publication
from symbolon_registry.index.records import Signature
from symbolon_registry.support.errors import DigestMismatchError, LimitError
from tests import servers
from tests.index.offered import KEY, WORDS, ReferrersApi, attestation, code, digests, offers_at, submission
from tests.index.test_back_ends import NGINX, OCI, S3, Place
from tests.support import contract, snapshot

REFERRERS = pytest.param("referrers", marks=pytest.mark.slow)
each_writer = pytest.mark.parametrize("place", ["folder", S3, OCI], indirect=True)
"""For what depends on how an index is written, and not on how its lists are fetched."""
each_store = pytest.mark.parametrize("place", ["folder", NGINX, S3, OCI], indirect=True)
"""For what depends on how files are fetched, which the referrers API does not change."""
FIRST, SECOND = Alias("ann/words@1"), Alias("ann/words@2")


class OfferPlace(Place):
    """`front` stands before a registry."""

    def __init__(self, *arguments, front=None):
        super().__init__(*arguments)
        self.front, self.read, self.write = front, offers_at(self.reader), offers_at(self.writer)

    def release_the_contract(self):
        self.writer.publish(Publication(WORDS, [], {}))

    def swap(self, digest, path, content):
        """Have the index give `content` for the file with this digest, which a folder has at `path`."""
        if not self.front:
            self.writer.files.update(path, lambda _: content)
            return
        usual = self.front.script
        self.front.script = lambda request: (
            request.reply(200, content) if request.path.endswith(f"/blobs/{digest}") else usual(request)
        )


@pytest.fixture(params=["folder", NGINX, S3, OCI, REFERRERS])
def place(request, tmp_path, host):
    get, folder, front = request.getfixturevalue, str(tmp_path / "index"), None
    with ExitStack() as stack:
        if request.param == "nginx":
            nginx = servers.nginx(get("program")("nginx"), tmp_path / "nginx", folder)
            where = [stack.enter_context(nginx), folder]
        elif request.param in ("oci", "referrers"):
            front = host(get("docker_registry"))
            if request.param == "referrers":
                front.script = ReferrersApi()
            where = [f"{front.url.replace('http', 'oci')}/{get('oci').rpartition('/')[2]}"]
        else:
            where = [folder if request.param == "folder" else get("bucket")]
        yield OfferPlace(stack, tmp_path / "cache", *where, front=front)


def at_once(*calls):
    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(lambda call: call(), calls))


def test_an_offer_reads_back_from_an_index_that_lacks_the_contract(place):
    sent = submission("Größe")
    offer, is_new = place.write.publish(sent)
    assert (is_new, offer.alias, offer.digest, offer.license) == (True, FIRST, sent.archive.digest, "MIT")
    assert place.read.listed() == [offer]
    assert place.read.archive(offer.digest).body == sent.archive.body
    (entry,) = place.read.evidence(offer.digest)
    assert (entry.key, place.read.attestation(offer.digest, entry)) == (KEY, sent.attestation.content)
    assert place.reader.releases(ContractId("acme/words")) is None
    assert place.reader.search([], limit=5) == []


def test_what_was_never_offered_is_not_there(place):
    place.write.publish(submission())
    absent = code("absent")
    assert (place.read.archive(absent.digest), place.read.evidence(absent.digest)) == (None, [])
    assert place.read.attestation(code().digest, attestation(absent).entry()) is None
    for other in ("acme/words@2", "acme/other@1"):
        assert offers_at(place.reader, contract(other)).listed() == []
    with pytest.raises(NoOfferError):
        place.write.attest(absent.digest, attestation(absent))
    with pytest.raises(NoOfferError):
        place.write.yank(SECOND, "x")


@each_writer
def test_offering_the_same_code_again_adds_only_its_signatures_and_attestation(place):
    one, two = (Signature(public_key=text, sig=text) for text in "ab")
    first, _ = place.write.publish(submission(signatures=[one]))
    assert place.write.publish(submission(signatures=[one])) == (first, False)
    again = replace(submission(signatures=[two]), attestation=attestation(code(), "later"))
    offer, is_new = place.write.publish(again)
    assert (offer.signatures, offer.published, is_new) == ([one, two], first.published, False)
    assert (place.read.listed(), len(place.read.evidence(offer.digest))) == ([offer], 2)


@each_writer
def test_numbers_follow_each_other_under_each_name_and_contract(place):
    sent = [("a", "ann/words"), ("a", "bob/words"), ("b", "ann/words"), ("a", "ann/words")]
    given = [place.write.publish(submission(*each))[0].alias for each in sent]
    assert given == [FIRST, "bob/words@1", SECOND, FIRST]
    assert list(digests(place.read)) == given[:3]
    second = contract("acme/words@2")
    assert offers_at(place.writer, second).publish(submission(of=second))[0].alias == FIRST


@each_writer
def test_a_copy_can_skip_numbers(place):
    assert place.write.publish(submission("a", lowest_version=3))[0].version == 3
    assert place.write.publish(submission("b", lowest_version=2))[0].version == 4


def test_a_yank_is_seen_at_once_and_outlasts_a_repeated_offer(place):
    place.write.publish(submission("a"))
    for reason in ("zzz", "aaa", None, "again"):
        place.write.yank(FIRST, reason)
        assert place.read.listed()[0].yanked == reason
    offer, _ = place.write.publish(submission("a", signatures=[Signature(public_key="a", sig="b")]))
    place.write.publish(submission("b"))
    assert offer.yanked == "again"
    assert [(each.alias, each.yanked) for each in place.read.listed()] == [(FIRST, "again"), (SECOND, None)]


def test_evidence_only_grows_and_keeps_its_order(place):
    place.write.publish(submission())
    files = [attestation(code(), variant) for variant in ("", "a", "b", "c", "a")]
    for file in files:
        place.write.attest(code().digest, file)
    assert place.read.evidence(code().digest) == [file.entry() for file in files[:4]]


@pytest.mark.parametrize("place", ["folder", OCI], indirect=True)
def test_a_file_that_is_listed_under_a_wrong_key_can_still_be_listed_under_the_right_one(place):
    wrong = replace(attestation(code()), key=KeyId(f"ed25519:{'b' * 64}"))
    place.write.publish(replace(submission(), attestation=wrong))
    place.write.attest(code().digest, attestation(code()))
    assert [entry.key for entry in place.read.evidence(code().digest)] == [wrong.key, KEY]


@each_store
def test_a_swapped_archive_and_a_swapped_attestation_are_refused_and_reported(place):
    place.release_the_contract()
    offer, _ = place.write.publish(submission())
    (entry,) = place.read.evidence(offer.digest)
    audit = place.reader.check()
    assert (audit.releases, audit.offers, audit.attestations, audit.problems) == (1, 1, 1, [])
    place.swap(offer.digest, layout.blob_path(offer.digest), code("other").body)
    place.swap(entry.digest, layout.attestation_path(entry.digest), attestation(code(), "other").content)
    with pytest.raises(DigestMismatchError):
        place.read.archive(offer.digest)
    with pytest.raises(DigestMismatchError):
        place.read.attestation(offer.digest, entry)
    archive, evidence = (problem.message for problem in place.reader.check().problems)
    assert f"{FIRST} for {WORDS.digest.short}: its archive {offer.digest} is damaged" in archive
    assert f"its attestation {entry.digest} is damaged" in evidence


@each_writer
def test_past_a_limit_a_write_is_refused_and_leaves_nothing(place, monkeypatch):
    monkeypatch.setattr(offer_records, "MAX_OFFERS", 1)
    monkeypatch.setattr(offer_records, "MAX_EVIDENCE", 1)
    offer, _ = place.write.publish(submission())
    with pytest.raises(LimitError, match="limit of 1 offers"):
        place.write.publish(submission("b"))
    with pytest.raises(LimitError, match="limit of 1 attestations"):
        place.write.attest(offer.digest, extra := attestation(code(), "extra"))
    assert (place.read.archive(code("b").digest), place.read.evidence(code("b").digest)) == (None, [])
    assert place.read.attestation(offer.digest, extra.entry()) is None
    assert place.write.publish(submission()) == (offer, False)


@each_store
def test_an_attestation_over_the_limit_is_neither_written_nor_read(place):
    offer, _ = place.write.publish(submission())
    (entry,), large = place.read.evidence(offer.digest), bytes(layout.MAX_ATTESTATION_BYTES + 1)
    with pytest.raises(LimitError):
        place.write.publish(replace(submission("b"), attestation=AttestationFile(large, KEY)))
    assert (place.read.listed(), place.read.archive(code("b").digest)) == ([offer], None)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(layout, "MAX_ATTESTATION_BYTES", len(large))
        place.swap(entry.digest, layout.attestation_path(entry.digest), large)
    with pytest.raises(LimitError):
        place.read.attestation(offer.digest, entry)


def test_offers_made_at_once_all_survive_under_the_numbers_that_they_were_given(place):
    sent = [*map(submission, "abcd"), submission("e", "bob/words"), submission("a", "cy/words")]
    given = at_once(*(partial(place.write.publish, each) for each in sent))
    assert [is_new for _, is_new in given] == [True] * 6
    assert digests(place.read) == {offer.alias: offer.digest for offer, _ in given}
    assert sorted(digests(place.read).values()) == sorted(each.archive.digest for each in sent)
    if not place.front:  # A registry may skip a number that two publishers wanted.
        assert sorted(offer.version for offer, _ in given[:4]) == [1, 2, 3, 4]
    assert place.writer.check().problems == []


def test_attestations_a_signature_and_a_yank_made_at_once_all_survive(place):
    offer, _ = place.write.publish(submission())
    files, signature = [attestation(code(), each) for each in "abcde"], Signature(public_key="a", sig="b")
    at_once(
        *(partial(place.write.attest, offer.digest, file) for file in files),
        partial(place.write.yank, FIRST, "slow"),
        partial(place.write.publish, submission(signatures=[signature])),
    )
    listed = [entry.digest for entry in place.read.evidence(offer.digest)]
    assert sorted(listed[1:]) == sorted(file.entry().digest for file in files)
    assert [(each.yanked, each.signatures) for each in place.read.listed()] == [("slow", [signature])]


@pytest.mark.parametrize("place", [NGINX], indirect=True)
def test_a_static_host_refuses_every_write(place, tmp_path):
    offer, _ = place.write.publish(submission())
    before = snapshot(tmp_path / "index")
    for write in (
        partial(place.read.publish, submission("b")),
        partial(place.read.yank, FIRST, "x"),
        partial(place.read.attest, offer.digest, attestation(code(), "b")),
    ):
        with pytest.raises(ReadOnlyIndexError, match="static web host"):
            write()
    assert snapshot(tmp_path / "index") == before


@pytest.mark.parametrize("place", ["folder", S3], indirect=True)
def test_a_repair_mends_cut_lists_of_offers_and_evidence(place):
    first, second = (place.write.publish(submission(each))[0] for each in "ab")
    place.write.attest(first.digest, attestation(code("a"), "a refutation"))
    before, update = place.read.evidence(first.digest), place.writer.files.update
    update(layout.offers_path(WORDS.digest), lambda old: old[: old.index(second.digest.encode())])
    update(layout.evidence_path(first.digest), lambda old: old[: old.index(before[1].digest.encode())])
    assert len(place.reader.check().problems) == 1
    audit = place.writer.check(repair=True)
    assert (len(audit.repaired), audit.problems) == (2, [])
    assert (place.read.listed(), place.read.evidence(first.digest)) == ([first, second], before)
    assert place.reader.check().problems == []
