"""Judges the checks that run contract code: numbers 3 to 9 of the format."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from symbolon_registry.contract.layout import PROPERTIES, REFERENCE
from symbolon_registry.contract.mutants import Mutant, mutant_files
from symbolon_registry.engine.judge.checks import judged, skipped
from symbolon_registry.engine.judge.counterexamples import explain
from symbolon_registry.engine.judge.inspection import INSPECTED_CHECKS
from symbolon_registry.engine.protocol import LOAD, Finding, Inspection, is_example
from symbolon_registry.engine.report import Check, KillRate
from symbolon_registry.support.errors import Problem


@dataclass(frozen=True)
class VettingFindings:
    """All that the workers found. A subject that could not be run has no findings."""

    files: Collection[str]
    inspection: Inspection
    reference: Sequence[Finding] = ()
    stubs: Mapping[str, Sequence[Finding]] = field(default_factory=dict)
    mutants: Mapping[str, Sequence[Finding]] = field(default_factory=dict)
    overruns: Sequence[Problem] = ()
    """What was running when the time ran out."""


@dataclass(frozen=True)
class Judgement:
    checks: list[Check]
    warnings: list[str]
    kill_rate: KillRate | None


def judge_vetting(found: VettingFindings) -> Judgement:
    reference = _judge_reference(found)
    mutants, kill_rate = _judge_mutants(found, trust_kills=reference.status != "failed")
    checks = [*_judge_parts(found), reference, _judge_vacuity(found), mutants]
    warnings = [*found.inspection.warnings, *_doubts_about_stubs(found)]
    warnings += (finding.warning for finding in found.reference if finding.warning)
    if reference.status != "failed":
        warnings += _doubts_about_kills(found)
    return Judgement(checks, warnings, kill_rate)


def _judge_parts(found: VettingFindings) -> Iterator[Check]:
    """The inspected checks. A property that was at fault in any run fails the check of properties."""
    inspection = found.inspection
    runs = (*found.stubs.values(), *found.mutants.values(), found.reference)
    faults = [each.problem for run in runs for each in run if each.status == "fault" and each.problem]
    counts = {"examples": len(inspection.examples), "properties": len(inspection.properties)}
    for name in INSPECTED_CHECKS:
        if name not in inspection.problems:
            yield skipped(name)
            continue
        problems = inspection.problems[name] + (faults if name == "properties" else [])
        yield judged(name, problems, f"{counts[name]:,}" if name in counts and not problems else "")


def _judge_reference(found: VettingFindings) -> Check:
    if REFERENCE not in found.files:
        return skipped("reference", "the contract has none")
    failures = [each for each in found.reference if each.status in ("failed", "inconclusive", "timeout")]
    if not failures and (not found.reference or found.overruns):
        return skipped("reference")
    return judged("reference", map(explain, failures))


def _judge_vacuity(found: VettingFindings) -> Check:
    problems, rejected = [], 0
    for stub, findings in found.stubs.items():
        decision = _decision(findings)
        if decision is None and not found.overruns:
            message = f"the properties are vacuous: all of them pass against {stub}"
            problems.append(Problem(message, PROPERTIES))
        elif obstacle := _obstacle(decision):
            problems.append(obstacle)
        rejected += any(finding.status == "failed" for finding in findings)
    return judged("vacuity", problems) if problems or rejected == 2 else skipped("vacuity")


def _judge_mutants(found: VettingFindings, *, trust_kills: bool) -> tuple[Check, KillRate | None]:
    """Where the reference fails too, a kill proves nothing, so it does not contradict SURVIVES."""
    if not (total := len(mutant_files(found.files))):
        return skipped("mutants", "the contract has none"), None
    problems = list(found.inspection.problems.get("mutants", ()))
    killed, survivors = 0, {}
    for mutant, decision in _decisions(found):
        if decision is None and mutant.survives:
            survivors[mutant.file] = mutant.survives
        elif decision is None and not found.overruns:
            advice = "add an example or a property that rejects it, or say why in SURVIVES"
            problems.append(Problem(f"survived ({mutant.concern}); {advice}", mutant.file))
        elif obstacle := _obstacle(decision):
            problems.append(obstacle)
        elif decision and decision.status == "failed":
            killed += 1
            if mutant.survives and trust_kills:
                cause = decision.problem or Problem(decision.step)
                message = f"is marked SURVIVES, but it is killed: {cause}"
                problems.append(replace(cause, message=message, file=mutant.file, line=None))
    if not problems and (killed + len(survivors) < total or found.overruns):
        return skipped("mutants"), None
    rate = KillRate(killed, total, survivors) if found.mutants else None
    return judged("mutants", problems, str(rate or "")), rate


def _doubts_about_stubs(found: VettingFindings) -> Iterable[str]:
    """With no reference, a stub may have been rejected by a mistake in the property."""
    if REFERENCE in found.files:
        return []
    rejections = (each for findings in found.stubs.values() for each in findings if each.status == "failed")
    return dict.fromkeys(each.warning for each in rejections if each.warning)


def _doubts_about_kills(found: VettingFindings) -> Iterator[str]:
    """A mutant that fails everything, or dies, may not show the mistake that it is meant to."""
    for mutant, decision in _decisions(found):
        if not decision or decision.status != "failed" or _obstacle(decision):
            continue
        statuses = [each.status for each in found.mutants[mutant.file] if is_example(each.step)]
        if statuses.count("failed") == len(found.inspection.examples):
            cause = decision.problem or Problem(decision.step)
            yield f"{mutant.file} passes no example, so it may simply be broken: {cause.actual or cause}"
        elif decision.death:
            yield f"{mutant.file} is killed because it {decision.death}, at {decision.step}"


def _decisions(found: VettingFindings) -> Iterator[tuple[Mutant, Finding | None]]:
    for mutant in found.inspection.mutants:
        if mutant.file in found.mutants:
            yield mutant, _decision(found.mutants[mutant.file])


def _decision(findings: Sequence[Finding]) -> Finding | None:
    """The finding that killed a subject or ended its run. None if it survived."""
    return next((finding for finding in findings if finding.is_decisive), None)


def _obstacle(decision: Finding | None) -> Problem | None:
    """The problem, if the subject was never really tried: it did not load, or the time ran out."""
    return decision.problem if decision and (decision.step == LOAD or decision.status == "timeout") else None
