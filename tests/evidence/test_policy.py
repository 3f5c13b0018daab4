from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from symbolon_registry.artifacts.names import Alias, Digest, KeyId
from symbolon_registry.evidence.attestations import Attestation
from symbolon_registry.evidence.policy import Claim, Policy, decide, independent_sources
from symbolon_registry.support.strict_json import dump_json
from tests.support import REFERENCE, write_contract, write_files

NOW = datetime(2030, 1, 31, 12, tzinfo=UTC)
KEYS = [KeyId(f"ed25519:{digit * 64}") for digit in "012345"]
CLAIM = Claim(Digest.of(b"contract"), Digest.of(b"implementation"))


def said(key=0, passed=True, age=0, implementation=CLAIM.implementation):
    return Attestation(
        KEYS[key],
        Alias("a/b@1"),
        CLAIM.contract,
        implementation,
        passed,
        {},
        NOW - timedelta(seconds=age),
        "",
    )


def files(evidence):
    return {Digest.of(repr(each).encode()): each for each in evidence}


POLICY = Policy({KEYS[0]: [], KEYS[1]: ["x"], KEYS[2]: ["x"]}, min_independent_sources=2, max_age_seconds=60)


@pytest.mark.parametrize(
    ("evidence", "verdict"),
    [
        ([said(0), said(1)], "FACT"),
        ([said(0, age=60), said(1), said(5, passed=False), said(2, passed=False, age=61), "damaged"], "FACT"),
        ([said(0), said(0, age=1)], "UNKNOWN"),
        ([said(1), said(2)], "UNKNOWN"),
        ([said(0), said(5)], "UNKNOWN"),
        ([said(0), said(1, age=61)], "UNKNOWN"),
        ([said(0), said(1, age=-1)], "UNKNOWN"),
        ([said(0), said(1, implementation=Digest.of(b"other"))], "UNKNOWN"),
        ([said(0), said(1), said(2, passed=False, age=-5)], "CONFLICT"),
        (["damaged"], "UNKNOWN"),
        ([said(0, passed=False)], "REFUTED"),
        ([said(0), said(1), said(2, passed=False)], "CONFLICT"),
    ],
)
def test_the_verdict(evidence, verdict):
    for claim in (CLAIM, Claim()):
        assert decide(POLICY, claim, files(evidence), NOW).verdict == verdict


def test_evidence_from_the_future_counts_only_if_the_policy_allows():
    lenient = Policy({KEYS[0]: []}, reject_future_evidence=False)
    assert decide(lenient, CLAIM, files([said(age=-1)]), NOW).verdict == "FACT"


def test_a_verdict_about_the_past_leaves_out_a_later_failure():
    evidence = files([said(0), said(1), said(2, passed=False, age=-5)])
    assert decide(POLICY, CLAIM, evidence, NOW, looks_back=True).verdict == "FACT"


labels = st.fixed_dictionaries(dict.fromkeys(KEYS, st.lists(st.sampled_from("wxyz"), max_size=2)))
signers = st.lists(st.sampled_from(KEYS))


@given(labels, signers)
def test_keys_are_one_source_exactly_when_a_chain_of_groups_joins_them(groups, keys):
    def reach(key):
        found = {key}
        for _ in KEYS:
            found |= {other for other in KEYS for one in found if set(groups[one]) & set(groups[other])}
        return frozenset(found & set(keys))

    assert set(map(frozenset, independent_sources(Policy(groups), keys))) == set(map(reach, keys))


@given(labels, signers, st.sampled_from(KEYS), st.sampled_from("vwxyz"))
def test_a_label_can_merge_sources_but_never_split_one(groups, keys, key, label):
    before = independent_sources(Policy(groups), keys)
    after = independent_sources(Policy(groups | {key: [*groups[key], label]}), keys)
    assert all(any(set(source) <= set(merged) for merged in after) for source in before)


@given(
    labels,
    st.lists(st.builds(said, st.integers(0, 5), st.booleans(), st.integers(-1, 2))),
    st.randoms(use_true_random=False),
)
def test_the_receipt_does_not_depend_on_the_order(groups, evidence, random):
    policy, shuffled = Policy(groups, 2, 1), random.sample(evidence * 2, 2 * len(evidence))
    assert dump_json(decide(policy, Claim(), files(evidence), NOW)) == dump_json(
        decide(policy, Claim(), files(shuffled), NOW)
    )


def test_a_receipt_replays_byte_for_byte(symbolon, new_user):
    contract = write_contract(symbolon.cwd)
    symbolon("impl-init", write_files(symbolon.cwd / "impl", {"impl.py": REFERENCE}), "--contract", contract)
    keys = []
    for name in "ab":
        keys.append((user := new_user(name)).result("keygen"))
        user("attest", contract, symbolon.cwd / "impl", "--out", symbolon.cwd / name)
    policy = 'min-independent-sources = 2\n[[trusted]]\nkey = "{key_id}"\ngroup = "ci"\n'.format(**keys[0])
    policy += '[[trusted]]\nkey = "{public_key}"\n'.format(**keys[1])
    write_files(
        symbolon.cwd,
        {"two": policy, "one": policy + 'group = " ci "', "typo": "max-age-second = 1\n" + policy},
    )

    replays = [
        ("a", "b", "--at", "2100-01-01T00:00:00Z"),
        ("b", "a", "--at", "2099-12-31T19:00:00.000-05:00"),
    ]
    for flags in (["--json"], []):
        (receipt,) = {symbolon("verify", *replay, "--policy", "two", *flags).stdout for replay in replays}
        assert "FACT" in receipt
    assert symbolon.result("verify", "a", "b", "--policy", "one", status=1)["verdict"] == "UNKNOWN"
    assert "did you mean `max-age-seconds`" in symbolon.error("verify", "a", "--policy", "typo")["message"]
    for time in ("2100-01-01T00:00:00", "2100-01-01", "2100-01-01T00:00:00-00:00", "2100-01-01T23:59:60Z"):
        assert (
            "with a zone"
            in symbolon.error("verify", "a", "--policy", "two", "--at", time, status=2)["message"]
        )
