"""Runs one property against a subject, and says how it ended."""

import math
import re
import statistics
from collections.abc import Callable, Iterator
from dataclasses import replace
from types import ModuleType
from typing import Any

from hypothesis import errors
from pydantic import ValidationError

from symbolon_registry.contract.layout import PROPERTIES, REFERENCE
from symbolon_registry.contract.schema_tree import SchemaNode
from symbolon_registry.engine.protocol import Assignment, Call, Finding, StepStatus
from symbolon_registry.engine.worker import generation
from symbolon_registry.engine.worker.case_listing import CaseListing
from symbolon_registry.engine.worker.exceptions import (
    PropertyFaultError,
    ShrinkableBreachError,
    came_from_subject,
    original_of,
)
from symbolon_registry.engine.worker.folder import ContractFolder
from symbolon_registry.engine.worker.properties import SettingsWatch
from symbolon_registry.engine.worker.subject import Subject
from symbolon_registry.support.errors import Problem

PROBE_CASES = 20
_FAULTS = (NameError, ImportError, SyntaxError, PropertyFaultError, errors.InvalidArgument)
_MISUSE = re.compile(
    r"^'Output' object is not|^object of type 'Output'"
    r"|\(\) (takes|got|missing) |\w+ expected .* arguments?, got"
)
_INCONCLUSIVE = (errors.FailedHealthCheck, errors.Unsatisfiable, errors.UnsatisfiedAssumption)


class _ProbeEnded(BaseException):
    pass


class _Impl:
    """What a property gets as `impl`."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject

    def __call__(self, value: Any) -> Any:
        return self._subject.call(value)[1]

    def __repr__(self) -> str:
        return "impl"


def _chosen_types(node: SchemaNode, value: Any) -> Iterator[str]:
    """Name the Python type of each part of `value` for which the schema allows other types too."""
    branch = node.branch_for(value)
    if node.options or not node.type:
        yield branch.reference or type(value).__name__
    if isinstance(value, dict):
        for name, member in value.items():
            yield from _chosen_types(branch.member(name), member)
    elif isinstance(value, list):
        for place, item in enumerate(value):
            yield from _chosen_types(branch.item(place), item)


class PropertyRun:
    def __init__(
        self,
        name: str,
        subject: Subject,
        folder: ContractFolder,
        assignment: Assignment,
        watch: SettingsWatch,
    ) -> None:
        self._name = name
        self._subject = subject
        self._folder = folder
        self._job = assignment.job
        self._settings = assignment.settings
        self._watch = watch
        self._test = getattr(folder.load(PROPERTIES), name)
        self._cases_left = PROBE_CASES if self._job.probe else math.inf
        self._calls_before = subject.count
        self._listing = CaseListing() if self._job.lists_failures else None

    def run(self) -> Finding:
        finding = self._run()
        if self._listing:
            if finding.status == "failed":  # It has no generated cases, or it failed outside them.
                self._listing.note(self._subject.calls(), self._name)
            finding = replace(finding, cases=self._listing.result())
        return Finding(self._name, "fault", self._watch.problems[0]) if self._watch.problems else finding

    def _run(self) -> Finding:
        limits = self._settings.statistical.get(self._name)
        if limits and self._job.probe:
            return Finding(self._name, "unfinished")
        generation.run_cases_through(self._case)
        self._subject.begin_case()
        try:
            if limits:
                return self._estimate(**limits)
            self._guarded(self._test, _Impl(self._subject))
        except BaseException as error:
            # Hypothesis may take the end of a probe for flakiness, and raise that in its place.
            return Finding(self._name, "unfinished") if self._cases_left < 0 else self._finding_for(error)
        return Finding(self._name, "unfinished" if self._cases_left < 0 else "passed")

    def _case(self, data: Any, run: Callable[[Any], Any]) -> Any:
        self._cases_left -= 1
        if self._cases_left < 0:
            raise _ProbeEnded
        self._subject.begin_case()
        return self._listed(self._listing, run, data) if self._listing else self._guarded(run, data)

    def _listed(self, listing: CaseListing, run: Callable[[Any], Any], data: Any) -> None:
        """Run a case, and note a failure in place of raising it."""
        failure = None
        try:
            self._guarded(run, data)
        except BaseException as error:
            if isinstance(error, errors.HypothesisException) or self._status_of(error) != "failed":
                raise
            failure = str(self._folder.source(*self._folder.place(error, PROPERTIES)))
        listing.note(self._subject.calls(), failure)

    def _guarded(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call `function`, and raise any breach on the way as a failure, even one that it swallowed."""
        try:
            result = function(*arguments)
        except BaseException as error:
            if not self._subject.breach or isinstance(
                error, ShrinkableBreachError | errors.HypothesisException
            ):
                raise
        if breach := self._subject.breach:
            raise ShrinkableBreachError(breach).with_traceback(breach.__traceback__)
        return result

    def _estimate(self, at_least: float | None, at_most: float | None, samples: int, alpha: float) -> Finding:
        """Run a statistical property. It fails only if the whole confidence interval is past a limit."""
        first = self._settings.seed
        values = [self._sample(seed) for seed in range(first, first + samples)]
        sides = (at_least is not None) + (at_most is not None)
        mean = statistics.fmean(values)
        margin = (
            -statistics.NormalDist().inv_cdf(alpha / sides) * statistics.stdev(values) / math.sqrt(samples)
        )
        if at_least is not None and mean + margin < at_least:
            expected = f"a mean of at least {at_least:g}"
        elif at_most is not None and mean - margin > at_most:
            expected = f"a mean of at most {at_most:g}"
        else:
            return Finding(self._name, "passed")
        actual = f"{mean:g} ± {margin:.3g} over {samples} samples"
        problem = Problem(f"{self._name} failed", PROPERTIES, self._line(), expected=expected, actual=actual)
        return Finding(self._name, "failed", problem)

    def _sample(self, seed: int) -> float:
        self._subject.begin_case()
        value = self._guarded(self._test, _Impl(self._subject), seed)
        if not isinstance(value, int | float) or not math.isfinite(value):
            raise PropertyFaultError(f"it must return a finite number or a boolean, not {value!r:.60}")
        return float(value)

    def _finding_for(self, error: BaseException) -> Finding:
        arguments, note = generation.arguments_in(error), ""
        if isinstance(error, errors.Flaky):
            note = ", though not every time"
        while isinstance(error, BaseExceptionGroup) and not came_from_subject(error):
            error = error.exceptions[0]
        cause = error.args[0].cause if isinstance(error, ShrinkableBreachError) else error
        if missing := self._folder.missing_package(cause or error, self._name):
            return missing
        status, calls = self._status_of(error), self._subject.calls()
        file, line = self._folder.place(error, PROPERTIES)
        described = str(error) if isinstance(error, ShrinkableBreachError) else self._folder.describe(error)
        if came_from_subject(error) and not (file or "").startswith(("reference/", "mutants/")):
            described += self._folder.origin(error) if original_of(error) else ""
        what = {"fault": "is itself at fault", "inconclusive": "could not be decided"}.get(status, "failed")
        problem = Problem(f"{self._name} {what}{note}: {described}", file, line or self._line())
        asserted = isinstance(error, AssertionError) and not came_from_subject(error)
        if status != "failed" or not self._job.explain:
            is_deliberate = asserted or came_from_subject(error) or isinstance(error, ShrinkableBreachError)
            is_accident = status == "failed" and isinstance(error, Exception) and not is_deliberate
            doubt = self._doubt_about(problem, error, calls) if is_accident else None
            return Finding(self._name, status, problem, warning=doubt)
        problem = replace(
            problem,
            arguments=arguments,
            input=calls[-1].input if calls else None,
            expected=self._folder.source(file, line) if asserted else None,
        )
        problem = self._subject.with_last_call(problem)
        return Finding(self._name, status, problem, calls=calls, cause=self._folder.cause_of(error))

    def _doubt_about(self, problem: Problem, error: BaseException, calls: list[Call]) -> str | None:
        """Warn that a crash may be the property's mistake, unless an answer of the wrong type caused it."""
        output = self._subject.interface.output.tree
        chosen = {name for call in calls for name in _chosen_types(output, call.output)}
        if isinstance(error, TypeError | AttributeError) and chosen & set(re.findall(r"\w+", str(error))):
            return None
        answer = self._subject.last_result()
        return (
            f"{problem}; that is no assertion, so either the stub's answer ({answer!s:.100})"
            " or a mistake in the property caused it, and there is no reference to tell which"
        )

    def _status_of(self, error: BaseException) -> StepStatus:
        """Decide whether the subject or the property is to blame for `error`."""
        if came_from_subject(error) or isinstance(error, ShrinkableBreachError):
            return "failed"
        if isinstance(error, _INCONCLUSIVE):
            return "inconclusive"
        # Without a call, no subject had any part in it.
        if isinstance(error, _FAULTS) or self._subject.count == self._calls_before or self._is_typo(error):
            return "fault"
        # `pytest.raises` fails with a BaseException of its own.
        return "failed" if isinstance(error, Exception) or type(error).__name__ == "Failed" else "fault"

    def _is_typo(self, error: BaseException) -> bool:
        """Whether the property asked for something that no subject's output could have given."""
        if isinstance(error, TypeError):
            return bool(_MISUSE.search(str(error)))
        # A wrong output can cause this one too. With a reference, a typo shows there.
        if isinstance(error, ValidationError) and not (self._folder.root / REFERENCE).exists():
            faults = {fault["type"] for fault in error.errors()}
            return error.title == "Input" and bool(faults & {"missing", "extra_forbidden"})
        if not isinstance(error, AttributeError):
            return False
        model = self._subject.interface.models["Output"]
        is_closed = model.model_config.get("extra") != "allow"
        return isinstance(error.obj, ModuleType) or (is_closed and type(error.obj) is model)

    def _line(self) -> int | None:
        code = getattr(generation.body_of(self._test), "__code__", None)
        return code.co_firstlineno if code else None
