"""Runs a contract's spec against an implementation, which may do only what the user allows."""

import os
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from symbolon_registry.admission import Admission
from symbolon_registry.document.model import NamedContract
from symbolon_registry.engine.implementation import (
    Implementation,
    RunOptions,
    parse_implementation,
)
from symbolon_registry.engine.lazy import LazyEngine
from symbolon_registry.engine.report import Check, ImplementationReport
from symbolon_registry.engine.terms import Terms
from symbolon_registry.index.errors import OfflineError
from symbolon_registry.project.consent import ConsentError
from symbolon_registry.project.folder import ProjectFolder
from symbolon_registry.resolve import Candidate, Pin
from symbolon_registry.running.document_run import DocumentRun, DocumentSpec
from symbolon_registry.support.hints import as_command


def repeat_flags(project: ProjectFolder, engine: LazyEngine, options: RunOptions) -> list[str]:
    """List the flags that a command needs to run a check again in the same way."""
    supplied = [word for each in engine.packages.given for word in ("--with", each)]
    return [*project.flags(), *supplied, *([] if engine.sandboxed() else ["--no-sandbox"]), *options.flags()]


def with_repeats(checks: Sequence[Check], command: Callable[[str], list[str]]) -> list[Check]:
    """Give each failed check the command that runs it alone."""
    return [
        replace(each, repeat=shlex.join(command(each.name))) if each.problems else each for each in checks
    ]


def typed_implementation(words: Sequence[str]) -> Implementation:
    """Parse an IMPL that the user typed: one text, or the words of a command."""
    return parse_implementation(words[0] if len(words) == 1 else words, Path.cwd(), typed=True)


def _with_network(service: Implementation, options: RunOptions, *, offline: bool) -> RunOptions:
    """To type a URL is to allow the network. One from anywhere else needs that to be allowed already."""
    if offline:
        raise OfflineError(f"{service.label} is a service", hint="run the command without --offline")
    if not (service.typed or options.allow_network):
        hint = f"run {as_command('test', 'REF', service.label)} yourself"
        raise ConsentError(f"{service.label} is a service, and the network is not allowed", hint=hint)
    return replace(options, allow_network=True)


@contextmanager
def own_python(
    engine: LazyEngine, implementation: Implementation, options: RunOptions
) -> Iterator[str | None]:
    """Yield `--python`, or without it an interpreter that has what the implementation's folder locks."""
    if options.python or not implementation.has_manifest:
        yield options.python
        return
    with engine.packages.for_implementation(implementation.folder, implementation.label) as python:
        yield str(python) if python else None


def _in_project(project: ProjectFolder, options: RunOptions) -> RunOptions:
    return replace(options, project=project.known_root, hidden=(*options.hidden, *project.home.folders))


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
    options: RunOptions,
    only: Sequence[str] | None = None,
) -> ImplementationReport:
    """Run a document's rows and named contracts, with the rights that `run_spec` gives."""
    implementation.require_pin(spec.document.archive.digest, spec.document.ref)
    if implementation.kind == "service":
        options = _with_network(implementation, options, offline=project.resolver.indexes.offline)
    run_contract = partial(run_spec, project, engine, replay=True)
    options = _in_project(project, options)
    with (
        own_python(engine, implementation, options) as python,
        engine.observer.task(f"Testing {implementation.label}"),
    ):
        run = DocumentRun(spec, engine, implementation, replace(options, python=python), only, run_contract)
        return replace(run.report(), ref=spec.document.ref)


def run_spec(
    project: ProjectFolder,
    engine: LazyEngine,
    contract: Candidate,
    implementation: Implementation,
    options: RunOptions,
    only: Sequence[str] | None = None,
    *,
    replay: bool = False,
    compare: bool = False,
) -> ImplementationReport:
    """Run every check, or `only` those named. Whatever runs an executable contract comes through here.

    Recorded calls are used only with `replay`, which nothing that makes or checks evidence asks for.
    Even with `compare`, code that can act on the world is never given inputs that nobody wrote.
    """
    cache = project.cache if replay and not options.spec.fresh else None
    requires = Terms.read(contract.archive.files, cache).requires
    with (
        ready_to_run(project, engine, contract, implementation, options, requires) as options,
        engine.observer.task(f"Testing {implementation.label}"),
    ):
        compare = compare and options.spec.compare and not (options.allow_network or requires)
        options = replace(options, spec=replace(options.spec, compare=compare))
        report = engine.get(for_workers=not cache).test(
            contract.archive, implementation, options, trusted=contract.trusted, only=only, cache=cache
        )
    for warning in report.warnings:
        engine.observer.warn(warning)
    return replace(report, ref=contract.ref)


@contextmanager
def ready_to_run(
    project: ProjectFolder,
    engine: LazyEngine,
    contract: Candidate,
    implementation: Implementation,
    options: RunOptions,
    requires: Mapping[str, Sequence[str]],
) -> Iterator[RunOptions]:
    """Yield the options that an implementation runs with, and hold its own environment meanwhile.

    It may read the project, but never the user's Symbolon folders. Warns of what the contract `requires`
    and the implementation lacks.
    """
    implementation.require_pin(contract.archive.digest, contract.ref)
    if implementation.kind == "service":
        options = _with_network(implementation, options, offline=project.resolver.indexes.offline)
    alias, warn = contract.archive.identity.alias, engine.observer.warn
    if "network" in requires and not options.allow_network:
        hosts = ", ".join(requires["network"])
        warn(f"{alias} asks for the network ({hosts}); --allow-network grants all of it")
    for name in requires.get("credentials", ()):
        if name not in options.pass_env:
            warn(f"{alias} asks for the credential {name}; --pass-env {name} grants it")
    for name in options.pass_env:
        if name not in os.environ:
            warn(f"{name} is not set, so it is not passed on")
    with own_python(engine, implementation, options) as python:
        yield replace(_in_project(project, options), python=python)
