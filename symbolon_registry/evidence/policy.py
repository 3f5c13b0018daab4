"""Decides from many attestations whether an implementation keeps a contract. No I/O and no clock."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from symbolon_registry.artifacts.names import Digest, KeyId
from symbolon_registry.evidence.attestations import Attestation
from symbolon_registry.support.errors import SymbolonError
from symbolon_registry.support.times import exact_timestamp

RECEIPT_FORMAT = "symbolon.policy-receipt/1"
Conclusion = Literal["FACT", "REFUTED", "CONFLICT", "UNKNOWN"]


class NotEstablishedError(SymbolonError):
    """A policy's verdict is not FACT."""

    code = "not_established"
    hint = "the receipt says why each attestation counted or not"


@dataclass(frozen=True)
class Policy:
    """Whose attestations count, how recent they must be, and how many independent ones are needed."""

    keys: Mapping[KeyId, Sequence[str]]
    """Each trusted key, with the groups that it is in."""
    min_independent_sources: int = 1
    """How many sources must have seen it pass. Keys that share a group are one source."""
    max_age_seconds: int | None = None
    """Older attestations do not count. None is no limit."""
    reject_future_evidence: bool = True
    """Passes that are dated after the time of the verdict do not count. With `--at`, nor do failures."""
    require_comparison: bool = False
    """A pass counts only if it says that the code was compared with the reference."""


@dataclass(frozen=True)
class Claim:
    """The claim that an implementation keeps a contract. A part that is None matches anything."""

    contract: Digest | None = None
    """The contract's digest. None matches any."""
    implementation: Digest | None = None
    """The implementation's digest. None matches any."""

    def covers(self, attestation: Attestation) -> bool:
        same_contract = self.contract in (None, attestation.contract)
        return same_contract and self.implementation in (None, attestation.implementation)


@dataclass(frozen=True)
class Weighed:
    """Whether one attestation file counted towards the verdict, and why."""

    file: Digest
    """The SHA-256 of the file's bytes."""
    counted: bool
    """It counted towards the verdict."""
    reason: str
    """Why it did, or did not."""
    key: KeyId | None = None
    """The key that signed. None if the file holds no attestation."""
    passed: bool | None = None
    """It says that the implementation passed. None if the file holds no attestation."""
    compared: int | None = None
    """On how many inputs it was compared with the reference. 0 if it was not, or does not say."""


@dataclass(frozen=True)
class PolicyReceipt:
    """A policy's verdict, with all that is needed to reach it again."""

    format: str
    """`symbolon.policy-receipt/1`. This is the result with `--policy`."""
    verdict: Conclusion
    """`FACT`: enough trusted passes. `REFUTED`: a trusted failure. `CONFLICT`: both. `UNKNOWN`: too
    little."""
    reason: str
    """The verdict's grounds, in words."""
    claim: Claim
    """What the verdict is about."""
    at: str
    """The time as of which it was reached, in RFC 3339."""
    policy: Policy
    """The policy that was applied."""
    sources: list[list[KeyId]]
    """The keys behind the passes that counted, one list for each independent source."""
    attestations: list[Weighed]
    """One for each file."""

    @property
    def comparing_sources(self) -> int:
        """How many of the sources also compared the code with the reference."""
        keys = {each.key for each in self.attestations if each.counted and each.passed and each.compared}
        return sum(not keys.isdisjoint(source) for source in self.sources)

    @property
    def error(self) -> NotEstablishedError | None:
        if self.verdict == "FACT":
            return None
        return NotEstablishedError(f"the verdict is {self.verdict}: {self.reason}")


def decide(
    policy: Policy,
    claim: Claim,
    evidence: Mapping[Digest, Attestation | str],
    at: datetime,
    *,
    looks_back: bool = False,
) -> PolicyReceipt:
    """Apply the policy as of the time `at`.

    Unless it `looks_back`, that is now. A failure with a later date has then happened all the same, and only
    its signer's clock is ahead.

    `evidence` maps each file's digest to its attestation, or to the reason why it holds none. A claim that is
    not fully named is completed from the trusted attestations, if they agree on it.
    """
    trusted = [
        each for each in evidence.values() if isinstance(each, Attestation) and each.key in policy.keys
    ]
    claims = {Claim(each.contract, each.implementation) for each in trusted if claim.covers(each)}
    if len(claims) == 1:
        (claim,) = claims
    weighed = [_weigh(policy, claim, file, evidence[file], at, looks_back) for file in sorted(evidence)]
    passing_keys = [each.key for each in weighed if each.counted and each.passed and each.key]
    sources = independent_sources(policy, passing_keys)
    has_failure = any(each.counted and not each.passed for each in weighed)
    tally = f"{len(sources)} of the {policy.min_independent_sources} independent sources needed saw it pass"
    verdict: Conclusion = "FACT" if len(sources) >= policy.min_independent_sources else "UNKNOWN"
    if has_failure and sources:
        verdict, tally = "CONFLICT", "trusted evidence has it both pass and fail"
    elif has_failure:
        verdict, tally = "REFUTED", "trusted evidence has it fail, and none has it pass"
    elif len(claims) > 1:
        tally = "the attestations are about different things; name the claim with --contract and --impl"
    return PolicyReceipt(RECEIPT_FORMAT, verdict, tally, claim, exact_timestamp(at), policy, sources, weighed)


def independent_sources(policy: Policy, keys: Iterable[KeyId]) -> list[list[KeyId]]:
    """Group `keys` into sources. Keys that share a group are one, even through a key that signed nothing."""
    parents: dict[tuple[str, str], tuple[str, str]] = {}

    def root(node: tuple[str, str]) -> tuple[str, str]:
        while (parent := parents.setdefault(node, node)) != node:
            parents[node] = parents[parent]
            node = parents[node]
        return node

    for key, groups in policy.keys.items():
        for group in groups:
            parents[root(("key", key))] = root(("group", group))
    sources: dict[tuple[str, str], list[KeyId]] = {}
    for key in sorted(set(keys)):
        sources.setdefault(root(("key", key)), []).append(key)
    return list(sources.values())


def _weigh(
    policy: Policy, claim: Claim, file: Digest, evidence: Attestation | str, at: datetime, looks_back: bool
) -> Weighed:
    """Decide whether one attestation counts. If it does not, give the first reason."""
    if isinstance(evidence, str):
        return Weighed(file, False, evidence)
    age, finished = (at - evidence.finished).total_seconds(), exact_timestamp(evidence.finished)
    counted, is_of_spec_alone = False, evidence.passed and not evidence.compared
    if evidence.key not in policy.keys:
        reason = "its key is not trusted"
    elif not claim.covers(evidence):
        reason = "it is about another contract or implementation"
    elif None in (claim.contract, claim.implementation):
        reason = "the claim is not named, and the attestations differ on it"
    elif policy.reject_future_evidence and age < 0 and (evidence.passed or looks_back):
        reason = f"it is from the future: {finished}"
    elif policy.max_age_seconds is not None and age > policy.max_age_seconds:
        reason = f"it is too old: {finished}"
    elif policy.require_comparison and is_of_spec_alone:
        reason = "it does not say that the code was compared with the reference"
    else:
        counted, reason = True, f"a trusted {'pass' if evidence.passed else 'failure'}, from {finished}"
        reason += ", of the spec alone" if is_of_spec_alone else ""
    return Weighed(file, counted, reason, evidence.key, evidence.passed, evidence.compared)
