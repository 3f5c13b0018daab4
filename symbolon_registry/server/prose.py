"""Renders a contract's text as safe HTML that reads as it was written, for the pages' templates."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markdown_it.utils import EnvType, OptionsDict
from markupsafe import Markup, escape

from symbolon_registry.support.text import printable

LONGEST_PROSE = 100_000
_LONGEST_LABEL = 40
_TEXT = ("text", "code_inline")

# Markdown would take `2**n`, `(a+b)*c` and `__init__` for emphasis.
# An operand may be Greek or a superscript. Scripts without spaces need emphasis between their letters.
_OPERAND = r"A-Za-z0-9\xb2\xb3\xb5\xb9\xc0-\u03ff\u2070-\u209c"
_CODE_LIKE = re.compile(rf"(?<=[{_OPERAND})\]])\*{{1,2}}(?=[{_OPERAND}(])|__[a-z][a-z0-9_]{{0,40}}__")
# The marks of direction, U+200E and U+200F, act as letters do, and right-to-left text needs them.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_RIGHT_TO_LEFT = "[\u0590-\u08ff\u200f\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
_RIGHT_TO_LEFT_RUN = re.compile(f"{_RIGHT_TO_LEFT}+(?: {_RIGHT_TO_LEFT}+)*")


def _code_like(state: StateInline, silent: bool) -> bool:
    """A rule for markdown-it, which keeps what `_CODE_LIKE` matches as plain text."""
    if not (match := _CODE_LIKE.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.pending += match[0]
    state.pos = match.end()
    return True


class _Renderer(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(re.match(r"https?://|mailto:", url.strip(), re.IGNORECASE))


_MARKDOWN = _Renderer("commonmark", {"html": False}).enable("table").disable("image")
_MARKDOWN.inline.ruler.before("emphasis", "code_like", _code_like)
_TO_PLAIN_TEXT = MarkdownIt("commonmark", {"html": False})
_TO_PLAIN_TEXT.inline.ruler.before("emphasis", "code_like", _code_like)


def prose(text: str) -> Markup:
    """Render a description, with no raw HTML, no images, and only web or mail links."""
    tokens = _MARKDOWN.parse(text[:LONGEST_PROSE])
    rank_headings(tokens, 3)  # The page's own headings come first.
    return rendered(tokens, lambda target: None)


def rank_headings(tokens: list[Token], highest: int) -> None:
    """Move all headings down alike, so that the highest of them has this rank."""
    headings = [token for token in tokens if token.type.startswith("heading_")]
    shift = highest - min((int(token.tag[1]) for token in headings), default=highest)
    for token in headings:
        token.tag = f"h{min(int(token.tag[1]) + shift, 6)}"


def rendered(tokens: list[Token], address_of: Callable[[str], str | None]) -> Markup:
    """Make HTML of parsed Markdown. `address_of` says where a relative link leads, if anywhere."""
    for token in tokens:
        token.attrs.pop("style", None)  # The content security policy forbids it.
        if token.type == "table_open":
            token.attrs["tabindex"] = "0"  # It may scroll, and a keyboard must be able to.
        if token.nesting == 1 and token.level == 0:
            token.attrs["dir"] = "auto"
        _restrict_links(token.children or [], address_of)
    _label_cells(tokens)
    return Markup(_LiteralCode().render(tokens, _MARKDOWN.options, {}))


class _LiteralCode(RendererHTML):
    """Renders code with `literal`. Each method is the rule for the type of token that it is named after."""

    def code_inline(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        return f"<code>{literal(tokens[idx].content)}</code>"

    def fence(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        return f'<pre tabindex="0">{self.code_inline(tokens, idx, options, env)}</pre>\n'

    code_block = fence


def _label_cells(tokens: list[Token]) -> None:
    """Give each cell its column's title, which a phone shows beside it in place of the table's head."""
    titles: list[str] = []
    column = 0
    for token, following in pairwise(tokens):
        if token.type == "table_open":
            titles = []
        elif token.type == "tr_open":
            column = 0
        elif token.type == "th_open":
            titles.append("".join(child.content for child in following.children or () if child.type in _TEXT))
        elif token.type == "td_open":
            token.attrs["data-label"] = titles[column][:_LONGEST_LABEL]
            column += 1


def _restrict_links(tokens: list[Token], address_of: Callable[[str], str | None]) -> None:
    """Mark web and mail links as a stranger's. Of a link that leads nowhere, only the text is shown."""
    opened = []
    for token in tokens:
        if token.type == "link_open":
            if _MARKDOWN.validateLink(target := str(token.attrs["href"])):
                token.attrs["rel"] = "nofollow noopener ugc"
            elif address := address_of(target):
                token.attrs["href"] = address
            else:
                token.hidden = True
            opened.append(token)
        elif token.type == "link_close":
            token.hidden = opened.pop().hidden


def literal(text: str) -> Markup:
    """Render code or data. Right-to-left words are set apart, so that they move no comma, digit or quote."""
    return Markup(_RIGHT_TO_LEFT_RUN.sub(r"<bdi>\g<0></bdi>", str(escape(text))))


def spans(text: str, plain: Callable[[str], Markup] = escape) -> Markup:
    """Render one line in which backticks mark code. `plain` renders the rest."""
    parts = re.split(r"`([^`]+)`", text)
    return Markup().join(
        Markup("<code>{}</code>").format(literal(part)) if place % 2 else plain(part)
        for place, part in enumerate(parts)
    )


def message(text: str) -> Markup:
    """Render a sentence of our own, in which any right-to-left words are a contract's data."""
    return spans(text, literal)


def summary(description: str) -> str:
    """Return a description's first sentence as plain text, for the catalog."""
    # The catalog keeps a description on one line, so its headings and link definitions get theirs back.
    blocks = _TO_PLAIN_TEXT.parse(re.sub(r" (?=#+ |\[[^\]]+\]: )", "\n\n", description))
    lines = ("".join(part.content for part in block.children) for block in blocks if block.children)
    text = " ".join(lines) or description
    return re.split(r"(?<=[\w)]{2})\. (?=[A-Z0-9|])", text, maxsplit=1)[0].rstrip(".")


def with_controls_shown(html: str) -> str:
    """Spell out the characters that would be invisible, or would reorder the text around them."""
    return _CONTROLS.sub(lambda match: printable(match[0]), html)
