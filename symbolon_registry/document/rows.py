"""Reads a table of examples, and tells the rows that can be run from those in prose.

A row can be run if its input is a call of its own part in backticks, with JSON arguments, and it expects
JSON, an error, or other text in backticks. Punctuation around a cell, and a word such as "returns", are
passed over. A row that holds a call and still cannot be run is given the cause.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from symbolon_registry.document.blocks import Table, TableRow, TextLine
from symbolon_registry.document.faults import Faults
from symbolon_registry.document.model import Row, RowCall, plain_name
from symbolon_registry.support.errors import did_you_mean
from symbolon_registry.support.strict_json import loads

_REMARKS = ("note", "notes", "source", "comment", "why")
_NAME = r"[^\W\d][\w-]*(?:\.[^\W\d][\w-]*)*"
_CALL = re.compile(rf"({_NAME}) ?\((.*)\);?", re.DOTALL)
_RAISES = re.compile(rf"(?:(?:raises|throws|error:?|fails with) |err\()({_NAME})\)?\.?", re.IGNORECASE)
_MEANT_AS_JSON = re.compile(r"""[\[{"'“‘].*|True|False|None""", re.DOTALL)  # noqa: RUF001
_AROUND = re.compile(
    r"(?:(?:returns|gives|yields|is|calls?|(?:should|must) (?:return|give|be)):? |(?:=[=>]?|->|→|⇒) ?)?"
    r"(?P<body>.+?) ?[.,;:!。]?(?:\[\^\w+\])?(?: ?<br ?/?>)?",
    re.IGNORECASE,
)
_STOP_IN_CODE = re.compile(rf'(?:{_NAME} ?\(.*\)|["\[{{].*["\]}}])[.,;]')
"""A call or a JSON value, with the sentence's punctuation typed before the closing backtick."""
_BARE_JSON = re.compile(r"true|false|null|-?(0|[1-9]\d*)(\.\d+)?")


class _NotRunnableError(Exception):
    """A row looks as if it were meant to be run, and cannot be. The message says why."""


def columns_of(table: Table) -> list[str]:
    return [column.lower().rstrip(":") for column in table.columns]


def _places_in(columns: list[str]) -> tuple[int, int, int] | None:
    """Find the case, the input and the result: by name, or else as the first, second and last column."""

    def place_of(names: Sequence[str], usual: int) -> int:
        return next((columns.index(name) for name in names if name in columns), usual)

    last = max((place for place, name in enumerate(columns) if name not in _REMARKS), default=0)
    places = (
        place_of(["case"], 0),
        place_of(["input"], 1),
        place_of(["expected", "result"], last),
    )
    return places if len(columns) >= 3 and len(set(places)) == 3 else None


@dataclass(frozen=True)
class RowReader:
    """Reads the tables of one part, whose `Errors:` line names `errors`."""

    part: str
    file: str
    errors: Collection[str]
    faults: Faults

    def rows(self, table: Table) -> Iterator[Row]:
        columns = columns_of(table)
        if not (places := _places_in(columns)):
            found = ", ".join(table.columns)
            self._fault(table.line, f"the columns must be Case, Input and Expected, and are {found:.200}")
            return
        if "case" not in columns:
            self.faults.warn(
                "this table has no column Case, so its first names the rows", self.file, table.line
            )
        if not table.rows:
            self._fault(table.line, "this table of examples has no rows")
        for row in table.rows:
            if not self._is_whole(row, table.columns, places):
                continue
            case, given, expected = (row.cells[place] for place in places)
            # A further column, such as Given, says something that a call alone would leave out.
            conditions = [
                f"{table.columns[place]}: {cell.exact_text}"
                for place, cell in enumerate(row.cells)
                if place not in places and columns[place] not in _REMARKS and cell.text
            ]
            whole_input = "; ".join([given.exact_text, *conditions])
            prose = Row(self.file, row.line, case.text, whole_input, expected.exact_text)
            if not conditions:
                yield self._with_call(prose, given, expected)
            else:
                yield self._left_as_prose(prose, f"it has the condition `{conditions[0]:.80}`")

    def _is_whole(self, row: TableRow, columns: list[str], places: Sequence[int]) -> bool:
        if row.written_cells != len(columns):
            advice = "; write a `|` inside a cell as `\\|`" if row.written_cells > len(columns) else ""
            self._fault(
                row.line, f"the table has {len(columns)} columns, and this row {row.written_cells}{advice}"
            )
            return False
        if empty := [columns[place] for place in places if not row.cells[place].text]:
            self._fault(row.line, f"this row has nothing under {empty[0]}")
        return not empty

    def _with_call(self, row: Row, given: TextLine, expected: TextLine) -> Row:
        with suppress(_NotRunnableError):
            if call := self._call(given, expected):
                return replace(row, call=call)
        given, result = _trimmed(given), _trimmed(expected)
        try:
            call = self._call(given, result)
        except _NotRunnableError as error:
            self.faults.warn(f"this row will not be run: {error}", self.file, given.line)
            return replace(row, obstacle=str(error))
        # After a word such as "returns", code that is no JSON is more likely a formula than a text.
        if call and not (call.is_verbatim and not expected.text.startswith("`")):
            return replace(row, call=call, is_trimmed=True)
        if _CALL.fullmatch((given.only_code or "").strip()):
            return self._left_as_prose(row, "its result is not just a value or an error, in backticks")
        return self._left_as_prose(row, "its input is not just one call, in backticks")

    def _left_as_prose(self, row: Row, obstacle: str) -> Row:
        """Only a row that holds a call of its part needs a cause: the others were never meant to be run."""
        holds_call = re.search(rf"\b{re.escape(plain_name(self.part))} ?\(", plain_name(row.input))
        return replace(row, obstacle=obstacle) if holds_call else row

    def _call(self, given: TextLine, expected: TextLine) -> RowCall | None:
        if not (call := _CALL.fullmatch((given.only_code or "").strip())):
            return None
        if plain_name(call[1].rpartition(".")[2]) != plain_name(self.part):
            raise _NotRunnableError(f"it calls `{call[1]}`, and its part is `{self.part}`")
        return self._expecting(_json(f"[{call[2]}]", "its arguments are"), expected)

    def _expecting(self, arguments: list[Any], expected: TextLine) -> RowCall | None:
        code = (expected.only_code or "").strip()
        if error := self._error_in(code or expected.text.replace("`", "")):
            return RowCall(arguments, raises=error)
        if not code:
            is_scalar = _BARE_JSON.fullmatch(expected.text)
            return RowCall(arguments, _json(expected.text, "its result is")) if is_scalar else None
        try:
            return RowCall(arguments, _json(code, "its result is"))
        except _NotRunnableError:
            if _MEANT_AS_JSON.fullmatch(code):
                raise
        if re.fullmatch(_NAME, code):
            near = did_you_mean(code, self.errors) or "name it there, or quote it if it is text"
            raise _NotRunnableError(f"`{code}` is neither JSON nor one of the part's `Errors:`; {near}")
        return RowCall(arguments, code, is_verbatim=True)

    def _error_in(self, text: str) -> str | None:
        said = _RAISES.fullmatch(text)
        name = said[1] if said else text
        declared = (error for error in self.errors if plain_name(error) == plain_name(name))
        return next(declared, name if said else None)

    def _fault(self, line: int, message: str) -> None:
        self.faults.add("examples", message, self.file, line)


def _trimmed(cell: TextLine) -> TextLine:
    """Take a closing full stop or the like off a cell, and an opening word such as "returns"."""
    around = _AROUND.fullmatch(cell.text)
    cell = replace(cell, text=around["body"]) if around else cell
    if (code := cell.only_code) and _STOP_IN_CODE.fullmatch(code):
        return replace(cell, text=f"{cell.text[:-2]}`", codes=(code[:-1],))
    return cell


def _json(text: str, subject: str) -> Any:
    try:
        return loads(text)
    except ValueError as error:
        raise _NotRunnableError(f"{subject} not JSON ({getattr(error, 'msg', error)})") from None
