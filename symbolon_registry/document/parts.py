"""Reads one part: its labelled lines, its signature, its examples and the types that it defines."""

import posixpath
import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from symbolon_registry.artifacts.names import Alias, Digest
from symbolon_registry.document.blocks import Block, Fence, Heading, Table, TextLine
from symbolon_registry.document.faults import Faults
from symbolon_registry.document.model import KINDS_OF_PART, NamedContract, Part, Row, plain_name
from symbolon_registry.document.rows import RowReader, columns_of
from symbolon_registry.support.errors import did_you_mean

LABEL = re.compile(r"(kind|pre|post|result|errors?|examples?|contract) ?(?::|$) ?", re.IGNORECASE)
# A code span is matched only to pass over it.
INNER_LABEL = re.compile(r"`[^`]*`| (?=(?:Kind|Pre|Post|Result|Errors|Examples|Contract):)")
_KEBAB_CASE = r"[a-z][a-z0-9]*(-[a-z0-9]+)*"
_ERROR = r"`[^\W\d][\w.-]*`"
# Errors open a clause, or else come just before their condition. Other code spans belong to a condition.
_ERRORS = re.compile(
    rf"(?:^|[;.] )(?:raises |throws |and |or |`\d+` )?({_ERROR}(?:(?:,|,? and|,? or) {_ERROR})*)"
    rf"|(?:,| and| or) ({_ERROR})(?= (?:when|if|for)\b)",
    re.IGNORECASE,
)
_WIT_DEFINITION = re.compile(r"(?:^|(?<=[;{}]))\s*(?:record|variant|enum|flags|type) +%?([\w-]+) *(?=[{=])")
_ANY_DEFINITION = re.compile(
    r"^(?:export |pub )?(?:resource|message|enum|struct|class|interface|type) +([\w-]+)"
)


@dataclass(frozen=True)
class PartSource:
    """The blocks under a `###` heading, or those of a linked file."""

    name: str
    file: str
    line: int
    blocks: Sequence[Block]


@dataclass
class _Labelled:
    """A line such as `Errors: ...`, with the lines and list items that continue it. The label is cut off."""

    label: str
    line: int
    items: list[tuple[int, list[str]]] = field(default_factory=list)
    """The wrapped lines of each paragraph or list item, after the number of its first."""

    @property
    def pieces(self) -> list[tuple[int, str]]:
        return [(line, " ".join(texts)) for line, texts in self.items]

    @property
    def text(self) -> str:
        return " ".join(text for _, text in self.pieces).strip()


def text_of(blocks: Sequence[Block]) -> str:
    """Join what the blocks say, so that two which differ only in layout are equal."""
    return " ".join(word for block in blocks for word in _said_by(block).split())


def _said_by(block: Block) -> str:
    if isinstance(block, Table):
        return " ".join([*block.columns, *(cell.text for row in block.rows for cell in row.cells)])
    if isinstance(block, Fence):
        return block.code
    label = LABEL.match(block.text)
    return f"{label[1].lower()}: {block.text[label.end() :]}" if label else block.text


def kind_lines(blocks: Sequence[Block]) -> list[int]:
    """Find the lines that give a part its kind. Wherever one is, a part was meant."""
    labelled = list(_labelled_in(blocks))
    return [each.line for each in labelled if each.label == "kind" and _first_word(each) in KINDS_OF_PART]


class PartReader:
    def __init__(self, source: PartSource, notation: str, faults: Faults) -> None:
        self._source = replace(source, blocks=list(_one_label_to_a_line(source.blocks)))
        self._notation = notation
        self._faults = faults
        self._labelled = list(_labelled_in(self._source.blocks))

    def read(self) -> Part:
        source = self._source
        self._check_name()
        kind, contract, errors = self._kind(), self._contract(), self._errors()
        signature = next((block for block in source.blocks if isinstance(block, Fence)), None)
        # A type that another contract defines is not repeated.
        if not (signature and signature.code.strip()) and not (kind == "type" and contract):
            self._fault(source.line, f"`{source.name}` has no signature; give it in a fenced code block")
        tables = self._example_tables()
        taken = {block.line for block in (signature, *tables) if block}
        rest = [block for block in source.blocks if block.line not in taken]
        return Part(
            name=source.name,
            file=source.file,
            line=source.line,
            kind=kind,
            signature=signature.code if signature else "",
            errors=errors,
            rows=self._rows(tables, errors),
            contract=contract,
            prose=text_of([block for block in rest if not _is_compared_apart(block)]),
            defines=self._definitions(kind, signature),
            links=frozenset(_linked_names(source.blocks)),
        )

    def _check_name(self) -> None:
        name = self._source.name
        if not re.fullmatch(_KEBAB_CASE, name):
            words = re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", name).lower())
            like = "-".join(words) if re.fullmatch(_KEBAB_CASE, "-".join(words)) else "encode-frame"
            self._fault(self._source.line, f"`{name:.80}` is not in lowercase kebab-case, like `{like:.80}`")

    def _kind(self) -> str:
        choices = f"{', '.join(KINDS_OF_PART[:-1])} or {KINDS_OF_PART[-1]}"
        if not (found := self._only("kind")):
            self._fault(self._source.line, f"`{self._source.name}` has no `Kind:` line; give {choices}")
            return ""
        kind = _first_word(found)
        if kind not in KINDS_OF_PART:
            self._fault(
                found.line, f"`{kind}` is no kind; {did_you_mean(kind, KINDS_OF_PART) or f'give {choices}'}"
            )
            return ""
        return kind

    def _contract(self) -> NamedContract | None:
        if not (found := self._only("contract")):
            return None
        alias = re.search(rf"(?<![\w/-]){Alias.pattern}\b", found.text)
        digest = re.search(rf"{Digest.pattern}\b", found.text)
        if len(re.findall(Digest.pattern, found.text)) > 1:
            self._fault(found.line, "a part names one contract; give each of these a part of its own")
            return None
        if alias and digest:
            return NamedContract(Alias(alias[0]), Digest(digest[0]))
        self._fault(
            found.line, "`Contract:` needs an alias and its whole digest, as `symbolon show REF` prints them"
        )
        return None

    def _errors(self) -> dict[str, int]:
        errors: dict[str, int] = {}
        for line, text in (
            piece for each in self._labelled if each.label == "error" for piece in each.pieces
        ):
            for match in () if re.match(r"none\b", text, re.IGNORECASE) else _ERRORS.finditer(text):
                for name in re.findall(r"`([^`]+)`", match[1] or match[2]):
                    errors.setdefault(name, line)
        return errors

    def _example_tables(self) -> list[Table]:
        """Find the first table after each `Examples:`, and any other whose columns show it to be one."""
        tables = [block for block in self._source.blocks if isinstance(block, Table)]
        lines = {table.line for table in tables if _looks_like_examples(columns_of(table))}
        for label in (each for each in self._labelled if each.label == "example"):
            if (following := bisect(tables, label.line, key=lambda table: table.line)) < len(tables):
                lines.add(tables[following].line)
            elif not label.text:
                self._faults.add("examples", "no table follows `Examples:`", self._source.file, label.line)
        return [table for table in tables if table.line in lines]

    def _rows(self, tables: list[Table], errors: dict[str, int]) -> list[Row]:
        for block in self._source.blocks:
            if isinstance(block, TextLine) and _looks_like_row(block):
                message = "this row is in no table; one has no gaps or indents, and |---| under each column"
                self._faults.add("examples", message, self._source.file, block.line)
        reader = RowReader(self._source.name, self._source.file, errors, self._faults)
        return [row for table in tables for row in reader.rows(table)]

    def _definitions(self, kind: str, signature: Fence | None) -> dict[str, int]:
        """A type's part defines its own name. Beyond that, only the words that open a definition are read."""
        patterns = [_WIT_DEFINITION] if self._notation == "wit" else []
        patterns += [_ANY_DEFINITION] if kind == "type" else []
        found = (
            {plain_name(self._source.name): (self._source.name, self._source.line)} if kind == "type" else {}
        )
        written: dict[str, int] = {}
        for number, line in enumerate(signature.code.split("\n"), signature.line + 1) if signature else ():
            code = line.partition("//")[0]
            for name in dict.fromkeys(name for pattern in patterns for name in pattern.findall(code)):
                found.setdefault(plain_name(name), (name, number))
                if (first := written.setdefault(name, number)) != number:
                    message = f"`{name}` is already defined at {self._source.file}:{first}"
                    self._faults.add("types", message, self._source.file, number)
        return dict(found.values())

    def _only(self, label: str) -> _Labelled | None:
        found = [each for each in self._labelled if each.label == label]
        for again in found[1:]:
            self._fault(again.line, f"`{self._source.name}` has a second `{label.capitalize()}:` line")
        return found[0] if found else None

    def _fault(self, line: int, message: str) -> None:
        self._faults.add("parts", message, self._source.file, line)


def _looks_like_examples(columns: list[str]) -> bool:
    return "expected" in columns or {"case", "input"} <= set(columns)


def _looks_like_row(line: TextLine) -> bool:
    """Indented code may draw a layout with bars, so there it takes a code span to make a row."""
    if line.in_quote and "`" not in line.text:
        return False
    is_between_bars = line.text.startswith("|") and line.text.endswith("|") and line.text.count("|") > 2
    return is_between_bars or bool(re.search(r"\| ?`[\w.-]+\([^`]*\)` ?\|", line.text))


def _first_word(labelled: _Labelled) -> str:
    return "".join(re.findall(r"\w+", labelled.text.lower())[:1])


def _one_label_to_a_line(blocks: Sequence[Block]) -> Iterator[Block]:
    """Labelled lines with no gap between them are one paragraph, which a formatter may wrap anywhere."""
    is_labelled = False
    for block in blocks:
        if isinstance(block, TextLine) and block.starts_paragraph:
            is_labelled = False
        is_labelled = is_labelled or bool(_label_of(block))
        if not (is_labelled and isinstance(block, TextLine)):
            yield block
            continue
        broken = INNER_LABEL.sub(lambda match: "\n" if match[0] == " " else match[0], block.text)
        first, *others = broken.split("\n")
        yield replace(block, text=first)
        yield from (TextLine(block.line, text, starts_paragraph=False) for text in others)


def _label_of(block: Block) -> re.Match[str] | None:
    if isinstance(block, Heading) or (isinstance(block, TextLine) and not block.in_quote):
        return LABEL.match(block.text)
    return None


def _is_compared_apart(block: Block) -> bool:
    """Whether this line says only what another member of `Part` holds."""
    if not (label := _label_of(block)):
        return False
    name, rest = label[1].lower(), label.string[label.end() :]
    return name == "contract" or (name in ("kind", "example", "examples") and len(rest.split()) <= 1)


def _labelled_in(blocks: Sequence[Block]) -> Iterator[_Labelled]:
    current = None
    for block in blocks:
        if label := _label_of(block):
            rest = label.string[label.end() :]
            current = _Labelled(label[1].lower().removesuffix("s"), block.line, [(block.line, [rest])])
            yield current
        elif not (current and isinstance(block, TextLine)) or block.in_quote:
            current = None
        elif not block.starts_paragraph and current.items[-1][1][0]:
            current.items[-1][1].append(block.text)
        elif block.in_list or not current.text:
            current.items.append((block.line, [block.text]))
        else:
            current = None


def _linked_names(blocks: Sequence[Block]) -> Iterator[str]:
    lines = [block for block in blocks if isinstance(block, TextLine)]
    lines += (cell for each in blocks if isinstance(each, Table) for row in each.rows for cell in row.cells)
    for link in (link for line in lines for link in line.links):
        path, _, anchor = link.target.partition("#")
        yield anchor or posixpath.basename(path).removesuffix(".md")
