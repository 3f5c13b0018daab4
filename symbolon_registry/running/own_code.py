"""Builds the grants of code that is the user's own: typed on a command line, or named by their project."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from symbolon_registry.engine.grants import Access, Grants, Provenance
from symbolon_registry.engine.implementation import Implementation, parse_implementation
from symbolon_registry.engine.lazy import LazyEngine
from symbolon_registry.index.errors import OfflineError
from symbolon_registry.project.consent import ConsentError
from symbolon_registry.project.folder import ProjectFolder
from symbolon_registry.support.hints import as_command


def implementation_of(words: Sequence[str], call: str | None = None) -> Implementation:
    """Parse an IMPL from the command line: one text, or the words of a command."""
    return parse_implementation(words[0] if len(words) == 1 else words, Path.cwd(), call)


@contextmanager
def own_grants(
    project: ProjectFolder,
    engine: LazyEngine,
    implementation: Implementation,
    provenance: Provenance,
    access: Access,
    hidden: Sequence[Path] = (),
) -> Iterator[Grants]:
    """Yield the grants of `implementation`. The packages that it locks are held as long as the block lasts.

    It never reads the user's Symbolon folders, which have their keys and every contract's answers.
    """
    if implementation.kind == "service":
        _require_network(project, implementation, provenance, access)
        access = replace(access, allow_network=True)
    for name in access.pass_env:
        if name not in os.environ:
            engine.observer.warn(f"{name} is not set, so it is not passed on")
    with _own_python(engine, implementation, access.python) as python:
        hidden = (*hidden, *project.home.folders)
        yield Grants(provenance, replace(access, python=python), project.known_root, hidden)


def _require_network(
    project: ProjectFolder, service: Implementation, provenance: Provenance, access: Access
) -> None:
    """To type a URL is to allow the network. One from anywhere else needs that to be allowed already."""
    if project.resolver.indexes.offline:
        raise OfflineError(f"{service.label} is a service", hint="run the command without --offline")
    if provenance is not Provenance.TYPED and not access.allow_network:
        hint = f"run {as_command('test', 'REF', service.label)} yourself"
        raise ConsentError(f"{service.label} is a service, and the network is not allowed", hint=hint)


@contextmanager
def _own_python(
    engine: LazyEngine, implementation: Implementation, asked: str | None
) -> Iterator[str | None]:
    """Yield the Python that was `asked` for, or else one with what the implementation's folder locks."""
    if asked or not implementation.has_manifest:
        yield asked
        return
    with engine.packages.for_implementation(implementation.folder, implementation.label) as python:
        yield str(python) if python else None
