"""Compares an implementation that has passed the spec with the reference, on inputs that the spec lacks.

There are three steps. `expectations` involves no implementation, and its result is plain data. Then the
implementation answers those inputs, and last a few on which it differs are shrunk.

The inputs never depend on time. If a time limit cuts a step short, the comparison is unfinished.
"""

import json
from dataclasses import dataclass, field, replace
from itertools import islice

from symbolon_registry.contract.command_line import CLI
from symbolon_registry.contract.layout import REFERENCE
from symbolon_registry.contract.steps import with_steps
from symbolon_registry.engine.calls.drivers.driver import NewDriver
from symbolon_registry.engine.failing_cases import CaseList, fingerprint
from symbolon_registry.engine.jobs import plan
from symbolon_registry.engine.jobs.execute import Executor
from symbolon_registry.engine.judge.differences import (
    as_failing_case,
    disagreements,
    example_for,
    one_of_each_kind,
)
from symbolon_registry.engine.protocol import IMPLEMENTATION, Inspection
from symbolon_registry.engine.report import COMPARISON, Check, Difference
from symbolon_registry.engine.search.exploring import explore
from symbolon_registry.engine.search_protocol import Disagreement, Expectations, ExpectOrder, ShrinkOrder
from symbolon_registry.support.errors import CannotVetError, UnfinishedError

_CASES_FOR_AN_EXAMPLE = {"function": 5, CLI: 2}
"""Times `max_examples`, which an author lowers where a call is costly."""
_MOST_DIFFERENCES = 3
_SHRINK_ATTEMPTS = 400
_SHARE_OF_ONE_CALL = 0.25
_SHARE_TO_SHRINK = 0.05
"""Both are shares of `timeout_seconds`."""
_MORE_TIME = "ask for fewer inputs with --max-examples, or raise the contract's timeout_seconds"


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
    _cases: CaseList | None = None

    @property
    def _cases_for_an_example(self) -> int:
        return _CASES_FOR_AN_EXAMPLE[self.executor.settings.driver]

    @property
    def _seconds(self) -> float:
        """The time limit of each of the first two steps. More inputs get more time in proportion."""
        return self.executor.settings.timeout_seconds * self._cases_for_an_example

    def run(self) -> ComparisonResult:
        try:
            differences = self.differences(self.expectations())
        except UnfinishedError as error:
            check = Check(COMPARISON, COMPARISON, "unfinished", error.message, remedy=error.hint)
            return ComparisonResult(check, compared=self.compared)
        problems = [with_steps(each.problem, self.executor.settings.float_rel_tol) for each in differences]
        check = Check(
            COMPARISON, COMPARISON, "failed" if problems else "passed", problems=problems, cases=self._cases
        )
        return ComparisonResult(check, differences, self.compared)

    def expectations(self) -> Expectations:
        """Make the inputs, and have the reference answer them."""
        settings = self.executor.settings
        order = ExpectOrder(settings.max_examples * self._cases_for_an_example)
        job = plan.search_job(order, self.inspection, settings.seed, self.inspection.properties)
        try:
            outcome, _ = explore(self.executor, replace(job, probe=True), self._seconds)
        except CannotVetError as error:
            message = f"the reference needs `{error.details['module']}`, so nothing was compared with it"
            raise UnfinishedError(message, hint=error.hint) from None
        if found := outcome.results_of(Expectations):
            return found[0]
        if any(each.status == "timeout" for each in outcome.findings):
            message = f"the reference did not answer the comparison's inputs within {self._seconds:g} s"
            raise UnfinishedError(message, hint=_MORE_TIME)
        problem = next((each.problem for each in outcome.findings if each.problem), REFERENCE)
        raise UnfinishedError(
            f"nothing could be compared with the reference: {problem}",
            hint="that is the contract's fault, and not the implementation's",
        )

    def differences(self, expectations: Expectations) -> list[Difference]:
        """Return one shrunk input for each of the first few ways in which the implementation differs."""
        if every := self._disagreements(expectations):
            inputs = [value for value, _ in expectations.cases]
            is_complete = self.compared == len(inputs)
            self._cases = CaseList(fingerprint(inputs), [*map(as_failing_case, every)], is_complete)
        confirmed = filter(None, map(self._shrunk, one_of_each_kind(every)))
        shrunk = {json.dumps(each.input): each for each in islice(confirmed, _MOST_DIFFERENCES)}
        if not shrunk and self.compared < len(expectations.cases):
            raise UnfinishedError(
                f"only {self.compared:,} of {len(expectations.cases):,} inputs were compared"
                f" within {self._seconds:g} s",
                hint=_MORE_TIME,
            )
        note = "found by a comparison with the reference"
        return [
            Difference(each.input, each.expected, each.actual, example_for(each, note))
            for each in shrunk.values()
        ]

    def _disagreements(self, expectations: Expectations) -> list[Disagreement]:
        cases, settings = expectations.cases, self.executor.settings
        job = replace(
            plan.answer_job([value for value, _ in cases], settings),
            subject=IMPLEMENTATION,
            call_limits=None,
            answer_seconds=settings.timeout_seconds * _SHARE_OF_ONE_CALL,
        )
        outcome = self.executor.submit_within(job, self._seconds, self.driver).result()
        found = disagreements(cases, outcome.findings, settings.float_rel_tol)
        self.compared = sum(bool(finding.calls) for finding in outcome.findings)
        for last in outcome.findings[-1:]:
            if last.status == "failed" and last.step.isdigit() and not outcome.crashed:  # The call hung.
                found.append(Disagreement(*cases[int(last.step)], {"breach": last.death}))
        return found

    def _shrunk(self, found: Disagreement) -> Disagreement | None:
        """None if a fresh copy of the reference has another answer, so that there is no one right answer."""
        settings = self.executor.settings
        order = ShrinkOrder(found.input, min(_SHRINK_ATTEMPTS, 2 * settings.max_examples), found.actual)
        job = replace(plan.search_job(order, self.inspection, settings.seed), subject=IMPLEMENTATION)
        seconds = max(1, settings.timeout_seconds * _SHARE_TO_SHRINK)
        outcome = self.executor.submit_within(job, seconds, self.driver).result()
        was_cut_short = any(finding.problem for finding in outcome.findings)
        return next(reversed(outcome.results_of(Disagreement)), found if was_cut_short else None)
