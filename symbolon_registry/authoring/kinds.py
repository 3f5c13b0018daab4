"""What can be read of an artifact with no code run, in one shape for contracts and documents.

Only `readable` asks which of the two it is. `running/kinds.py` does the same for testing code against one.
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Protocol

from symbolon_registry.artifacts.archive import Archive
from symbolon_registry.authoring.describing.about import About
from symbolon_registry.authoring.diffing.changes import Change
from symbolon_registry.authoring.readable_contract import ReadableContract

if TYPE_CHECKING:
    from symbolon_registry.authoring.diffing.documents import PartsInUse


class Readable(Protocol):
    """In the methods that compare, `old` is an earlier artifact of the same kind."""

    def about(self) -> About:
        """Read the manifest, checked in full."""

    def parts(self) -> dict[str, str]:
        """Give the kind of each part, by its name. A contract has none."""

    def page(self) -> str:
        """Write all of it as one Markdown document."""

    def changes_from(self, old: Archive) -> list[Change]:
        """List the differences that the files state, each with what it breaks."""

    def notes_on(self, old: Archive) -> Iterator[str]:
        """Yield remarks on differences that break nothing by themselves."""

    def parts_in_use(self, old: Archive, names: Sequence[str] | None) -> "PartsInUse | None":
        """Say which of the named parts have changed, or with None of all. A contract gives None."""


def readable(archive: Archive) -> Readable:
    if archive.kind.has_code:
        return ReadableContract(archive)
    from symbolon_registry.authoring.readable_document import ReadableDocument  # It loads a Markdown parser.

    return ReadableDocument(archive)


def stated_changes(old: Archive, new: Archive) -> list[Change]:
    if old.kind is not new.kind:
        return [Change("spec", f"a {old.kind.name} became a {new.kind.name}", "unknown", "unknown")]
    return readable(new).changes_from(old)


def notes_on(old: Archive, new: Archive) -> Iterator[str]:
    """Yield remarks on what else differs, such as the description, the licence, and which files."""
    if old.identity.description != new.identity.description:
        yield "the description changed; it is part of the spec, so read it"
    was, now = (readable(side).about().license for side in (old, new))
    if was != now:
        yield f"the licence changed from `{was}` to `{now}`"
    if old.kind is new.kind:
        yield from readable(new).notes_on(old)
    if changed := [path for path in {**old.files, **new.files} if old.files.get(path) != new.files.get(path)]:
        places = sorted({"".join(path.partition("/")[:2]) for path in changed})
        more = " and more" if len(places) > 12 else ""
        yield f"files that differ: {', '.join(places[:12])}{more}"
