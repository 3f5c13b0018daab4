"""Judges whether an answer differs from the reference's."""

import json
from collections.abc import Sequence
from typing import Any

from symbolon_registry.contract.values import mismatches, same
from symbolon_registry.engine.failing_cases import FailingCase, fingerprint, form_of, lasting
from symbolon_registry.engine.hosts.calling.refusals import ANY_EXCEPTION, SIGNS_OF_A_BUG
from symbolon_registry.engine.protocol import Call, Finding
from symbolon_registry.engine.search_protocol import Answer, Disagreement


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
    if expected == {"raises": ANY_EXCEPTION} and SIGNS_OF_A_BUG.intersection(actual.raises or ()):
        return True
    return not passes_example(expected, actual, tolerance)


def disagreements(
    cases: Sequence[tuple[Any, Answer]], findings: Sequence[Finding], tolerance: float
) -> list[Disagreement]:
    """`findings` are those of a job that had the implementation answer the inputs of `cases`."""
    calls = {finding.step: finding.calls[0] for finding in findings if finding.calls}
    return [
        Disagreement(value, expected, answer_of(call))
        for place, (value, expected) in enumerate(cases)
        if (call := calls.get(str(place))) and differs(expected, call, tolerance)
    ]


def one_of_each_kind(found: Sequence[Disagreement]) -> list[Disagreement]:
    """Keep the shortest of those that go wrong in the same way, such as by refusing, or in one member."""
    kinds: dict[object, Disagreement] = {}
    for each in sorted(found, key=lambda each: len(json.dumps(each.input))):
        kinds.setdefault(_kind_of(each), each)
    return list(kinds.values())


def _kind_of(found: Disagreement) -> tuple[str, ...]:
    place = next(mismatches(found.expected, found.actual)).path.partition("[")[0].split(".")[:2]
    return (*found.expected, *found.actual, *place)


def as_failing_case(found: Disagreement) -> FailingCase:
    symptom = fingerprint(_kind_of(found), form_of(found.actual))
    return FailingCase(
        fingerprint(found.input, lasting(found.actual)), symptom, found.input, found.actual, found.expected
    )


def example_for(found: Disagreement, note: str) -> str:
    """A line for examples.jsonl that holds any implementation to the reference's answer."""
    line = json.dumps({"input": found.input, **found.expected, "note": note}, ensure_ascii=False)
    return "".join(each if _is_plain(each) else json.dumps(each)[1:-1] for each in line)


def _is_plain(character: str) -> bool:
    """Whether a reader can tell what it is from its looks: ASCII, or a Latin letter with an accent."""
    return " " <= character <= "~" or "\xc0" <= character <= "\xff"
