"""Runs a contract's spec against an implementation, which may do only what the user allows."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from symbolon_registry.admission import Admission
from symbolon_registry.document.model import NamedContract
from symbolon_registry.engine.grants import Grants
from symbolon_registry.engine.implementation import (
    Implementation,
)
from symbolon_registry.engine.lazy import LazyEngine
from symbolon_registry.engine.purpose import Purpose
from symbolon_registry.engine.report import Check, ImplementationReport
from symbolon_registry.engine.terms import Terms
from symbolon_registry.project.folder import ProjectFolder
from symbolon_registry.resolve import Candidate, Pin
from symbolon_registry.running.document_run import DocumentRun, DocumentSpec


def repeat_flags(project: ProjectFolder, engine: LazyEngine) -> list[str]:
    """List the common options that a command needs to run a check again in the same way."""
    supplied = [word for each in engine.packages.given for word in ("--with", each)]
    return [*project.flags(), *supplied, *([] if engine.sandboxed() else ["--no-sandbox"])]


def with_repeats(checks: Sequence[Check], command: Callable[[str], list[str]]) -> list[Check]:
    """Give each failed check the command that runs it alone."""
    return [
        replace(each, repeat=shlex.join(command(each.name))) if each.problems else each for each in checks
    ]


def admit_named(
    project: ProjectFolder, admission: Admission, named: NamedContract, *, dry_run: bool = False
) -> Candidate:
    """Find the contract that a document's part names, by its digest, and take it through the door."""
    located = project.resolver.locate_pin(Pin(named.alias, named.digest, ""), *project.copies())
    return admission.admit(located, dry_run=dry_run).candidate


def run_document(
    project: ProjectFolder,
    engine: LazyEngine,
    spec: DocumentSpec,
    implementation: Implementation,
    grants: Grants,
    purpose: Purpose,
    only: Sequence[str] | None = None,
) -> ImplementationReport:
    """Run a document's rows, and the contracts that its parts name."""
    implementation.require_pin(spec.document.archive.digest, spec.document.ref)
    with engine.observer.task(f"Testing {implementation.label}"):
        run_contract = partial(run_spec, project, engine)
        run = DocumentRun(spec, engine, implementation, grants, purpose, only, run_contract)
        return replace(run.report(), ref=spec.document.ref)


def run_spec(
    project: ProjectFolder,
    engine: LazyEngine,
    contract: Candidate,
    implementation: Implementation,
    grants: Grants,
    purpose: Purpose,
    only: Sequence[str] | None = None,
) -> ImplementationReport:
    """Run every check, or `only` those named. Whatever runs an executable contract comes through here.

    Code that can act on the world is not compared, since that gives it inputs that nobody wrote.
    """
    implementation.require_pin(contract.archive.digest, contract.ref)
    cache = project.cache if purpose.replays else None
    requires = Terms.read(contract.archive.files, cache).requires
    warn_of_missing_grants(engine, contract, grants, requires)
    if grants.access.allow_network or requires:
        purpose = replace(purpose, compares=False)
    with engine.observer.task(f"Testing {implementation.label}"):
        started = engine.get(for_workers=not cache)
        report = started.test(contract, implementation, grants, purpose, only=only, cache=cache)
    for warning in report.warnings:
        engine.observer.warn(warning)
    return replace(report, ref=contract.ref)


def warn_of_missing_grants(
    engine: LazyEngine, contract: Candidate, grants: Grants, requires: Mapping[str, Sequence[str]]
) -> None:
    """Say what the contract's manifest `requires` and the implementation was not given."""
    alias, warn = contract.archive.identity.alias, engine.observer.warn
    if "network" in requires and not grants.access.allow_network:
        hosts = ", ".join(requires["network"])
        warn(f"{alias} asks for the network ({hosts}); --allow-network grants all of it")
    for name in requires.get("credentials", ()):
        if name not in grants.access.pass_env:
            warn(f"{alias} asks for the credential {name}; --pass-env {name} grants it")
