"""What a manifest says about its artifact besides the name, in one shape for contracts and documents."""

from dataclasses import dataclass

from symbolon_registry.artifacts.archive import Archive
from symbolon_registry.artifacts.document_manifest import DocumentManifest
from symbolon_registry.artifacts.kinds import DOCUMENT
from symbolon_registry.contract.command_line import CLI
from symbolon_registry.contract.manifest import read_manifest


@dataclass(frozen=True)
class About:
    title: str
    description: str
    license: str
    authors: list[str]
    requires: dict[str, list[str]]
    """What its implementations ask of the world. A document asks nothing."""
    form: str
    """`function`, `command line` or `document`."""


def about(archive: Archive) -> About:
    """Read the manifest, checked in full."""
    if archive.kind is DOCUMENT:
        own = DocumentManifest.from_toml(DOCUMENT.manifest_in(archive.files), DOCUMENT.manifest).document
        return About(own.title, own.description, own.license, own.authors, {}, "document")
    manifest = read_manifest(archive.files)
    table, form = manifest.contract, "command line" if manifest.entrypoint.driver == CLI else "function"
    return About(
        table.title, table.description, table.license, table.authors, manifest.requires.asked(), form
    )


def kinds_of_parts(archive: Archive) -> dict[str, str]:
    """Give the kind of each part, by its name. Only a document has parts."""
    if archive.kind is not DOCUMENT:
        return {}
    from symbolon_registry.document.reading import read_document  # It loads the Markdown parser.

    return {name: part.kind for name, part in read_document(archive.files).parts.items()}
