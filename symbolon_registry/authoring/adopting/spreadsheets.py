"""Reads the rows of a CSV file as spreadsheets save it, and gives each column's cells one type."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from typing import Any

from symbolon_registry.artifacts.paths import MAX_BYTES
from symbolon_registry.authoring.adopting.columns import Columns
from symbolon_registry.authoring.adopting.rows import CaseRow
from symbolon_registry.authoring.adopting.totals import total_lines
from symbolon_registry.support.errors import InvalidFileError, Problem
from symbolon_registry.support.strict_json import loads

_DELIMITERS = ",;\t|"
_LINES_BEFORE_HEADER = 20
_LOOSE_NUMBER = re.compile(r"\(?[-+\u2212]?[$€£]?\s?(?!0\d)[\d.,][\d.,'\u2019\s]*(?<=\d)\s?[-%$€£]?\)?")
_QUANTITY = re.compile(r"\b(amount|balance|cost|discount|fee|gross|net|price|rate|tax|total)s?\b")
# No version or code has a sign, or a fraction of several zeros.
_SURELY_A_NUMBER = re.compile(r"[-+]|\.00+$")

Record = tuple[int, list[str]]
"""The cells of a row, with the line on which it starts."""


def csv_rows(text: str, columns: Columns, file: str) -> list[CaseRow]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    delimiter, start, cells = _find_header(text, columns)
    header = _names(cells, columns)
    # Whoever types a space after each comma of the header does not mean those in the rows either.
    is_spaced = all(cell.startswith(" ") for cell in cells[1:])
    try:
        records = [record for record in _records(text, delimiter, is_spaced) if record[0] > start]
    except _BadQuotesError as error:
        raise InvalidFileError([Problem(f"not valid CSV: {error.args[1]}", file, error.args[0])]) from None
    if not records:
        return []
    columns = _with_usual_columns(columns, header, file)
    faults = {line: fault for line, row in records if (fault := _fault(row, header))}
    totals = total_lines([record for record in records if record[0] not in faults])
    faults |= dict.fromkeys(totals, "it sums up the rows above it")
    whole = [record for record in records if record[0] not in faults]
    members: dict[int, dict[str, Any]] = {line: {} for line, _ in whole}
    for position, name in enumerate(header):
        if name in columns.named:
            if header.count(name) > 1:
                raise InvalidFileError([Problem(f"two columns are named `{name}`", file, start)])
            column = {line: row[position] for line, row in whole if position < len(row)}
            for line, value in _typed(column, name, columns, file).items():
                members[line][name] = value
        elif name:
            for line, row in whole:
                members[line][name] = "".join(row[position : position + 1])
    return [
        CaseRow(f"line {line}", members.get(line, {}), faults.get(line), _is_too_long(row, header))
        for line, row in records
    ]


def _with_usual_columns(columns: Columns, header: Sequence[str], file: str) -> Columns:
    """Fill in what was left unsaid, since a column's part decides how its cells are read."""
    completed = columns.completed([name for name in header if name], file)
    # An input that was not asked for is optional, and yet its blank cells are empty texts.
    inputs = columns.inputs or [replace(column, is_optional=False) for column in completed.inputs]
    return replace(completed, inputs=inputs)


class _BadQuotesError(Exception):
    """Holds a line's number, and what is wrong from there on."""


def _records(text: str, delimiter: str, is_spaced: bool = False) -> Iterator[Record]:
    """Yield the rows that are not blank."""
    stream, line = io.StringIO(text, newline=""), 1
    reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=is_spaced, strict=True)
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise _BadQuotesError(line, error) from None


def _find_header(text: str, columns: Columns) -> tuple[str, int, list[str]]:
    """Pick the delimiter and the row that give the most wanted names, so that a title is passed over."""
    wanted = columns.sought
    best, found = (0, 0), (",", 0, [""])
    for delimiter in _DELIMITERS:
        with suppress(_BadQuotesError):
            for _, (line, cells) in zip(range(_LINES_BEFORE_HEADER), _records(text, delimiter), strict=False):
                names = _names(cells, columns)
                score = len(wanted.intersection(names)), sum(map(bool, names))
                if score > best:
                    best, found = score, (delimiter, line, cells)
    return found


def _names(header: Sequence[str], columns: Columns) -> list[str]:
    """Spell a header's cells as the columns were asked for, where only case and spacing differ."""
    exact, sought = [cell.strip() for cell in header], columns.sought
    # `--input Error` is not taken for the usual `error`, so what was named comes last.
    wanted = {_folded(name): name for name in (*sought, *columns.named) if name not in exact}
    return [cell if cell in sought else wanted.get(_folded(cell), cell) for cell in exact]


def _folded(name: str) -> str:
    return " ".join(name.replace("_", " ").casefold().split())


def _is_too_long(cells: Sequence[str], header: Sequence[str]) -> bool:
    return any(cell.strip() for cell in cells[len(header) :])


def _fault(cells: Sequence[str], header: Sequence[str]) -> str | None:
    if _is_too_long(cells, header):
        return f"it has {len(cells)} cells, and the header has {len(header)}"
    if [*map(_folded, cells)] == [*map(_folded, header)]:
        return "it repeats the header"
    return None


def _typed(cells: dict[int, str], name: str, columns: Columns, file: str) -> dict[int, Any]:
    """Read a column as JSON values if all of its cells are such, and else as text.

    A blank cell is an empty text in a column of text, and no value in any other.
    """
    own = [column for column in (*columns.inputs, *columns.outputs) if column.source == name]
    if name == columns.note or any(column.cell_type == "text" for column in own):
        return dict(cells)
    filled = {line: cell.strip() for line, cell in cells.items() if cell.strip()}
    values = {}
    for line, cell in filled.items():
        with suppress(ValueError):
            if not isinstance(value := loads(_as_json(cell)), str):
                values[line] = value
    if filled and len(values) == len(filled):
        if name != columns.error and not any(column.cell_type == "number" for column in own):
            _require_spelling_kept(filled, values, name, file)
        return values
    odd = [line for line in filled if line not in values]
    numbers = sum(bool(_LOOSE_NUMBER.fullmatch(cell)) for cell in filled.values())
    is_numeric = numbers > len(filled) / 2 or any(column.cell_type == "number" for column in own)
    if name != columns.error and odd and is_numeric:
        message = f"`{name}` looks like a column of numbers, but holds {filled[odd[0]]!r:.60}"
        hint = f"write each number as in 1234.5, or name the column `{name}:text` to keep its cells as text"
        raise InvalidFileError([Problem(message, file, odd[0])], hint=hint)
    if name == columns.any_of or (columns.any_of == "" and name in columns.outcomes):
        return cells | {line: value for line, value in values.items() if isinstance(value, list)}
    is_optional = any(column.is_optional for column in own)
    return {line: cell for line, cell in cells.items() if cell or not is_optional}


def _require_spelling_kept(cells: dict[int, str], values: dict[int, Any], name: str, file: str) -> None:
    """Raise if a cell such as `1.10` would be respelled as a number, and may be a version or a code."""
    numbers = {line: cells[line] for line, value in values.items() if type(value) in (int, float)}
    is_quantity = _QUANTITY.search(_folded(name)) or any(map(_SURELY_A_NUMBER.search, numbers.values()))
    for line, cell in numbers.items():
        written = repr(values[line])
        loses_digits = Decimal(cell) != Decimal(written)
        if loses_digits or (cell not in (written, f"{Decimal(written):f}") and not is_quantity):
            message = f"`{name}` holds {cell:.60}, which as a number is {written}"
            hint = f"name the column `{name}:text` to keep its cells as typed, or `{name}:number`"
            raise InvalidFileError([Problem(message, file, line)], hint=hint)


def _as_json(cell: str) -> str:
    """Spreadsheets write TRUE and FALSE."""
    return cell.lower() if cell.lower() in ("true", "false") else cell
