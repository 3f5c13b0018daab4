"""A difference from the reference fails through every way in, and an unfinished run decides nothing."""

import base64
import json
import sys
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from symbolon_registry.engine.report import COMPARISON
from symbolon_registry.engine.search.comparison import Comparison
from symbolon_registry.support.errors import UnfinishedError
from tests.offers.consumers import (
    DIFFERENT,
    PROJECT_FILE,
    new_auditor,
    offer_untested,
    trust,
    use,
    variant,
)
from tests.offers.publishers import CONTRACT, implementation, offer, plant, signed_by, statement_about
from tests.support import REFERENCE, snapshot, write_files

pytestmark = [pytest.mark.shared_verdicts, pytest.mark.usefixtures("sandbox")]


def bind(user, source):
    write_files(user.cwd, {"words.py": source})
    user("add", CONTRACT, "--impl", "words.py")


def details_in(attestation):
    return json.loads(base64.b64decode(json.loads(attestation.read_text())["payload"]))["predicate"]


def test_it_shows_under_quiet_in_junit_and_in_a_dry_run_and_can_be_accepted(ann, bob):
    bind(bob, DIFFERENT)
    said = bob("build", "--quiet", "--junit", "report.xml", "--allow-network", status=1).stderr
    assert all(words in said for words in ("differs from the reference on {", "in_scope", "--accept"))
    (case,) = ElementTree.parse(bob.cwd / "report.xml").findall(".//testcase[failure]")
    assert case.get("name") == COMPARISON
    ann.publish("acme/words@2")
    assert "would fail" in bob.error("update", "--dry-run", "--check")["message"]
    bob("build", "--no-compare")
    assert bob.result("build", "--accept")["contracts"][0]["accepted"] == [COMPARISON]
    bob("update", "--dry-run", "--check")
    write_files(bob.cwd, {"words.py": REFERENCE})
    assert "now passes what is recorded" in bob.error("build")["message"]


@pytest.mark.slow
def test_it_fails_an_item_under_pytest(bob):
    bind(bob, DIFFERENT)
    outcome = replace(bob, program=(sys.executable, "-m", "pytest"))("--symbolon", "-q", status=1)
    assert f"FAILED {PROJECT_FILE}::{CONTRACT}::{COMPARISON}" in outcome.stdout
    assert "--symbolon-no-compare leaves" in outcome.stdout


def test_it_is_signed_as_a_failure_and_never_offered(ann, team):
    folder, before = implementation(ann, source=DIFFERENT), snapshot(team)
    hint = ann.error("attest", CONTRACT, folder, "--out", "a.json")["hint"]
    assert ("in_scope" in hint, "--accept" in hint, "--no-compare" in hint) == (True, False, False)
    predicate = details_in(ann.cwd / "a.json")
    assert (predicate["result"], predicate["failedTests"]) == ("FAILED", [COMPARISON])
    assert predicate["symbolon"]["compared"] > 0
    assert (
        ann.result("offer", folder, "--as", "ann/words", "--index", "team", status=1)["status"] == "refused"
    )
    assert snapshot(team) == before


def test_it_fails_a_document_whose_part_names_the_contract(ann):
    part = "### run\n\nKind: query\n\n```wit\nrun: func(text: string) -> u32;\n```\n\n"
    named = f"Contract: `{CONTRACT}` `{ann.contract}`\n"
    fake = "## Fake\n\nThe real implementation.\n"
    text = f"# texts\n\nTexts. Notation: wit.\n\n## Parts\n\n{part}{named}\n{fake}"
    write_files(ann.cwd, {"texts.md": text, "words.py": DIFFERENT})
    folder = ann.result("init", "acme/texts", "--from", "texts.md")["path"]
    result = ann.result("test", folder, "words.py", status=1)
    assert [each["name"] for each in result["checks"] if each["status"] == "failed"] == [f"run/{COMPARISON}"]
    assert result["differences"]
    ann("add", "-e", folder, "--impl", "words.py")
    assert ann.result("build", "--accept")["contracts"][0]["accepted"] == [f"run/{COMPARISON}"]
    ann("build")


def test_an_offer_is_compared_even_with_no_compare(ann, bob):
    offer(ann)
    use(bob)
    assert bob.result("build", "--no-compare")["contracts"][0]["compared"] > 0


def test_sync_pins_no_offer_that_differs(ann, bob, team):
    offer(ann)
    use(bob)
    offer_untested(ann, team, "ann/other", DIFFERENT)
    file = bob.cwd / PROJECT_FILE
    file.write_text(file.read_text().replace("ann/words@1", "ann/other@1"))
    assert "differs from its reference" in bob.error("sync")["message"]
    assert "ann/other" not in (bob.cwd / "symbolon.lock").read_text()


def test_a_pass_that_compared_outranks_more_passes_that_do_not_say(ann, bob, team):
    first, second = offer(ann, "ann/alpha", variant(1)), offer(ann, "ann/beta", variant(2))
    old, older, new = new_auditor(), new_auditor(), new_auditor()
    statement = statement_about(first, team)
    del statement["predicate"]["symbolon"]["compared"]
    plant(team, first, *((each.key, signed_by(each.private, statement)) for each in (old, older)))
    plant(team, second, (new.key, signed_by(new.private, statement_about(second, team))))
    trust(bob, old, older, new)
    assert bob.result("add", CONTRACT, "--use", "trusted")["used"][0]["pin"]["alias"] == "ann/beta@1"
    assert [each["verdict"] for each in bob.result("impls", CONTRACT)["offers"]] == ["FACT", "FACT"]
    policy = bob.cwd / "policy.toml"
    policy.write_text(f"require-comparison = true\n{policy.read_text()}")
    assert [each["verdict"] for each in bob.result("impls", CONTRACT)["offers"]] == ["UNKNOWN", "FACT"]


def test_an_unfinished_run_is_never_signed_offered_pinned_or_accepted(ann, bob, team, monkeypatch):
    offer(ann)
    bind(bob, REFERENCE)
    ann.publish("acme/words@2")
    folder = implementation(ann, source=variant("other"))

    def run_out_of_time(self, outcome):
        raise UnfinishedError("the time ran out")

    monkeypatch.setattr(Comparison, "_require_finished", run_out_of_time)
    before = [snapshot(each) for each in (team, ann.cwd, bob.cwd)]
    for user, *command in (
        (ann, "attest", CONTRACT, folder, "--out", "a.json"),
        (ann, "attest", CONTRACT, "ann/words", "--publish"),
        (ann, "offer", folder, "--as", "ann/more", "--index", "team"),
        (bob, "add", CONTRACT, "--use", "ann/words"),
        (bob, "build", "--accept"),
        (bob, "update", "--dry-run", "--check"),
    ):
        assert user.error(*command, status=5)["code"] == "unfinished", command
    assert [snapshot(each) for each in (team, ann.cwd, bob.cwd)] == before
    assert bob.result("build", "--junit", "r.xml", status=5)["contracts"][0]["status"] == "unfinished"
    report = ElementTree.parse(bob.cwd / "r.xml").getroot()
    assert [report.get(name) for name in ("tests", "failures", "errors")] == ["5", "0", "1"]


def test_a_folder_with_an_offers_files_is_not_attested_without_a_sandbox(ann):
    offer(ann)
    error = ann.error("attest", CONTRACT, "ann-words", "--publish", "--no-sandbox", status=5)
    assert "runs only in a sandbox" in error["message"]


def test_code_outside_the_project_needs_consent_in_a_clone(ann, bob, tmp_path):
    outside = write_files(tmp_path / "other", {"words.py": REFERENCE, "pyproject.toml": ""})
    bob("add", CONTRACT, "--impl", outside / "words.py")
    bob("build", "-k", "examples")
    bob("allow", "--revoke")
    error = bob.error("build")
    assert (error["code"], str(outside) in error["message"]) == ("consent_needed", True)
