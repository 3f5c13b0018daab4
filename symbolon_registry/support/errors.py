"""Every failure that Symbolon reports: a stable code, an exit status, one line of cause, and a hint."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from symbolon_registry.support.visible import visible_json

_LONGEST_VALUE = 2000


@dataclass(frozen=True)
class Problem:
    """One fault in a file or in a run, with as much of its place and its evidence as is known."""

    message: str
    """What is wrong."""
    file: str | None = None
    """The file that it is in."""
    line: int | None = None
    """The line of that file, from 1."""
    input: Any = None
    """The input on which it failed."""
    expected: str | None = None
    """What should have happened, as text."""
    actual: str | None = None
    """What happened, as text."""
    arguments: str | None = None
    """What a failing property was called with, as Python would spell it."""
    example: str | None = None
    """The counterexample as a line for examples.jsonl."""
    note: str | None = None
    """The note of the example that failed."""
    expected_json: dict[str, Any] | None = None
    """`expected` as an example would state it: `{"output": ...}` or `{"raises": ...}`.
    It can be None although `expected` is not."""
    actual_json: dict[str, Any] | None = None
    """`actual` in the same form."""
    printed: str | None = None
    """What the code printed."""
    traceback: str | None = None
    """Where the code raised."""
    steps: str | None = None
    """For an object with state: its calls, one to a line, up to the first whose result is wrong."""

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part is not None)
        return f"{place}: {self.message}" if place else self.message

    def evidence(self) -> dict[str, str]:
        """What is known of the failing case, by label. Only the example is never cut short."""
        given = None if self.input is None else visible_json(self.input)
        values = {"note": self.note, "arguments": self.arguments, "input": given}
        values |= {"expected": self.expected, "actual": self.actual}
        if self.steps:
            assertion = None if self.expected_json else self.expected
            values = {"note": self.note, "expected": assertion}
        shown = {
            label: f"{value[:_LONGEST_VALUE]}..." if len(value) > _LONGEST_VALUE else value
            for label, value in values.items()
            if value is not None
        }
        shown |= {"steps": self.steps} if self.steps else {}
        streams = {"printed": self.printed, "traceback": self.traceback}
        shown |= {label: text[-_LONGEST_VALUE:] for label, text in streams.items() if text}
        return shown | ({"example": self.example} if self.example else {})

    def evidence_rows(self) -> Iterator[tuple[str, str]]:
        """Yield the evidence line by line, each after its label or after as many spaces."""
        for label, value in self.evidence().items():
            for number, line in enumerate(value.split("\n")):
                yield f"  {'' if number else label + ':':<11}", line

    def lines(self) -> list[str]:
        return [str(self), *map("".join, self.evidence_rows())]


class GrantAdvice(str):
    """A hint to give an implementation more, such as the network. Nobody can follow it for an offer."""


class SymbolonError(Exception):
    """The base of all errors. `code` and `exit_code` are stable; the wording is not."""

    code = "failed"
    exit_code = 1
    hint: str | None = None

    def __init__(self, message: str, *, hint: str | None = None, **details: Any) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint or self.hint
        self.details = details

    def to_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("code", "message", "exit_code", "hint", "details")}


def did_you_mean(word: str, known: Iterable[str]) -> str | None:
    """A hint that names the nearest of `known`, if one is near."""
    import difflib

    nearest = difflib.get_close_matches(word.lower(), sorted(known), n=1)
    return f"did you mean `{nearest[0]}`?" if nearest else None


class InvalidFileError(SymbolonError):
    """A file does not have the form that it must have."""

    code = "invalid_file"
    hint = "correct the file and run the command again"

    def __init__(self, problems: Sequence[Problem], *, hint: str | None = None) -> None:
        more = f" (and {len(problems) - 1} more)" if len(problems) > 1 else ""
        super().__init__(f"{problems[0]}{more}", hint=hint, problems=list(problems))
        self.problems = list(problems)


class InvalidContractError(SymbolonError):
    """A contract failed vetting."""

    code = "invalid_contract"
    hint = "correct the problems in the report, then run the command again"


class ImplementationError(SymbolonError):
    """An implementation does not start, or does not keep its contract."""

    code = "implementation_failed"


class NotFoundError(SymbolonError):
    """A path, contract, version or index does not exist."""

    code = "not_found"
    hint = "check the spelling"


class NoProjectError(NotFoundError):
    """There is no project file here or above."""

    code = "no_project"
    hint = "`symbolon add core/date-parse@1` starts one, and --project DIR names one"


class AlreadyExistsError(SymbolonError):
    """Something is in the place that a command would write to."""

    code = "already_exists"
    hint = "move it away, or choose another name"


class LimitError(SymbolonError):
    """Input is past one of the documented limits."""

    code = "limit_exceeded"


class DigestMismatchError(SymbolonError):
    """Bytes do not hash to the digest that names them."""

    code = "digest_mismatch"
    hint = "the copy is damaged or was tampered with; nothing was admitted"


class FileSystemError(SymbolonError):
    """The operating system refused to read or write a file."""

    code = "file_system"
    hint = "check the path, its permissions and the free space, then run the command again"

    @classmethod
    def of(cls, error: OSError) -> "FileSystemError":
        cause = error.strerror or str(error)
        return cls(f"{error.filename}: {cause}" if error.filename else cause)


class UsageError(SymbolonError):
    """A command or function was given arguments that it does not take."""

    code = "usage"
    exit_code = 2


class BusyError(SymbolonError):
    """Another process kept a lock for too long."""

    code = "busy"
    exit_code = 3
    hint = "wait for the other `symbolon` to end, then run the command again"


class UnknownOutcomeError(SymbolonError):
    """A write to an index could not be confirmed."""

    code = "outcome_unknown"
    exit_code = 4
    hint = "run the same command again: repeating it is safe"


class UnsupportedError(SymbolonError):
    """This machine or this installation cannot do what was asked."""

    code = "unsupported"
    exit_code = 5


class NewerFormatError(UnsupportedError):
    """A file was written by, or asks for, a newer Symbolon."""

    code = "newer_format"
    hint = "upgrade with `pip install --upgrade symbolon-registry`; nothing was changed"

    def __init__(self, message: str, *, file: str = "") -> None:
        super().__init__(message)
        self.file = file
        """The path or URL of the document, if it is one that states its format."""


class MissingExtraError(UnsupportedError):
    """An optional part of Symbolon is not installed."""

    code = "missing_extra"

    def __init__(self, extra: str, purpose: str) -> None:
        super().__init__(
            f"{purpose} needs the `{extra}` extra, which is not installed",
            hint=f"run `pip install 'symbolon-registry[{extra}]'`",
            extra=extra,
        )


class CannotVetError(UnsupportedError):
    """A contract needs another Python, or a package that is not installed."""

    code = "cannot_vet_here"


class NoSandboxError(UnsupportedError):
    """Code from an index would have to run unconfined."""

    code = "no_sandbox"
    hint = "if you trust this code, pass --no-sandbox"


class UnfinishedError(SymbolonError):
    """A run could not finish. It saw nothing wrong, so it is neither a pass nor a failure."""

    code = "unfinished"
    exit_code = 5


class CancelledError(SymbolonError):
    """The user interrupted the command."""

    code = "interrupted"
    exit_code = 130
