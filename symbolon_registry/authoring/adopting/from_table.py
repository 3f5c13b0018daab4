"""Makes a contract's blueprint of a table of cases."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from symbolon_registry.artifacts.paths import MAX_BYTES
from symbolon_registry.authoring.adopting.blueprint import Blueprint, Omission
from symbolon_registry.authoring.adopting.cases import Case, contrasting, json_line, spelling
from symbolon_registry.authoring.adopting.columns import Column, Columns
from symbolon_registry.authoring.adopting.generators import MODEST, strategy_for
from symbolon_registry.authoring.adopting.inference import infer, infer_record
from symbolon_registry.authoring.adopting.properties import ALTERNATIVES, table_properties
from symbolon_registry.authoring.adopting.rows import CaseRow, json_lines_rows, json_rows
from symbolon_registry.authoring.adopting.spreadsheets import csv_rows
from symbolon_registry.authoring.adopting.table_files import tables_and_pairs
from symbolon_registry.contract.values import fingerprint
from symbolon_registry.support.errors import InvalidFileError, NotFoundError, Problem
from symbolon_registry.support.files import read_at_most
from symbolon_registry.support.text import decode, plural

_NO_ERROR = ("", "-", "0", "false", "n/a", "no", "none", "null")
_BARE_ERROR = ("1", "true", "yes")
_EXCEPTION = re.compile(r"(?:\w+\.)*((?:[A-Z]\w*)?(?:Error|Exception))", re.ASCII)


@dataclass(frozen=True)
class TableContract:
    blueprint: Blueprint
    alternatives: int
    """How many cases have several right answers."""
    omissions: list[Omission]


@dataclass(frozen=True)
class _Entry:
    """A usable row."""

    place: str
    input: dict[str, Any]
    answers: list[dict[str, Any]]
    raises: str | None
    note: str | None


class _UnusableRowError(Exception):
    pass


def contract_of_table(paths: Sequence[Path], columns: Columns, title: str) -> TableContract:
    """`paths` are files and folders. What is wrong with them all is said of the first."""
    file, (tables, rows) = paths[0], tables_and_pairs(paths, columns)
    is_one_table = len(tables) == 1 and not rows
    for table in tables:
        own = _read_rows(table, columns)
        rows += own if is_one_table else (replace(row, place=f"{table}, {row.place}") for row in own)
    present = [*dict.fromkeys(name for row in rows for name in row.members)]
    faults = [Problem(f"{row.place}: {row.fault}", str(file)) for row in rows if row.fault]
    if not rows or (faults and not (present and set(present) >= set(columns.named))):
        raise InvalidFileError(faults[:20] or [Problem("it has no rows", str(file))])
    columns = columns.completed(present, str(file))
    entries, omissions = _entries(rows, columns, str(file))
    entries = _unwrapped(entries)
    plain = [entry for entry in entries if len(entry.answers) < 2]
    cases = [Case(each.input, next(iter(each.answers), None), each.raises, each.note) for each in plain]
    if not (pair := contrasting(cases)):
        problems = [
            Problem("a contract needs two rows that each have one output, and not the same", str(file))
        ]
        problems += (Problem(f"{each.place}: {each.reason}", str(file)) for each in omissions[:20])
        raise InvalidFileError(problems, hint="add rows, or check --input and --output")
    several = [entry for entry in entries if len(entry.answers) > 1]
    seen = [entry.input for entry in entries]
    inputs = infer_record(seen)
    blueprint = Blueprint(
        title,
        f"Specified by a table of {plural(len(entries), 'case')}.",
        inputs,
        infer_record([answer for entry in entries for answer in entry.answers]),
        cases,
        table_properties(strategy_for(inputs, seen, MODEST), pair, has_alternatives=bool(several)),
        {ALTERNATIVES: _fixture(several)} if several else {},
    )
    return TableContract(blueprint, len(several), omissions)


def _read_rows(file: Path, columns: Columns) -> list[CaseRow]:
    """Read the file in the format that its name says or, failing that, its first character."""
    if not file.exists():
        raise NotFoundError(f"{file} does not exist", hint="--examples takes a JSON, JSON Lines or CSV file")
    text, suffix = decode(read_at_most(file, MAX_BYTES, "a table"), str(file)), file.suffix.lower()
    if not text.strip():
        raise InvalidFileError([Problem("the file is empty", str(file))])
    if suffix in (".jsonl", ".ndjson") and not re.match(r"\s*\[\s*\{", text):
        return list(json_lines_rows(text, columns))
    if suffix in (".csv", ".tsv") or (suffix != ".json" and text.lstrip()[0] not in "[{"):
        return csv_rows(text, columns, str(file))
    try:
        return json_rows(text, columns)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data" and error.colno == 1:
            return list(json_lines_rows(text, columns))
        problem = Problem(f"not valid JSON: {error.msg} at column {error.colno}", str(file), error.lineno)
    except ValueError as error:
        problem = Problem(f"not valid JSON: {error}", str(file))
    raise InvalidFileError([problem])


def _entries(rows: Sequence[CaseRow], columns: Columns, file: str) -> tuple[list[_Entry], list[Omission]]:
    """Sort the rows into the usable and the others. Raise where only a guess could say what was meant."""
    entries: dict[str, _Entry] = {}
    omissions = []
    problems = [Problem(f"{row.place}: {row.fault}", file) for row in rows if row.is_malformed]
    for row in rows:
        try:
            entry = _entry(row, columns)
        except _UnusableRowError as error:
            omissions.append(Omission(row.place, str(error)))
            continue
        first = entries.setdefault(spelling(entry.input), entry)
        if first is entry:
            continue
        if (fingerprint(first.answers), first.raises) == (fingerprint(entry.answers), entry.raises):
            omissions.append(Omission(row.place, f"it repeats {first.place}"))
        else:
            problems.append(Problem(f"{row.place}: it gives the input of {first.place} another result", file))
    if problems:
        hint = "correct or delete those rows; if another column tells two apart, add it to --input"
        raise InvalidFileError(problems[:20], hint=hint)
    return list(entries.values()), omissions


def _entry(row: CaseRow, columns: Columns) -> _Entry:
    if row.fault:
        raise _UnusableRowError(row.fault)
    if row.members.get("disabled") is True and "disabled" not in columns.named:
        raise _UnusableRowError("it is marked `disabled`")
    given = _members(row, columns.inputs, "; `{}?` in --input allows that")
    note = row.members.get(columns.note or "")
    notes = [] if note in (None, "") else [note if isinstance(note, str) else json.dumps(note)]
    if (error := _error(row, columns)) is None:
        return _Entry(row.place, given, _answers(row, columns), None, "".join(notes) or None)
    named = _EXCEPTION.fullmatch(error)
    notes += [error] if error and not named and error not in notes else []
    return _Entry(row.place, given, [], named[1] if named else "Exception", ": ".join(notes) or None)


def _error(row: CaseRow, columns: Columns) -> str | None:
    """Return what the row says of its refusal, which may be nothing. Return None if it is no refusal."""
    value = row.members.get(columns.error or "")
    if columns.error in [column.source for column in columns.outputs]:
        return "" if value is False else None
    if not isinstance(value, str):
        return "" if value else None
    if value.strip().lower() in _NO_ERROR:
        return None
    return "" if value.strip().lower() in _BARE_ERROR else value.strip()


def _answers(row: CaseRow, columns: Columns) -> list[dict[str, Any]]:
    first = columns.outputs[0]
    listed = None if columns.any_of is None else row.members.get(columns.any_of or first.source)
    if not isinstance(listed, list):
        return [_members(row, columns.outputs)]
    if not listed:
        raise _UnusableRowError("its list of right answers is empty")
    return [{first.name: answer} for answer in {fingerprint(each): each for each in listed}.values()]


def _members(row: CaseRow, columns: Sequence[Column], advice: str = "") -> dict[str, Any]:
    """`advice` is given where the row has only some of the columns."""
    present = {column.name: row.members[column.source] for column in columns if column.source in row.members}
    for column in columns:
        if column.name not in present and not (column.is_optional and present):
            raise _UnusableRowError(
                f"it has no `{column.source}`{advice.format(column.source) if present else ''}"
            )
    return present


def _unwrapped(entries: list[_Entry]) -> list[_Entry]:
    """Take a lone `input` or `output` for the whole, as in `examples.jsonl`, if it holds the members."""
    if all(list(entry.input) == ["input"] and isinstance(entry.input["input"], dict) for entry in entries):
        entries = [replace(entry, input=entry.input["input"]) for entry in entries]
    answers = [answer for entry in entries for answer in entry.answers]
    is_lone = all(list(answer) == ["output"] for answer in answers)
    if is_lone and "properties" in infer(answer["output"] for answer in answers):
        entries = [replace(entry, answers=[each["output"] for each in entry.answers]) for entry in entries]
    return entries


def _fixture(entries: Iterable[_Entry]) -> bytes:
    cases = (
        {"input": entry.input, "any_of": entry.answers} | ({"note": entry.note} if entry.note else {})
        for entry in entries
    )
    lines = ",\n".join(f"  {json_line(case).rstrip()}" for case in cases)
    return f"[\n{lines}\n]\n".encode()
