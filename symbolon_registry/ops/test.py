"""`test`: run a contract's spec against an implementation, which may do only what the user allows."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from symbolon_registry.admission import Admission
from symbolon_registry.artifacts.kinds import DOCUMENT
from symbolon_registry.artifacts.names import Ref
from symbolon_registry.contract.examples import altered_texts
from symbolon_registry.engine.implementation import Calling as Calling
from symbolon_registry.engine.implementation import RunOptions as RunOptions
from symbolon_registry.engine.implementation import SpecOptions as SpecOptions
from symbolon_registry.engine.lazy import LazyEngine
from symbolon_registry.engine.report import ImplementationReport as ImplementationReport
from symbolon_registry.project.folder import ProjectFolder
from symbolon_registry.running.document_run import DocumentSpec
from symbolon_registry.running.spec import (
    admit_named,
    repeat_flags,
    run_document,
    run_spec,
    typed_implementation,
    with_repeats,
)
from symbolon_registry.support.hints import about_contract


def test(
    project: ProjectFolder,
    admission: Admission,
    engine: LazyEngine,
    ref: Ref,
    words: Sequence[str],
    options: RunOptions,
    *,
    typed: bool = True,
) -> ImplementationReport:
    """Only a command that the user has `typed` may read the hidden or outside files that it names."""
    implementation = typed_implementation(words)
    if not typed:
        implementation = replace(implementation, typed=False)
    contract = admission.runnable(project.locate(ref))
    for warning in altered_texts(ref if isinstance(ref, Path) else contract.archive.files):
        engine.observer.warn(warning)
    with about_contract(ref):
        if contract.archive.kind is DOCUMENT:
            spec = DocumentSpec.of(contract, None, partial(admit_named, project, admission))
            report = run_document(project, engine, spec, implementation, options)
        else:
            report = run_spec(project, engine, contract, implementation, options, replay=True, compare=True)
    named = os.path.join(".", ref) if isinstance(ref, Path) else str(ref)
    start = ["symbolon", "test", named, *repeat_flags(project, engine, options)]
    words = [implementation.label] if implementation.kind == "service" else words  # It hides a password.
    end = [*words] if len(words) == 1 and not words[0].startswith("-") else ["--", *words]
    return replace(report, checks=with_repeats(report.checks, lambda name: [*start, "-k", name, *end]))
