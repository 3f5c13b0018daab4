"""Testing one binding of a project, with its known failures. `build`, `update` and pytest all do this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal, Self

from symbolon_registry.artifacts.names import Alias, Digest
from symbolon_registry.contract.coverage import FunctionChecks
from symbolon_registry.engine.grants import Access
from symbolon_registry.engine.implementation import NoMatchError
from symbolon_registry.engine.lazy import LazyEngine
from symbolon_registry.engine.purpose import Purpose
from symbolon_registry.engine.report import Check, Difference, ImplementationReport, is_comparison
from symbolon_registry.engine.search_protocol import LinesReached
from symbolon_registry.project.bindings import Binding
from symbolon_registry.project.folder import ProjectFolder
from symbolon_registry.project.known_failures import (
    NEW_FAILURE,
    UNEXPECTED_PASS,
)
from symbolon_registry.project.settings import ProjectSettings
from symbolon_registry.resolve import Candidate
from symbolon_registry.running.bound_code import bound_code
from symbolon_registry.running.document_run import FindContract
from symbolon_registry.running.excusing import ExcusingRun
from symbolon_registry.running.kinds import RunnableSpec, spec_of
from symbolon_registry.support.errors import (
    CancelledError,
    ImplementationError,
    SymbolonError,
    UnfinishedError,
)
from symbolon_registry.support.strict_json import NOT_IN_JSON


@dataclass(frozen=True)
class BuildResult:
    """How one contract of a project did."""

    alias: Alias
    """The contract."""
    digest: Digest | None
    """None for an editable contract that cannot be used as it is."""
    implementation: str | None = None
    """The code that the project binds to it. None if there is none."""
    status: Literal["passed", "failed", "unfinished", "error", "unbound", "deselected"] = "unbound"
    """`unfinished`: no check failed, but one could not finish. `error`: it could not be run.
    `unbound`: no code is bound. `deselected`: `-k` matches no check."""
    checks: list[Check] = field(default_factory=list)
    """One for each example and each property that was run."""
    differences: list[Difference] = field(default_factory=list)
    """Inputs beyond the spec on which the implementation differs from the reference."""
    compared: int = 0
    """On how many inputs it was compared with the reference."""
    lines: LinesReached | None = None
    """How much of the reference those inputs ran. None if that is not known."""
    error: SymbolonError | None = None
    """Why the implementation could not be run, or its run could not finish."""
    accepted: list[str] | None = None
    """The known failures as they are now, if this run changed them."""
    failure: SymbolonError | None = field(default=None, metadata=NOT_IN_JSON)
    """Sums up the checks that failed."""
    not_run: list[str] = field(default_factory=list)
    """A document's rows that are in prose, or of a part that is not in use."""
    functions: FunctionChecks | None = None
    """For the contract of a whole module: the checks of each function, and what it leaves out."""


@dataclass(frozen=True)
class BoundContract:
    contract: Candidate
    binding: Binding
    parts: Sequence[str] | None
    """The parts of a document that are in use. None means all."""
    known_failures: Mapping[str, str | None]
    find_named: FindContract

    @classmethod
    def of(
        cls, settings: ProjectSettings, alias: Alias, contract: Candidate, find_named: FindContract
    ) -> Self:
        """Take what a project says of `alias`. The `contract` may be another version of that."""
        known = settings.known_failures.get(alias, {})
        return cls(contract, settings.implementations[alias], settings.parts.get(alias), known, find_named)

    def spec(self) -> RunnableSpec:
        return spec_of(self.contract, self.parts, self.find_named)


def run_binding(
    project: ProjectFolder,
    engine: LazyEngine,
    bound: BoundContract,
    access: Access,
    purpose: Purpose,
    *,
    any_pin: bool = False,
    only: Sequence[str] | None = None,
    accept: bool = False,
) -> BuildResult:
    """Test one binding. With `any_pin`, its folder may be pinned to another version of the contract.

    With `accept`, the failures of this run are written to the project file as known.
    """
    archive = bound.contract.archive
    alias = archive.identity.alias
    result = BuildResult(alias, archive.digest, bound.binding.label, "passed")
    try:
        with bound_code(project, engine, alias, bound.binding, access) as (implementation, grants):
            if any_pin:
                implementation = replace(implementation, pin=None)
            spec = bound.spec()
            run = partial(spec.run, project, engine, implementation, grants)
            if accept or bound.known_failures:
                excusing = ExcusingRun(
                    project, archive, spec.stated_cases(), bound.known_failures, purpose, run
                )
                report, accepted = excusing.report(only, accept=accept)
            else:
                report, accepted = run(purpose, only), None
    except CancelledError:
        raise
    except NoMatchError:
        return replace(result, status="deselected")
    except UnfinishedError as error:
        return replace(result, status="unfinished", error=error)
    except SymbolonError as error:
        return replace(result, status="error", error=error)
    if only is None:  # A comparison that passed is listed only for whoever asked for it by name.
        listed = [each for each in report.checks if each.status != "passed" or not is_comparison(each.name)]
        report = replace(report, checks=listed)
    return _with_report(replace(result, accepted=accepted), report)


def _with_report(result: BuildResult, report: ImplementationReport) -> BuildResult:
    result = replace(
        result,
        checks=report.checks,
        differences=report.differences,
        compared=report.compared,
        lines=report.lines,
        not_run=report.not_run,
        functions=report.functions,
    )
    if report.is_unfinished:
        return replace(result, status="unfinished", error=report.error)
    return result if report.ok else replace(result, status="failed", failure=_failure_of(report))


def _failure_of(report: ImplementationReport) -> SymbolonError | None:
    if report.failures and all(check.cause == UNEXPECTED_PASS for check in report.failures):
        names = ", ".join(check.name for check in report.failures)
        message = f"{report.implementation} now passes what is recorded as failing {report.alias}: {names}"
        return ImplementationError(message, hint="run `symbolon build --accept` to record that")
    if anew := [check.name for check in report.failures if check.cause == f"{check.name} {NEW_FAILURE}"]:
        message = f"{report.implementation} does not keep {report.alias}: {anew[0]} {NEW_FAILURE}"
        hint = "correct it, or run `symbolon build --accept` to record that too"
        return ImplementationError(message, hint=hint)
    return report.error
