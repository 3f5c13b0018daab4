"""Judges whether an answer differs from the reference's."""

import json
import re

from symbolon_registry.contract.steps import RESULTS, Scenario
from symbolon_registry.contract.values import Mismatch, mismatches, same
from symbolon_registry.engine.failing_cases import FailingCase, fingerprint, form_of, lasting
from symbolon_registry.engine.hosts.calling.refusals import ANY_EXCEPTION, SIGNS_OF_A_BUG
from symbolon_registry.engine.hosts.python_host import NULL_DEREFERENCE, WRONG_OPERAND
from symbolon_registry.engine.protocol import Call
from symbolon_registry.engine.search_protocol import Answer, Disagreement

_CRASHES = SIGNS_OF_A_BUG | {NULL_DEREFERENCE, WRONG_OPERAND}


def answer_of(call: Call) -> Answer:
    if call.raises:
        return {"raises": call.raises[0]}
    return call.outcome or {"breach": call.breach}


def passes_example(expected: Answer, actual: Call, tolerance: float) -> bool:
    """Whether the call would pass an example that states `expected`."""
    if "raises" in expected:
        return expected["raises"] in (actual.raises or ())
    return not (actual.raises or actual.breach) and same(expected["output"], actual.output, tolerance)


def differs(expected: Answer, actual: Call, tolerance: float) -> bool:
    """Judge as an example would, except that a crash does not pass where any exception would do."""
    if expected == {"raises": ANY_EXCEPTION} and _CRASHES.intersection(actual.raises or ()):
        return True
    return not passes_example(expected, actual, tolerance)


def kind_of(found: Disagreement) -> tuple[str, ...]:
    """Say in what way it goes wrong: by refusing, say, or in one member, or in one method of a scenario."""
    path = next(mismatches(found.expected, found.actual), Mismatch("", None, None)).path
    kind = (*found.expected, *found.actual, *path.partition("[")[0].split(".")[:2])
    if (step := re.match(rf"output\.{RESULTS}\[([0-9]+)\]", path)) and (scenario := Scenario.of(found.input)):
        return (*kind, *(each.call for each in scenario.steps[int(step[1]) :][:1]))
    return kind


def as_failing_case(found: Disagreement, clue: str = "", *, is_fixed: bool = True) -> FailingCase:
    symptom = fingerprint(kind_of(found), form_of(found.actual), *filter(None, [clue]))
    case = fingerprint(found.input, lasting(found.actual))
    return FailingCase(case, symptom, found.input, found.actual, found.expected, is_fixed)


def example_for(found: Disagreement, note: str) -> str:
    """A line for examples.jsonl that holds any implementation to the reference's answer."""
    line = json.dumps({"input": found.input, **found.expected, "note": note}, ensure_ascii=False)
    return "".join(each if _is_plain(each) else json.dumps(each)[1:-1] for each in line)


def _is_plain(character: str) -> bool:
    """Whether a reader can tell what it is from its looks: ASCII, or a Latin letter with an accent."""
    return " " <= character <= "~" or "\xc0" <= character <= "\xff"
