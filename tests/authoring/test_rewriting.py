"""Commands that change an author's file keep what was written to it meanwhile."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from symbolon_registry.artifacts.archive import Archive
from symbolon_registry.artifacts.folder import read_folder
from symbolon_registry.authoring.rewriting import replace_if_unchanged
from symbolon_registry.ops.harden import _add_examples
from symbolon_registry.support.errors import SymbolonError
from tests.support import write_contract

LINES = [json.dumps({"input": {"text": text}, "output": {"words": 1}}) for text in ("new", "newer")]


def test_of_writers_that_read_the_same_content_one_wins(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        won = list(pool.map(lambda n: replace_if_unchanged(tmp_path / "file", None, b"%d" % n), range(8)))
    assert won.count(True) == 1
    assert {each.name: each.read_bytes() for each in tmp_path.iterdir()} == {"file": b"%d" % won.index(True)}


def test_harden_adds_only_the_examples_that_are_still_missing(tmp_path):
    studied = Archive.pack(read_folder(folder := write_contract(tmp_path)).files)
    assert _add_examples(folder, studied, LINES[:1]) == LINES[:1]
    assert _add_examples(folder, studied, LINES) == LINES[1:]
    assert (folder / "examples.jsonl").read_text().splitlines()[3:] == LINES


def test_harden_adds_no_answers_of_a_reference_that_has_been_edited(tmp_path):
    studied = Archive.pack(read_folder(folder := write_contract(tmp_path)).files)
    (folder / "reference/impl.py").write_text("")
    with pytest.raises(SymbolonError, match="changed during the search"):
        _add_examples(folder, studied, LINES)
    assert (folder / "examples.jsonl").read_bytes() == studied.files["examples.jsonl"]
