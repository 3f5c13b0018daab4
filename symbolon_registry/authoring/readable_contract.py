"""An executable contract as a `Readable`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from symbolon_registry.artifacts.archive import Archive
from symbolon_registry.authoring.describing.about import About
from symbolon_registry.authoring.describing.markdown import document
from symbolon_registry.authoring.diffing.changes import Change
from symbolon_registry.authoring.diffing.statements import contract_changes, notes_on_properties
from symbolon_registry.contract.command_line import CLI
from symbolon_registry.contract.manifest import read_manifest


@dataclass(frozen=True)
class ReadableContract:
    archive: Archive

    def about(self) -> About:
        manifest = read_manifest(self.archive.files)
        table, form = manifest.contract, "command line" if manifest.entrypoint.driver == CLI else "function"
        return About(
            table.title, table.description, table.license, table.authors, manifest.requires.asked(), form
        )

    def parts(self) -> dict[str, str]:
        return {}

    def page(self) -> str:
        return document(self.archive)

    def changes_from(self, old: Archive) -> list[Change]:
        return contract_changes(old, self.archive)

    def notes_on(self, old: Archive) -> Iterator[str]:
        return notes_on_properties(old, self.archive)

    def parts_in_use(self, old: Archive, names: Sequence[str] | None) -> None:
        return None
