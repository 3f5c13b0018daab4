"""What code is held to, whether that is an executable contract or a document. Only `spec_of` asks which."""

from collections.abc import Sequence
from typing import Protocol

from symbolon_registry.admission import Admission
from symbolon_registry.document.model import NamedContract
from symbolon_registry.engine.grants import Grants
from symbolon_registry.engine.implementation import Implementation
from symbolon_registry.engine.lazy import LazyEngine
from symbolon_registry.engine.purpose import Purpose
from symbolon_registry.engine.report import ImplementationReport
from symbolon_registry.project.folder import ProjectFolder
from symbolon_registry.project.known_failures import StatedCase
from symbolon_registry.resolve import Candidate, Pin
from symbolon_registry.running.document_run import DocumentSpec, FindContract
from symbolon_registry.running.spec import ContractSpec


class RunnableSpec(Protocol):
    def check_names(self, engine: LazyEngine) -> list[str]:
        """Name every check that a run can make."""

    def stated_cases(self) -> dict[str, StatedCase]:
        """Give the examples and rows, by the names of their checks."""

    def run(
        self,
        project: ProjectFolder,
        engine: LazyEngine,
        implementation: Implementation,
        grants: Grants,
        purpose: Purpose,
        only: Sequence[str] | None = None,
    ) -> ImplementationReport:
        """Make the checks that the purpose selects, and of those `only` the ones named."""


def spec_of(contract: Candidate, parts: Sequence[str] | None, find: FindContract) -> RunnableSpec:
    """For a document, `parts` are those in use, or None for all, and `find` gets what they name."""
    return (
        ContractSpec(contract) if contract.archive.kind.has_code else DocumentSpec.of(contract, parts, find)
    )


def admit_named(
    project: ProjectFolder, admission: Admission, named: NamedContract, *, dry_run: bool = False
) -> Candidate:
    """Find the contract that a document's part names, by its digest, and take it through the door."""
    located = project.resolver.locate_pin(Pin(named.alias, named.digest, ""), *project.copies())
    return admission.admit(located, dry_run=dry_run).candidate
