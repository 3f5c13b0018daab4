"""Renders a document's Markdown files for one page, on which the links between them still work.

Each file, heading and part gets an id that cannot be one of the page's own: `doc-` and GitHub's anchor for a
heading of index.md, `doc-PATH` and `doc-PATH-ANCHOR` for another file, and `part-NAME` for a part.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from urllib.parse import quote, unquote

from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup, escape

from symbolon_registry.document.blocks import Link, anchor_of, markdown_parser
from symbolon_registry.document.files import path_of
from symbolon_registry.document.model import INDEX, Part
from symbolon_registry.document.parts import INNER_LABEL, LABEL
from symbolon_registry.server.prose import LONGEST_PROSE, rank_headings, rendered

MOST_FILES = 200
_RANK_OF_TITLE, _RANK_OF_PART = 3, 5
_HTML_ANCHOR = re.compile(r"""<a\s+(?:id|name)=["']([^"']{1,200})["']\s*/?>(?:</a>)?""", re.IGNORECASE)
_NOTE_MARK = re.compile(r"\[\^([^\]\s]{1,100})\](:?)")


def _html_anchor(state: StateInline, silent: bool) -> bool:
    """A rule for markdown-it, which reads `<a id="x"></a>` as a place to link to. Other HTML stays text."""
    if not (match := _HTML_ANCHOR.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("anchor", "", 0).content = match[1].lower()
    state.pos = match.end()
    return True


def _footnote(state: StateInline, silent: bool) -> bool:
    """A rule for markdown-it, which links `[^1]` to `[^1]: …`. With no such note, it stays text."""
    match = _NOTE_MARK.match(state.src, state.pos, state.posMax)
    if silent or not match or match[1].lower() not in state.env["footnotes"]:
        return False
    anchor, mark = f"footnote-{match[1].lower()}", f"<sup>{escape(match[1])}</sup>"
    if match[2] and state.src[state.pos - 1 : state.pos] in ("", "\n"):
        state.push("html_inline", "", 0).content = "<br>" if state.pos else ""
        state.push("anchor", "", 0).content = anchor
        state.push("html_inline", "", 0).content = mark
        state.pos = match.end()
    else:
        state.push("link_open", "a", 1).attrs = {"href": f"#{quote(anchor)}"}
        state.push("html_inline", "", 0).content = mark
        state.push("link_close", "a", -1)
        state.pos = match.start(2)
    return True


_PARSER = markdown_parser(html=False).disable("image")
_PARSER.inline.ruler.before("emphasis", "html_anchor", _html_anchor)
_PARSER.inline.ruler.after("link", "footnote", _footnote)


class DocumentHtml:
    """`texts` are by path, with index.md first. `files_url` leads to the pages of all the `files`."""

    def __init__(
        self, texts: Mapping[str, str], parts: Sequence[Part], files: Mapping[str, bytes], files_url: str
    ) -> None:
        self._files, self._files_url = files, files_url
        self._parts = {(part.file, part.line): part.name for part in parts}
        self._ids: set[str] = set()
        shown = {path: self._parsed(path, texts[path]) for path in list(texts)[:MOST_FILES]}
        # Only now is it known which places are on the page.
        self.by_path = {path: self._rendered(path, tokens) for path, tokens in shown.items()}

    def link_to(self, part: Part) -> str:
        """A part that is past what the page shows is found in its file."""
        place = f"part-{part.name}"
        return f"#{quote(place)}" if place in self._ids else f"{self._files_url}/{quote(part.file)}"

    def _parsed(self, path: str, text: str) -> list[Token]:
        text = text[:LONGEST_PROSE]
        marks = (_NOTE_MARK.match(line.lstrip()) for line in text.splitlines())
        tokens = _PARSER.parse(text, {"footnotes": {mark[1].lower() for mark in marks if mark and mark[2]}})
        rank_headings(tokens, _RANK_OF_TITLE if path == INDEX else _RANK_OF_PART)
        earlier = Counter[str]()
        for before, token in pairwise(tokens):
            children = token.children or []
            if before.type == "heading_open":
                anchor = anchor_of("".join(each.content for each in children if each.type != "anchor"))
                numbered = f"{anchor}-{earlier[anchor]}" if earlier[anchor] else anchor
                earlier[anchor] += 1
                children.insert(0, Token("anchor", "", 0, content=numbered))
            elif before.type == "paragraph_open":
                children = list(_with_a_line_for_each_label(children))
            token.children = [
                self._place(_id_of(path, each.content)) if each.type == "anchor" else each
                for each in children
            ]
            part = self._parts.get((path, before.map[0] + 1)) if before.map and path == INDEX else None
            if part and before.type == "heading_open":
                token.children.insert(0, self._place(f"part-{part}"))
        return [*self._opening(path, tokens), *tokens]

    def _opening(self, path: str, tokens: Sequence[Token]) -> Iterator[Token]:
        """Mark where a file starts. A part's file that has no title is given the part's name as one."""
        yield self._place(_id_of(path, ""))
        if path != INDEX and (part := self._parts.get((path, 1))):
            yield self._place(f"part-{part}")
            if not (tokens and tokens[0].type == "heading_open"):
                yield _html(f"<h{_RANK_OF_PART}>{escape(part)}</h{_RANK_OF_PART}>")

    def _place(self, name: str) -> Token:
        self._ids.add(name)
        return _html(f'<span id="{escape(name)}"></span>')

    def _rendered(self, path: str, tokens: list[Token]) -> Markup:
        return rendered(tokens, lambda target: self._address_of(unquote(target), path))

    def _address_of(self, target: str, file: str) -> str | None:
        """Lead a link to its place on this page, or else to its file's own page. None if it has neither."""
        if (path := path_of(Link(target, 0), file)) is None:
            return None
        if (place := _id_of(path, target.partition("#")[2].lower())) in self._ids:
            return f"#{quote(place)}"
        if path in self._files:
            return f"{self._files_url}/{quote(path)}"
        return "#files" if any(each.startswith(f"{path}/") for each in self._files) else None


def _id_of(path: str, anchor: str) -> str:
    file = "" if path == INDEX else quote(path)
    return "-".join(filter(None, ["doc", file, anchor]))


def _html(content: str) -> Token:
    return Token("html_inline", "", 0, content=content)


def _with_a_line_for_each_label(tokens: Sequence[Token]) -> Iterator[Token]:
    """Break a paragraph before each label, such as `Pre:`. Markdown would run them on."""
    for place, token in enumerate(tokens):
        if token.type == "softbreak":
            # A label in bold is spread over a few tokens.
            start = "".join(each.content for each in tokens[place + 1 : place + 6] if each.type == "text")
            yield _html("<br>\n") if LABEL.match(start) else token
        elif token.type == "text":
            first, *others = INNER_LABEL.sub(lambda found: found[0].strip() or "\n", token.content).split(
                "\n"
            )
            yield token.copy(content=first)
            for line in others:
                yield from (_html("<br>\n"), token.copy(content=line))
        else:
            yield token
