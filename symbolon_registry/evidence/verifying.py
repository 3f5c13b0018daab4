"""Reads attestation files and judges each by itself. Only a pass by a trusted key is a success."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from symbolon_registry.artifacts.names import Alias, Digest, KeyId
from symbolon_registry.engine.report import COMPARISON
from symbolon_registry.evidence.attestations import (
    MAX_EVIDENCE_BYTES,
    MAX_EVIDENCE_FILES,
    Attestation,
    InvalidEvidenceError,
)
from symbolon_registry.evidence.policy import Claim
from symbolon_registry.support.errors import LimitError, NewerFormatError, SymbolonError
from symbolon_registry.support.times import exact_timestamp


class NotVerifiedError(SymbolonError):
    """An attestation is not a trusted pass."""

    code = "not_verified"
    hint = "only a pass by a key that you name with --trust, about the things that you name, is a success"


@dataclass(frozen=True)
class Evidence:
    """One file that was given as an attestation."""

    path: Path
    digest: Digest
    content: Attestation | str
    """The attestation, or the reason why the file holds none."""


@dataclass(frozen=True)
class Verified:
    """What `verify` reports about one file. The facts are None if it holds no attestation."""

    path: Path
    """The file."""
    ok: bool
    """It is a pass by a trusted key, about the things that were named."""
    problems: list[str] = field(default_factory=list)
    """Every reason why it is not `ok`."""
    key: KeyId | None = None
    """The key that signed. None if the file holds no attestation, as are the facts below."""
    trusted: bool = False
    """That key was named with `--trust`."""
    passed: bool | None = None
    """It says that the implementation passed."""
    alias: Alias | None = None
    """The contract that it is about."""
    contract: Digest | None = None
    """That contract's digest."""
    implementation: Digest | None = None
    """The digest of the implementation's folder."""
    finished: str | None = None
    """When the run ended, in RFC 3339."""
    confinement: str | None = None
    """How files and the network were confined in that run."""
    reproduced: bool | None = None
    """With `--rerun`: every check ended here as it did there. None if it was not run again."""
    called: str | None = None
    """The `--call` and `--raises` that it was tested with. None is the whole input, with no renaming."""
    compared: int | None = None
    """On how many inputs it was compared with the reference. 0 if it was not, or does not say."""


def read_evidence(paths: Sequence[Path]) -> list[Evidence]:
    """Read each file. A damaged one is no error here, but one in a newer format is."""
    if len(paths) > MAX_EVIDENCE_FILES:
        raise LimitError(f"{len(paths):,} files are more than the limit of {MAX_EVIDENCE_FILES:,} a call")
    return [_read(path) for path in paths]


def _read(path: Path) -> Evidence:
    with path.open("rb") as file:
        content = file.read(MAX_EVIDENCE_BYTES + 1)
    try:
        return Evidence(path, Digest.of(content), Attestation.opened(content))
    except (InvalidEvidenceError, LimitError) as error:
        return Evidence(path, Digest.of(content), error.message)
    except NewerFormatError as error:
        # It may attest a failure, so to pass over it would not be safe.
        raise NewerFormatError(f"{path}: {error.message}") from None


def judge(
    evidence: Evidence, trusted: Collection[KeyId], claim: Claim, rerun: Mapping[str, bool] | None
) -> Verified:
    """List every reason why an attestation does not establish `claim`.

    `rerun`, if given, says whether each check passed on this machine, and must agree with the attestation.
    """
    if isinstance(said := evidence.content, str):
        return Verified(evidence.path, False, [said])
    problems = []
    if said.key not in trusted:
        problems.append(f"its key is not trusted: {said.key}")
    if claim.contract not in (None, said.contract):
        problems.append(f"it is about the contract {said.contract}, not {claim.contract}")
    if claim.implementation not in (None, said.implementation):
        problems.append(f"it is about the implementation {said.implementation}, not {claim.implementation}")
    if not said.passed:
        problems.append("it attests that the implementation failed")
    reproduced = None
    if rerun is not None and claim.covers(said):
        problems += (differences := _differences(said.checks, rerun))
        reproduced = not differences
    return Verified(
        path=evidence.path,
        ok=not problems,
        problems=problems,
        key=said.key,
        trusted=said.key in trusted,
        passed=said.passed,
        alias=said.alias,
        contract=said.contract,
        implementation=said.implementation,
        finished=exact_timestamp(said.finished),
        confinement=said.confinement,
        reproduced=reproduced,
        called=" ".join(said.calling.flags()) or None,
        compared=said.compared,
    )


def overall_error(results: Sequence[Verified]) -> NotVerifiedError | None:
    """Return an error for the first file that is not verified, or None if all are."""
    failed = next((each for each in results if not each.ok), None)
    return NotVerifiedError(f"{failed.path}: {failed.problems[0]}") if failed else None


def _differences(attested: Mapping[str, bool], here: Mapping[str, bool]) -> list[str]:
    """Describe each check whose outcome here is not the attested one."""
    words = {True: "passed", False: "failed", None: "was not run"}

    def outcome(name: str, checks: Mapping[str, bool]) -> str:
        # The comparison is listed only where it failed.
        return "did not fail" if name == COMPARISON and name not in checks else words[checks.get(name)]

    return [
        f"{name} {outcome(name, attested)} there, and {outcome(name, here)} here"
        for name in {**attested, **here}
        if attested.get(name) != here.get(name)
    ]
