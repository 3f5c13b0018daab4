"""`test` and `build` replay recorded calls, and must give what a full run gives."""

import json
import os
import random
from dataclasses import replace

import pytest

from symbolon_registry.engine.jobs.reuse import recording
from symbolon_registry.engine.jobs.reuse.clock_and_chance import may_use_clock_or_chance
from symbolon_registry.engine.jobs.reuse.recording import reply_hash
from symbolon_registry.engine.protocol import Exited, Raised, Returned
from tests.support import PROPERTIES, REFERENCE, changed, write_contract

RECORDINGS = "cache/recordings"
COUNTS = "test_counts_what_was_joined"
MORE_PROPERTIES = """

@given(text=st.text("ab ", max_size=8))
def test_a_call_depends_on_a_reply(impl, text):
    try:
        words = impl({"text": text}).words
    except ValueError as error:
        assert "words" in str(error)
    else:
        assert impl({"text": "x " * words}).words == words
"""


@pytest.fixture
def check(symbolon, worker_jobs):
    """Tests an implementation's source, and returns the result with the steps that needed a worker."""

    def run(source=REFERENCE, *flags, status=0, compare=False, **files):
        folder = write_contract(symbolon.cwd, **files)
        (symbolon.cwd / "impl.py").write_text(source)
        worker_jobs.clear()
        flags = flags if compare else ("--no-compare", *flags)
        result = symbolon.result("test", folder, "impl.py", *flags, status=status)
        return result, sorted(job.steps[0] if job.task == "run" else job.task for job in worker_jobs)

    return run


def test_no_worker_starts_after_an_edit_that_changes_no_reply(check):
    first, steps = check()
    assert steps.count(COUNTS) == 2, "the second run confirms the first"
    edited = "# Moved down.\nimport sys\n" + REFERENCE.replace("    if not", "    print(words)\n    if not")
    assert check(edited) == (first, [])


def test_only_the_job_with_another_reply_runs_again_and_is_recorded_anew(check):
    check()
    edited = REFERENCE.replace("no words", "empty")
    assert check(edited)[1] == ["examples.jsonl:1"]
    assert check(edited)[1] == []


def test_the_comparison_is_replayed_too_and_still_finds_a_new_difference(check):
    first, steps = check(compare=True)
    assert first["compared"]
    assert "search" in steps
    assert check("# Edited.\n" + REFERENCE, compare=True) == (first, [])
    slip = REFERENCE.replace("len(words)", "len(words) + bool(set(data['text']) - set('abc onetw'))")
    result, steps = check(slip, status=1, compare=True)
    assert result["differences"]
    assert COUNTS not in steps
    assert (
        result == check(slip, status=1, compare=True)[0] == check(slip, "--fresh", status=1, compare=True)[0]
    )


@pytest.mark.slow
def test_a_vetting_is_the_first_of_the_two_runs(symbolon, check):
    symbolon("validate", write_contract(symbolon.cwd))
    assert check()[1].count(COUNTS) == 1
    assert check()[1] == []


def generated_implementation(rng):
    """The reference with up to two quirks. Some are harmless, and some depend on the calls before."""
    when = [
        f"len(words) == {rng.randint(0, 4)}",
        f"len(words) > {rng.randint(2, 12)}",
        f"len(seen) == {rng.randint(1, 14)}",
        f"len(seen) > {rng.randint(3, 20)}",
        "seen.count(words) > 1",
        f"{rng.choice(['c', 'x', 'ab', 'two'])!r} in words",
    ]
    then = [
        'return {"words": len(words) + 1}',
        'return {"words": float(len(words))}',
        'return {"also": 1, "words": len(words)}',
        'return {"words": str(len(words))}',
        'raise ValueError("too many words")',
        'raise ValueError("nothing")',
        'raise UnicodeError("no words")',
        'raise KeyError("no words")',
        "raise SystemExit(3)",
        'print("here", len(seen))',
    ]
    quirks = "".join(f"    if {rng.choice(when)}: {rng.choice(then)}\n" for _ in range(rng.randint(1, 2)))
    return "seen = []\n" + REFERENCE.replace("    if not", f"    seen.append(words)\n{quirks}    if not")


@pytest.mark.slow
def test_replay_gives_the_report_of_a_full_run_on_generated_implementations(check):
    """Set REPLAY_CASES for a longer search."""
    files, rng = {"properties.py": PROPERTIES + MORE_PROPERTIES}, random.Random(0)
    verdicts, spared = set(), 0
    check(files=files, compare=True)
    for _ in range(int(os.environ.get("REPLAY_CASES", 12))):
        source = generated_implementation(rng)
        replayed, some = check(source, status=None, files=files, compare=True)
        full, every = check(source, "--fresh", status=None, files=files, compare=True)
        assert replayed == full, source
        verdicts.add(full["ok"])
        spared += len({*every} - {*some} - {"inspect", "inspect_properties"})
    assert verdicts == {True, False}
    assert spared


def test_a_call_is_never_made_twice_so_a_rare_failure_is_not_lost(symbolon, check):
    """Unconfined, the implementation can remember that it has failed, and never do so again."""
    check(REFERENCE, "-k", "examples", "--no-sandbox")
    once = "    if not os.path.exists('was'):\n        os.mkdir('was')\n        words *= 2\n"
    source = "import os\n" + REFERENCE.replace("    if not", f"{once}    if not")
    result, _ = check(source, "-k", "examples", "--no-sandbox", status=1)
    assert [each["name"] for each in result["checks"] if each["problems"]] == ["examples.jsonl:1"]


def test_a_hang_is_reported_as_in_a_full_run(check):
    files = changed("symbolon.toml", "timeout_seconds = 60", "timeout_seconds = 2")
    check(REFERENCE, "-k", "examples", files=files)
    source = REFERENCE.replace("    if not", "    while len(words) == 2: pass\n    if not")
    result, steps = check(source, "-k", "examples", status=1, files=files)
    assert steps == []
    assert result == check(source, "-k", "examples", "--fresh", status=1, files=files)[0]
    assert "still running" in result["checks"][1]["problems"][0]["message"]


def test_a_pass_with_renamed_exceptions_is_no_pass_without_them(check):
    source = REFERENCE.replace("ValueError", "KeyError")
    first, _ = check(source, "-k", "examples", "--raises", "KeyError=ValueError")
    assert check(source, "-k", "examples", "--raises", "KeyError=ValueError") == (first, [])
    check(source, "-k", "examples", status=1)


@pytest.mark.parametrize(
    "flags", [["--fresh"], ["--allow-network"], ["--pass-env", "PATH"], ["--seed", 5], ["--max-examples", 11]]
)
def test_these_options_use_no_recording_of_a_plain_run(check, flags):
    check(REFERENCE, "-k", COUNTS)
    assert COUNTS in check(REFERENCE, "-k", COUNTS, *flags)[1]


def test_a_change_to_the_contract_or_the_packages_voids_the_recordings(check, monkeypatch):
    check(REFERENCE, "-k", COUNTS)
    check(REFERENCE, "-k", COUNTS, status=1, files=changed("properties.py", "== len", "!= len"))
    monkeypatch.setattr("symbolon_registry.engine.versions._importable_packages", list)
    assert COUNTS in check(REFERENCE, "-k", COUNTS)[1]


def test_the_recording_of_a_given_seed_is_played_only_after_its_second_run(check):
    runs = [check(REFERENCE, "-k", COUNTS, "--seed", 7)[1].count(COUNTS) for _ in range(3)]
    assert runs == [1, 1, 0]


@pytest.mark.parametrize(
    "source",
    [
        "import os\ndef test_odd(impl):\n    assert impl({'text': str(os.getpid())}).words == 1",
        "import time\ndef test_odd(impl):\n    assert impl({'text': 'timed'}).words == 1",
    ],
    ids=["other calls on a second run", "a clock"],
)
def test_a_property_that_its_replies_do_not_decide_is_always_run(check, source):
    runs = [check(REFERENCE, "-k", "test_odd", files={"properties.py": source})[1] for _ in range(3)]
    assert [steps.count("test_odd") for steps in runs[1:]] == [1, 1]


@pytest.mark.parametrize(
    ("path", "source", "is_replayed"),
    [
        ("helpers/timing.py", "from time import monotonic", False),
        ("observe.py", "import os, time", False),
        ("properties.py", "\ufeffimport time", False),
        ("properties.py", "import os; import timeit", False),
        ("properties.py", "import datetime\nbegan = datetime.datetime.now()", False),
        ("properties.py", "from datetime import date, time", True),
        ("reference/impl.py", "import time", True),
        ("properties.py", "def test_a(impl):\n    from concurrent.futures import ThreadPoolExecutor", False),
        ("properties.py", "import random", False),
        ("properties.py", "import signal as alarm", False),
        ("properties.py", "clock = __import__('time')", False),
        ("properties.py", "from datetime import datetime\nclock = datetime.now", False),
        ("properties.py", "from func_timeout import func_timeout", False),
        ("properties.py", "import hypothesis.strategies, json, parts, pytest\nnow = 1  # import time", True),
    ],
)
def test_a_clock_anywhere_in_the_spec_rules_replay_out(path, source, is_replayed):
    assert may_use_clock_or_chance({path: source.encode(), "reference/parts.py": b""}) is not is_replayed


@pytest.mark.parametrize(
    "line", ["from reference.timing import took", "import reference.impl", "import timing"]
)
def test_so_does_a_clock_in_a_reference_that_the_spec_imports(line):
    assert may_use_clock_or_chance({"properties.py": line.encode(), "reference/timing.py": b"import time"})


def rewrite_recordings(symbolon, change):
    for file in (symbolon.home / RECORDINGS).iterdir():
        if "calls" in (stored := json.loads(file.read_text()))["entry"]:
            file.write_text(json.dumps(stored | {"entry": change(stored["entry"])}))


@pytest.mark.parametrize("change", [{"day": "2001-01-01"}, {"calls": 3}, {"worker_seconds": 1000}])
def test_a_recording_that_is_old_damaged_or_too_slow_only_costs_time(symbolon, check, change):
    first, _ = check(REFERENCE, "-k", COUNTS)
    rewrite_recordings(symbolon, lambda entry: entry | change)
    assert (result := check(REFERENCE, "-k", COUNTS))[0] == first
    assert COUNTS in result[1]


def test_a_property_that_strays_from_its_recording_gets_a_new_process_and_loses_our_trust(symbolon, check):
    source = "seen = []\n" + REFERENCE.replace(
        "    if not", "    seen.extend(words)\n    if 'z' in seen or not"
    )
    first, _ = check(source, "-k", COUNTS)
    rewrite_recordings(
        symbolon, lambda entry: entry | {"calls": [['{"text": "z"}', ""], *entry["calls"][1:]]}
    )
    assert check(source, "-k", COUNTS) == (first, [COUNTS, COUNTS])
    assert check(source, "-k", COUNTS) == (first, [COUNTS])


def test_a_job_with_too_many_calls_is_not_recorded(check, monkeypatch):
    monkeypatch.setattr(recording, "MOST_CALLS", 5)
    check()
    assert check()[1] == [COUNTS]


@pytest.mark.shared_verdicts
def test_build_replays_and_evidence_does_not(symbolon, worker_jobs):
    symbolon.publish()
    symbolon("add", "acme/words@1")
    symbolon("impl-init", "mine", "--contract", "acme/words@1")
    (symbolon.cwd / "mine/impl.py").write_text(REFERENCE)
    with open(symbolon.cwd / "symbolon-project.toml", "a") as project:
        project.write('\n[implementations]\n"acme/words@1" = "mine"\n')
    symbolon("keygen")
    symbolon("build")
    worker_jobs.clear()
    symbolon("build")
    assert worker_jobs == []
    symbolon("attest", "acme/words@1", "mine", "--out", "attestation.json")
    assert [COUNTS] in [job.steps for job in worker_jobs]


def test_all_that_a_check_can_see_of_a_reply_counts_and_nothing_else():
    raised = Raised("ValueError", ["Exception"], "no", "impl.py:3")
    outputs = [{"a": 1, "b": 2}, {"b": 2, "a": 1}, 1, 1.0, True, "1", 0.0, -0.0]
    replies = [*map(Returned, outputs), raised, Exited(0, "", "", {}), Exited(0, "", "a warning", {})]
    replies += (replace(raised, **change) for change in ({"type": "E"}, {"bases": []}, {"message": ""}))
    assert len({*map(reply_hash, replies)}) == len(replies)
    assert reply_hash(replace(raised, place="impl.py:4", traceback="...", printed="x")) == reply_hash(raised)
