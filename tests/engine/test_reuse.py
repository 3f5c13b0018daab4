"""`validate` runs only the jobs that an edit can reach, and must give the report of a fresh run."""

import pytest

from symbolon_registry.engine.protocol import CONSTANT_STUB
from tests.support import EXAMPLES, PROPERTIES, changed, mutant, write_contract, write_files

pytestmark = pytest.mark.slow

REFERENCE_EXAMPLES = ("reference/impl.py", "examples.jsonl:1")
MUTANTS = {
    "mutants/early.py": mutant("split()", 'split(" ")'),
    "mutants/late.py": mutant("len(words)", "min(2, len(words))"),
}
NEW_EXAMPLE = '{"input": {"text": "a b"}, "output": {"words": 2}}\n'
SURVIVOR = mutant("len(words)", "len(words) + ('rare' in words)")


@pytest.fixture
def after(symbolon, worker_jobs):
    """Vets a contract, edits it and vets it again. Returns the report, and the jobs that ran again."""

    def run(files, *edits, status=0):
        folder = write_contract(symbolon.cwd, files=files)
        symbolon("validate", folder, status=None)
        for edit in edits:
            write_files(folder, edit)
            worker_jobs.clear()
            (report,) = symbolon.result("validate", folder, status=None)["contracts"]
        jobs = {(job.subject, *job.steps[:1]) for job in worker_jobs if job.task == "run"}
        uses_hypothesis = any(job.needs_hypothesis for job in worker_jobs)
        assert [report] == symbolon.result("validate", folder, "--fresh", status=status)["contracts"]
        return jobs, uses_hypothesis

    return run


def test_a_new_example_is_run_only_against_what_gets_as_far(after):
    jobs, uses_hypothesis = after(MUTANTS, {"examples.jsonl": EXAMPLES + NEW_EXAMPLE})
    assert jobs == {REFERENCE_EXAMPLES, ("mutants/late.py", "examples.jsonl:1")}
    assert not uses_hypothesis


def test_a_new_mutant_is_all_that_runs(after):
    edit = {"mutants/new.py": mutant("len(words)", "1")}
    assert after(MUTANTS, edit) == ({("mutants/new.py", "examples.jsonl:1")}, False)


def test_a_failed_vetting_loses_nothing(after):
    closing = '{"input": {"text": "rare"}, "output": {"words": 1}}\n'
    edits = {"mutants/new.py": SURVIVOR}, {"examples.jsonl": "{"}, {"examples.jsonl": EXAMPLES + closing}
    assert after({}, *edits) == ({REFERENCE_EXAMPLES, ("mutants/new.py", "examples.jsonl:1")}, False)


def test_the_constant_stub_follows_the_first_example(after):
    files = {"examples.jsonl": "\n" + EXAMPLES, **changed("properties.py", "== len(words)", "> 0")}
    files["properties.py"] += "def test_one(impl):\n    assert impl({'text': 'a b'}).words == 2\n"
    jobs, _ = after(files, {"examples.jsonl": NEW_EXAMPLE + EXAMPLES}, status=1)
    assert CONSTANT_STUB in {subject for subject, _ in jobs}


@pytest.mark.parametrize(
    ("files", "edit"),
    [
        (MUTANTS, {"examples.jsonl": EXAMPLES + NEW_EXAMPLE.replace("2", "3")}),
        (MUTANTS, {"mutants/early.py": SURVIVOR}),
        (MUTANTS, changed("properties.py", "== len(words)", "> 0")),
        (
            {"mutants/a.py": mutant("len(words)", "len(words) + ('one' in words)")},
            {"examples.jsonl": EXAMPLES.replace("one", "uno")},
        ),
        (
            {
                "mutants/a.py": '"""x"""\nfrom _base import run',
                "mutants/_base.py": MUTANTS["mutants/late.py"],
            },
            {"mutants/_base.py": SURVIVOR},
        ),
    ],
    ids=["a wrong example", "a mutant", "a property", "the example that killed", "a mutant's helper"],
)
def test_an_edit_that_spoils_a_valid_contract_is_seen(after, files, edit):
    after(files, edit, status=1)


PEEK = """
import os, pathlib, subprocess, sys
HERE = pathlib.Path(__file__).parent
EXAMPLES = HERE / "examples.jsonl"

def finds(name):
    try:
        return __import__(name)
    except ImportError:
        return None

def test_peeks(impl):
    assert impl(dict(text="a")).words == 1
    assert {}
"""


@pytest.mark.parametrize(
    "claim",
    [
        "len(EXAMPLES.read_text().splitlines()) == 3",
        f"EXAMPLES.stat().st_size == {len(EXAMPLES)}",
        "subprocess.check_output(['cat', EXAMPLES]).count(10) == 3",
        "len(os.listdir(HERE / 'mutants')) == 2",
        "not (HERE / 'mutants/new.py').exists()",
        "not finds('mutants.new')",
    ],
)
def test_a_property_that_looks_at_examples_or_mutants_runs_again(symbolon, after, claim):
    files = MUTANTS | {"properties.py": PROPERTIES + PEEK.format(claim)}
    symbolon("validate", write_contract(symbolon.cwd, files=files))
    after(
        files,
        {"examples.jsonl": EXAMPLES + NEW_EXAMPLE, "mutants/new.py": mutant("len(words)", "1")},
        status=1,
    )


def test_damaged_findings_only_cost_time(symbolon, worker_jobs):
    folder = write_contract(symbolon.cwd)
    symbolon("validate", folder)
    (entry,) = (symbolon.home / "cache/findings").iterdir()
    entry.write_text('{"stamps": [], "entry": {"jobs": {"a": 1}}}')
    worker_jobs.clear()
    symbolon("validate", write_files(folder, {"examples.jsonl": EXAMPLES + NEW_EXAMPLE}))
    assert any(job.needs_hypothesis for job in worker_jobs)
