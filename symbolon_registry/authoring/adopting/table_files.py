"""Finds the tables, and the pairs of an input and an output file, among what `--examples` names."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from symbolon_registry.artifacts.paths import MAX_BYTES
from symbolon_registry.authoring.adopting.columns import Columns
from symbolon_registry.authoring.adopting.rows import CaseRow
from symbolon_registry.support.errors import InvalidFileError, NotFoundError
from symbolon_registry.support.files import read_at_most
from symbolon_registry.support.strict_json import parse_json
from symbolon_registry.support.text import decode

_TABLES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv")
_USUAL_ROLES = {
    **dict.fromkeys(["in", "input", "inputs"], "input"),
    **dict.fromkeys(["out", "output", "outputs", "expected", "ans", "golden"], "output"),
    **dict.fromkeys(["err", "error"], "error"),
}


def tables_and_pairs(paths: Sequence[Path], columns: Columns) -> tuple[list[Path], list[CaseRow]]:
    """Return the files that are tables, and a row for each group of files that is one case.

    The files of a case have the same path but for their endings and one word, which is their role:
    `a.in` and `a.out`, `a/input.json` and `a/output.json`, or `in/a.txt` and `out/a.txt`.
    """
    roles = _USUAL_ROLES | {name.lower(): name for name in columns.named}
    groups: dict[str, dict[str, Path]] = defaultdict(dict)
    files = {file: top for path in paths for file, top in _files_in(path)}
    for file, top in files.items():
        words = re.split(r"([/._-])", file.relative_to(top).as_posix())
        if places := [at for at, word in enumerate(words) if word.lower() in roles]:
            role, words[places[-1]] = roles[words[places[-1]].lower()], "*"
            groups[str(top / re.sub(r"\.\w+$", "", "".join(words)))][role] = file
    cases = {place: group for place, group in groups.items() if len(group) > 1}
    paired = {file for group in cases.values() for file in group.values()}
    lone = [file for group in groups.values() for file in group.values() if cases and file not in paired]
    others = (file for file in files if file not in paired and file not in lone)
    tables = [file for file in others if file in paths or file.suffix.lower() in _TABLES]
    rows = [_row(place, group) for place, group in cases.items()]
    if not tables and not rows:
        hint = "--examples takes JSON, JSON Lines or CSV files, or pairs such as a.in and a.out"
        raise NotFoundError(f"{paths[0]} holds no cases", hint=hint)
    return tables, rows + [CaseRow(str(file), fault="no file makes a pair with it") for file in lone]


def _files_in(path: Path) -> Iterator[tuple[Path, Path]]:
    """Yield each file that is not hidden, with the folder below which its role is looked for."""
    if not path.is_dir():
        yield path, path.parent
    for file in sorted(path.rglob("*")) if path.is_dir() else ():
        if file.is_file() and not any(part.startswith(".") for part in file.relative_to(path).parts):
            yield file, path


def _row(place: str, files: dict[str, Path]) -> CaseRow:
    try:
        members = {role: _content_of(file) for role, file in files.items()}
    except InvalidFileError as error:
        return CaseRow(place, fault=str(error.problems[0]))
    return CaseRow(place, members, None)


def _content_of(file: Path) -> Any:
    """A `.json` file is its value, and any other its text."""
    content = read_at_most(file, MAX_BYTES, "a case")
    if file.suffix.lower() == ".json":
        return parse_json(content, str(file))
    return decode(content, str(file)).replace("\r\n", "\n")
