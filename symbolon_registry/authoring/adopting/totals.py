"""Finds the rows of a spreadsheet that sum up others, and so are no cases.

Such a row opens with a word like "Total". Since that may as well be a case's input, the row must also stand
out from the others: by a sum or a mean, by a gap, or by having the word among numbers.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal

_LABEL = re.compile(r"\b((sub-?)?total[es]?|sum(me|mary)?|average|avg|mean|gesamt)\b", re.IGNORECASE)
_MOST_WORDS = 4


def total_lines(records: Sequence[tuple[int, list[str]]]) -> list[int]:
    """Of rows that each come with their line, return the lines of the totals."""
    labelled = {line for line, row in records if _is_label(next(filter(str.strip, row)))}
    if not labelled:
        return []
    width = max(len(row) for _, row in records)
    rows = {line: [cell.strip() for cell in row] + [""] * (width - len(row)) for line, row in records}
    cases = [row for line, row in rows.items() if line not in labelled]
    columns = [_ColumnAbove(cells) for cells in zip(*cases, strict=True)]
    totals = []
    for line, row in rows.items() if cases else ():
        if line not in labelled:
            for column, cell in zip(columns, row, strict=True):
                column.add(cell)
        elif any(map(_ColumnAbove.sets_apart, columns, row)):
            totals.append(line)
            for column in columns:
                column.start_section()
    return totals


class _ColumnAbove:
    """One column of the cases, with the sum of its numbers so far and of those since the last total."""

    def __init__(self, cells: Sequence[str]) -> None:
        self._has_no_gaps = all(cells)
        self._is_numeric = any(cells) and all(_number(cell) is not None for cell in cells if cell)
        self._sum = self._section_sum = Decimal()
        self._count = 0

    def add(self, cell: str) -> None:
        if (number := _number(cell)) is not None:
            self._sum += number
            self._section_sum += number
            self._count += 1

    def start_section(self) -> None:
        self._section_sum = Decimal()

    def sets_apart(self, cell: str) -> bool:
        if not cell:
            return self._has_no_gaps
        if (number := _number(cell)) is None:
            return self._is_numeric or cell.startswith("=")
        rounding = Decimal("0.5").scaleb(-len(cell.partition(".")[2]))
        summaries = (self._sum, self._section_sum, self._sum / self._count) if self._count > 1 else ()
        return any(abs(number - each) <= rounding + abs(each).scaleb(-12) for each in summaries)


def _is_label(cell: str) -> bool:
    return len(cell.split()) <= _MOST_WORDS and bool(_LABEL.search(cell))


def _number(cell: str) -> Decimal | None:
    with suppress(ArithmeticError):
        if (number := Decimal(cell.replace(",", ""))).is_finite() and abs(number.adjusted()) < 400:
            return number
    return None
