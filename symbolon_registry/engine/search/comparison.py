"""Compares an implementation that has passed the spec with the reference, on inputs that the spec lacks.

There are three steps. `expectations` involves no implementation, and its result is plain data. Then the
implementation answers those inputs, and last a few on which it differs are shrunk.
"""

import json
import time
from dataclasses import dataclass, field, replace

from symbolon_registry.contract.command_line import CLI
from symbolon_registry.contract.layout import REFERENCE
from symbolon_registry.contract.steps import with_steps
from symbolon_registry.engine.calls.drivers.driver import NewDriver
from symbolon_registry.engine.jobs import plan
from symbolon_registry.engine.jobs.conversation import JobOutcome
from symbolon_registry.engine.jobs.execute import Executor
from symbolon_registry.engine.judge.differences import disagreements, example_for, one_of_each_kind
from symbolon_registry.engine.protocol import IMPLEMENTATION, Inspection, Job
from symbolon_registry.engine.report import COMPARISON, Check, Difference
from symbolon_registry.engine.search_protocol import Disagreement, Expectations, ExpectOrder, ShrinkOrder
from symbolon_registry.support.errors import CannotVetError, UnfinishedError

_CASES_FOR_AN_EXAMPLE = {"function": 5, CLI: 2}
"""Times `max_examples`, which an author lowers where a call is costly."""
_MOST_DIFFERENCES = 3
_SHRINK_ATTEMPTS = 400
_SHARE_OF_THE_TIME_LIMIT = 0.25
_SHARE_TO_SHRINK = 0.2


@dataclass(frozen=True)
class ComparisonResult:
    check: Check
    differences: list[Difference] = field(default_factory=list)
    compared: int = 0
    """How many inputs the implementation has answered."""


@dataclass
class Comparison:
    executor: Executor
    inspection: Inspection
    driver: NewDriver
    compared: int = 0
    """How many inputs the implementation has answered."""

    @property
    def _seconds(self) -> float:
        return self.executor.settings.timeout_seconds * _SHARE_OF_THE_TIME_LIMIT

    def run(self) -> ComparisonResult:
        try:
            differences = self.differences(self.expectations())
        except UnfinishedError as error:
            check = Check(COMPARISON, COMPARISON, "unfinished", error.message, remedy=error.hint)
            return ComparisonResult(check, compared=self.compared)
        problems = [with_steps(each.problem, self.executor.settings.float_rel_tol) for each in differences]
        check = Check(COMPARISON, COMPARISON, "failed" if problems else "passed", problems=problems)
        return ComparisonResult(check, differences, self.compared)

    def expectations(self) -> Expectations:
        """Make the inputs, and have the reference answer them."""
        settings = self.executor.settings
        order = ExpectOrder(settings.max_examples * _CASES_FOR_AN_EXAMPLE[settings.driver], self._seconds)
        job = plan.search_job(order, self.inspection, settings.seed, self.inspection.properties)
        try:
            outcome = self._run(replace(job, probe=True), settings.timeout_seconds)
        except CannotVetError as error:
            message = f"the reference needs `{error.details['module']}`, so nothing was compared with it"
            raise UnfinishedError(message, hint=error.hint) from None
        if found := outcome.results_of(Expectations):
            return found[0]
        problem = next((each.problem for each in outcome.findings if each.problem), REFERENCE)
        raise UnfinishedError(
            f"the reference cannot be run, so nothing was compared with it: {problem}",
            hint="`symbolon validate` shows what is wrong with the contract",
        )

    def differences(self, expectations: Expectations) -> list[Difference]:
        """Return one shrunk input for each of the first few ways in which the implementation differs."""
        found = one_of_each_kind(self._disagreements(expectations))[:_MOST_DIFFERENCES]
        shrunk = {json.dumps(each.input): each for each in map(self._shrunk, found) if each}
        note = "found by a comparison with the reference"
        return [
            Difference(each.input, each.expected, each.actual, example_for(each, note))
            for each in shrunk.values()
        ]

    def _disagreements(self, expectations: Expectations) -> list[Disagreement]:
        cases = expectations.cases
        outcome = self._run(self._answering([value for value, _ in cases]), self._seconds, self.driver)
        found = disagreements(cases, outcome.findings, self.executor.settings.float_rel_tol)
        self.compared = sum(bool(finding.calls) for finding in outcome.findings)
        last = outcome.findings[-1:]
        if last and last[0].status == "timeout" and last[0].step.isdigit() and not found:
            value, expected = cases[int(last[0].step)]
            if hang := self._hang_on(value):
                return [Disagreement(value, expected, {"breach": hang})]
        if not found and (self.compared < len(cases) or not expectations.is_complete):
            raise UnfinishedError(
                f"the time allowed a comparison on only {self.compared:,} inputs",
                hint="a lower --max-examples asks for fewer",
            )
        return found

    def _hang_on(self, value: object) -> str | None:
        """The time ran out at this input. See whether it is to blame, or the many before it."""
        seconds = self._seconds * _SHARE_TO_SHRINK
        findings = self._run(self._answering([value]), seconds, self.driver).findings
        return None if any(each.calls for each in findings) else f"gives no answer within {seconds:g} s"

    def _shrunk(self, found: Disagreement) -> Disagreement | None:
        """None if a fresh copy of the reference has another answer, so that there is no one right answer."""
        settings = self.executor.settings
        order = ShrinkOrder(found.input, min(_SHRINK_ATTEMPTS, 2 * settings.max_examples), found.actual)
        job = replace(plan.search_job(order, self.inspection, settings.seed), subject=IMPLEMENTATION)
        outcome = self._run(job, max(1, self._seconds * _SHARE_TO_SHRINK), self.driver)
        return next(reversed(outcome.results_of(Disagreement)), None)

    def _answering(self, inputs: list[object]) -> Job:
        return replace(
            plan.answer_job(inputs, self.executor.settings), subject=IMPLEMENTATION, call_limits=None
        )

    def _run(self, job: Job, seconds: float, driver: NewDriver | None = None) -> JobOutcome:
        return self.executor.submit_before(job, time.monotonic() + seconds, driver).result()
