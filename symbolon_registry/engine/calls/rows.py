"""Runs the rows of a document's part against an implementation, and judges each reply.

A document has no code, so no worker takes part: this process runs the pipeline.
"""

import base64
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any

from symbolon_registry.contract.values import USUAL_TOLERANCE, real_mismatches, same, show
from symbolon_registry.document.model import Part, Row, RowCall, plain_name
from symbolon_registry.engine.calls.drivers.choice import choose_driver
from symbolon_registry.engine.calls.drivers.hosted import CallChoice
from symbolon_registry.engine.calls.drivers.program import Surroundings
from symbolon_registry.engine.calls.exceptions import Breach
from symbolon_registry.engine.calls.interface import Interface
from symbolon_registry.engine.calls.pipeline import Answered, Pipeline
from symbolon_registry.engine.calls.resident import Resident, TimeLimit
from symbolon_registry.engine.processes.budget import Stopwatch
from symbolon_registry.engine.processes.pool import Pool
from symbolon_registry.engine.protocol import Raised, SpecSettings
from symbolon_registry.engine.report import Check
from symbolon_registry.engine.terms import Terms
from symbolon_registry.support.errors import Problem

ROW_LIMIT = TimeLimit(30, "the limit for a row")


def run_rows(surroundings: Surroundings, pool: Pool, part: Part, rows: Sequence[Row]) -> Iterator[Check]:
    """Call the function that `surroundings` names with each row's arguments, in one process.

    A program or a service has no functions, so it is sent `{"call": PART, "args": [...]}`. After a row that
    never ends, the rest are skipped.
    """
    calls = [(row, row.call) for row in rows if row.call]
    # A host passes an input's members by position, and leaves out those that are missing at the end.
    places = [str(place) for place in range(max(len(call.arguments) for _, call in calls) + 1)]
    choice, settings = CallChoice(",".join(places), places), SpecSettings(**Terms.defaults().settings)
    has_functions = surroundings.implementation.function is not None
    driver = choose_driver(surroundings, settings, choice)()
    with closing(Resident(driver, ROW_LIMIT, keep_waiting=pool.require_open)) as code:
        pipeline = Pipeline(code.call, Interface(), surroundings.calling.raises)
        for row, call in calls:
            if code.has_timed_out:
                yield Check(row.name, row.name, "skipped", "the time ran out")
                continue
            by_place = dict(zip(places, call.arguments, strict=False))
            request = by_place if has_functions else {"call": part.name, "args": call.arguments}
            clock, answer = Stopwatch(), _answer_to(pipeline, request, call)
            yield replace(judge_row(row, call, answer), seconds=clock.read(), is_error=code.has_timed_out)


def _answer_to(pipeline: Pipeline, request: Any, call: RowCall) -> Answered | Raised | Breach:
    try:
        return pipeline.call(request, call.output)
    except Breach as breach:
        return breach


def judge_row(row: Row, call: RowCall, answer: Answered | Raised | Breach) -> Check:
    expected = {"raises": call.raises} if call.raises else {"output": call.output}
    spelled = f"raises {call.raises}" if call.raises else show(call.output)
    problem = Problem("", row.file, row.line, expected=spelled, expected_json=expected, note=row.case)
    problem = replace(problem, arguments=row.input.strip("`"), printed=answer.printed.rstrip() or None)
    cause = None
    if isinstance(answer, Answered):
        fault = f"did not raise {call.raises}" if call.raises else _difference(call, answer.output)
        problem = replace(problem, actual=show(answer.output), actual_json={"output": answer.output})
    elif isinstance(answer, Raised):
        fault = None if call.raises and _is_named(answer, call.raises) else f"raised {answer.type}"
        problem = replace(problem, actual=f"raised {answer}", actual_json={"raises": answer.type})
        problem, cause = replace(problem, traceback=answer.traceback or None), str(answer)
    else:
        fault, cause = "no valid result", str(answer)
        problem = replace(problem, actual=cause)
    if fault is None:
        return Check(row.name, row.name, "passed")
    return Check(row.name, row.name, "failed", problems=[replace(problem, message=fault)], cause=cause)


def _difference(call: RowCall, output: Any) -> str | None:
    if call.is_verbatim and any(same(each, output) for each in _spellings_of_bytes(call.output)):
        return None
    mismatch = next(real_mismatches(call.output, output, USUAL_TOLERANCE), None)
    return mismatch.described("the result") if mismatch else None


def _spellings_of_bytes(text: str) -> list[Any]:
    """If `text` is hex digits, such as `1F 00`: those bytes as a list, and in a host's base64."""
    with suppress(ValueError):
        return [list(content := bytes.fromhex(text)), base64.b64encode(content).decode()]
    return []


def _is_named(raised: Raised, error: str) -> bool:
    """`too-long` names the classes `TooLong` and `TooLongError`, and any exception with that message."""
    wanted = plain_name(error)
    classes = {plain_name(name) for name in raised.names}
    first_word = re.split(r":\s", raised.message, maxsplit=1)[0].strip("'")
    return (
        bool(classes & {wanted, f"{wanted}error", f"{wanted}exception"}) or plain_name(first_word) == wanted
    )
