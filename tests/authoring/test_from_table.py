"""`init --examples`: a contract from a table of cases."""

import json

import pytest

from symbolon_registry.authoring.adopting.cases import Case, example_files, varied
from symbolon_registry.authoring.adopting.columns import Columns
from symbolon_registry.authoring.adopting.from_table import contract_of_table
from symbolon_registry.authoring.adopting.inference import infer, infer_record
from symbolon_registry.authoring.adopting.models import summary, write_models
from symbolon_registry.contract.examples import read_examples
from symbolon_registry.contract.schema_tree import parse_schema
from symbolon_registry.support.errors import SymbolonError
from tests.support import snapshot, write_files

CSV = "text,times,out,error,why\nab,2,abab,,twice\né,1,é,,\nx,-1,,no such count,negative\n"
ROWS = [
    {"text": "ab", "times": 2, "out": "abab", "why": "twice"},
    {"text": "é", "times": 1, "out": "é"},
    {"text": "x", "times": -1, "error": "no such count", "why": "negative"},
]
CASES = [
    Case({"text": "ab", "times": 2}, {"out": "abab"}, note="twice"),
    Case({"text": "é", "times": 1}, {"out": "é"}),
    Case({"text": "x", "times": -1}, raises="Exception", note="negative: no such count"),
]
JSON_LINES = "".join(f"{json.dumps(row)}\n" for row in ROWS)


@pytest.fixture
def read(tmp_path):
    def read(name, content, inputs="text,times", outputs="out", error="error", note="why", any_of=None):
        write_files(tmp_path, {name: content})
        return contract_of_table(
            [tmp_path / name], Columns.parse(inputs, outputs, error, note, any_of), "Title"
        )

    return read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.json", json.dumps(ROWS, indent=2)),
        ("t.json", json.dumps({"version": 3, "tags": ["a"], "cases": ROWS})),
        ("t.json", json.dumps(dict(zip("abc", ROWS, strict=True)))),
        ("t.json", JSON_LINES),
        ("t.jsonl", JSON_LINES),
        ("t.jsonl", "\ufeff" + JSON_LINES.replace("\n", "\r\n\r\n")),
        ("t.jsonl", JSON_LINES.replace("\n", "\r")),
        ("t.jsonl", json.dumps(ROWS)),
        ("t.csv", CSV),
        ("t.txt", CSV),
        ("t.csv", "\ufeff" + CSV.replace("\n", "\r\n")),
        ("t.csv", "Our cases;;;;\n\n" + CSV.replace(",", ";") + ";;;;\n"),
        ("t.tsv", CSV.replace(",", "\t")),
        ("t.csv", CSV.replace(",", ", ")),
        ("t.csv", CSV.replace("text,times", "Text ,TIMES")),
    ],
)
def test_a_table_gives_the_same_cases_however_it_was_saved(read, name, content):
    table = read(name, content)
    assert (table.blueprint.cases, table.omissions) == (CASES, [])
    assert summary(table.blueprint.inputs) == "text: str, times: int"


@pytest.mark.parametrize("inputs", [None, "n"])
@pytest.mark.parametrize("header", ["n,expected,error", "n,Expected,Error", "n,EXPECTED,Raises"])
@pytest.mark.parametrize(("fine", "refused"), [("", "TRUE"), ("0", "1"), ("-", "yes"), ("N/A", "1")])
def test_the_usual_error_column_is_read_as_a_named_one_is(read, inputs, header, fine, refused):
    table = read("t.csv", f"{header}\n1,2,{fine}\n2,4,{fine}\n3,,{refused}\n", inputs, None, None, None)
    assert table.blueprint.cases == [
        Case({"n": 1}, {"expected": 2}),
        Case({"n": 2}, {"expected": 4}),
        Case({"n": 3}, raises="Exception"),
    ]


def test_the_usual_note_and_error_columns_may_hold_numbers_and_words(read):
    content = "text,Result,Error,Note\na,1,0,1\n,0,0,2\nb,,bad,2b\n"
    assert read("t.csv", content, None, None, None, None).blueprint.cases == [
        Case({"text": "a"}, {"result": 1}, note="1"),
        Case({"text": ""}, {"result": 0}, note="2"),
        Case({"text": "b"}, raises="Exception", note="2b: bad"),
    ]


def test_the_order_of_keys_does_not_change_the_schema():
    assert infer([{"x": 1, "y": "a"}, {"y": "b", "x": 2}]) == infer([{"x": 1, "y": "a"}, {"x": 2, "y": "b"}])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["@Type", "_Links", "model_validate_as", "model dump to"])
def test_a_record_under_an_odd_name_gets_a_model(name):
    values = [{name: {"n": n}} for n in (1, 2)]
    module = {}
    exec(write_models(infer_record([*values, {}]), infer_record(values)), module)
    assert module["Input"].model_validate(values[0]).model_dump(by_alias=True) == values[0]


def test_rows_that_cannot_be_used_are_named(read):
    extra = [
        "",
        "7",
        '{"text": "a", "out": "a"}',
        '{"text": "a", "times": 1}',
        '{"text": "a", "times": NaN, "out": "a"}',
        '{"text": "a", "times": 3, "out": "", "disabled": true}',
        json.dumps(ROWS[0]),
    ]
    table = read("t.jsonl", JSON_LINES + "\n".join(extra))
    assert table.blueprint.cases == CASES
    assert {each.place: each.reason for each in table.omissions} == {
        "line 5": "it is neither an object nor a list",
        "line 6": "it has no `times`; `times?` in --input allows that",
        "line 7": "it has no `out`",
        "line 8": "it is not strict JSON: NaN is not a finite number",
        "line 9": "it is marked `disabled`",
        "line 10": "it repeats line 1",
    }


def test_a_duplicate_key_costs_only_its_row(read):
    table = read("t.json", json.dumps(ROWS)[:-1] + ', {"text": {"a": 1, "a": 2}, "times": 1, "out": ""}]')
    assert table.blueprint.cases == CASES
    assert [(each.place, each.reason) for each in table.omissions] == [
        ("row 4", "it is not strict JSON: duplicate key 'a'")
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", CSV.replace("2,", '"1,200",'), "t.csv:2: `times` looks like a column of numbers"),
        ("t.csv", CSV.replace("times", "tims"), "no member or column `times`"),
        ("t.csv", CSV + '"open', "t.csv:5: not valid CSV"),
        ("t.csv", CSV.encode("latin-1"), "t.csv:3: the text is not UTF-8"),
        ("t.csv", CSV.partition("\n")[0], "it has no rows"),
        ("t.csv", CSV.replace("é,,", "abab,,"), "needs two rows"),
        ("t.json", "[{}\n{}]", "t.json:2: not valid JSON"),
        ("t.json", "[" * 100_000, "nested too deeply"),
        ("t.json", " ", "the file is empty"),
        ("t.jsonl", JSON_LINES + "{oops", "line 4: it is not valid JSON"),
        ("t.csv", CSV + "a,b,2,a,ba,b,,", "line 5: it has 8 cells"),
        ("t.csv", CSV + "ab,2,abba,,", "line 5: it gives the input of line 2 another result"),
    ],
)
def test_a_table_that_cannot_be_read_names_the_cause(read, name, content, cause):
    with pytest.raises(SymbolonError, match=cause):
        read(name, content)


def test_csv_cells_get_one_type_a_column(read):
    text = 'zip,version,on,tags,out\n01234,1.10,TRUE,"[1]",1\n99999,2.0,false,[],2.5\n'
    table = read("t.csv", text, "zip:text,version:text,on,tags", error=None, note=None)
    assert table.blueprint.cases[0] == Case(
        {"zip": "01234", "version": "1.10", "on": True, "tags": [1]}, {"out": 1}
    )


def test_with_no_flags_a_file_of_examples_is_read_as_one(read):
    lines = [
        {"input": {"n": 1}, "output": {"m": 2}},
        {"input": {"n": 2}, "output": {"m": 4}, "note": "even"},
        {"input": {"n": 0}, "raises": "KeyError"},
    ]
    table = read("t.jsonl", "\n".join(map(json.dumps, lines)), None, None, None, None)
    assert table.blueprint.cases == [Case(**line) for line in lines]


def test_an_object_that_looks_like_a_fixture_reads_back_as_it_was():
    case = Case({"a": [{"$text": "x"}], "b": {"$fixture": {"$text": "y"}}}, {"c": "\u2028\r\n"})
    files = {path: text.encode() for path, text in example_files([case]).items()}
    (example,) = read_examples(files.get)
    assert (example.input, example.output) == (case.input, case.output)


@pytest.mark.parametrize(
    ("values", "annotation"),
    [
        ([1, None], "int | None"),
        ([1, 2.5], "int | float"),
        ([[], ["a"]], "list[str]"),
        ([{"a": 1}, {"b": 2}], "dict[str, int]"),
        ([{"a": 1}, {"a": 2}], "V"),
        ([1, "a", True], "JsonValue"),
        ([[], {}], "JsonValue"),
    ],
)
def test_an_inferred_type_is_plain_and_holds_its_values(values, annotation):
    assert summary(infer_record([{"v": value} for value in values])) == f"v: {annotation}"
    assert all(parse_schema(infer(values)).fits(value) for value in values)


def test_models_keep_any_name_and_add_no_member():
    names = [
        "from",
        "a b",
        "a_b",
        "",
        "_x",
        "1",
        "schema",
        "model_config",
        "str",
        "list",
        '"\n',
        "Input",
        "é",
    ]
    rows = [{name: [{"k": at}] for name in names} | {"rare": None} for at in range(2)]
    rows.append({name: [] for name in names})
    module = {}
    exec(write_models(infer_record(rows), infer_record([{"out": 1}])), module)
    assert [module["Input"].model_validate(row).model_dump(by_alias=True) for row in rows] == rows


def test_a_selection_keeps_what_is_rare():
    common = [Case({"n": number}, number) for number in range(1000, 2000)]
    rare = [Case({"n": -1}, -1), Case({"n": 0}, raises="ValueError"), Case({"n": None}, None)]
    kept = varied([*common, *rare], 8)
    assert (len(kept), kept[-3:]) == (8, rare)


@pytest.mark.slow
def test_groups_positions_and_several_right_answers(symbolon):
    groups = {
        "one": {"items": ["a"], "cases": [["+", "a"], ["", False]]},
        "two": {"items": ["a", "b"], "cases": [["+", ["a+b", "b+a"]], ["++", ["a++b"]], []]},
    }
    code = "def join(items, glue):\n    assert glue\n    return glue.join(sorted(items, reverse={}))\n"
    files = {"right.py": code.format(False), "also.py": code.format("glue == '+'")}
    files["wrong.py"] = code.format(False).replace("return", "return 'b' if glue == '+' and items[1:] else")
    write_files(symbolon.cwd, {"t.json": json.dumps(groups), **files})
    flags = "--input", "items,glue=0", "--output", "text=1", "--error", "1", "--any-of"
    made = symbolon.result("init", "acme/join", "--examples", "t.json", *flags)
    assert (made["examples"], made["any_of"]) == (3, 1)
    assert made["skipped"] == [
        {"place": "two, cases, row 3", "reason": "it has no `0`; `0?` in --input allows that"}
    ]
    assert made["digest"] in symbolon("validate", made["path"]).stdout
    for name in ("right", "also"):
        symbolon("test", made["path"], f"{name}.py:join", "--call", "keywords")
    failed = symbolon("test", made["path"], "wrong.py:join", "--call", "keywords", status=1)
    assert "test_a_case_with_several_right_answers_gets_one_of_them" in failed.text


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["--examples", "t.csv"], 2, "say with --output"),
        (["--examples", "none.csv"], 1, "none.csv does not exist"),
        (["--examples", "t.csv", "--from", "a.py:b"], 2, "--from does not go with --examples"),
        (["--examples", "t.csv", "--driver", "cli"], 2, "does not go with --driver cli"),
        (["--input", "text"], 2, "--input goes only with --examples"),
        (["--", "pytest"], 2, "goes only with --from"),
    ],
)
def test_a_mistaken_command_leaves_nothing(symbolon, arguments, status, cause):
    before = snapshot(write_files(symbolon.cwd, {"t.csv": CSV}))
    assert cause in symbolon.error("init", "acme/x", *arguments, status=status)["message"]
    assert snapshot(symbolon.cwd) == before


@pytest.mark.parametrize(
    ("header", "column", "cells", "values"),
    [
        ("v", "v", "1.9 1.10", None),
        ("v", "v", "1.10 1.11", None),
        ("v", "v", "12E3 7", None),
        ("price", "price", "0.12345678901234567891 2", None),
        ("v", "v:text", "1.9 1.10", ["1.9", "1.10"]),
        ("v", "v:number", "1.9 1.10", [1.9, 1.1]),
        ("v", "v", "1.50 2.00", [1.5, 2.0]),
        ("v", "v", "0.00001 1.5E+10", [1e-5, 1.5e10]),
        ("unit_price", "unit_price", "1.50 2.25", [1.5, 2.25]),
    ],
)
def test_a_cell_that_a_number_would_respell_is_never_guessed_at(read, header, column, cells, values):
    text = f"{header},out\n" + "".join(f"{cell},{at}\n" for at, cell in enumerate(cells.split()))
    if values is None:
        with pytest.raises(SymbolonError, match="which as a number is") as raised:
            read("t.csv", text, column, "out", None, None)
        assert f"`{header}:text`" in raised.value.hint
    else:
        cases = read("t.csv", text, column, "out", None, None).blueprint.cases
        assert [case.input[header] for case in cases] == values


def test_five_and_five_point_zero_are_two_inputs(read):
    table = read("t.csv", "n,out\n5,a\n5.0,b\n5,a\n", "n", "out", None, None)
    assert [repr(case.input["n"]) for case in table.blueprint.cases] == ["5", "5.0"]
    assert [each.reason for each in table.omissions] == ["it repeats line 2"]


@pytest.mark.parametrize(
    ("rows", "kept"),
    [
        ("a,1,2\nb,2,4\nTotal,3,6", "a b"),
        ("a,1,2\nb,2,4\nGrand total:,,9", "a b"),
        ("a,1,2\nb,2,4\nSubtotal,3,6\nc,4,8\nd,5,10\nSubtotal,9,18\nTOTAL,12,24", "a b c d"),
        ("a,1,2\nb,2,4\nAverage,1.5,3", "a b"),
        ("a,1,2\nb,2,4\nTotal,=SUM(B2:B3),7", "a b"),
        ("a,1,2\nb,2,4\ntotal,5,10", "a b total"),
        ("a,x,ax\nTotal,y,Totaly", "a Total"),
    ],
)
def test_a_row_of_totals_is_no_case_but_the_word_may_be_an_input(read, rows, kept):
    table = read("t.csv", f"text,times,out\n{rows}\n", error=None, note=None)
    assert [case.input["text"] for case in table.blueprint.cases] == kept.split()
    assert len(table.omissions) == len(rows.splitlines()) - len(kept.split())


@pytest.mark.parametrize(
    "pattern", ["{n}.{role}.json", "{n}/{role}.json", "{role}/{n}.json", "case_{n}_{role}.json"]
)
def test_pairs_of_files_are_cases(tmp_path, pattern):
    roles = {"input": '{{"n": {}}}', "expected": "{}"}
    files = {pattern.format(n=n, role=role): text.format(n) for n in (1, 2) for role, text in roles.items()}
    write_files(tmp_path, files | {"3.in": "alone", "README.md": "No case."})
    table = contract_of_table([tmp_path], Columns(), "Title")
    assert [(each.input, each.output) for each in table.blueprint.cases] == [
        ({"n": n}, {"output": n}) for n in (1, 2)
    ]
    assert [each.reason for each in table.omissions] == ["no file makes a pair with it"]


def test_one_set_of_flags_fits_files_that_lack_an_optional_member(tmp_path):
    write_files(tmp_path, {"a.csv": "x,out\n1,2\n2,3\n", "b.jsonl": '{"x": 3, "y": 1, "out": 4}\n'})
    columns = Columns.parse("x,y?", "out", "error", "comment", None)
    for paths, count in (([tmp_path], 3), ([tmp_path / "a.csv"], 2)):
        assert len(contract_of_table(paths, columns, "Title").blueprint.cases) == count
