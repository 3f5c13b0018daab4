"""`impls`: the offers for a contract, who attested them, and what a policy makes of that."""

from dataclasses import dataclass
from pathlib import Path

from symbolon_registry.artifacts.names import Alias, Digest, Ref
from symbolon_registry.evidence.policy_file import read_policy
from symbolon_registry.evidence.published import MOST_UNKNOWN_READ
from symbolon_registry.offers.judging import JudgedOffer, judge_offers
from symbolon_registry.offers.lookup import locate_contract
from symbolon_registry.project.folder import ProjectFolder
from symbolon_registry.resolve.offers import OfferFinder


@dataclass(frozen=True)
class ImplsResult:
    """The offers for one contract at all of your indexes, or at the one that you named."""

    alias: Alias
    """The contract."""
    contract: Digest
    """Its digest, under which the offers are kept."""
    policy: Path | None
    """The policy file that gave the verdicts."""
    offers: list[JudgedOffer]
    """In order of name and number."""


def impls(
    project: ProjectFolder, ref: Ref, policy_file: Path | None, index: str | None = None
) -> ImplsResult:
    """Without `policy_file`, the project's own policy judges, if it has one. No code is run."""
    policy_file = policy_file or (project.settings().policy if project.exists else None)
    policy = read_policy(policy_file) if policy_file else None
    route = project.resolver.routes.find(index) if index else None
    contract = locate_contract(project, ref, route)
    finder = OfferFinder(project.resolver.indexes, contract.alias, contract.archive.digest)
    offers = judge_offers(
        project.resolver.indexes,
        finder.at(route) if route else finder.everywhere(),
        policy,
        most_unknown=MOST_UNKNOWN_READ,
    )
    return ImplsResult(contract.alias, contract.archive.digest, policy_file, offers)
