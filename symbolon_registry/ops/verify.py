"""`verify`: check attestations, one by one or together under a policy."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from symbolon_registry.admission import Admission
from symbolon_registry.artifacts.implementations import pack_implementation
from symbolon_registry.artifacts.names import Digest, Ref
from symbolon_registry.engine.grants import Access
from symbolon_registry.engine.implementation import Calling
from symbolon_registry.engine.lazy import LazyEngine
from symbolon_registry.evidence import verifying
from symbolon_registry.evidence.policy import Claim, PolicyReceipt, decide
from symbolon_registry.evidence.policy_file import key_named, read_policy
from symbolon_registry.evidence.snapshots import implementation_digest
from symbolon_registry.evidence.verifying import Verified
from symbolon_registry.project.folder import ProjectFolder
from symbolon_registry.resolve import Located
from symbolon_registry.resolve.revocations import Revocations
from symbolon_registry.running.isolated import run_snapshot
from symbolon_registry.support.errors import SymbolonError
from symbolon_registry.support.strict_json import NOT_IN_JSON


@dataclass(frozen=True)
class VerifyResult:
    attestations: list[Verified]
    """Without `--policy`: one for each file that was given."""

    @property
    def error(self) -> SymbolonError | None:
        return verifying.overall_error(self.attestations)


@dataclass(frozen=True)
class PolicyResult(PolicyReceipt):
    paths: dict[Digest, Path] = field(metadata=NOT_IN_JSON)
    """The file that each attestation was read from. The receipt itself names none."""


def verify(
    project: ProjectFolder,
    admission: Admission,
    engine: LazyEngine,
    files: Sequence[Path],
    trust: Sequence[str],
    contract: Ref | None,
    folder: Path | None,
    rerun: Access | None,
    asked: Calling,
) -> VerifyResult:
    """Judge each file against the trusted keys, and against `contract` and `folder` where they are named.

    With both of those and `rerun`, the spec is run here too, and every check must have the same outcome.
    The code is called as the attestation says, unless the user has `asked` otherwise.
    """
    evidence, trusted = verifying.read_evidence(files), {key_named(key, Path()) for key in trust}
    located = project.locate(contract) if contract else None
    claim = _claim(located, folder, evidence)

    @cache
    def outcomes(calling: Calling) -> dict[str, bool] | None:
        if not (rerun and located and folder):
            return None
        calling = calling.overridden_by(asked)
        return run_snapshot(project, admission, engine, located, folder, calling, rerun).outcomes()

    def judge(each: verifying.Evidence) -> Verified:
        said = each.content
        calling = Calling() if isinstance(said, str) or not claim.covers(said) else said.calling
        return verifying.judge(each, trusted, claim, outcomes(calling))

    return VerifyResult([*map(judge, evidence)])


def apply_policy(
    project: ProjectFolder,
    files: Sequence[Path],
    policy: Path,
    contract: Ref | None,
    folder: Path | None,
    at: datetime | None,
) -> PolicyResult:
    """Decide over all the files by the policy, as of `at` or else now."""
    evidence = sorted(verifying.read_evidence(files), key=lambda each: each.path)
    claim = _claim(project.locate(contract) if contract else None, folder, evidence)
    contents = {each.digest: each.content for each in evidence}
    rules = read_policy(policy)
    in_force = Revocations(project.resolver.indexes).applied_to(contents, rules.keys)
    receipt = decide(rules, claim, in_force, at or datetime.now(UTC), looks_back=bool(at))
    return PolicyResult(**vars(receipt), paths={each.digest: each.path for each in evidence})


def _claim(contract: Located | None, folder: Path | None, evidence: Sequence[verifying.Evidence]) -> Claim:
    return Claim(
        contract.archive.digest if contract else None, _digest_meant(folder, evidence) if folder else None
    )


def _digest_meant(folder: Path, evidence: Sequence[verifying.Evidence]) -> Digest:
    """Return the folder's digest, or that of its offer if the evidence is only about that.

    The two differ where a binary file holds CR LF, which only an offer's digest covers.
    """
    plain = implementation_digest(folder)
    attested = {each.content.implementation for each in evidence if not isinstance(each.content, str)}
    with suppress(SymbolonError):  # A folder that cannot be packed was never offered.
        if plain not in attested and (packed := pack_implementation(folder).digest) in attested:
            return packed
    return plain
