"""A Markdown file as a flat list of headings, lines, fences and tables, each with its line number.

Emphasis, link markup, padding and line endings are gone from the result. Code spans are kept, in backticks.
"""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, reference
from markdown_it.token import Token

_HTML_ANCHOR = re.compile(r"""\b(?:id|name)=["']([^"']+)["']""")
_HTML_LINK = re.compile(r"""\s(?:href|src)=["']([^"']+)["']""", re.IGNORECASE)
_HTML_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_FOOTNOTE = re.compile(r"\[\^[^\]\s]+\]:")
"""How a footnote starts on GitHub."""


def markdown_parser(*, html: bool) -> MarkdownIt:
    """Make a parser of CommonMark with tables, in which a footnote is text and defines no link."""

    def reference_unless_footnote(state: StateBlock, line: int, end: int, silent: bool) -> bool:
        is_footnote = _FOOTNOTE.match(state.src, state.bMarks[line] + state.tShift[line])
        return not is_footnote and reference(state, line, end, silent)

    parser = MarkdownIt("commonmark", {"html": html}).enable("table")
    parser.block.ruler.at("reference", reference_unless_footnote)
    return parser


_PARSER = markdown_parser(html=True)


@dataclass(frozen=True)
class Link:
    target: str
    line: int


@dataclass(frozen=True)
class Heading:
    line: int
    level: int
    text: str


@dataclass(frozen=True)
class TextLine:
    """One line of a paragraph. A table's cell is one too."""

    line: int
    text: str
    codes: tuple[str, ...] = ()
    """The content of each code span, exactly."""
    links: tuple[Link, ...] = ()
    starts_paragraph: bool = True
    in_list: bool = False
    in_quote: bool = False
    """It is quoted, indented as code, or raw HTML: text of the document, and none of its structure."""

    @property
    def exact_text(self) -> str:
        """`text`, with the spaces inside each code span as they were written."""
        pieces, rest = [], self.text
        for code in self.codes:
            before, found, after = rest.partition(_squeezed(f"`{code}`"))
            if found:
                pieces.append(f"{before}`{code}`")
                rest = after
        return "".join([*pieces, rest])

    @property
    def only_code(self) -> str | None:
        """The code span that is the whole of this line, if there is one."""
        return self.codes[0] if self.codes and self.text == f"`{_squeezed(self.codes[0])}`" else None


@dataclass(frozen=True)
class Fence:
    line: int
    language: str
    code: str
    is_closed: bool


@dataclass(frozen=True)
class TableRow:
    line: int
    cells: list[TextLine]
    written_cells: int
    """How many cells its source has. Markdown drops those past the header's, and fills up the rest."""


@dataclass(frozen=True)
class Table:
    line: int
    columns: list[str]
    rows: list[TableRow]


Block = Heading | TextLine | Fence | Table


@dataclass
class MarkdownFile:
    blocks: list[Block] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    anchors: set[str] = field(default_factory=set)
    """What may follow `#` in a link to this file."""


def parse_markdown(text: str) -> MarkdownFile:
    """A heading or a fence inside a quotation is no part of the file's structure, and is left out."""
    source, tokens = re.split(r"\r\n?|\n", text), _PARSER.parse(text)
    file, around = MarkdownFile(), list[Token]()
    rows: list[TableRow] = []
    for token in tokens:
        if token.nesting == 1:
            around.append(token)
        elif token.nesting == -1:
            around.pop()
        inside = {each.type.removesuffix("_open") for each in around}
        if token.type == "tr_open":
            rows.append(TableRow(_line_of(token), [], _count_cells(source[_line_of(token) - 1])))
        elif token.type == "table_close":
            columns = [cell.text.replace("`", "") for cell in rows[0].cells]
            file.blocks += [] if "blockquote" in inside else [Table(rows[0].line, columns, rows[1:])]
            rows = []
        elif token.type == "fence" and "blockquote" not in inside:
            file.blocks.append(_fence(token))
        elif token.type in ("fence", "code_block", "html_block"):
            _add_verbatim(file, token)
        elif token.type == "inline":
            _add_inline(file, token, around[-1], inside, rows)
    return file


def _add_verbatim(file: MarkdownFile, token: Token) -> None:
    """Keep the lines of a block that holds no Markdown, so that a change to them is seen."""
    text, is_html = token.content, token.type == "html_block"
    if is_html:
        text = _HTML_COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
        file.anchors.update(_HTML_ANCHOR.findall(text.lower()))
    for number, line in enumerate(text.split("\n"), _line_of(token) + (1 if token.type == "fence" else 0)):
        links = tuple(Link(target, number) for target in _html_targets(line)) if is_html else ()
        file.links += links
        if line.strip():
            file.blocks.append(TextLine(number, _squeezed(line), links=links, in_quote=True))


def _html_targets(text: str) -> list[str]:
    return [unquote(html.unescape(target)) for target in _HTML_LINK.findall(_HTML_COMMENT.sub("", text))]


def _targets(token: Token) -> list[str]:
    """List where an inline token leads, if it is a link or an image, in Markdown or in HTML."""
    if token.type == "html_inline":
        return _html_targets(token.content)
    return [unquote(str(token.attrs[name])) for name in ("href", "src") if name in token.attrs]


def _add_inline(
    file: MarkdownFile, token: Token, parent: Token, inside: set[str], rows: list[TableRow]
) -> None:
    first = rows[-1].line if rows else _line_of(token)
    lines = list(_lines(token.children or (), first, inside))
    file.links += (link for line in lines for link in line.links)
    tags = (child.content for child in token.children or () if child.type == "html_inline")
    file.anchors.update(_HTML_ANCHOR.findall("".join(tags).lower()))
    if rows:
        rows[-1].cells.append(lines[0])
    elif parent.type == "heading_open":
        text = " ".join(line.text for line in lines).replace("`", "")
        _add_anchor(file.anchors, text)
        file.blocks += [Heading(first, int(parent.tag[1]), text)] if parent.level == 0 else []
    else:
        file.blocks += lines


def _lines(children: Sequence[Token], first: int, inside: set[str]) -> Iterator[TextLine]:
    groups: list[list[Token]] = [[]]
    for child in children:
        if child.type in ("softbreak", "hardbreak"):
            groups.append([])
        else:
            groups[-1].append(child)
    for number, group in enumerate(groups, first):
        text = "".join(map(_spelled, group))
        codes = tuple(each.content for each in group if each.type == "code_inline")
        links = tuple(Link(target, number) for each in group for target in _targets(each))
        yield TextLine(
            number,
            _squeezed(text),
            codes,
            links,
            number == first,
            "list_item" in inside,
            "blockquote" in inside,
        )


def _spelled(token: Token) -> str:
    if token.type == "html_inline":
        return " " if re.match(r"<br\b", token.content, re.IGNORECASE) else ""
    return {"text": token.content, "code_inline": f"`{token.content}`"}.get(token.type, "")


def _fence(token: Token) -> Fence:
    start, end = token.map or (0, 0)
    is_closed = end - start == len(token.content.removesuffix("\n").split("\n")) + 2 or (
        not token.content and end - start == 2
    )
    return Fence(start + 1, "".join(token.info.lower().split()[:1]), token.content, is_closed)


def anchor_of(heading: str) -> str:
    """Name a heading as GitHub does: its words with hyphens between. A number follows if that is taken."""
    return re.sub(r"[^\w\- ]", "", _squeezed(heading).lower()).replace(" ", "-")


def _add_anchor(anchors: set[str], heading: str) -> None:
    anchor = anchor_of(heading)
    anchors.add(f"{anchor}-*" if anchor in anchors else anchor)


def has_anchor(file: MarkdownFile, anchor: str) -> bool:
    return not anchor or bool({anchor.lower(), re.sub(r"-\d+$", "-*", anchor.lower())} & file.anchors)


def _count_cells(line: str) -> int:
    inner = re.sub(r"^[\s>]*\||(?<!\\)\|$", "", line.strip())
    return len(re.split(r"(?<!\\)\|", inner))


def _line_of(token: Token) -> int:
    return token.map[0] + 1 if token.map else 1


def _squeezed(text: str) -> str:
    return " ".join(text.split())
