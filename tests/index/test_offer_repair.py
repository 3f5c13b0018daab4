"""`index check` and `--repair` on a folder that holds offers."""

import pytest

from symbolon_registry.artifacts.names import Alias
from symbolon_registry.index import layout
from symbolon_registry.index.backends.file_index import FileIndex
from symbolon_registry.index.backends.folder import FolderFiles
from symbolon_registry.index.log.writer import LogWriter
from symbolon_registry.index.records import Signature
from tests.index.logs import without_log
from tests.index.offered import WORDS, attestation, code, offers_at, submission
from tests.support import contract, snapshot, write_files

LIST, EVIDENCE = layout.offers_path(WORDS.digest), layout.evidence_path(code().digest)


@pytest.fixture
def root(tmp_path):
    return tmp_path / "index"


@pytest.fixture
def index(root):
    index = FileIndex(FolderFiles(root))
    offers_at(index).publish(submission(signatures=[Signature(public_key="a", sig="b")]))
    return index


def test_the_command_counts_offers_and_attestations(index, symbolon):
    offers_at(index).publish(submission(name="bob/words"))
    assert "0 releases, 2 offers and 1 attestation at" in symbolon("index", "check", index.url).stdout


@pytest.mark.parametrize(
    ("path", "fault"),
    [
        (layout.blob_path(code().digest), f"its archive {code().digest} is missing"),
        (layout.attestation_path(digest := attestation(code()).entry().digest), f"{digest} is missing"),
        (EVIDENCE, "its evidence is lost"),
    ],
    ids=["archive", "attestation", "evidence"],
)
def test_a_missing_file_is_reported_and_offering_again_restores_it(index, root, path, fault):
    without_log(root)
    (root / path).unlink()
    (problem,) = index.check().problems
    assert fault in problem.message
    offers_at(index).publish(submission())
    assert index.check().problems == []


def test_an_offer_of_another_contracts_implementation_is_reported(index):
    offers_at(index).publish(submission(of=contract("acme/words@2")))
    (problem,) = index.check().problems
    assert "made for another contract" in problem.message


def test_what_an_interrupted_offer_leaves_is_no_damage(index, root, monkeypatch):
    with monkeypatch.context() as patch:
        amend = LogWriter.amend
        patch.setattr(
            LogWriter,
            "amend",
            lambda writer, file, *rest: 1 / 0 if file.path == LIST else amend(writer, file, *rest),
        )
        with pytest.raises(ZeroDivisionError):
            offers_at(index).publish(submission("b"))
    before, audit = snapshot(root), index.check(repair=True)
    assert (audit.offers, audit.problems, audit.repaired, snapshot(root)) == (1, [], [], before)


def test_a_list_cut_anywhere_keeps_its_whole_offers_and_names_the_rest(index, root):
    offers = offers_at(index)
    offers.publish(submission("b")), offers.publish(submission("c", "bob/words"))
    offers.yank(Alias("ann/words@2"), 'a {"reason"}')
    without_log(root)
    whole, before, counts = (root / LIST).read_bytes(), offers.listed(), set()
    for length in [*range(0, len(whole), 61), len(whole) - 3]:
        without_log(root)
        (root / LIST).write_bytes(whole[:length])
        doubts, after = index.check(repair=True).problems, offers.listed()
        assert after == before[: len(after)]
        assert sorted(doubt.message.split()[2] for doubt in doubts) == sorted(
            offer.digest for offer in before[len(after) :]
        )
        assert (root / f"{LIST}.damaged").read_bytes() == whole[:length]
        counts.add(len(after))
    assert counts == {0, 1, 2, 3}


def test_offers_after_a_garbled_one_are_kept(index, root):
    second, _ = offers_at(index).publish(submission("b"))
    without_log(root)
    (root / LIST).write_bytes((root / LIST).read_bytes().replace(b'"size"', bytes(6), 1))
    index.check(repair=True)
    assert offers_at(index).listed() == [second]


@pytest.mark.parametrize("content", [None, b"", b'{"format": "symbolon.evid'])
def test_lost_evidence_is_rebuilt_whole_from_the_attestations(index, root, content):
    offers = offers_at(index)
    offers.attest(code().digest, attestation(code(), "a refutation")), offers.publish(submission("other"))
    before = sorted(offers.evidence(code().digest), key=lambda entry: entry.digest)
    (root / EVIDENCE).unlink() if content is None else (root / EVIDENCE).write_bytes(content)
    audit = index.check(repair=True)
    assert (audit.problems, len(audit.repaired), offers.evidence(code().digest)) == ([], 1, before)


def test_an_attestation_that_a_rebuilt_list_may_lack_is_named(index, root):
    offers_at(index).attest(code().digest, refutation := attestation(code(), "a refutation"))
    path = layout.attestation_path(refutation.entry().digest)
    without_log(root)
    write_files(root, {path: "{", EVIDENCE: ""})
    (doubt,) = index.check(repair=True).problems
    assert (doubt.file, "may be a refutation" in doubt.message) == (path, True)


@pytest.mark.parametrize("path", [LIST, EVIDENCE], ids=["offers", "evidence"])
@pytest.mark.parametrize("content", ['{"format": "symbolon.offers/2", "off', '{"edited": "by hand"}'])
def test_a_list_that_is_not_merely_cut_is_left_alone(index, root, path, content):
    before = snapshot(write_files(root, {path: content}))
    assert (len(index.check(repair=True).problems), snapshot(root)) == (1, before)
