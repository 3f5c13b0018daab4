"""Lets a vetting take over the outcome of each earlier job that has read nothing that changed since."""

import json
from dataclasses import dataclass, replace

from symbolon_registry.artifacts.archive import Archive
from symbolon_registry.engine.calls.drivers.driver import Caller
from symbolon_registry.engine.jobs.conversation import JobOutcome
from symbolon_registry.engine.jobs.job_run import JobRun
from symbolon_registry.engine.jobs.reuse.parts import ContractParts
from symbolon_registry.engine.protocol import CONSTANT_STUB, RAISING_STUB, Job, is_example, reader_of
from symbolon_registry.engine.report import Report
from symbolon_registry.store.cache import Cache


@dataclass(frozen=True)
class KeptJob:
    job: Job
    """With only the steps that were reached."""
    stopped_early: bool
    outcome: JobOutcome
    fingerprint: str
    """Of its subject, its examples and all else that it read."""

    def stands_for(self, job: Job) -> bool:
        """Whether `job` would take the same steps. What comes after a job's end makes no difference."""
        reached = self.job.steps
        return reached == (job.steps[: len(reached)] if self.stopped_early else job.steps)


@dataclass(frozen=True)
class KeptVetting:
    jobs: dict[str, KeptJob]


def _kept_vetting(data: object) -> KeptVetting:
    kept: KeptVetting = reader_of(KeptVetting).validate_python(data)
    return kept


def _key_of(parts: ContractParts, conditions: object) -> object:
    return [conditions, parts.shared]


def forget_findings(cache: Cache, archive: Archive, conditions: object) -> None:
    """Have the next vetting of this contract run every job."""
    cache.drop("findings", _key_of(ContractParts(archive.files), conditions))


class EarlierFindings:
    """Contracts that differ only in their examples and mutants share one entry."""

    def __init__(self, cache: Cache, archive: Archive, conditions: object) -> None:
        self._parts = ContractParts(archive.files)
        self._cache = cache
        self._key = _key_of(self._parts, conditions)
        kept = cache.get("findings", self._key, _kept_vetting)
        self._jobs = kept.jobs if kept else {}

    def run(self, run: JobRun, caller: Caller | None) -> JobOutcome:
        job, slot = run.job, _slot_of(run)
        if job.task == "inspect":  # It reads everything.
            return run.in_worker()
        if (kept := self._jobs.get(slot)) and self._still_holds(kept, run):
            run.budget.charge(kept.outcome.seconds)
            return _copy_of(kept.outcome)
        self._jobs.pop(slot, None)
        outcome = replace(run, assignment=replace(run.assignment, watch_reads=True)).in_worker()
        if (outcome.findings or outcome.inspection) and not outcome.spoiled:
            reached = replace(job, steps=job.steps[: max(0, len(outcome.findings) - 1)])
            fingerprint = self._fingerprint(reached, outcome)
            self._jobs[slot] = KeptJob(reached, reached != job, _copy_of(outcome), fingerprint)
        return outcome

    def save(self, report: Report, *, timed_out: bool) -> None:
        """Keep the jobs that a later vetting may take over.

        After a time-out none is kept. Reused jobs are charged the time that they once took, which may be what
        caused it, so the next vetting must measure them all again.
        """
        if timed_out:
            self._cache.drop("findings", self._key)
            return
        blamed = {problem.file for problem in report.problems}
        jobs = {
            slot: kept
            for slot, kept in self._jobs.items()
            if kept.job.subject in ("", RAISING_STUB, CONSTANT_STUB) or kept.job.subject in self._parts
            if report.ok or (kept.job.subject not in blamed and _is_uneventful(kept))
        }
        imports = [path for kept in jobs.values() for path in kept.outcome.imports]
        self._cache.put("findings", self._key, KeptVetting(jobs), imports=imports)

    def _still_holds(self, kept: KeptJob, run: JobRun) -> bool:
        """Its time still counts against the limit. A job that would now pass the limit has to show that."""
        if not kept.stands_for(run.job) or kept.outcome.seconds > run.budget.left:
            return False
        return kept.fingerprint == self._fingerprint(kept.job, kept.outcome)

    def _fingerprint(self, job: Job, outcome: JobOutcome) -> str:
        return self._parts.fingerprint([job.subject, *filter(is_example, job.steps), *outcome.reads])


def _slot_of(run: JobRun) -> str:
    """Name a job apart from its examples, so that the latest one takes the place of those before it."""
    job = replace(run.job, steps=[step for step in run.job.steps if not is_example(step)])
    return json.dumps([job, run.assignment.stale_schemas], default=vars)


def _copy_of(outcome: JobOutcome) -> JobOutcome:
    return replace(outcome, findings=list(outcome.findings))


def _is_uneventful(kept: KeptJob) -> bool:
    """Whether the job found only passes and ordinary kills. Anything else may be this machine's doing."""
    if kept.outcome.inspection and not kept.outcome.inspection.passed("properties"):
        return False
    usual = ("passed",) if kept.job.explain else ("passed", "unfinished", "failed")
    return all(each.status in usual and not each.death for each in kept.outcome.findings)
