"""Runs the rows of a document's part against an implementation, and judges each reply.

A document has no code, so no worker takes part: this process makes each call through a driver.
"""

import base64
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from symbolon_registry.contract.values import is_tolerated, mismatches, same, show
from symbolon_registry.document.model import Part, Row, RowCall, plain_name
from symbolon_registry.engine.calls.drivers.choice import choose_driver
from symbolon_registry.engine.calls.drivers.driver import BrokenCallError, Caller
from symbolon_registry.engine.calls.drivers.hosted import CallChoice
from symbolon_registry.engine.calls.drivers.program import Surroundings
from symbolon_registry.engine.calls.meanings import marked, respelled
from symbolon_registry.engine.processes.budget import Stopwatch
from symbolon_registry.engine.processes.pool import Pool
from symbolon_registry.engine.protocol import Raised, Reply, Returned, SpecSettings
from symbolon_registry.engine.report import Check
from symbolon_registry.engine.terms import Terms
from symbolon_registry.support.errors import Problem

MOST_SECONDS_FOR_A_ROW = 30
_FLOAT_TOLERANCE = 1e-9


def run_rows(surroundings: Surroundings, pool: Pool, part: Part, rows: Sequence[Row]) -> Iterator[Check]:
    """Call the function that `surroundings` names with each row's arguments, in one process.

    A program or a service has no functions, so it is sent `{"call": PART, "args": [...]}`. After a row that
    never ends, the rest are skipped.
    """
    calls = [(row, row.call) for row in rows if row.call]
    # A host passes an input's members by position, and leaves out those that are missing at the end.
    places = [str(place) for place in range(max(len(call.arguments) for _, call in calls) + 1)]
    choice, settings = CallChoice(",".join(places), places), SpecSettings(**Terms.defaults().settings)
    has_functions, has_hung = surroundings.implementation.function is not None, False
    with closing(Caller(choose_driver(surroundings, settings, choice)())) as caller:
        for row, call in calls:
            if has_hung:
                yield Check(row.name, row.name, "skipped", "the time ran out")
                continue
            by_place = dict(zip(places, call.arguments, strict=False))
            request = by_place if has_functions else {"call": part.name, "args": call.arguments}
            clock = Stopwatch()
            reply = caller.call(json.dumps(request), partial(_keep_waiting, pool, clock))
            has_hung = clock.read() > MOST_SECONDS_FOR_A_ROW
            yield replace(judge_row(row, call, reply), seconds=clock.read(), is_error=has_hung)


def _keep_waiting(pool: Pool, clock: Stopwatch) -> None:
    pool.require_open()
    if clock.read() > MOST_SECONDS_FOR_A_ROW:
        raise BrokenCallError(f"took more than the limit of {MOST_SECONDS_FOR_A_ROW} s")


def judge_row(row: Row, call: RowCall, reply: Reply) -> Check:
    expected = {"raises": call.raises} if call.raises else {"output": call.output}
    spelled = f"raises {call.raises}" if call.raises else show(call.output)
    problem = Problem("", row.file, row.line, expected=spelled, expected_json=expected, note=row.case)
    problem = replace(problem, arguments=row.input.strip("`"), printed=reply.printed.rstrip() or None)
    cause = None
    if isinstance(reply, Returned):
        fault = f"did not raise {call.raises}" if call.raises else _difference(call, reply)
        problem = replace(problem, actual=show(reply.output), actual_json={"output": reply.output})
    elif isinstance(reply, Raised):
        fault = None if call.raises and _is_named(reply, call.raises) else f"raised {reply.type}"
        problem = replace(problem, actual=f"raised {reply}", actual_json={"raises": reply.type})
        problem, cause = replace(problem, traceback=reply.traceback or None), str(reply)
    else:
        fault, cause = "no valid result", getattr(reply, "message", None)
        problem = replace(problem, actual=cause)
    if fault is None:
        return Check(row.name, row.name, "passed")
    return Check(row.name, row.name, "failed", problems=[replace(problem, message=fault)], cause=cause)


def _difference(call: RowCall, reply: Returned) -> str | None:
    if call.is_verbatim and any(same(each, reply.output) for each in _spellings_of_bytes(call.output)):
        return None
    actual = respelled(marked(reply.output, reply.meanings or ()), call.output)
    for each in mismatches(call.output, actual):
        if not (isinstance(each.expected, float) and is_tolerated(each, _FLOAT_TOLERANCE)):
            return f"`{each.path or 'the result'}` is {show(each.actual):.80}, not {show(each.expected):.80}"
    return None


def _spellings_of_bytes(text: str) -> list[Any]:
    """If `text` is hex digits, such as `1F 00`: those bytes as a list, and in a host's base64."""
    with suppress(ValueError):
        return [list(content := bytes.fromhex(text)), base64.b64encode(content).decode()]
    return []


def _is_named(raised: Raised, error: str) -> bool:
    """`too-long` names the classes `TooLong` and `TooLongError`, and any exception with that message."""
    wanted = plain_name(error)
    classes = {plain_name(name) for name in (raised.type, *raised.bases)}
    first_word = re.split(r":\s", raised.message, maxsplit=1)[0].strip("'")
    return (
        bool(classes & {wanted, f"{wanted}error", f"{wanted}exception"}) or plain_name(first_word) == wanted
    )
