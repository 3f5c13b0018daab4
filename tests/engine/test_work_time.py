"""Time limits count work, so a busy machine changes no verdict, and code that never ends is still stopped."""

import os
import subprocess
import sys
from contextlib import contextmanager

import pytest

from symbolon_registry.engine.processes import budget
from symbolon_registry.engine.processes.budget import work_within
from symbolon_registry.engine.processes.usage import Usage, can_measure_waits
from tests.support import REFERENCE, changed, write_contract

needs_waits = pytest.mark.skipif(
    not can_measure_waits(), reason="this system does not report waits for a core"
)


@pytest.mark.parametrize(
    ("after", "work"),
    [
        (Usage(1, waits={1: 2}), 8),
        (Usage(3, waits={1: 8}), 2),
        (Usage(2, waits={1: 4}), 6),
        (Usage(2, waits={1: 9, 2: 7}), 1),
        (Usage(2, waits={1: 2}, runnable={1}), 1),
        (Usage(2, cpu_seconds_of_ended=1, waits={1: 2}), 1),
        (Usage(33, waits={1: 2}, runnable={1}), 8),
    ],
    ids=["asleep", "starved", "a bit of each", "threads", "still waiting", "a child ended", "many cores"],
)
def test_work_is_the_time_that_was_not_spent_waiting_for_a_core(after, work):
    assert work_within(8, [(Usage(1, waits={1: 2}), after)], 0) == (work, 0)


@pytest.mark.parametrize(("waits", "work"), [([1, 1, 1], 13), ([1, 8, 8], 0)], ids=["asleep", "starved"])
def test_sleep_counts_although_the_code_is_awake_at_every_reading(waits, work):
    total = in_doubt = 0
    for wait in waits:
        change = (Usage(), Usage(waits={1: wait}, runnable={1}))
        counted, in_doubt = work_within(8, [change], in_doubt)
        total += counted
    assert total == work


def test_the_stopwatch_leaves_out_a_pause(monkeypatch):
    readings = iter([0, 0.5, 1, 600, 600.25])
    clock = type("Clock", (), {"monotonic": lambda: next(readings), "thread_time": lambda: 0})
    monkeypatch.setattr(budget, "time", clock)
    monkeypatch.setattr(budget, "can_measure_waits", lambda: False)
    stopwatch = budget.Stopwatch()
    assert [stopwatch.read() for _ in range(4)] == [0.5, 1, 1, 1.25]


@contextmanager
def one_core_shared_with(count):
    """Confine this process and its children to one core, which `count` other processes keep busy."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    rivals = [
        subprocess.Popen([sys.executable, "-c", "while True: pass"], start_new_session=True)
        for _ in range(count)
    ]
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
        for rival in rivals:
            rival.kill()
            rival.wait()


def first_example(symbolon, user, first_lines, status):
    folder = write_contract(symbolon.cwd, files=changed("symbolon.toml", "= 60", "= 2"))
    source = "import time\n" + REFERENCE.replace("    if not", f"    {first_lines}\n    if not")
    (symbolon.cwd / "impl.py").write_text(source)
    return user.result("test", folder, "impl.py", "-k", "examples.jsonl:1", status=status)["checks"][0]


@needs_waits
@pytest.mark.slow
def test_right_code_passes_although_it_has_to_share_its_core(symbolon):
    with one_core_shared_with(3):
        check = first_example(symbolon, symbolon.spawned, "while time.process_time() < 0.8: pass", status=0)
    assert check["status"] == "passed"


@pytest.mark.slow
@pytest.mark.parametrize(
    "never_ends", ["time.sleep(999)", "while True: time.sleep(0.002)", "while True: pass"]
)
def test_code_that_never_ends_fails(symbolon, never_ends):
    check = first_example(symbolon, symbolon, never_ends, status=1)
    assert "still running at the time limit of 2 s" in check["problems"][0]["message"]
