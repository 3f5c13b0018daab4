"""The plan and the judge are pure, so these tests start no process."""

import json
from dataclasses import replace

import pytest

from symbolon_registry.contract.mutants import Mutant
from symbolon_registry.engine import protocol
from symbolon_registry.engine.jobs.plan import plan_vetting
from symbolon_registry.engine.judge.implementation import judge_implementation
from symbolon_registry.engine.judge.inspection import judge_inspection
from symbolon_registry.engine.judge.matrix import judge_matrix
from symbolon_registry.engine.judge.vetting import VettingFindings, judge_vetting
from symbolon_registry.engine.protocol import CONSTANT_STUB, LOAD, RAISING_STUB, Call, Finding, Inspection
from symbolon_registry.support.errors import Problem

EXAMPLES = ["examples.jsonl:1", "examples.jsonl:2"]
MUTANT = Mutant("mutants/a.py", "a mistake")
SURVIVOR = replace(MUTANT, survives="equivalent")
SOUND = {name: [] for name in ("models", "schemas", "examples", "properties", "mutants")}
INSPECTION = Inspection(SOUND, EXAMPLES, ["test_a"], [MUTANT])
SETTINGS = protocol.SpecSettings("run", "function", 0, 10, 0, 60, {})


def ran(*statuses):
    """Findings for loading, the two examples and the property, as far as there are statuses."""
    steps = zip([LOAD, *EXAMPLES, "test_a"], statuses, strict=False)
    return [Finding(step, status, None if status == "passed" else Problem(step)) for step, status in steps]


PASSES = ran("passed", "passed", "passed", "passed")
FAILS = ran("passed", "passed", "failed")
REJECTED = [Finding("test_a", "failed", Problem("no"))]
VALID = VettingFindings(
    ["reference/impl.py", MUTANT.file],
    INSPECTION,
    PASSES,
    {RAISING_STUB: REJECTED, CONSTANT_STUB: REJECTED},
    {MUTANT.file: FAILS},
)
DOCUMENTED = replace(INSPECTION, mutants=[SURVIVOR])


@pytest.mark.parametrize(
    ("changes", "others"),
    [
        ({}, {}),
        ({"reference": FAILS}, {"reference": "failed"}),
        ({"reference": ran("passed", "passed", "passed", "inconclusive")}, {"reference": "failed"}),
        ({"files": [MUTANT.file], "reference": []}, {"reference": "skipped"}),
        ({"stubs": {RAISING_STUB: REJECTED, CONSTANT_STUB: PASSES}}, {"vacuity": "failed"}),
        ({"stubs": {RAISING_STUB: REJECTED}}, {"vacuity": "skipped"}),
        ({"mutants": {MUTANT.file: PASSES}}, {"mutants": "failed"}),
        ({"mutants": {MUTANT.file: ran("failed")}}, {"mutants": "failed"}),
        ({"mutants": {MUTANT.file: PASSES}, "inspection": DOCUMENTED}, {}),
        ({"inspection": DOCUMENTED}, {"mutants": "failed"}),
        ({"inspection": DOCUMENTED, "reference": FAILS}, {"reference": "failed"}),
        (
            {"mutants": {MUTANT.file: ran("passed", "passed", "passed", "fault")}},
            {"properties": "failed", "mutants": "skipped"},
        ),
        (
            {"mutants": {MUTANT.file: []}, "overruns": [Problem("late")]},
            {"reference": "skipped", "mutants": "skipped"},
        ),
    ],
)
def test_each_finding_bears_on_its_own_check(changes, others):
    checks = judge_vetting(replace(VALID, **changes)).checks
    assert len(checks) == 7
    assert {check.name: check.status for check in checks if check.status != "passed"} == others


def test_a_mutant_that_passes_no_example_is_killed_with_a_warning():
    judgement = judge_vetting(replace(VALID, mutants={MUTANT.file: ran("passed", "failed", "failed")}))
    assert str(judgement.kill_rate) == "1/1 killed"
    assert "may simply be broken" in judgement.warnings[0]
    assert judge_vetting(VALID).warnings == []


def test_a_crash_while_inspecting_is_blamed_on_the_file_at_hand():
    crash = Problem("does not load", "properties.py")
    assert judge_inspection(None, [Finding(LOAD, "failed", crash)]).problems == {"properties": [crash]}


def test_a_counterexample_is_the_first_call_that_the_reference_disputes():
    calls = [Call("a", 1), Call("b", 5), Call("c", 6)]
    answers = [Finding(str(at), "passed", calls=[Call(None, at + 1)]) for at in range(3)]
    failure = Finding("test_a", "failed", Problem("no"), calls=calls)
    (check,) = judge_implementation(["test_a"], [failure], {"test_a": answers}, 0)
    assert json.loads(check.problems[0].example) == {"input": "b", "output": 2, "note": "found by test_a"}


def test_a_step_that_was_never_reached_does_not_pass():
    assert [each.status for each in judge_implementation(EXAMPLES, PASSES[:2], {}, 0)] == [
        "passed",
        "skipped",
    ]
    assert [each.status for each in judge_implementation(EXAMPLES, ran("failed"), {}, 0)] == ["failed"] * 2


def test_a_check_that_the_reference_fails_kills_no_mutant():
    assert judge_matrix(INSPECTION, PASSES, {MUTANT.file: FAILS}).mutants[0].killed_by == EXAMPLES[1:]
    assert judge_matrix(INSPECTION, FAILS, {MUTANT.file: FAILS}).kill_rate.killed == 0


def test_only_what_outlives_its_probe_gets_a_property_in_full():
    (plan,) = plan_vetting(INSPECTION, SETTINGS, has_reference=True).mutants
    assert plan.follow_ups(FAILS) == []
    (job,) = plan.follow_ups(ran("passed", "passed", "passed", "unfinished"))
    assert (job.steps, job.probe) == (["test_a"], False)


def test_a_documented_survivor_is_not_probed():
    (plan,) = plan_vetting(DOCUMENTED, SETTINGS, has_reference=True).mutants
    assert [job.steps for job in plan.openers] == [EXAMPLES]
    assert [job.steps for job in plan.follow_ups(PASSES[:3])] == [["test_a"]]


def test_an_event_reads_back_as_it_was_sent():
    for event in (INSPECTION, FAILS[-1], protocol.Request("{}"), protocol.Done()):
        assert protocol.read_event(protocol.encode(event)) == event


@pytest.mark.parametrize(
    "line",
    [b"", b"7", b"[[], {}]", b'["Returned", {"output": 1}]', b'["Finding", {"step": "a", "status": "fine"}]'],
)
def test_a_malformed_event_is_refused(line):
    with pytest.raises(ValueError, match=r"Expecting|messages|validation"):
        protocol.read_event(line)
