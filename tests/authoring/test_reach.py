"""`harden` passes over the parts of a copied module that the adopted code cannot depend on."""

import pytest

from symbolon_registry.authoring.adopting.reach import unrelated_lines
from symbolon_registry.authoring.adopting.reference import ReferenceCall, reference_files
from symbolon_registry.engine.calls.probing import CodeNeeds
from tests.support import write_files

WORDS = """\
from helpers import trim as strip
__all__ = ["slug", "plural"]  # unrelated
RULES = {}
ENDINGS = ["s"]  # unrelated
def register(rule): return RULES.setdefault(rule.__name__, rule)
@register
def lower(text): return text.lower()
def ending(text): ENDINGS.append(text)  # unrelated
ending("es")  # unrelated
RULES["dash"] = lambda text: text.replace(" ", "-")
def plural(text): return strip(text) + ENDINGS[0]  # unrelated
def slug(text):
    for rule in RULES.values():
        text = rule(text)
    return strip(text)
"""
HELPERS = """\
def trim(text): return text[:WIDTH]
def set_up():
    global WIDTH
    WIDTH = 9
set_up()
def pad(text): return text.ljust(WIDTH)  # unrelated
"""


def unrelated(words, changes=None):
    copied = {"words.py": words.encode(), "helpers.py": HELPERS.encode()}
    files = reference_files(CodeNeeds(copied, {}), ReferenceCall("words", "slug", "keywords", "result")) | (
        changes or {}
    )
    places = unrelated_lines(files, [f"reference/{name}" for name in copied])
    return {files[file].decode().splitlines()[line - 1] for file, line in places}


def test_what_only_other_functions_use_is_unrelated():
    assert unrelated(WORDS) == {line for line in (WORDS + HELPERS).splitlines() if "# unrelated" in line}


def test_code_that_looks_names_up_may_depend_on_anything():
    assert unrelated(WORDS.replace("return strip(text)\n", "return globals()[text](text)\n")) == set()


def test_a_reference_that_its_author_wrote_counts_whole():
    assert unrelated(WORDS, {"reference/impl.py": b"import words\ndef run(data): words.slug(data)"}) == set()


@pytest.mark.slow
def test_harden_makes_no_slip_in_another_function(symbolon):
    write_files(symbolon.cwd, {"two.py": "def f(n: int): return n + 1\ndef g(n: int): return n - 1\n"})
    found = symbolon.result("harden", symbolon.result("init", "acme/f", "--from", "two.py:f")["path"])
    assert found["killed"] == found["slips"] > 0
