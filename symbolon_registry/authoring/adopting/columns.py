"""Says which members or columns of a table are what: the values of `--input`, `--output` and the like."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Self

from symbolon_registry.support.errors import UsageError, did_you_mean

_USUAL_OUTPUTS = ("output", "expected", "result")
_USUAL_ERRORS = ("raises", "error")
_USUAL_NOTES = ("note", "comment", "description")


@dataclass(frozen=True)
class Column:
    source: str
    """Its name in the table or, where a row is a list, its position."""
    name: str
    """Its name in the contract."""
    is_optional: bool = False
    cell_type: str | None = None
    """`text` or `number`, where the user has said what its CSV cells are."""

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read `[NAME=]SOURCE[:text|:number][?]`."""
        if not (parts := re.fullmatch(r"(?:([^=]+)=)?(.+?)(?::(text|number))?(\?)?", text.strip())):
            raise UsageError("a column's name is empty", hint="separate names by commas, as in `--input a,b`")
        name, source, cell_type, is_optional = parts.groups()
        return cls(source, name or source, bool(is_optional), cell_type)


@dataclass(frozen=True)
class Columns:
    inputs: Sequence[Column] = ()
    outputs: Sequence[Column] = ()
    error: str | None = None
    note: str | None = None
    any_of: str | None = None
    """The column that lists a case's right answers. An empty text stands for the output's own."""

    @classmethod
    def parse(
        cls, inputs: str | None, outputs: str | None, error: str | None, note: str | None, any_of: str | None
    ) -> Self:
        def listed(flag: str, text: str | None) -> list[Column]:
            columns = [] if text is None else [*map(Column.parse, text.split(","))]
            if len({column.name for column in columns}) < len(columns):
                raise UsageError(f"{flag} has a name twice", hint="rename one, as in `new=old`")
            return columns

        columns = cls(listed("--input", inputs), listed("--output", outputs), error, note, any_of)
        if any_of and not columns.outputs:
            return replace(columns, outputs=[Column(any_of, any_of)])
        return columns

    @property
    def named(self) -> list[str]:
        """The sources that were asked for."""
        sources = [column.source for column in (*self.inputs, *self.outputs)]
        return list(dict.fromkeys(filter(None, [*sources, self.error, self.note, self.any_of])))

    @property
    def outcomes(self) -> set[str]:
        """The sources by which a row is told from a group of rows."""
        outputs = [column.source for column in self.outputs] or _USUAL_OUTPUTS
        return set(filter(None, [*outputs, self.error, self.any_of]))

    @property
    def sought(self) -> set[str]:
        """The sources that were asked for, and the usual ones that stand in for what was left unsaid."""
        errors = () if self.error else _USUAL_ERRORS
        notes = () if self.note or self.inputs else _USUAL_NOTES
        return {*self.named, *self.outcomes, *errors, *notes}

    def completed(self, present: Sequence[str], file: str) -> Self:
        """Check these columns against those that the table has, and fill in what was left unsaid."""
        listing = f"it has {', '.join(f'`{name:.40}`' for name in present[:20]) or 'none'}"
        # A file may lack an optional member, and may have no refusal or note. A near name is a typo.
        optional = {each.source for each in (*self.inputs, *self.outputs) if each.is_optional}
        optional |= {each for each in (self.error, self.note) if each and not did_you_mean(each, present)}
        for source in self.named:
            if source not in present and source not in optional:
                hint = did_you_mean(source, present) or listing
                raise UsageError(f"{file} has no member or column `{source}`", hint=hint)
        free = [name for name in present if name not in self.named]
        outputs = self.outputs or [Column(name, name) for name in [_first(_USUAL_OUTPUTS, free)] if name]
        if not outputs:
            raise UsageError(
                f"say with --output which member or column of {file} is the output", hint=listing
            )
        if self.any_of is not None and len(outputs) > 1:
            raise UsageError("--any-of goes with one output", hint="name one member or column in --output")
        error, note = self.error or _first(_USUAL_ERRORS, free), self.note
        if not self.inputs:
            note = note or _first(_USUAL_NOTES, free)
        rest = [name for name in free if name not in (outputs[0].source, error, note)]
        inputs = self.inputs or [Column(name, name, is_optional=True) for name in rest]
        if not inputs:
            raise UsageError(
                f"say with --input which members or columns of {file} are the input", hint=listing
            )
        return replace(self, inputs=inputs, outputs=outputs, error=error, note=note)


def _first(wanted: Sequence[str], present: Collection[str]) -> str | None:
    return next((name for name in wanted if name in present), None)
