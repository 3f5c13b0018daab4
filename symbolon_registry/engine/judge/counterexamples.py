"""Turns a failing property's calls into a line for examples.jsonl."""

import json
from collections.abc import Sequence
from dataclasses import replace

from symbolon_registry.contract.steps import with_steps
from symbolon_registry.contract.values import show
from symbolon_registry.engine.judge.differences import passes_example
from symbolon_registry.engine.protocol import Call, Finding
from symbolon_registry.support.errors import Problem


def explain(finding: Finding, answers: Sequence[Finding] = (), tolerance: float = 0) -> Problem:
    """Return the finding's problem, with an example that would catch it again.

    `answers` are the findings of an `answer_job` on the same inputs. With them, the example is the first call
    that the reference disputes, with the right result. Without, it is the last call as it was.
    """
    problem = finding.problem or Problem(f"{finding.step} failed")
    if not finding.calls:
        return problem
    right = {answer.step: answer.calls[0] for answer in answers if answer.calls}
    for place, call in enumerate(finding.calls):
        answer = right.get(str(place))
        if answer and answer.outcome and not passes_example(answer.outcome, call, tolerance):
            if call is not finding.calls[-1]:
                problem = replace(problem, actual=result_of(call), actual_json=call.outcome)
            problem = replace(problem, expected=result_of(answer), expected_json=answer.outcome)
            line = example_line(call.input, answer, f"found by {finding.step}")
            return with_steps(replace(problem, input=call.input, example=line), tolerance)
    last = finding.calls[-1]
    note = f"found by {finding.step}; this is the result that failed, so put the right one in its place"
    return with_steps(replace(problem, example=example_line(last.input, last, note)), tolerance)


def result_of(call: Call) -> str:
    if (outcome := call.outcome) is None:
        return str(call.breach)
    return f"raises {outcome['raises']}" if call.raises else show(call.output)


def example_line(value: object, result: Call, note: str) -> str:
    """A line for examples.jsonl. It is ASCII, so that it is the same after it has been through a terminal."""
    return json.dumps({"input": value, **(result.outcome or {"output": None}), "note": note})
