"""Markdown as people write it for GitHub."""

import pytest

from symbolon_registry.artifacts.names import Alias
from symbolon_registry.document.blocks import parse_markdown
from symbolon_registry.document.reading import read_document
from symbolon_registry.document.replay import NoRowError, RowReplay
from tests.document.samples import edited


@pytest.mark.parametrize(
    ("footnote", "targets"),
    [
        ("[^1]: Deprecated.", []),
        ('  [^1]: See "this"\n[^note]: Too.', []),
        ("> [^1]: Quoted.", []),
        ("[^1]:\n    Below.", []),
        ("[^1]: [More](more.md)", ["more.md"]),
        ("[^1]: Short.\n\n[plain]: other.md", ["other.md"]),
    ],
)
def test_a_footnote_is_no_link_but_may_hold_one(footnote, targets):
    links = parse_markdown(f"Text.[^1][^note] and [plain]\n\n{footnote}\n").links
    assert [link.target for link in links] == targets


def test_the_fake_quotes_a_row_with_its_spaces():
    document = read_document({"index.md": edited("`pack([1, 2])`", '`pack("a  b")`').encode()})
    with pytest.raises(NoRowError, match=r'it has `pack\("a  b"\)`'):
        RowReplay(Alias("acme/packets@1"), document, None).answer("pack", ["a b"])
