"""What the comparison and `harden` take for a right answer, and which inputs they leave alone."""

import pytest

from symbolon_registry.engine.hosts.calling.refusals import refusal_in
from symbolon_registry.engine.judge.differences import differs
from symbolon_registry.engine.protocol import Call
from tests.support import PROPERTIES, REFERENCE, changed, write_contract, write_files

BEYOND_THE_SPEC = '"\\n" in data["text"]'


def unless_beyond_the_spec(statement):
    """The reference, but for what it does with a line break, which no example or property has."""
    return REFERENCE.replace("    if not", f"    if {BEYOND_THE_SPEC}: {statement}\n    if not")


@pytest.fixture
def compare(symbolon):
    def run(reference, implementation, status, more_properties="", **files):
        files |= {"reference/impl.py": reference, "properties.py": PROPERTIES + more_properties}
        (symbolon.cwd / "impl.py").write_text(implementation)
        folder = write_contract(symbolon.cwd, files=files)
        return symbolon.json("test", folder, "impl.py", "-k", "reference-comparison", status=status)

    return run


@pytest.mark.parametrize(
    ("statement", "named", "demanded"),
    [
        ("raise ValueError", [], "ValueError"),
        ("int('x')", [], "ValueError"),
        ("b'\\xff'.decode()", [], "ValueError"),
        ("raise KeyError", [], "KeyError"),
        ("raise KeyError", ["LookupError"], "LookupError"),
        ("raise type('Own', (Exception,), {})", [], "Exception"),
        ("raise type('Own', (ValueError,), {})", ["Own", "ValueError"], "Own"),
        ("raise ValueError", ["Exception"], "Exception"),
        ("{}[1]", ["KeyError"], "KeyError"),
        ("{}[1]", ["ValueError", "Exception"], None),
        ("1 / 0", [], None),
        ("raise ValeuError", [], None),
        ("assert False", [], None),
        ("raise NotImplementedError", [], None),
        ("import fractions; fractions.Fraction(1, 0)", [], None),
    ],
)
def test_a_refusal_is_told_from_a_crash(statement, named, demanded):
    with pytest.raises(Exception) as caught:  # noqa: PT011
        exec(statement, {"__name__": "reference_impl"})
    assert refusal_in(caught.value, named) == demanded


@pytest.mark.parametrize(
    ("demanded", "raised", "is_different"),
    [
        ("ValueError", ["Own", "ValueError", "Exception"], False),
        ("ValueError", ["KeyError", "LookupError", "Exception"], True),
        ("Exception", ["RangeError", "Error", "Exception"], False),
        ("Exception", ["NameError", "Exception"], True),
        ("Exception", ["ReferenceError", "Error", "Exception"], True),
        ("Exception", None, True),
    ],
)
def test_a_refusal_must_be_of_the_class_that_an_example_would_demand(demanded, raised, is_different):
    assert differs({"raises": demanded}, Call({}, raises=raised), 0) is is_different


def test_a_crash_does_not_pass_for_a_refusal(compare):
    outcome = compare(unless_beyond_the_spec("raise ValueError"), unless_beyond_the_spec("raise Typo"), 1)
    (found,) = outcome["result"]["differences"]
    assert (found["expected"], found["actual"]) == ({"raises": "ValueError"}, {"raises": "NameError"})


@pytest.mark.parametrize(
    ("statement", "status"), [("None + 1", 1), ("'a' + 1", 1), ("raise TypeError('no')", 0)]
)
def test_an_accident_does_not_pass_for_a_class_of_the_references_own(compare, statement, status):
    reference = unless_beyond_the_spec("raise type('Refused', (Exception,), {})")
    outcome = compare(reference, unless_beyond_the_spec(statement), status)
    assert len(outcome["result"]["differences"]) == status


@pytest.mark.parametrize("crash", ["[][0]", "bytearray(1 << 40)", "raise MemoryError"])
def test_an_input_on_which_the_reference_crashes_proves_nothing(compare, crash):
    assert compare(unless_beyond_the_spec(crash), REFERENCE, 0)["result"]["compared"] >= 50


@pytest.mark.slow
def test_the_comparison_goes_on_without_an_input_that_ends_the_reference(compare):
    reference = REFERENCE.replace(
        "    if not", '    if data["text"] == "": __import__("os")._exit(9)\n    if not'
    )
    wrong = unless_beyond_the_spec('return {"words": 77}')
    assert compare(reference, wrong, 1)["result"]["differences"][0]["actual"] == {"output": {"words": 77}}


def test_an_input_out_of_scope_is_not_compared(compare):
    scope = f"\ndef in_scope(data):\n    return not {BEYOND_THE_SPEC}\n"
    other = unless_beyond_the_spec('return {"words": 77}')
    assert compare(REFERENCE, other, 0, scope)["result"]["compared"] >= 50
    assert compare(REFERENCE, other.replace("\\n", "\\t"), 1, scope)["result"]["differences"]


def test_an_input_out_of_scope_shows_no_hole(symbolon):
    files = {"reference/impl.py": unless_beyond_the_spec("raise ValueError")}

    def holes_beyond_the_spec():
        holes = symbolon.result("harden", write_contract(symbolon.cwd, files=files))["holes"]
        return [hole for hole in holes if "\n" in hole["input"]["text"]]

    assert holes_beyond_the_spec()
    files["properties.py"] = f"{PROPERTIES}\ndef in_scope(data):\n    return not {BEYOND_THE_SPEC}\n"
    assert holes_beyond_the_spec() == []


@pytest.mark.slow
def test_a_broken_scope_leaves_a_contract_valid_and_a_test_unfinished(symbolon, compare):
    outcome = compare(REFERENCE, REFERENCE, 5, "\ndef in_scope(data):\n    return data.text\n")
    assert outcome["error"]["code"] == "unfinished"
    assert "in_scope fails on the input of examples.jsonl:1" in outcome["error"]["message"]
    assert "in_scope fails" in symbolon("validate", "contracts").text


@pytest.mark.slow
def test_a_comparison_that_runs_out_of_time_is_neither_a_pass_nor_a_failure(compare):
    slow = "import time\n" + REFERENCE.replace("    if not", "    time.sleep(0.3)\n    if not")
    outcome = compare(REFERENCE, slow, 5, **changed("symbolon.toml", "= 60", "= 2"))
    assert [check["status"] for check in outcome["result"]["checks"]] == ["unfinished"]
    assert 0 < outcome["result"]["compared"] < 100


@pytest.mark.slow
def test_a_generated_contract_asks_nothing_where_its_code_crashes_or_its_author_leaves_it_open(symbolon):
    source = 'def share(n: int) -> int:\n    """\n    >>> share(5)\n    20\n    """\n    return 100 // n\n'
    other = source.replace("100 // n", "100 // n if n > 0 else 0")
    write_files(symbolon.cwd, {"old.py": source, "new.py": other})
    folder = symbolon.cwd / symbolon.result("init", "acme/share", "--from", "old.py:share")["path"]
    assert "ZeroDivisionError" not in (folder / "examples.jsonl").read_text()
    test = ("test", folder, "new.py:share", "--call", "keywords", "-k")
    symbolon(*test, "test_agrees", status=1)
    with open(folder / "properties.py", "a") as properties:
        properties.write('\n\ndef in_scope(data):\n    return data["n"] >= 0\n')
    symbolon(*test, "test_agrees")
    assert symbolon.result(*test, "reference-comparison")["compared"]
