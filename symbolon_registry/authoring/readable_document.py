"""A document as a `Readable`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from symbolon_registry.artifacts.archive import Archive
from symbolon_registry.artifacts.document_manifest import DocumentManifest
from symbolon_registry.artifacts.kinds import DOCUMENT
from symbolon_registry.authoring.describing.about import About
from symbolon_registry.authoring.describing.documents import joined_markdown
from symbolon_registry.authoring.diffing.changes import Change
from symbolon_registry.authoring.diffing.documents import (
    PartsInUse,
    document_changes,
    document_notes,
    parts_in_use,
)
from symbolon_registry.document.reading import read_document


@dataclass(frozen=True)
class ReadableDocument:
    archive: Archive

    def about(self) -> About:
        table = DocumentManifest.from_toml(
            DOCUMENT.manifest_in(self.archive.files), DOCUMENT.manifest
        ).document
        return About(table.title, table.description, table.license, table.authors, {}, "document")

    def parts(self) -> dict[str, str]:
        return {name: part.kind for name, part in read_document(self.archive.files).parts.items()}

    def page(self) -> str:
        return joined_markdown(self.archive)

    def changes_from(self, old: Archive) -> list[Change]:
        return list(document_changes(read_document(old.files), read_document(self.archive.files)))

    def notes_on(self, old: Archive) -> Iterator[str]:
        return document_notes(read_document(old.files), read_document(self.archive.files))

    def parts_in_use(self, old: Archive, names: Sequence[str] | None) -> PartsInUse:
        before, after = read_document(old.files), read_document(self.archive.files)
        return parts_in_use(before, after, list(names or before.parts))
