"""One run of a contract's spec against an implementation."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from symbolon_registry.artifacts.archive import Archive
from symbolon_registry.contract.layout import REFERENCE
from symbolon_registry.engine.calls.drivers.driver import NewDriver
from symbolon_registry.engine.jobs import plan
from symbolon_registry.engine.jobs.execute import Executor, findings_of
from symbolon_registry.engine.jobs.selection import select
from symbolon_registry.engine.judge.implementation import judge_implementation
from symbolon_registry.engine.protocol import IMPLEMENTATION, Finding, Inspection, is_example
from symbolon_registry.engine.purpose import Purpose
from symbolon_registry.engine.report import COMPARISON, ImplementationReport
from symbolon_registry.engine.search.comparison import Comparison
from symbolon_registry.support.errors import CannotVetError


@dataclass
class SpecRun:
    executor: Executor
    archive: Archive
    driver: NewDriver
    purpose: Purpose
    warnings: list[str] = field(default_factory=list)

    def report(self, label: str, only: Sequence[str] | None = None) -> ImplementationReport:
        """Run the checks that the purpose selects, and of those `only` the ones named.

        The comparison follows a whole spec that passed. `only` may also name it, as `COMPARISON`.
        """
        found = self.executor.runnable_spec()
        steps = self._steps(found, only)
        findings = self._run(steps)
        self.warnings += (finding.warning for finding in findings if finding.warning)
        answers = {finding.step: self._ask_reference(finding) for finding in findings if finding.calls}
        checks = judge_implementation(steps, findings, answers, self.executor.settings.float_rel_tol)
        if self.purpose.stop_early and (failed := [each for each in checks if each.status == "failed"]):
            del checks[checks.index(failed[0]) + 1 :]
        alias = self.archive.identity.alias
        report = ImplementationReport(alias, self.archive.digest, label, checks, [])
        is_whole_spec = only is None and (not self.purpose.keyword or self._compares_alone)
        if report.ok and self._may_compare and (is_whole_spec or COMPARISON in (only or ())):
            report = self._compared(report, Comparison(self.executor, found, self.driver))
        return replace(report, warnings=list(dict.fromkeys(self.warnings)))

    @property
    def _may_compare(self) -> bool:
        return self.purpose.compares and REFERENCE in self.archive.files

    @property
    def _compares_alone(self) -> bool:
        names = (COMPARISON, f"{self.archive.identity.alias} {COMPARISON}")
        return self._may_compare and self.purpose.keyword in names

    def _compared(self, report: ImplementationReport, comparison: Comparison) -> ImplementationReport:
        """Add the comparison's result. It is listed as a check unless it passed."""
        result = comparison.run()
        checks = report.checks if result.check.status == "passed" else [*report.checks, result.check]
        return replace(report, checks=checks, differences=result.differences, compared=result.compared)

    def _steps(self, found: Inspection, only: Sequence[str] | None) -> list[str]:
        steps = found.examples + found.properties
        if self._compares_alone:
            return []
        if self.purpose.keyword:
            steps = select(self.archive, steps, self.purpose.keyword)
        chosen = set(steps if only is None else only)
        return [step for step in steps if step in chosen]

    def _run(self, steps: list[str]) -> list[Finding]:
        properties = [step for step in steps if not is_example(step)]
        jobs = plan.spec_jobs(IMPLEMENTATION, [*filter(is_example, steps)], properties)
        if self.purpose.stop_early:
            jobs = [replace(job, stop_early=True) for job in jobs]
            return findings_of(self.executor.submit_until_decided(jobs, self.driver))
        return findings_of(self.executor.submit_all(jobs, self.driver))

    def _ask_reference(self, failure: Finding) -> list[Finding]:
        """Get the right results for a failing case. The failure stands even if the reference cannot run."""
        if REFERENCE not in self.archive.files:
            return []
        job = plan.answer_job([call.input for call in failure.calls], self.executor.settings)
        try:
            return self.executor.submit(job).result().findings
        except CannotVetError as error:
            missing = error.details["module"]
            self.warnings.append(f"the right results are not shown, since the reference needs `{missing}`")
            return []
