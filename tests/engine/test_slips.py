"""The pure parts of hardening: making slips, making inputs, and shrinking them."""

import ast
import copy
import re
from random import Random

import jsonschema_rs
import pytest

from symbolon_registry.authoring.slips.edits import slips_in
from symbolon_registry.authoring.slips.patterns import pattern_variants
from symbolon_registry.contract.command_line import is_harmless
from symbolon_registry.contract.schema_tree import parse_schema
from symbolon_registry.engine.search.inputs.hints import Hints
from symbolon_registry.engine.search.inputs.neighbours import Neighbours
from symbolon_registry.engine.search.inputs.patterns import PatternWriter
from symbolon_registry.engine.search.inputs.shrinking import shrink
from symbolon_registry.engine.strength import strength_in


def slipped(source, patterns=()):
    slips = slips_in("impl.py", source.encode(), patterns)
    return {ast.unparse(ast.parse(source[: s.start] + s.replacement + source[s.end :])) for s in slips}


@pytest.mark.parametrize(
    ("source", "slip"),
    [
        ("é = 'é' if a < b else 0", "é = 'é' if a <= b else 0"),
        ("x = a[:n]", "x = a[:n + 1]"),
        ("x = (a + b) * c", "x = (a - b) * c"),
        ("x = a and b or c", "x = a or c"),
        ("if a:\n    f()", "if True:\n    f()"),
        ("def f():\n    a.sort(); return a", "def f():\n    pass\n    return a"),
        ("x = sorted(a, key=len)", "x = sorted(a)"),
        ("x = a.strip()", "x = a.rstrip()"),
        ("x = round(a)", "x = int((a + 0.5) // 1)"),
        ("x = (a - 1) // b", "x = int((a - 1) / b)"),
        ("x = int(a)", "x = int(a.replace('_', '?'))"),
        ("x = len(a)", "x = len(a.encode('utf-16-le')) // 2"),
        ("x = a.replace('-', b)", "x = a.replace('-', b.replace('$&', '-'))"),
        ("x = {'a': 1,\n     'b': 2}", "x = {'a': 1}"),
        ("x = 'may june'.split()", "x = 'may junx'.split()"),
        ("x = f'{a + 1:02}'", "x = f'{a + 2:02}'"),
        ("x = re.compile(rf'{a}\\.{b}')", "x = re.compile(f'{a}.{b}')"),
        ("x = re.compile('a', re.I)", "x = re.compile('a', 0)"),
    ],
)
def test_each_kind_of_slip_is_made(source, slip):
    assert slip in slipped(source)


def test_nothing_is_slipped_that_no_answer_shows():
    source = '"""Doc."""\n__all__ = ["f"]\ndef f(a: list[1]) -> "x":\n    raise E("no", 1)\n'
    source += 'if __name__ == "__main__":\n    f(1)\n'
    assert [slip.change for slip in slips_in("impl.py", source.encode())] == ["`raise E('no', 1)` is dropped"]


def test_a_piece_is_slipped_as_a_pattern_if_it_was_seen_in_one():
    assert "N = '[0-9]{1,3}'" in slipped("N = '[0-9]{1,2}'", ["x[0-9]{1,2}"]) - slipped("N = '[0-9]{1,2}'")


def test_a_pattern_is_slipped_by_its_structure():
    variants = {re.compile(each).pattern for each in pattern_variants(r"(?i)^(a|bc)[x-z\]]+\.$")}
    assert variants >= {
        *(r"^(a|bc)[x-z\]]+\.$", r"(?i)(a|bc)[x-z\]]+\.$", r"(?i)^(a)[x-z\]]+\.$", r"(?i)^(bc)[x-z\]]+\.$"),
        *(
            r"(?i)^(a|bc)[x-z]+\.$",
            r"(?i)^(a|bc)[x-y\]]+\.$",
            r"(?i)^(a|bc)[x-z\]]*\.$",
            r"(?i)^(a|bc)[x-z\]]+.$",
        ),
    }


def test_texts_are_written_to_match_a_pattern_or_just_to_miss():
    writer = PatternWriter((r"(?P<n>[1-9]\d{2})-(ab|c+)(?P=n)", 0), [], Random(0))
    assert all(writer.compiled.fullmatch(writer.write(near_miss=False)) for _ in range(100))
    assert sum(not writer.compiled.fullmatch(writer.write(near_miss=True)) for _ in range(100)) > 50


STEP = {"type": "object", "required": ["call"], "additionalProperties": False}
SCENARIO = {
    "type": "object",
    "required": ["steps"],
    "properties": {
        "steps": {"type": "array", "items": {"anyOf": [{"$ref": "#/$defs/Put"}, {"$ref": "#/$defs/Pop"}]}}
    },
    "$defs": {
        "Put": STEP
        | {"properties": {"call": {"enum": ["put"]}, "key": {"type": "string"}, "n": {"type": "integer"}}},
        "Pop": STEP | {"properties": {"call": {"enum": ["pop"]}}},
    },
}


def test_neighbours_mostly_fit_the_schema_and_use_its_alternatives_and_the_hints():
    start, hints = {"steps": [{"call": "put", "key": "a", "n": 1}]}, Hints()
    hints.learn([["magic", 4711]])
    before, neighbours = copy.deepcopy(start), Neighbours(parse_schema(SCENARIO), Random(0), hints, Hints())
    fitting = [each for _ in range(1000) if jsonschema_rs.is_valid(SCENARIO, each := neighbours.near(start))]
    assert len(fitting) > 800
    assert all(part in str(fitting) for part in ("'pop'", "'magic'", "4711", "4712"))
    assert start == before


def test_parts_that_name_one_another_shrink_together():
    def shows(value):
        keys = [step.get("key") for step in value.get("steps", []) if step.get("n", 0) > 0 and "call" in step]
        return value if any(key and keys.count(key) > 1 for key in keys) else None

    steps = [{"call": "put", "key": key, "n": 907} for key in ("x", "long name", "y", "long name")]
    assert shrink({"steps": steps}, parse_schema(SCENARIO), shows, 1000) == {
        "steps": [{"call": "", "key": "a", "n": 1}] * 2
    }


@pytest.mark.parametrize("word", ["/tmp/x", "../x", "a/../../x", "--out=/x", "-o/x", "~/x", "a\0"])
def test_no_made_up_word_of_a_command_names_a_place_outside_its_folder(word):
    assert is_harmless({"argv": ["-o", "dir/x"], "files": {"dir/y": ""}})
    assert not is_harmless({"argv": ["-o", word]})


@pytest.mark.parametrize(
    "change", [{"holes": "<b>"}, {"holes": 4}, {"holes": -3, "killed": 116}, {"slips": None}]
)
def test_a_publishers_counts_are_shown_only_if_they_add_up(change):
    counts = {"slips": 120, "killed": 110, "undecided": 7, "holes": 3}
    assert str(strength_in({"strength": counts})) == "3 holes in 120 slips"
    assert strength_in({"strength": counts | change}) is None
