"""`impls`, also where the index is not to be believed."""

import json

import pytest

from symbolon_registry.artifacts.names import Digest
from symbolon_registry.evidence import published
from symbolon_registry.index import layout
from symbolon_registry.offers import judging
from symbolon_registry.ops import impls
from tests.offers.publishers import (
    CONTRACT,
    implementation,
    new_key,
    offer,
    plant,
    signed_by,
    statement_about,
    write_policy,
)
from tests.support import REFERENCE, write_files

pytestmark = pytest.mark.shared_verdicts


@pytest.fixture
def offered(ann):
    return offer(ann)


@pytest.fixture
def statement(offered, team):
    return statement_about(offered, team)


@pytest.fixture
def carol():
    """A key that signs without running anything."""
    key = new_key()
    key.key = key.public.id
    return key


def judged(user, *trusted, settings=""):
    policy = write_policy(user, *trusted, settings=settings)
    (only,) = user.result("impls", CONTRACT, "--policy", policy)["offers"]
    return only


def test_an_offer_is_shown_with_what_its_manifest_says(ann, bob):
    folder = implementation(ann)
    with (folder / "symbolon-impl.toml").open("a") as manifest:
        manifest.write('[generator]\nmodel = "m-1\\u001b[2J"\n')
    ann("offer", folder, "--as", "acme/quick")
    (shown,) = bob.result("impls", CONTRACT)["offers"]
    assert (shown["language"], shown["license"], shown["packages"]) == ("python", "MIT", [])
    assert (shown["generator"], shown["verdict"]) == ("m-1\x1b[2J", None)
    text = bob("impls", CONTRACT).stdout
    assert f"{ann.key[:20]} (unknown)" in text
    assert "\x1b" not in text


def test_only_trusted_keys_count(ann, bob, offered):
    assert judged(bob, ann)["verdict"] == "FACT"
    assert judged(bob, ann, bob, settings="min-independent-sources = 2")["verdict"] == "UNKNOWN"
    alone = judged(bob, bob)
    (said,) = alone["attestations"]
    assert (alone["verdict"], said["trusted"], said["counted"]) == ("UNKNOWN", False, False)


def test_the_projects_policy_judges_unless_another_is_named(ann, bob, offered):
    write_files(bob.cwd, {"symbolon-project.toml": 'contracts = []\npolicy = "policy.toml"\n'})
    write_policy(bob, ann)
    assert bob.result("impls", CONTRACT)["offers"][0]["verdict"] == "FACT"
    assert bob.result("impls", CONTRACT, "--policy", write_policy(ann, bob))["offers"][0]["verdict"] != "FACT"


def test_a_failure_refutes_only_if_its_key_is_trusted(ann, bob, carol, team, offered, statement):
    plant(team, offered, (carol.key, signed_by(carol, statement, failure="it gave 3 for 'a b'")))
    verdicts = [judged(bob, *trusted)["verdict"] for trusted in ([ann], [carol], [ann, carol])]
    assert verdicts == ["FACT", "REFUTED", "CONFLICT"]
    assert "it gave 3 for 'a b'" in bob("impls", CONTRACT).stdout


def test_a_forged_signature_is_passed_over_with_a_note(bob, carol, team, offered, statement):
    envelope = json.loads(signed_by(carol, statement))
    envelope["signatures"][0]["sig"] = json.loads(signed_by(new_key(), statement))["signatures"][0]["sig"]
    plant(team, offered, (carol.key, json.dumps(envelope).encode()), (carol.key, b"not JSON"))
    result = judged(bob, carol)
    assert (result["verdict"], len(result["attestations"]), len(result["notes"])) == ("UNKNOWN", 1, 2)
    assert any("signature" in note for note in result["notes"])


def test_being_listed_under_a_trusted_key_does_not_make_evidence_trusted(
    bob, carol, team, offered, statement
):
    plant(team, offered, (carol.key, signed_by(new_key(), statement)))
    assert judged(bob, carol)["verdict"] == "UNKNOWN"


def test_an_attestation_about_other_code_is_passed_over_with_a_note(bob, carol, team, offered, statement):
    statement["subject"][0]["digest"]["sha256"] = "0" * 64
    plant(team, offered, (carol.key, signed_by(carol, statement)))
    result = judged(bob, carol)
    assert result["verdict"] == "UNKNOWN"
    assert "about other digests" in result["notes"][0]


@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_text("{}")])
def test_a_trusted_attestation_that_is_lost_bars_a_fact(ann, bob, carol, team, offered, statement, damage):
    plant(team, offered, (carol.key, content := signed_by(carol, statement, failure="wrong")))
    damage(team / layout.attestation_path(Digest.of(content)))
    result = judged(bob, ann, carol)
    assert (result["verdict"], len(result["notes"])) == ("UNKNOWN", 1)


def test_a_flood_hides_no_trusted_failure(ann, bob, carol, team, offered, statement, monkeypatch):
    monkeypatch.setattr(impls, "MOST_UNKNOWN_READ", 10)
    flood = [(key.public.id, signed_by(key, statement)) for key in (new_key() for _ in range(40))]
    plant(team, offered, *flood[:20], (carol.key, signed_by(carol, statement, failure="wrong")), *flood[20:])
    result = judged(bob, ann, carol)
    assert (result["verdict"], len(result["attestations"])) == ("CONFLICT", 12)
    assert result["notes"] == ["did not read 30 attestations by unknown keys, which count for nothing"]
    assert "and 5 more by unknown keys" in bob("impls", CONTRACT, "--policy", "policy.toml").stdout


@pytest.mark.parametrize("order", [1, -1])
def test_a_second_entry_under_a_wrong_key_hides_no_trusted_failure(
    ann, bob, carol, team, offered, statement, monkeypatch, order
):
    monkeypatch.setattr(impls, "MOST_UNKNOWN_READ", 0)
    failure = signed_by(carol, statement, failure="wrong")
    plant(team, offered, *[(new_key().public.id, failure), (carol.key, failure)][::order])
    assert judged(bob, ann, carol)["verdict"] == "CONFLICT"


def test_large_attestations_of_strangers_are_read_only_so_far(
    ann, bob, team, offered, statement, monkeypatch
):
    monkeypatch.setattr(judging, "ReadAllowance", lambda: published.ReadAllowance(100_000))
    keys = [new_key() for _ in range(30)]
    plant(team, offered, *((key.public.id, signed_by(key, statement, failure="x" * 90_000)) for key in keys))
    result = judged(bob, ann)
    assert result["verdict"] == "FACT"
    assert 2 <= len(result["attestations"]) < 20
    assert (
        max(len(text) for said in result["attestations"] for text in [*said["failures"].values(), ""]) == 1000
    )


def test_one_damaged_list_of_evidence_spoils_only_its_own_offer(ann, bob, team, offered):
    offer(ann, "ann/other", REFERENCE + "# other\n")
    (team / layout.evidence_path(Digest(offered["implementation"]))).write_text("{")
    other, damaged = bob.result("impls", CONTRACT, "--policy", write_policy(bob, ann))["offers"]
    assert (other["verdict"], damaged["verdict"]) == ("FACT", "UNKNOWN")
    assert damaged["notes"][0].startswith("its evidence cannot be read")


def test_an_index_cannot_use_a_namespace_that_resolves_elsewhere(ann, bob):
    offer(ann, "acme/words", index=str(ann.cwd / "other"))
    bob("index", "add", "other", ann.cwd / "other")
    answer = bob.json("impls", CONTRACT)
    assert answer["result"]["offers"] == []
    assert "passed over" in answer["warnings"][0]


def test_a_name_that_two_indexes_use_is_listed_twice_and_must_be_told_apart(ann, bob, offered):
    offer(ann, source=REFERENCE + "# other\n", index=str(ann.cwd / "other"))
    bob("index", "add", "other", ann.cwd / "other")
    assert [each["index"] for each in bob.result("impls", CONTRACT)["offers"]] == ["other", "team"]
    assert bob.error("attest", CONTRACT, "ann/words", "--publish")["code"] == "ambiguous_offer"


def test_an_offer_that_lacks_the_signature_its_index_demands_has_a_note(ann, bob, offered):
    offer(bob, "bob/words")
    with (bob.home / "config.toml").open("a") as config:
        config.write(f'keys = ["{ann.key}"]\n')
    anns, bobs = bob.result("impls", CONTRACT)["offers"]
    assert anns["notes"] == []
    assert "demands one of its `keys`" in bobs["notes"][0]
