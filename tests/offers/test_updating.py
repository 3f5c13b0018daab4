"""`outdated` and `update` with a pinned offer: a pin moves only to an offer that has just passed."""

import json

import pytest

from tests.index.logs import without_log
from tests.offers.consumers import (
    DIFFERENT,
    WRONG,
    add_evidence,
    new_auditor,
    offer_of,
    offer_untested,
    trust,
    use,
    variant,
)
from tests.offers.publishers import CONTRACT, offer, write_policy
from tests.support import REFERENCE, snapshot, write_files

pytestmark = [pytest.mark.shared_verdicts, pytest.mark.usefixtures("sandbox")]

NEXT = "acme/words@2"


@pytest.fixture
def first(ann, bob):
    """The result of offering ann/words@1, which bob's project uses."""
    offered = offer(ann)
    use(bob)
    return offered


def outdated(user):
    return [(each["alias"], each["newest"], each["yanked"]) for each in user.result("outdated")["offers"]]


def test_update_tests_a_newer_offer_and_then_moves_to_it(ann, bob, first):
    assert (outdated(bob), bob.result("update")["offers"]) == ([], [])
    offer(ann, "ann/other", variant("other"))
    second = offer(ann, source=variant("second"))["implementation"]
    assert outdated(bob) == [("ann/words@1", "ann/words@2", None)]
    before = snapshot(bob.cwd)
    assert "Would update ann/words@1 to ann/words@2" in bob("update", "--dry-run", "--check").stdout
    assert snapshot(bob.cwd) == before
    (move,) = bob.result("update", "acme/words")["offers"]
    assert (move["old"]["alias"], len(move["new"]["checks"])) == ("ann/words@1", 4)
    assert offer_of(bob)["digest"] == second
    bob("sync", "--locked")


@pytest.mark.parametrize(("source", "flags"), [(WRONG, []), (DIFFERENT, [])], ids=["wrong", "different"])
def test_a_newer_offer_that_fails_leaves_the_pin(ann, bob, team, first, source, flags):
    offer_untested(ann, team, "ann/words", source)
    before = snapshot(bob.cwd)
    document = bob.json("update", *flags, status=1)
    assert document["error"]["code"] == "implementation_failed"
    assert [each["alias"] for each in document["result"]["held"]] == ["ann/words@1"]
    assert snapshot(bob.cwd) == before


def test_a_yanked_offer_is_reported_and_left_even_for_an_older_one(ann, bob, first):
    offer(ann, source=variant("second"))
    bob("update")
    ann("yank", "ann/words@2", "--for", CONTRACT, "--reason", "slow")
    assert outdated(bob) == [("ann/words@2", "ann/words@1", "slow")]
    assert bob.error("outdated", "--deny-yanked")["code"] == "yanked"
    bob("update")
    assert offer_of(bob)["alias"] == "ann/words@1"
    ann("yank", "ann/words@1", "--for", CONTRACT, "--reason", "slow")
    assert "ann/words@1 is yanked, and stays" in bob("update").stderr


def test_outdated_reports_a_later_refutation_by_a_trusted_key_only(ann, bob, team, first):
    trust(bob, ann, auditor := new_auditor())
    add_evidence(new_auditor(), team, first, failure="a stranger's word")
    assert outdated(bob) == []
    add_evidence(auditor, team, first, failure="it miscounts tabs")
    (reported,) = bob.result("outdated")["offers"]
    assert (reported["verdict"], [each["key"] for each in reported["refutations"]]) == (
        "CONFLICT",
        [auditor.key],
    )
    assert "it miscounts tabs" in bob("outdated").stdout
    assert bob.error("outdated", "--deny-yanked")["code"] == "not_established"


def test_an_offer_that_was_chosen_as_trusted_is_followed_only_by_a_trusted_one(ann, bob, team):
    add_evidence(auditor := new_auditor(), team, offer(ann))
    trust(bob, auditor)
    use(bob, "trusted")
    second = offer(ann, source=variant("second"))
    assert "newer than ann/words@1 is passed over: ann/words@2 is UNKNOWN" in bob("update").stderr
    assert offer_of(bob)["alias"] == "ann/words@1"
    add_evidence(auditor, team, second)
    (move,) = bob.result("update")["offers"]
    assert (move["new"]["pin"]["alias"], move["new"]["trusted"]) == ("ann/words@2", True)


def test_many_newer_offers_that_are_passed_over_make_one_warning(ann, bob, team):
    offer(ann)
    trust(bob, ann)
    use(bob, "trusted")
    for number in range(5):
        offer_untested(ann, team, "ann/words", variant(number))
    (warning,) = bob.json("outdated")["warnings"]
    assert warning.startswith("what is newer than ann/words@1 is passed over: ann/words@6 is UNKNOWN")
    assert warning.endswith("and 2 more")


def test_a_contract_moves_only_with_an_offer_for_its_new_version(ann, bob, team, first):
    ann.publish(NEXT)
    before = snapshot(bob.cwd)
    error = bob.error("update")
    assert "no offer ann/words can be used for acme/words@2" in error["message"]
    assert "symbolon add acme/words@2 --use NAME" in error["hint"]
    assert "Held: acme/words@1 stays" in bob("update", "--dry-run").stdout
    bob("update", "--dry-run", "--check", status=1)
    offer_untested(ann, team, "ann/words", WRONG, NEXT)
    assert bob.error("update")["code"] == "implementation_failed"
    assert snapshot(bob.cwd) == before
    right = offer_untested(ann, team, "ann/words", REFERENCE, NEXT)
    bob("update")
    assert (list(bob.pins()), offer_of(bob)["digest"]) == ([NEXT], right)
    assert bob.result("build")["contracts"][0]["implementation"] == "ann/words@2"


def test_to_add_another_version_needs_an_offer_for_it_or_other_code(ann, bob, team, first):
    ann.publish(NEXT)
    before = snapshot(bob.cwd)
    assert "which was made for another version" in bob.error("add", NEXT)["message"]
    assert bob.result("add", CONTRACT)["used"] == []
    assert snapshot(bob.cwd) == before
    right = offer_untested(ann, team, "ann/words", REFERENCE, NEXT)
    assert [each["pin"]["digest"] for each in bob.result("add", NEXT)["used"]] == [right]
    write_files(bob.cwd, {"words.py": REFERENCE})
    assert bob.result("add", CONTRACT, "--impl", "words.py")["offers"]["pins"] == []


def test_a_name_without_a_number_does_not_step_back_when_the_index_loses_the_pin(ann, team, sandbox):
    offer(ann)
    offer(ann, source=f"{REFERENCE}# again")
    ann("add", CONTRACT, "--use", "ann/words")
    listing = json.loads((path := next(team.glob("offers/*/*.json"))).read_text())
    path.write_text(json.dumps(listing | {"offers": listing["offers"][:1]}))
    assert ann.error("add", CONTRACT, "--use", "ann/words")["code"] == "lost_history"
    without_log(team, ann)
    assert "no longer has ann/words@2" in ann.error("add", CONTRACT, "--use", "ann/words")["message"]


def test_the_best_offer_is_not_chosen_while_an_index_is_away(ann, sandbox):
    offer(ann)
    write_policy(ann, ann)
    write_files(
        ann.cwd, {"symbolon-project.toml": 'policy = "policy.toml"\n[indexes.corp]\nurl = "./away"\n'}
    )
    assert "`corp`" in ann.error("add", CONTRACT, "--use", "trusted")["message"]
