"""`test`: run a contract's spec against an implementation, which may do only what the user allows."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from symbolon_registry.admission import Admission
from symbolon_registry.artifacts.names import Ref
from symbolon_registry.contract.examples import altered_texts
from symbolon_registry.engine.grants import Access, Provenance
from symbolon_registry.engine.implementation import Calling
from symbolon_registry.engine.lazy import LazyEngine
from symbolon_registry.engine.purpose import Purpose
from symbolon_registry.engine.report import ImplementationReport
from symbolon_registry.project.folder import ProjectFolder
from symbolon_registry.resolve import Located
from symbolon_registry.running.kinds import admit_named, spec_of
from symbolon_registry.running.own_code import implementation_of, own_grants
from symbolon_registry.running.repeats import repeat_flags, with_repeats
from symbolon_registry.support.hints import about_contract


@dataclass(frozen=True)
class NamedCode:
    """An IMPL as a front end got it, with the options that came with it."""

    words: Sequence[str]
    """One text, or the words of a command."""
    calling: Calling
    access: Access
    provenance: Provenance


def test(
    project: ProjectFolder,
    admission: Admission,
    engine: LazyEngine,
    ref: Ref,
    code: NamedCode,
    purpose: Purpose,
    located: Located | None = None,
) -> ImplementationReport:
    """`located` is what `ref` means, if that is not for the project to say."""
    implementation = implementation_of(code.words, code.calling.call).called_with(code.calling)
    contract = admission.runnable(located or project.locate(ref))
    for warning in altered_texts(ref if isinstance(ref, Path) else contract.archive.files):
        engine.observer.warn(warning)
    with (
        about_contract(ref),
        own_grants(project, engine, implementation, code.provenance, code.access) as grants,
    ):
        spec = spec_of(contract, None, partial(admit_named, project, admission))
        report = spec.run(project, engine, implementation, grants, purpose)
    named = os.path.join(".", ref) if isinstance(ref, Path) else str(ref)
    flags = [*repeat_flags(project, engine), *code.calling.flags(), *code.access.flags(), *purpose.flags()]
    start = ["symbolon", "test", named, *flags]
    words = [implementation.label] if implementation.kind == "service" else code.words  # It hides a password.
    end = [*words] if len(words) == 1 and not words[0].startswith("-") else ["--", *words]
    return replace(report, checks=with_repeats(report.checks, lambda name: [*start, "-k", name, *end]))
