"""A backup holds the offers of the `local` index, and a restore merges them with those that are there."""

import pytest

from symbolon_registry.index import layout
from tests.offers.consumers import variant
from tests.offers.publishers import CONTRACT, offer
from tests.support import flip_a_bit

pytestmark = [pytest.mark.shared_verdicts, pytest.mark.usefixtures("sandbox")]


def with_contract(user):
    user.key = user.result("keygen")["key_id"]
    user.publish()
    return user


def offers_at(user):
    listed = user.result("impls", CONTRACT)["offers"]
    return {
        each["offer"]: (each["digest"], {said["key"] for said in each["attestations"]}) for each in listed
    }


def test_offers_and_evidence_come_back_in_an_empty_home(tmp_path, new_user):
    ann, file = with_contract(new_user("ann")), tmp_path / "home.backup"
    digest = offer(ann, index="local")["implementation"]
    ann("backup", "create", file)
    restored = new_user("restored")
    restored("backup", "restore", file)
    assert offers_at(restored) == {"ann/words@1": (digest, {ann.key})}
    assert "pinned from the `local` index" in restored("add", CONTRACT, "--use", "ann/words").stderr
    assert restored.result("backup", "restore", file)["restored"] == 0


def test_a_restore_merges_offers_and_evidence_and_changes_none(tmp_path, new_user):
    ann, bob, file = with_contract(new_user("ann")), with_contract(new_user("bob")), tmp_path / "home.backup"
    shared = offer(ann, "ann/shared", index="local")["implementation"]
    offer(bob, "ann/shared", index="local")
    offer(ann, "ann/taken", variant("ann's"), index="local")
    taken = offer(bob, "ann/taken", variant("bob's"), index="local")["implementation"]
    only = offer(ann, "ann/only", variant("only"), index="local")["implementation"]
    ann("backup", "create", file)
    (conflict,) = bob.result("backup", "restore", file, status=1)["conflicts"]
    assert conflict.startswith("the offer ann/taken@1 for sha256:")
    assert offers_at(bob) == {
        "ann/only@1": (only, {ann.key}),
        "ann/shared@1": (shared, {ann.key, bob.key}),
        "ann/taken@1": (taken, {bob.key}),
    }


def test_a_damaged_attestation_is_left_out(tmp_path, symbolon):
    offer(with_contract(symbolon), index="local")
    (attestation,) = (symbolon.home / "local" / layout.ATTESTATIONS).iterdir()
    flip_a_bit(attestation)
    (warning,) = symbolon.json("backup", "create", tmp_path / "home.backup", status=1)["warnings"]
    assert attestation.name in warning
    symbolon("backup", "verify", tmp_path / "home.backup")
