"""`offer`, `attest --publish` and the `yank` of an offer."""

import json

import pytest

from symbolon_registry.artifacts.names import Digest
from symbolon_registry.index import layout
from tests.index.logs import without_log
from tests.offers.publishers import CONTRACT, implementation, join, offer, statement_about, write_policy
from tests.support import BUNDLED, REFERENCE, flip_a_bit, mutant, snapshot, write_contract, write_files

pytestmark = pytest.mark.shared_verdicts

BY_KEYWORDS = REFERENCE + "whole = run\ndef run(*, text, **others): return whole({'text': text, **others})\n"


def listed(user, contract=CONTRACT):
    return {each["offer"]: each for each in user.result("impls", contract)["offers"]}


def test_an_offer_is_published_with_its_publishers_attestation(ann, bob, team):
    result = ann.result("offer", implementation(ann), "--as", "ann/words", "--index", "team")
    assert (result["status"], result["offer"]) == ("published", "ann/words@1")
    assert (result["contract"], result["files"]) == (ann.contract, ["impl.py", "symbolon-impl.toml"])
    (subject,) = statement_about(result, team)["subject"]
    assert f"sha256:{subject['digest']['sha256']}" == result["implementation"]
    (said,) = listed(bob)["ann/words@1"]["attestations"]
    assert (said["key"], said["passed"]) == (ann.key, True)


def test_evidence_counts_if_the_call_followed_from_the_functions_signature(ann, bob):
    offer(ann, source=BY_KEYWORDS)
    bob("attest", CONTRACT, "ann/words", "--publish")
    assert [each["key"] for each in listed(bob)["ann/words@1"]["attestations"]] == [ann.key, bob.key]


def test_a_failing_implementation_is_refused_and_nothing_is_written(ann, team):
    folder, before = implementation(ann, source=mutant("len(words)", "1")), snapshot(team)
    answer = ann.json("offer", folder, "--as", "acme/fast", status=1)
    assert (answer["result"]["status"], answer["result"]["offer"]) == ("refused", None)
    assert answer["error"]["code"] == "implementation_failed"
    assert snapshot(team) == before


def test_other_code_follows_under_the_name_and_the_same_code_changes_nothing(ann, bob):
    first, second = offer(ann), offer(ann, source=REFERENCE + "# faster\n")
    again = offer(ann)
    assert (second["offer"], again["offer"], again["status"]) == ("ann/words@2", "ann/words@1", "unchanged")
    digests = {name: each["digest"] for name, each in listed(bob).items()}
    assert digests == {"ann/words@1": first["implementation"], "ann/words@2": second["implementation"]}


@pytest.mark.slow
def test_code_for_a_bundled_contract_goes_to_the_offers_own_namespace(ann, bob):
    source = (BUNDLED / "core/semver-compare/versions/1/reference/impl.py").read_text()
    folder = implementation(ann, source=source, contract="core/semver-compare@1")
    assert ann.result("offer", folder, "--as", "acme/semver")["index"] == "team"
    assert list(listed(bob, "core/semver-compare@1")) == ["acme/semver@1"]
    assert not listed(bob)
    assert ann.error("offer", folder, "--as", "core/semver")["code"] == "read_only_index"


@pytest.mark.parametrize(
    ("files", "line"),
    [
        ({".settings": "x"}, "open(HERE + '/.settings')"),
        ({}, "import pydantic"),
        ({"../helper.py": ""}, "exec(open(OUTSIDE).read())"),
    ],
    ids=["a hidden file", "a package that is not locked", "a file outside"],
)
def test_code_that_needs_what_its_archive_lacks_is_not_offered(ann, sandbox, files, line):
    outside = str(ann.cwd / "helper.py")
    head = f"import os\nHERE, OUTSIDE = os.path.dirname(__file__), {outside!r}\n{line}\n"
    folder = implementation(ann, source=head + REFERENCE, files=files)
    hint = ann.error("offer", folder, "--as", "acme/words", status=None)["hint"]
    assert "--" not in hint  # `offer` has no flag that grants anything.
    assert not listed(ann)


def test_a_binary_is_tested_and_attested_with_its_own_bytes(ann, bob, sandbox):
    check = "import os\nassert open(os.path.dirname(__file__) + '/t.bin', 'rb').read() == b'\\0\\r\\n'\n"
    offer(ann, source=check + REFERENCE, files={"t.bin": b"\0\r\n"})
    assert bob.result("attest", CONTRACT, "ann/words", "--publish", "--out", "said.json")["passed"]
    bob("verify", "said.json", "--trust", bob.key, "--contract", CONTRACT, "--impl", ann.cwd / "ann-words")


def test_what_was_probably_not_meant_is_warned_of(ann):
    folder = write_files(ann.cwd / "words", {"impl.py": REFERENCE, "impl.py.orig": ""})
    ann("impl-init", folder, "--contract", CONTRACT)
    warnings = "\n".join(ann.json("offer", folder, "--as", "acme/words", "--index", "./other")["warnings"])
    assert "impl.py.orig looks like a leftover" in warnings
    assert "names no licence" in warnings
    assert "`acme` resolves at `team`" in warnings


def test_a_contract_that_nobody_can_fetch_takes_no_offer(ann):
    draft = write_contract(ann.cwd, "acme/draft@1")
    error = ann.error("offer", implementation(ann, contract=draft), "--as", "acme/words")
    assert (error["code"], error["hint"].split(",")[0]) == ("not_found", "publish it")


def test_a_folder_without_a_manifest_is_told_how_to_get_one(ann):
    write_files(ann.cwd, {"words/impl.py": REFERENCE})
    hint = ann.error("offer", "words", "--as", "acme/words")["hint"]
    assert hint == "run `symbolon impl-init words --contract REF`"


def test_the_index_numbers_an_offer(ann):
    assert "say --as acme/words" in ann("offer", "words", "--as", "acme/words@3", status=2).stderr


def test_a_yanked_offer_is_shown_so_until_it_is_restored(ann, bob):
    offer(ann)
    ann("yank", "ann/words@1", "--for", CONTRACT, "--reason", "leaks")
    assert "stays yanked" in ann("offer", "ann-words", "--as", "ann/words", "--index", "team").stderr
    assert listed(bob)["ann/words@1"]["yanked"] == "leaks"
    ann("yank", "ann/words@1", "--for", CONTRACT, "--undo")
    assert listed(bob)["ann/words@1"]["yanked"] is None
    assert ann.error("yank", "ann/words@2", "--for", CONTRACT, "--undo")["code"] == "not_found"


def test_anyone_adds_evidence_by_the_offers_name_or_by_its_files(ann, bob, new_user, team, sandbox):
    # A third signer, since two like results by one key in the same second are one attestation.
    cat = join(new_user("cat"), team)
    offer(ann)
    by_name = bob.result("attest", CONTRACT, "ann/words@1", "--publish")
    assert (by_name["offer"], by_name["index"], by_name["path"]) == ("ann/words@1", "team", None)
    assert cat.result("attest", CONTRACT, implementation(cat), "--publish")["offer"] == "ann/words@1"
    assert [said["key"] for said in listed(ann)["ann/words@1"]["attestations"]] == [ann.key, bob.key, cat.key]


def test_a_failure_is_published_with_its_counterexample_beside_the_pass(ann, bob, sandbox):
    only_at_anns = f"import os\nAT_HOME = os.access({str(ann.cwd / 'flag')!r}, os.F_OK)\n"
    write_files(ann.cwd, {"flag": ""})
    offer(ann, source=only_at_anns + REFERENCE.replace("len(words)", "len(words) if AT_HOME else 1"))
    (ann.cwd / "flag").unlink()
    assert bob.error("attest", CONTRACT, "ann/words", "--publish")["code"] == "implementation_failed"
    passed, failed = listed(ann)["ann/words@1"]["attestations"]
    assert (passed["passed"], failed["passed"]) == (True, False)
    write_policy(ann, bob)
    (judged,) = ann.result("impls", CONTRACT, "--policy", "policy.toml")["offers"]
    failures = judged["attestations"][1]["failures"]
    assert '`words` is 1, not 2\ninput: {"text": "one  two"}' in failures["example:line 2"]
    assert 'input: {"text": "a a"}' in failures["property:test_counts_what_was_joined"]


def test_evidence_is_only_published_about_an_offer_as_it_is(ann, bob, team):
    offer(ann)
    before, edited = snapshot(team), implementation(bob, source=REFERENCE + "# edited\n")
    assert "no offer for this contract" in bob.error("attest", CONTRACT, edited, "--publish")["message"]
    assert "did you mean" in bob.error("attest", CONTRACT, "ann/wrods", "--publish")["hint"]
    assert (
        "takes no --call" in bob("attest", CONTRACT, "ann/words", "--publish", "--call", "a", status=2).text
    )
    assert bob.error("attest", CONTRACT, "ann/words", "--publish", "--no-sandbox", status=5)
    assert snapshot(team) == before


def test_a_swapped_archive_is_not_run(ann, bob, team):
    flip_a_bit(team / layout.blob_path(Digest(offer(ann)["implementation"])))
    assert bob.error("attest", CONTRACT, "ann/words", "--publish")["code"] == "digest_mismatch"


def test_an_offer_that_was_made_for_another_contract_is_not_run(ann, bob, team):
    offer(ann)
    other = Digest(ann.publish("acme/other@1"))
    without_log(team, bob)
    offers = json.loads((team / layout.offers_path(Digest(ann.contract))).read_text())
    (team / layout.offers_path(other)).write_text(json.dumps(offers | {"contract": other}))
    assert "another contract" in bob.error("attest", "acme/other@1", "ann/words", "--publish")["message"]
