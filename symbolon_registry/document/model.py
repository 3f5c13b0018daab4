"""What a document says: its parts, their examples, and the form of its fake."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from symbolon_registry.artifacts.names import Alias, Digest
from symbolon_registry.contract.values import fingerprint
from symbolon_registry.support.errors import NotFoundError, SymbolonError, did_you_mean

INDEX = "index.md"
KINDS_OF_PART = ("query", "command", "operation", "event", "type")
FakeForm = Literal["replay", "simplified", "real"]


def plain_name(name: str) -> str:
    """Reduce a name so that `too-long`, `too_long`, `tooLong` and `TooLong` are one."""
    return re.sub(r"[-_]", "", name).lower()


@dataclass(frozen=True)
class RowCall:
    """What a row that can be run asks, and what it expects: an `output`, or the error that it `raises`."""

    arguments: list[Any]
    output: Any = None
    raises: str | None = None
    is_verbatim: bool = False
    """`output` is the text between the backticks, such as `1F 00`, since that is no JSON."""

    @property
    def key(self) -> Any:
        """Equal for the calls that have the same arguments."""
        return fingerprint(self.arguments)


@dataclass(frozen=True)
class Row:
    """One example. `input` and `expected` are its cells as text."""

    file: str
    line: int
    case: str
    input: str
    expected: str
    call: RowCall | None = None
    """None for a row in prose, which cannot be run."""
    is_trimmed: bool = False
    """The call was read only after punctuation or a word was taken off a cell."""
    obstacle: str | None = None
    """Why it cannot be run, although it holds a call."""

    @property
    def name(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True)
class NamedContract:
    """The executable contract that a part keeps, or the document that defines it."""

    alias: Alias
    digest: Digest


def only_types_are_borrowed(part: str, lender: Alias) -> SymbolonError:
    """The rows of another document are never run, so an operation that named one would pass untested."""
    return SymbolonError(
        f"`{part}` names the document {lender}, and only a type can be borrowed from a document",
        hint="its authors can make it `Kind: type` in both documents, or name an executable contract",
    )


@dataclass(frozen=True)
class Part:
    name: str
    file: str
    line: int
    kind: str
    """One of `KINDS_OF_PART`, or empty in a document that is not valid."""
    signature: str
    errors: Mapping[str, int]
    """Each error that `Errors:` names, with its line."""
    rows: list[Row]
    contract: NamedContract | None
    prose: str
    """All else that it says, without markup or line breaks."""
    defines: Mapping[str, int]
    """Each type that it defines, with its line."""
    links: frozenset[str]
    """The names of the headings and files that it links to."""

    @cached_property
    def mentions(self) -> frozenset[str]:
        """The plain names of all that its signature, its code spans and its links name."""
        code = " ".join([self.signature, *re.findall(r"`([^`]+)`", self.prose), *self.links])
        return frozenset(map(plain_name, re.findall(r"\w+(?:-\w+)*", code)))


@dataclass(frozen=True)
class Document:
    notation: str
    parts: dict[str, Part] = field(default_factory=dict)
    fake: FakeForm | None = None
    fake_text: str = ""
    prose: str = ""
    """What the header and the other sections say."""

    def require_parts(self, names: Iterable[str], alias: Alias) -> None:
        """Raise for a name that no part has, and suggest the nearest."""
        for name in names:
            if name not in self.parts:
                hint = did_you_mean(name, self.parts) or f"its parts are {', '.join(self.parts):.500}"
                raise NotFoundError(f"{alias} has no part `{name}`", hint=hint, part=name)

    def relied_on(self, names: Iterable[str] | None) -> list[Part]:
        """List these parts, and those that define a type which they name, at any depth. None means all."""
        if names is None:
            return list(self.parts.values())
        definers = {plain_name(name): part.name for part in self.parts.values() for name in part.defines}
        pending = [name for name in names if name in self.parts]
        found = set(pending)
        while pending:
            named = {definers[word] for word in self.parts[pending.pop()].mentions if word in definers}
            pending += named - found
            found |= named
        return [part for part in self.parts.values() if part.name in found]
