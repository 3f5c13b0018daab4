"""Reading and vetting Markdown. No process is started."""

import re

import pytest

from symbolon_registry.admission.documents import vet_document, vet_markdown
from symbolon_registry.artifacts.archive import Archive
from symbolon_registry.artifacts.folder import find_contracts
from symbolon_registry.artifacts.kinds import DOCUMENT
from symbolon_registry.authoring.describing.markdown import document as contract_as_markdown
from symbolon_registry.authoring.diffing.documents import document_changes, parts_in_use
from symbolon_registry.document.files import MAX_MARKDOWN_BYTES
from symbolon_registry.document.model import RowCall
from symbolon_registry.document.reading import read_document
from tests.document.samples import INDEX, PACK, document, document_files, edited, line_of, naming, vetted
from tests.support import BUNDLED, write_files

ROW = "| small numbers | `add-up(1, 2)` | `3` |"
NAMED = "acme/words@1 sha256:" + "1" * 64
LINKED = edited(f"### pack\n\n{PACK}", "- [pack](parts/pack.md)\n")
PART_FILE = {"parts/pack.md": "# pack\n\n" + PACK.replace("index.md", "../index.md")}


def read(index=INDEX, files=None):
    return read_document(document_files(index, files=files))


def test_a_document_is_read_into_parts_and_rows():
    report, parts = vetted(), read().parts
    assert (report.ok, report.warnings, report.alias) == (True, [], "acme/packets@1")
    assert [each.detail for each in report.checks if each.name == "examples"] == [
        "4 rows, of which 3 can be run"
    ]
    assert [part.kind for part in parts.values()] == ["query", "query", "type", "type", "type"]
    assert list(parts["pack"].errors) == ["too-many"]
    assert [row.call for row in parts["pack"].rows] == [
        RowCall([[1, 2]], {"size": 2, "items": [1, 2]}),
        RowCall([[1, 2, 3, 4]], raises="too-many"),
        None,
    ]


def test_a_document_has_its_own_header():
    assert document().body.startswith(b"symbolon-document-v1\nindex.md\n")
    assert Archive.parse(document().body).kind is DOCUMENT


VARIATIONS = {
    "cr lf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "byte order mark": lambda text: f"\ufeff{text}",
    "bold labels": lambda text: re.sub(r"(?m)^(Kind|Pre|Result|Errors|Examples):", r"**\1:**", text),
    "emphasis": lambda text: re.sub(r"(Kind|Notation): (\w+)", r"_\1_: *\2*", text),
    "capitals": lambda text: re.sub(
        r"## Parts|## Fake|Kind: \w+|Errors:|Case|Notation: wit", lambda m: m[0].upper(), text
    ),
    "labels in a list": lambda text: re.sub(r"(?m)^(Kind|Pre|Result|Errors):", r"- \1:", text),
    "labels as headings": lambda text: text.replace("Examples:", "#### Examples"),
    "names in code": lambda text: re.sub(r"### (.*)", r"### `\1` ###", text),
    "underlined headings": lambda text: re.sub(r"(?m)^## (.*)", r"\1\n-----", text),
    "padding": lambda text: text.replace(" | ", "    |\t").replace("|---|---|---|", "| :-- | :-: | --: |"),
    "no outer pipes": lambda text: re.sub(r"(?m)^\| ?| ?\|$", "", text),
    "tildes": lambda text: text.replace("```", "~~~"),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "rewrapped": lambda text: text.replace("when there", "when\nthere"),
    "labels run together": lambda text: re.sub(r"\n(Result|Errors):", r" \1:", text),
    "a break in html": lambda text: text.replace("when there", "when<br>there"),
    "comments": lambda text: text.replace("Pre:", "<!--\n| a | `pack([])` | `0` |\n-->\n\nPre:"),
    "front matter": lambda text: f"---\ntitle: packets\n---\n{text}",
    "no last newline": str.rstrip,
}


@pytest.mark.parametrize("vary", VARIATIONS.values(), ids=VARIATIONS)
def test_ordinary_variations_read_the_same(vary):
    report = vetted(vary(INDEX))
    assert (report.problems, report.warnings) == ([], [])
    assert list(document_changes(read(), read(vary(INDEX)))) == []


def test_a_part_in_its_own_file_reads_as_its_section_does():
    assert vetted(LINKED, PART_FILE).problems == []
    assert list(document_changes(read(), read(LINKED, PART_FILE))) == []
    assert read(LINKED, PART_FILE).parts["pack"].rows[0].name == "parts/pack.md:16"


@pytest.mark.parametrize(
    ("old", "new", "check", "at", "said"),
    [
        ("Notation: wit.", "Notation:", "notation", "Notation", "names none"),
        ("## Parts", "Notation: proto\n\n## Parts", "notation", "Notation: proto", "named once"),
        ("### add-up", "### addUp", "parts", "### addUp", "like `add-up`"),
        ("### add-up", "### pack ", "parts", "### pack \n", "already a part `pack`, at index.md:7"),
        ("### size\n\nKind: type", "### size", "parts", "### size", "no `Kind:`"),
        ("Kind: query", "Kind: qeury", "parts", "qeury", "did you mean `query`"),
        ("Kind: query", "Kind: query\nKind: event", "parts", "event", "second `Kind:`"),
        ("```wit\ntype size = u8;\n```", "", "parts", "### size", "no signature"),
        ("type size = u8;\n", "", "parts", "### size", "no signature"),
        ("examples.\n", "examples.\n\n```\nopen\n", "parts", "```\nopen", "never closed"),
        ("Kind: query", "Kind: query\nContract: acme/words@1", "parts", "Contract:", "whole digest"),
        (ROW, "| small | `add-up(1|2)` | `3` |", "examples", "| small", "as `\\|`"),
        (ROW, "| small | `add-up(1, 2)` |", "examples", "| small", "this row 2"),
        (ROW, "| small | `add-up(1, 2)` | |", "examples", "| small", "nothing under Expected"),
        (ROW, f"{ROW}\n\n| late | `add-up(0, 0)` | `0` |", "examples", "| late", "in no table"),
        (ROW, f"{ROW}\n| again | `add_up(1.0, 2)` | `4` |", "examples", "| again", "another result"),
        (
            f"| Input | Expected |\n|---|---|---|\n{ROW}",
            "| In |\n|-|-|\n| a | b |",
            "examples",
            "| In |",
            "must be",
        ),
        ("type size = u8;\n```", "type size = u8;\n```\n*Examples:*", "examples", "*Examples", "no table"),
        ("### pack-error\n\nKind: type", "## Errors\n### e\nKind: type.", "parts", "Kind: type.", "`Errors`"),
        ("## Parts\n", "## Parts\n#### ping\nKind: event\n", "parts", "Kind: event", "`###` section"),
        ("Kind: query", "Kind: query. Contract: acme/words@1", "parts", "Contract:", "whole digest"),
        ("Kind: query", f"Kind: query\nContract: {NAMED}, {NAMED}", "parts", "Contract:", "one contract"),
        (ROW, f"{ROW}\n    | late | `add-up(0, 0)` | `0` |", "examples", "| late", "in no table"),
        (ROW, f"{ROW}\n\nlate | `add-up(0, 0)` | `0`", "examples", "late |", "in no table"),
        ("How lists", '<img src="no.png"> How lists', "links", "<img", "no file"),
        ("## Parts", '<p>\n<a href="../up.md">up</a>\n</p>\n\n## Parts', "links", "<a", "leads out"),
        ("size = u8;", "size = u8;\ntype size = u16;", "types", "type size = u16", "already"),
        ("size = u8;", "size = u8; record packet { a: u8 }", "types", "type size", "already"),
        ("Replays the examples.", "There is no real implementation.", "fake", "## Fake", "three forms"),
        ("Replays the examples.", "To be decided.", "fake", "## Fake", "three forms"),
        ("## Fake\n\n", "", "fake", "Replays", "no `## Fake`"),
        ("#packet)", "#pakcet)", "links", "#pakcet", "did you mean `packet`"),
        ("index.md#packet", "types.md", "links", "types.md", "no file"),
        ("index.md#packet", "../types.md", "links", "types.md", "leads out"),
        (
            "type size = u8;",
            "type size = u8;\nrecord packet { a: u8 }",
            "types",
            "record packet { a",
            "already",
        ),
    ],
)
def test_a_fault_is_reported_once_with_its_line(old, new, check, at, said):
    report = vetted(text := edited(old, new))
    assert [each.name for each in report.checks if each.problems] == [check]
    (problem,) = report.problems
    assert (problem.file, problem.line) == ("index.md", line_of(at, text))
    assert said in problem.message


def test_one_pass_reports_every_fault_in_every_file():
    files = {"parts/pack.md": edited("Kind: query", "", PART_FILE["parts/pack.md"])}
    files["symbolon-document.toml"] = document_files()["symbolon-document.toml"].replace(
        b"license", b"licence"
    )
    places = [(each.file, each.line) for each in vetted(edited("Replays", "Does", LINKED), files).problems]
    manifest = [("symbolon-document.toml", 5), ("symbolon-document.toml", 1)]
    assert places == [*manifest, ("parts/pack.md", 1), ("index.md", line_of("## Fake", LINKED))]


@pytest.mark.parametrize(
    ("index", "files", "said"),
    [
        (INDEX.encode("utf-16"), {}, "index.md:1: the text is not UTF-8"),
        ("x" * (MAX_MARKDOWN_BYTES + 1), {}, "limit of 2 MiB"),
        (INDEX, {"symbolon.toml": ""}, "would make its folder a contract"),
        (edited("Notation: wit.", "", edited("```wit", "```proto")), {}, "must say `Notation: proto.`"),
    ],
    ids=["utf-16", "too long", "two manifests", "another notation"],
)
def test_what_cannot_be_a_document_is_refused(index, files, said):
    (problem,) = vet_document(Archive.pack(document_files(index, files=files), DOCUMENT)).problems
    assert said in str(problem)


@pytest.mark.parametrize(
    ("said", "form"),
    [
        ("**Simplified.** It replays scripted reads.", "simplified"),
        ("The real implementation.", "real"),
        ("Its rows are replayed.", "replay"),
    ],
)
def test_the_other_forms_of_a_fake(said, form):
    assert read(edited("Replays the examples.", said)).fake == form


@pytest.mark.parametrize(
    ("errors", "unshown"),
    [
        ("`too-many` when `a` or `b` is long; `closed` after `close`.", ["closed"]),
        ("`too-many`, `closed` or `busy`.", ["closed", "busy"]),
        ("`too-many` if so, and `closed` if not.", ["closed"]),
        ("\n\n- `too-many` if so\n- `closed` if not\n", ["closed"]),
    ],
)
def test_an_error_that_no_example_shows_is_a_warning(errors, unshown):
    report = vetted(text := edited("`too-many` when there are more than `MAX_ITEMS`.", errors))
    start = f"index.md:{line_of('`closed`', text)}: no example of `pack` shows the error"
    assert (report.ok, report.warnings) == (True, [f"{start} `{name}`" for name in unshown])


@pytest.mark.parametrize(
    ("given", "expected", "call", "warning"),
    [
        ('`addUp("a\\|b")`', '`"*x*"`', RowCall(["a|b"], "*x*"), None),
        ("**`sums.add_up()`**", "3", RowCall([], 3), None),
        ("`add-up(0)`", "raises `KeyError`", RowCall([0], raises="KeyError"), None),
        ("`add-up(0)`", "`1F 00`", RowCall([0], "1F 00", is_verbatim=True), None),
        ("`add-up(0)`", "`2`.", RowCall([0], 2), None),
        ("`add-up(0)`:", "2.", RowCall([0], 2), None),
        ("`add-up(0)`", "Returns `[1]`;", RowCall([0], [1]), None),
        ("`add-up(0)`", "→ `true`", RowCall([0], True), None),
        ("`add-up(0)`", "`1F 00`.", RowCall([0], "1F 00", is_verbatim=True), None),
        ("`add-up(0).`", "`[1].`", RowCall([0], [1]), None),
        ("Call `add-up(0)`", 'should return `"a."`.[^1]', RowCall([0], "a."), None),
        ("`add-up(0)`<br>", "== `2`<br/>", RowCall([0], 2), None),
        ("`add-up(0)`", "`True`.", None, "its result is not JSON"),
        ("`add-up(0)`", "returns `a + b`", None, None),
        ("add-up(0)", "`3`", None, None),
        ("`add-up(0)`", "about `3`", None, None),
        ("`add-up(0)` twice", "`3`", None, None),
        ("`add-up('a')`", "`3`", None, "its arguments are not JSON"),
        ("`add-up(0)`", "`{size: 1}`", None, "its result is not JSON"),
        ("`add-up(0)`", "`overflow`", None, "neither JSON nor one of"),
        ("`pack([])`", "`3`", None, "its part is `add-up`"),
    ],
)
def test_which_rows_can_be_run(given, expected, call, warning):
    text = edited(ROW, f"| a case | {given} | {expected} |")
    row = read(text).parts["add-up"].rows[0]
    assert (row.call, row.obstacle is None) == (call, call is not None)
    assert [warning in each for each in vetted(text).warnings] == ([True] if warning else [])


def test_a_full_stop_makes_no_document_invalid():
    report = vetted(edited(ROW, f"| first | {ROW.split('|')[2]} | `99`. |\n{ROW}"))
    assert report.ok
    assert ["another result" in each for each in report.warnings] == [True]


def test_a_row_with_a_further_condition_is_not_run():
    table = "|Case|Given|Input|Expected|\n|-|-|-|-|\n|a|closed|`add-up(1)`|`0`|\n|b| |`add-up(1)`|`1`|"
    text = edited(f"| Case | Input | Expected |\n|---|---|---|\n{ROW}", table)
    assert [row.call for row in read(text).parts["add-up"].rows] == [None, RowCall([1], 1)]


@pytest.mark.parametrize(
    ("old", "new", "change", "reaches_pack"),
    [
        ("size = u8", "size = u16", ("size", "unknown", "unknown"), True),
        ("-> u16", "-> u32", ("add-up", "unknown", "unknown"), False),
        ("`3` |", "`4` |", ("add-up", "breaking", "breaking"), False),
        (ROW, f"{ROW}\n| zero | `add-up(0, 0)` | `0` |", ("add-up", "compatible", "unknown"), False),
        ("| a huge list | a million items | `too-many` |\n", "", ("pack", "unknown", "compatible"), True),
        ("at most", "fewer than", ("pack", "unknown", "unknown"), True),
        ("Pre:", "    sorted(items)\n\nPre:", ("pack", "unknown", "unknown"), True),
        ("Pre:", "<p>The items are sorted.</p>\n\nPre:", ("pack", "unknown", "unknown"), True),
        ("Kind: query", "Kind: command", ("pack", "breaking", "breaking"), True),
        (
            "## Fake",
            "### ping\nKind: query\n```\nping\n```\n## Fake",
            ("ping", "compatible", "breaking"),
            False,
        ),
        (
            "### size\n\nKind: type\n\n```wit\ntype size = u8;\n```",
            "",
            ("size", "breaking", "compatible"),
            True,
        ),
    ],
)
def test_a_change_is_told_by_part_and_reaches_those_that_name_it(old, new, change, reaches_pack):
    before, after = read(), read(edited(old, new))
    assert [(each.part, each.callers, each.implementers) for each in document_changes(before, after)] == [
        change
    ]
    assert parts_in_use(before, after, ["pack"]).changed == ([change[0]] if reaches_pack else [])


def test_two_parts_cannot_give_an_alias_two_digests():
    text = naming("one", "acme/words@1", "sha256:" + "1" * 64)
    assert vetted(text).ok
    (problem,) = vetted(naming("two", "acme/words@1", "sha256:" + "2" * 64, text=text)).problems
    assert "another digest" in problem.message


def test_a_bare_file_is_vetted_with_what_it_links_to_and_nothing_outside(tmp_path):
    write_files(tmp_path / "docs", {"api.md": LINKED, "parts/pack.md": PACK.replace("index.md", "../api.md")})
    assert vet_markdown(tmp_path / "docs/api.md").problems == []
    (tmp_path / "docs/parts").rename(tmp_path / "outside")
    (tmp_path / "docs/parts").symlink_to(tmp_path / "outside")
    assert [str(each) for each in vet_markdown(tmp_path / "docs/api.md").problems] == [
        "api.md:7: the link to `parts/pack.md` leads to no file of the document"
    ]


@pytest.mark.parametrize("folder", find_contracts(BUNDLED), ids=lambda path: f"{path.parts[-3]}@{path.name}")
def test_what_doc_prints_for_a_contract_is_a_valid_document(folder):
    report = vetted(contract_as_markdown(Archive.from_folder(folder)))
    assert (report.problems, report.warnings) == ([], [])


def test_a_linked_file_that_looks_like_a_part_and_is_none_is_a_warning():
    report = vetted(edited("## Fake", "- [ping](ping.md)\n\n## Fake"), {"ping.md": "# ping\n\nKind: query"})
    assert [each.startswith("ping.md:3: this is no part") for each in report.warnings] == [True]


def test_a_link_may_lead_to_any_folder_of_the_document():
    assert vetted(edited("How lists", "[All](docs/) lists"), {"docs/more/a.txt": ""}).problems == []


def test_a_last_column_of_notes_is_not_the_result():
    table = f"| Case | Input | Output | Notes |\n|-|-|-|-|\n{ROW} easy |"
    text = edited(f"| Case | Input | Expected |\n|---|---|---|\n{ROW}", table)
    assert read(text).parts["add-up"].rows[0].call == RowCall([1, 2], 3)
