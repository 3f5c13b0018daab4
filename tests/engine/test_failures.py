"""What a failure of an implementation says, and the options that shorten the way to the next run."""

import json
import shlex

import pytest

from symbolon_registry.engine.calls.interface import Shape, ShapeError
from symbolon_registry.sandbox.refusals import sandbox_hint
from symbolon_registry.support.visible import visible_json
from tests.support import (
    PROPERTIES,
    REFERENCE,
    SCHEMA,
    changed,
    mutant,
    with_models,
    write_contract,
    write_files,
)

CRASHING = """\
import csv
def split(text):
    print("splitting", repr(text))
    raise csv.Error("no dialect")
def run(data):
    return split(data["text"])
"""


@pytest.fixture
def folder(symbolon):
    return write_contract(symbolon.cwd)


def names(result):
    return [check["name"] for check in result["checks"]]


def test_a_failure_shows_the_print_and_the_traceback_once_for_one_cause(symbolon, folder):
    write_files(symbolon.cwd, {"impl.py": CRASHING})
    said = symbolon("test", folder, "impl.py", status=1).stdout
    for part in ("raised csv.Error at impl.py:4", "splitting 'one'", 'File "impl.py", line 6, in run'):
        assert said.count(part) == 1
    assert "same cause: examples.jsonl:2, examples.jsonl:3, test_counts_what_was_joined" in said


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("def run(_):\n    print('first\\nlast')\n    os._exit(3)", ["first"]),
        ("def run(_):\n    print('first')\n    time.sleep(99)", ["first", "time limit"]),
        ("print('first')\ndef fail(): {}[1]\nfail()", ["first", "line 3, in fail"]),
        (
            "def run(_):\n    try: {}['k']\n    except KeyError as e: raise OSError from e",
            ["handling KeyError: 'k'"],
        ),
    ],
)
def test_nothing_is_lost_in_a_crash_a_hang_or_an_import(symbolon, source, shown):
    folder = write_contract(symbolon.cwd, files=changed("symbolon.toml", "= 60", "= 3"))
    write_files(symbolon.cwd, {"impl.py": f"import os, time\n{source}"})
    said = symbolon("test", folder, "impl.py", "-k", "examples.jsonl:1", status=1).text
    assert [part for part in shown if part not in said] == []


def test_the_command_at_the_end_repeats_that_failure_alone(symbolon, folder):
    write_files(symbolon.cwd, {"my impl.py": CRASHING})
    failed = symbolon.result("test", folder, "my impl.py", "--seed", 7, status=1)["checks"][2]
    (problem,) = failed["problems"]
    assert (problem["note"], problem["printed"]) == ("no words", "splitting ' '")
    assert (problem["expected_json"], problem["actual_json"]) == (
        {"raises": "ValueError"},
        {"raises": "Exception"},
    )
    assert "--seed 7" in failed["repeat"]
    assert symbolon.result(*shlex.split(failed["repeat"])[1:], status=1)["checks"] == [failed]


@pytest.mark.shared_verdicts
def test_a_build_repeats_one_check_of_one_contract(symbolon):
    write_files(symbolon.cwd, {"impl.py": mutant("len(words)", "1")})
    for alias in ("acme/other@1", "acme/words@1"):
        symbolon.publish(alias)
        symbolon("add", alias, "--impl", "impl.py")
    repeat = symbolon.result("build", "-x", status=1)["contracts"][1]["checks"][-1]["repeat"]
    other, words = symbolon.result(*shlex.split(repeat)[1:], status=1)["contracts"]
    assert (other["status"], names(words)) == ("deselected", ["examples.jsonl:2"])
    assert symbolon.error("build", "-k", "nothing")["code"] == "not_found"


def test_checks_are_selected_by_name_or_note_and_a_typo_is_no_pass(symbolon, folder):
    command = ("test", folder, folder / "reference/impl.py", "-k")
    assert names(symbolon.result(*command, "JOINED")) == ["test_counts_what_was_joined"]
    assert names(symbolon.result(*command, "no words")) == ["examples.jsonl:3"]
    assert "test_counts_what_was_joined" in symbolon.error(*command, "test_count_what_was_joined")["hint"]


def test_the_seed_and_the_number_of_inputs_can_be_chosen(symbolon):
    witness = (
        "from hypothesis import given, strategies as st\ndef test_inputs(impl):\n    seen = []\n"
        "    given(st.integers())(lambda n: seen.append(n))()\n"
        "    impl({'text': 'a'})\n    assert not seen, seen\n"
    )
    folder = write_contract(symbolon.cwd, files={"properties.py": witness})

    def inputs(*flags):
        result = symbolon.result(
            "test", folder, folder / "reference/impl.py", "-k", "inputs", *flags, status=1
        )
        return json.loads(result["checks"][0]["problems"][0]["message"].partition("Error: ")[2])

    assert inputs() == inputs("--seed", 0) != inputs("--seed", 1)
    assert len(inputs("--max-examples", 4)) == 4


def test_doc_includes_the_properties(symbolon, folder):
    assert f"```python\n{PROPERTIES}```" in symbolon("doc", folder).stdout


@pytest.mark.parametrize(
    ("text", "spelled"),
    [
        ("é 日本", "é 日本"),
        ("a\xa0b\u200b", r"a\u00a0b\u200b"),
        ("e\u0301", r"e\u0301"),
        ("\U000e0001", r"\udb40\udc01"),
    ],
)
def test_invisible_characters_are_spelled_out(text, spelled):
    assert visible_json(text) == f'"{spelled}"'
    assert json.loads(visible_json(text)) == text


@pytest.mark.parametrize(
    ("files", "word", "hint"),
    [
        ({"app/a.py": "from .b import run"}, "app/a.py", "add an empty __init__.py to app/"),
        (
            {"json/__init__.py": "", "json/a.py": "from .b import run"},
            "json/a.py",
            "name of a standard module",
        ),
        ({"a.py": "from .b import run"}, "a.py", "by their own names"),
        ({"a.py": "from types import run", "types.py": REFERENCE}, "a.py", "`types` in"),
        ({"json/__init__.py": "", "json/a.py": REFERENCE}, "json.a:run", "`json` in"),
    ],
)
def test_a_failed_import_names_its_cause(symbolon, folder, files, word, hint):
    write_files(symbolon.cwd, files)
    assert hint in symbolon.error("test", folder, word)["hint"]


@pytest.mark.parametrize("indent", ["", "def run(_):\n    "])
def test_multiprocessing_is_told_why_it_cannot_lock(symbolon, folder, sandbox, indent):
    write_files(symbolon.cwd, {"impl.py": f"import multiprocessing\n{indent}multiprocessing.Lock()"})
    outcome = symbolon("test", folder, "impl.py", "-k", "examples.jsonl:1", status=1)
    assert "needs /dev/shm" in outcome.text
    assert "use threads" in outcome.stderr


@pytest.mark.slow
def test_tsx_is_told_a_command_that_works(symbolon, folder, sandbox, node_modules):
    port = """
import { createInterface } from "node:readline";
const lines = createInterface({ input: process.stdin });
lines.on("line", (line: string) => console.log('{"output": {"words": 1}}'));
"""
    write_files(symbolon.cwd, {"port.ts": port, "package.json": "{}"})
    node_modules(symbolon.cwd)
    one = ("-k", "examples.jsonl:1")
    hint = symbolon.error("test", folder, "npx tsx port.ts", *one)["hint"]
    symbolon("test", folder, hint.split("`")[1].replace("FILE", "port.ts"), *one)


def test_only_a_refusal_is_blamed_on_the_sandbox():
    assert sandbox_hint("KeyError in multiprocessing/synchronize.py") is None
    assert "--allow-read" in sandbox_hint("PermissionError: /etc/passwd")


@pytest.mark.parametrize(
    ("schema", "value", "explained"),
    [
        ({"pattern": r"^\w+$"}, "café", True),
        ({"anyOf": [{"type": "null"}, {"pattern": r"^\d$"}]}, "٣", True),
        ({"propertyNames": {"pattern": r"^\w$"}}, {"é": 1}, True),
        ({"pattern": r"^\w+$"}, "a b", False),
        ({"pattern": "^[a-z]+$"}, "café", False),
    ],
)
def test_a_pattern_that_pydantic_reads_otherwise_is_explained(schema, value, explained):
    with pytest.raises(ShapeError) as caught:
        Shape(schema).parse(value)
    assert ("ASCII" in str(caught.value)) == explained


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "doubted"), [("int | str", False), ("int", True)])
def test_a_property_is_not_doubted_for_a_stubs_answer_of_the_wrong_type(symbolon, kind, doubted):
    files = with_models(SCHEMA.replace("words: int", f"words: {kind}")) | {
        "properties.py": 'def test_it(impl):\n    assert len(impl({"text": "many"}).words)',
        "reference/impl.py": None,
    }
    outcome = symbolon("validate", write_contract(symbolon.cwd, files=files))
    assert ("no assertion" in outcome.text) == doubted
