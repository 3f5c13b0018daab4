"""Vetting a document. No code runs, so it needs neither the engine nor a sandbox."""

from collections.abc import Mapping
from pathlib import Path

from symbolon_registry.artifacts.archive import Archive
from symbolon_registry.artifacts.document_manifest import DocumentManifest
from symbolon_registry.artifacts.kinds import CONTRACT, DOCUMENT
from symbolon_registry.artifacts.names import Alias
from symbolon_registry.document.bare import linked_files
from symbolon_registry.document.checks import examine
from symbolon_registry.document.faults import TITLES, Faults
from symbolon_registry.document.files import MarkdownFiles
from symbolon_registry.document.model import INDEX, Document
from symbolon_registry.engine.judge.checks import judged
from symbolon_registry.engine.report import Check, Report
from symbolon_registry.support.errors import InvalidFileError, LimitError, Problem
from symbolon_registry.support.text import plural

_MOST_WARNINGS = 100


def vet_document(archive: Archive) -> Report:
    faults = Faults()
    if CONTRACT.manifest in archive.files:
        message = "a document cannot hold this file, which would make its folder a contract"
        faults.problems["files"].append(Problem(message, CONTRACT.manifest))
    alias = _check_manifest(archive, faults)
    checks = _checks(_examined(archive.files, INDEX, faults), faults, alias)
    return Report(archive.digest, alias, checks, _warnings(faults))


def vet_markdown(file: Path) -> Report:
    """Vet a bare file, with the files that it links to. It has no manifest, and so no digest."""
    faults = Faults()
    checks = _checks(_examined(linked_files(file), file.name, faults), faults, None)
    return Report(None, None, [check for check in checks if check.name != "manifest"], _warnings(faults))


def _check_manifest(archive: Archive, faults: Faults) -> Alias | None:
    try:
        table = DocumentManifest.from_toml(DOCUMENT.manifest_in(archive.files), DOCUMENT.manifest).document
    except InvalidFileError as error:
        faults.problems["manifest"] += error.problems
        return None
    return table.id.at(table.version)


def _examined(files: Mapping[str, bytes], index: str, faults: Faults) -> Document | None:
    """Return None if the Markdown cannot be read at all."""
    try:
        return examine(MarkdownFiles(files.get), files, index, faults)
    except InvalidFileError as error:
        faults.problems["files"] += error.problems
    except LimitError as error:
        faults.problems["files"].append(Problem(error.message, index))
    return None


def _checks(document: Document | None, faults: Faults, alias: Alias | None) -> list[Check]:
    details = {"files": "", "manifest": alias or ""} | (_details(document) if document else {})
    return [
        judged(name, faults.problems[name], details[name], title)
        if name in details
        else Check(name, title, "skipped", "not run until the problems above are corrected")
        for name, title in TITLES.items()
    ]


def _details(document: Document) -> dict[str, str]:
    rows = [row for part in document.parts.values() for row in part.rows]
    runnable = sum(row.call is not None for row in rows)
    return {
        "notation": document.notation,
        "parts": plural(len(document.parts), "part"),
        "examples": f"{plural(len(rows), 'row')}, of which {runnable or 'none'} can be run",
        "fake": document.fake or "",
        "links": "",
        "types": "",
    }


def _warnings(faults: Faults) -> list[str]:
    ordered = sorted(faults.warnings, key=lambda each: (each.file, each.line))
    more = [f"and {len(ordered) - _MOST_WARNINGS:,} more warnings"] if len(ordered) > _MOST_WARNINGS else []
    return [*map(str, ordered[:_MOST_WARNINGS]), *more]
