"""Examines a document's Markdown: reads it, and then checks what holds between its parts and files."""

import re
from collections.abc import Collection
from pathlib import PurePosixPath
from typing import Any

from symbolon_registry.contract.values import same
from symbolon_registry.document.blocks import has_anchor
from symbolon_registry.document.faults import Faults
from symbolon_registry.document.files import MarkdownFiles, is_markdown, leads_out
from symbolon_registry.document.model import Document, Part, Row, plain_name
from symbolon_registry.document.parts import kind_lines
from symbolon_registry.document.reading import DocumentReader
from symbolon_registry.support.errors import did_you_mean

_MOST_SUGGESTIONS = 50


def examine(files: MarkdownFiles, paths: Collection[str], index: str, faults: Faults) -> Document:
    """Note every fault of the document whose main file is `index`. `paths` are those of all its files."""
    document = DocumentReader(files, index, faults).read()
    _check_links(files, paths, index, faults)
    _warn_of_unlisted_parts(files, document, index, faults)
    _check_types(document, faults)
    _check_contracts(document, faults)
    for part in document.parts.values():
        _check_rows_agree(part, document.fake == "replay", faults)
        _warn_of_gaps(part, faults)
    return document


def _check_links(files: MarkdownFiles, paths: Collection[str], index: str, faults: Faults) -> None:
    folders = {str(folder) for path in paths for folder in PurePosixPath(path).parents}
    for file, link, path in files.links_from(index):
        anchor = link.target.partition("#")[2]
        known: Collection[str] = ()
        if leads_out(path):
            fault = "leads out of the document; use a URL, or name a contract by alias and digest"
        elif path not in paths and path not in folders:
            fault, anchor, known = "leads to no file of the document", path, paths
        elif is_markdown(path) and (page := files.get(path)) and not has_anchor(page, anchor):
            fault, known = f"leads to no heading of {path}", page.anchors
        else:
            continue
        near = did_you_mean(anchor, known) if len(faults.problems["links"]) < _MOST_SUGGESTIONS else None
        message = f"the link to `{link.target:.200}` {fault}" + (f"; {near}" if near else "")
        faults.add("links", message, file, link.line)


def _warn_of_unlisted_parts(files: MarkdownFiles, document: Document, index: str, faults: Faults) -> None:
    linked = {path for _, _, path in files.links_from(index) if is_markdown(path)}
    for path in linked - {index, *(part.file for part in document.parts.values())}:
        if (page := files.get(path)) and (lines := kind_lines(page.blocks)):
            message = "this is no part, since no item of the list that opens `## Parts` links to its file"
            faults.warn(message, path, lines[0])


def _check_types(document: Document, faults: Faults) -> None:
    places: dict[str, str] = {}
    for part in document.parts.values():
        for name, line in part.defines.items():
            if (first := places.setdefault(plain_name(name), here := f"{part.file}:{line}")) != here:
                faults.add("types", f"`{name}` is already defined at {first}; link to that", part.file, line)


def _check_contracts(document: Document, faults: Faults) -> None:
    """A project pins one digest for an alias, so two parts cannot ask for different ones."""
    namers: dict[str, Part] = {}
    for part in document.parts.values():
        if (
            part.contract
            and (first := namers.setdefault(part.contract.alias, part)).contract != part.contract
        ):
            message = f"`{part.name}` gives {part.contract.alias} another digest than `{first.name}` does"
            faults.add("parts", message, part.file, part.line)


def _check_rows_agree(part: Part, is_replayed: bool, faults: Faults) -> None:
    """One call with two results is an error where the fake replays them, and otherwise a warning.

    The format takes a trimmed row for prose, so such a row never makes a document invalid.
    """
    firsts: dict[Any, Row] = {}
    for row in sorted(part.rows, key=lambda row: row.is_trimmed):
        earlier = row.call and firsts.setdefault(row.call.key, row)
        if not (row.call and earlier and earlier.call):
            continue
        if not same([earlier.call.raises, earlier.call.output], [row.call.raises, row.call.output]):
            message = f"line {earlier.line} gives this call another result"
            if is_replayed and not row.is_trimmed:
                faults.add("examples", message, row.file, row.line)
            else:
                faults.warn(f"{message}, so no implementation can pass both", row.file, row.line)


def _warn_of_gaps(part: Part, faults: Faults) -> None:
    if part.contract:
        return  # The contract that the part names has its examples, so it needs no rows.
    words = (word for row in part.rows for word in re.findall(r"\w+(?:[.-]\w+)*", row.expected))
    shown = set(map(plain_name, words))
    for error, line in part.errors.items():
        if plain_name(error) not in shown:
            faults.warn(f"no example of `{part.name}` shows the error `{error}`", part.file, line)
    if part.kind in ("query", "command", "operation") and not part.rows and not part.errors:
        faults.warn(f"`{part.name}` has no examples", part.file, part.line)
