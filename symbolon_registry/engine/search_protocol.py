"""The messages of a job that searches for inputs on which some code differs from the reference.

Such a job carries one `Order`, and its worker answers with `SearchResult`s. Results are first compared by
a hash of all that a caller can see of them. Only those whose hashes differ are looked at more closely.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

Answer = dict[str, Any]
"""As an example states it, `{"output": ...}` or `{"raises": ...}`. Where there is none: `{"breach": ...}`."""


@dataclass(frozen=True)
class Slip:
    """One edit to one file of the reference: `replacement` for the characters from `start` to `end`."""

    file: str
    line: int
    change: str
    start: int
    end: int
    replacement: str
    first_line: int
    last_line: int
    """The lines of the statement. An input that runs none of them cannot show the slip."""


@dataclass(frozen=True)
class Transcript:
    """The input and the result's hash of each call that one check made of the reference, in order."""

    step: str
    calls: list[tuple[str, int]]
    slowest_seconds: float


@dataclass(frozen=True)
class Survey:
    """Inputs that fit the schema, and what the reference was seen to do with them."""

    samples: list[tuple[str, int, int]]
    """Each has the input, the hash of the result, and the place of its path in `paths`."""
    paths: list[list[int]]
    """The lines that a call ran, by `line_id`. Empty for a call that was too long to follow."""
    lines_on_import: list[int]
    files: list[str]
    """The reference and the helper modules that it loaded."""
    patterns: list[str]
    is_complete: bool


@dataclass(frozen=True)
class Expectations:
    """The inputs of a comparison, with the reference's answers.

    They depend only on the contract, the seed and the versions of the tools.
    """

    cases: list[tuple[Any, Answer]]


@dataclass(frozen=True)
class Disagreement:
    input: Any
    expected: Answer
    actual: Answer


@dataclass(frozen=True)
class SlipVerdict:
    status: Literal["malformed", "killed", "survived"]
    """A malformed slip does not compile, and is not counted."""
    disagreements: list[Disagreement] = field(default_factory=list)
    is_in_reach: bool = True
    """False in code that no input came near, which is not worth another try."""


@dataclass(frozen=True)
class RecordOrder:
    """Run the job's steps against the reference. Gives a `Transcript` for each."""

    kind: Literal["record"] = "record"


@dataclass(frozen=True)
class SurveyOrder:
    """Explore around the examples and `inputs`. Gives a `Survey`."""

    inputs: list[str]
    cpu_seconds: float
    kind: Literal["survey"] = "survey"


@dataclass(frozen=True)
class ExpectOrder:
    """Explore around the examples and the first inputs of the job's steps. Gives `Expectations`."""

    count: int
    kind: Literal["expect"] = "expect"


@dataclass(frozen=True)
class SlipOrder:
    """Hold each slip to the spec, and search for an input that shows a survivor. Gives `SlipVerdict`s."""

    slips: list[Slip]
    transcripts: list[Transcript]
    survey: Survey
    slowest_seconds: float
    """The longest that a call of the reference took. A slip that takes far longer hangs."""
    kind: Literal["slips"] = "slips"


@dataclass(frozen=True)
class CrossOrder:
    """Find which of `inputs` show each of these survivors. Gives `SlipVerdict`s."""

    slips: list[Slip]
    inputs: list[Any]
    slowest_seconds: float
    kind: Literal["cross"] = "cross"


@dataclass(frozen=True)
class ShrinkOrder:
    """Shrink an input on which the implementation differs. Gives ever simpler `Disagreement`s."""

    input: Any
    attempts: int
    actual: Answer
    kind: Literal["shrink"] = "shrink"


Order = RecordOrder | SurveyOrder | ExpectOrder | SlipOrder | CrossOrder | ShrinkOrder
SearchResult = Transcript | Survey | Expectations | SlipVerdict | Disagreement


@dataclass(frozen=True)
class Search:
    order: Order
    seed: int
    survivors: list[str]
    """The files of the documented survivors. No input on which one differs from the reference is used."""
    fatal_inputs: list[str] = field(default_factory=list)
    """Inputs on which the reference took an earlier worker down with it. They are not used either."""
