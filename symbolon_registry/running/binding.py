"""Testing one binding of a project, with its known failures. `build`, `update` and pytest all do this."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal, Self

from symbolon_registry.artifacts.kinds import DOCUMENT
from symbolon_registry.artifacts.names import Alias, Digest
from symbolon_registry.engine.grants import Access
from symbolon_registry.engine.implementation import NoMatchError
from symbolon_registry.engine.lazy import LazyEngine
from symbolon_registry.engine.purpose import Purpose
from symbolon_registry.engine.report import Check, Difference, ImplementationReport
from symbolon_registry.project import edits
from symbolon_registry.project.bindings import Binding
from symbolon_registry.project.folder import ProjectFolder
from symbolon_registry.project.known_failures import (
    UNEXPECTED_PASS,
    KnownFailures,
    StatedCase,
    cases_of_contract,
    cases_of_part,
)
from symbolon_registry.project.settings import ProjectSettings
from symbolon_registry.resolve import Candidate
from symbolon_registry.running.bound_code import bound_code
from symbolon_registry.running.document_run import DocumentSpec, FindContract
from symbolon_registry.running.spec import run_document, run_spec
from symbolon_registry.support.errors import CancelledError, ImplementationError, SymbolonError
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
    status: Literal["passed", "failed", "error", "unbound", "deselected"] = "unbound"
    """`error`: it could not be run. `unbound`: no code is bound. `deselected`: `-k` matches no check."""
    checks: list[Check] = field(default_factory=list)
    """One for each example and each property that was run."""
    differences: list[Difference] = field(default_factory=list)
    """Inputs beyond the spec on which the implementation differs from the reference."""
    compared: int = 0
    """On how many inputs it was compared with the reference."""
    error: SymbolonError | None = None
    """Why the implementation could not be run."""
    accepted: list[str] | None = None
    """The known failures as they are now, if this run changed them."""
    failure: SymbolonError | None = field(default=None, metadata=NOT_IN_JSON)
    """Sums up the checks that failed."""
    not_run: list[str] = field(default_factory=list)
    """A document's rows that are in prose, or of a part that is not in use."""


@dataclass(frozen=True)
class BoundContract:
    contract: Candidate
    binding: Binding
    parts: Sequence[str] | None
    """The parts of a document that are in use. None means all."""
    known_failures: Sequence[str]
    find_named: FindContract

    @classmethod
    def of(
        cls, settings: ProjectSettings, alias: Alias, contract: Candidate, find_named: FindContract
    ) -> Self:
        """Take what a project says of `alias`. The `contract` may be another version of that."""
        known = settings.known_failures.get(alias, ())
        return cls(contract, settings.implementations[alias], settings.parts.get(alias), known, find_named)

    def document_spec(self) -> DocumentSpec:
        return DocumentSpec.of(self.contract, self.parts, self.find_named)


def check_names(engine: LazyEngine, bound: BoundContract) -> list[str]:
    def names_in(contract: Candidate) -> list[str]:
        return engine.get().check_names(contract)

    if bound.contract.archive.kind is DOCUMENT:
        return bound.document_spec().check_names(names_in)
    return names_in(bound.contract)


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
    alias, digest = bound.contract.archive.identity.alias, bound.contract.archive.digest
    result = BuildResult(alias, digest, bound.binding.label, "passed")
    try:
        with bound_code(project, engine, alias, bound.binding, access) as (implementation, grants):
            if any_pin:
                implementation = replace(implementation, pin=None)
            if bound.contract.archive.kind is DOCUMENT:
                run = partial(run_document, project, engine, bound.document_spec(), implementation, grants)
            else:
                run = partial(run_spec, project, engine, bound.contract, implementation, grants)
            if accept or bound.known_failures:
                report, accepted = _ExcusingRun(project, bound, purpose, run).report(only, accept=accept)
            else:
                report, accepted = run(purpose, only), None
    except CancelledError:
        raise
    except NoMatchError:
        return replace(result, status="deselected")
    except SymbolonError as error:
        return replace(result, status="error", error=error)
    result = replace(result, checks=report.checks, differences=report.differences, compared=report.compared)
    result = replace(result, not_run=report.not_run, accepted=accepted)
    return result if report.ok else replace(result, status="failed", failure=_failure_of(report))


def _failure_of(report: ImplementationReport) -> SymbolonError | None:
    if report.failures and all(check.cause == UNEXPECTED_PASS for check in report.failures):
        names = ", ".join(check.name for check in report.failures)
        message = f"{report.implementation} now passes what is recorded as failing {report.alias}: {names}"
        return ImplementationError(message, hint="run `symbolon build --accept` to record that")
    return report.error


def _cases_of(bound: BoundContract) -> dict[str, StatedCase]:
    if bound.contract.archive.kind is not DOCUMENT:
        return dict(cases_of_contract(bound.contract.archive))
    spec = bound.document_spec()
    cases = {name: case for part in spec.parts for name, case in cases_of_part(part)}
    for part, contract in spec.contracts.items():
        cases.update(cases_of_contract(contract.archive, f"{part}/"))
    return cases


class _ExcusingRun:
    """One run of a spec in which the known failures are expected. None excuses code that did not run."""

    def __init__(
        self,
        project: ProjectFolder,
        bound: BoundContract,
        purpose: Purpose,
        run: Callable[[Purpose, Sequence[str] | None], ImplementationReport],
    ) -> None:
        self._cases = _cases_of(bound)
        self._known = KnownFailures(self._cases, bound.known_failures, other_inputs=purpose.has_other_inputs)
        self._project = project
        self._alias = bound.contract.archive.identity.alias
        self._purpose = purpose
        self._run = run

    def report(
        self, only: Sequence[str] | None, *, accept: bool
    ) -> tuple[ImplementationReport, list[str] | None]:
        """Return the report, and the new record if `accept` has changed it."""
        spec = self._purpose
        # The engine would stop at a known failure too, and so never come to a new one.
        report = self._run(replace(spec, stop_early=False), only)
        checks = self._until_unexpected(report.checks) if spec.stop_early else report.checks
        is_whole = only is None and not spec.keyword and len(checks) == len(report.checks)
        report = replace(report, checks=checks)
        if report.failures and not self._shows_life(report, is_whole):
            self._warn("passes no example that has a result, so none of its failures counts as known")
            return report, None
        accepted = self._accept(checks, is_whole) if accept else None
        for name in self._known.unknown(checks) if is_whole else ():
            self._warn(
                f"has the known failure `{name}`, which is no check; `symbolon build --accept` drops it"
            )
        report = replace(report, checks=self._known.applied(checks))
        if spec.strict and any(check.status == "expected_failure" for check in report.checks):
            self._warn("has known failures, so --strict did not compare it with the reference")
        return report, accepted

    def _until_unexpected(self, checks: list[Check]) -> list[Check]:
        statuses = [check.status for check in self._known.applied(checks)]
        return checks[: statuses.index("failed") + 1] if "failed" in statuses else checks

    def _shows_life(self, report: ImplementationReport, is_whole: bool) -> bool:
        """Tell a program that is wrong from one that does not start, which fails its checks just the same."""
        working = {name for name, case in self._cases.items() if case.has_result}
        if not working or any(each.status == "passed" and each.name in working for each in report.checks):
            return True
        if is_whole:
            return False
        spec = replace(self._purpose, keyword=None, stop_early=False)
        examples = self._run(spec, list(working))
        return any(check.status == "passed" for check in examples.checks)

    def _accept(self, checks: Sequence[Check], is_whole: bool) -> list[str] | None:
        if error := next((each for each in checks if each.is_error or each.status == "skipped"), None):
            self._warn(f"keeps the known failures that it had, since {error.name} was not decided")
            return None
        known, before = self._known, set(self._known.recorded)
        known.accept(checks, is_whole=is_whole)
        if set(known.recorded) == before:
            return None
        remarks = {case.lasting_name: case.remark for case in self._cases.values()}
        self._project.edit(lambda table: edits.record_failures(table, self._alias, known.recorded, remarks))
        return known.recorded

    def _warn(self, message: str) -> None:
        self._project.resolver.observer.warn(f"the implementation of {self._alias} {message}")
