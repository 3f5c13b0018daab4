"""`doc`: a contract as one Markdown document."""

from dataclasses import dataclass

from symbolon_registry.artifacts.names import Alias, Digest, Ref
from symbolon_registry.authoring.kinds import readable
from symbolon_registry.project.folder import ProjectFolder


@dataclass(frozen=True)
class DocResult:
    alias: Alias
    """The contract."""
    digest: Digest
    """The contract's digest."""
    markdown: str
    """The whole document."""


def doc(project: ProjectFolder, ref: Ref) -> DocResult:
    located = project.locate(ref)
    return DocResult(located.alias, located.archive.digest, readable(located.archive).page())
