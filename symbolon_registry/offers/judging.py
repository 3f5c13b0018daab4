"""Reads the evidence about offers, and says what a policy makes of each."""

from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from symbolon_registry.artifacts.names import Alias, Digest, KeyId
from symbolon_registry.evidence.attestations import Attestation
from symbolon_registry.evidence.policy import Conclusion, Policy, PolicyReceipt
from symbolon_registry.evidence.published import ReadAllowance, read_published
from symbolon_registry.resolve import Indexes
from symbolon_registry.resolve.offers import FoundOffer
from symbolon_registry.resolve.revocations import Revocations
from symbolon_registry.support.errors import SymbolonError
from symbolon_registry.support.parallel import in_parallel
from symbolon_registry.support.strict_json import NOT_IN_JSON
from symbolon_registry.support.times import timestamp


@dataclass(frozen=True)
class Testimony:
    """One well-signed attestation about an offer."""

    key: KeyId
    """Who signed it."""
    trusted: bool
    """Whether the policy names that key. An unknown key counts for nothing."""
    counted: bool
    """Whether it counts towards the verdict. A trusted one may be too old."""
    reason: str
    """Why it counts or not."""
    passed: bool
    """Whether every check passed."""
    finished: str
    """When the test ended, by the signer's clock."""
    failures: dict[str, str]
    """For the checks that failed, the counterexample or the reason. Of an unknown key, only the first."""
    compared: int
    """On how many inputs it was compared with the reference. 0 if it was not, or does not say."""


@dataclass(frozen=True)
class JudgedOffer:
    """An offer with its evidence. Its language, licence, packages and generator are its publisher's word."""

    offer: Alias
    """Its name and number, as `add --use` takes them."""
    digest: Digest
    """The digest of its files."""
    index: str
    """The name of the index that has it."""
    published: str
    """When the index took it."""
    language: str
    """`python`, `javascript` or `command`."""
    license: str
    """The licence that its manifest names."""
    packages: list[str]
    """What its requirements.lock pins."""
    generator: str | None
    """The model that wrote it, if its manifest names one."""
    yanked: str | None
    """The reason, if it was withdrawn."""
    verdict: Conclusion | None
    """The policy's verdict. None without a policy."""
    reason: str | None
    """Why that is the verdict."""
    attestations: list[Testimony]
    """Oldest first."""
    notes: list[str]
    """What was passed over or could not be read, and why `add --use` would refuse it."""
    found: FoundOffer = field(metadata=NOT_IN_JSON)
    receipt: PolicyReceipt | None = field(metadata=NOT_IN_JSON)
    """None without a policy, or if the evidence could not be read."""


def judge_offers(
    indexes: Indexes, offers: list[FoundOffer], policy: Policy | None, *, most_unknown: int
) -> list[JudgedOffer]:
    """Read and weigh each offer's evidence. The offers share the `most_unknown` reads of unknown keys."""
    share, allowance, now = most_unknown // max(len(offers), 1), ReadAllowance(), datetime.now(UTC)
    ordered = sorted(offers, key=lambda each: (each.offer.alias.order(), each.route.name))
    revocations = Revocations(indexes)
    return in_parallel(lambda found: _judge(found, policy, revocations, now, share, allowance), ordered)


def _judge(
    found: FoundOffer,
    policy: Policy | None,
    revocations: Revocations,
    now: datetime,
    most_unknown: int,
    allowance: ReadAllowance,
) -> JudgedOffer:
    offer, rules = found.offer, policy or Policy({})
    notes, testimonies, receipt = [], [], None
    try:
        found.require_signed()
    except SymbolonError as error:
        notes.append(error.message)
    try:
        evidence = read_published(
            found.held_by, found.contract, offer.digest, rules.keys, most_unknown=most_unknown,
            allowance=allowance,
        )  # fmt: skip
        evidence = replace(evidence, files=revocations.applied_to(evidence.files, rules.keys, found.route))
    except SymbolonError as error:
        notes.append(f"its evidence cannot be read: {error.message}")
    else:
        receipt = evidence.decide(rules, now)
        weighed = {each.file: each for each in receipt.attestations}
        testimonies = [
            _testimony(each, each.key in rules.keys, weighed[file].counted, weighed[file].reason)
            for file, each in evidence.files.items()
            if isinstance(each, Attestation)
        ]
        notes += _notes_on(evidence.passed_over, evidence.unread)
    verdict: Conclusion = receipt.verdict if receipt else "UNKNOWN"
    reason = receipt.reason if receipt else "its evidence cannot be read"
    return JudgedOffer(
        offer=offer.alias,
        digest=offer.digest,
        index=found.route.name,
        published=offer.published,
        language=offer.language,
        license=offer.license,
        packages=offer.packages,
        generator=offer.generator,
        yanked=offer.yanked,
        verdict=verdict if policy else None,
        reason=reason if policy else None,
        attestations=testimonies,
        notes=notes,
        found=found,
        receipt=receipt if policy else None,
    )


def _testimony(said: Attestation, trusted: bool, counted: bool, reason: str) -> Testimony:
    finished = timestamp(said.finished)
    return Testimony(
        said.key, trusted, counted, reason, said.passed, finished, dict(said.failures), said.compared
    )


_MOST_REASONS = 5


def _notes_on(passed_over: list[str], unread: int) -> list[str]:
    """Say what was left out, in a few lines however much it was."""
    common = Counter(passed_over).most_common(_MOST_REASONS)
    notes = [f"passed over {_attestations(number)}: {reason}" for reason, number in common]
    if rest := len(passed_over) - sum(number for _, number in common):
        notes.append(f"passed over {_attestations(rest)} for other reasons")
    if unread:
        notes.append(f"did not read {_attestations(unread)} by unknown keys, which count for nothing")
    return notes


def _attestations(number: int) -> str:
    return "1 attestation" if number == 1 else f"{number:,} attestations"
