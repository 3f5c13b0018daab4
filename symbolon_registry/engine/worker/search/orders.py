"""Carries out the order of a search job."""

import gc
import json
import math
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import zip_longest
from random import Random
from typing import Any

from symbolon_registry.contract.layout import REFERENCE
from symbolon_registry.engine import search_protocol as messages
from symbolon_registry.engine.calls.exceptions import Breach
from symbolon_registry.engine.protocol import Event, Finding, is_example
from symbolon_registry.engine.search.inputs.hints import constants_in
from symbolon_registry.engine.search.inputs.shrinking import complexity
from symbolon_registry.engine.search_protocol import Disagreement, Slip, SlipVerdict
from symbolon_registry.engine.worker.example_run import run_example
from symbolon_registry.engine.worker.search.copies import CodeCopy, QuickResult
from symbolon_registry.engine.worker.search.oracle import Oracle
from symbolon_registry.engine.worker.search.slips import (
    NewCopy,
    RunProperty,
    is_rejected,
    judge_apart,
    judge_here,
)
from symbolon_registry.engine.worker.search.survey import Explorer, Visit
from symbolon_registry.engine.worker.search.watchdog import tighten_memory
from symbolon_registry.engine.worker.search.witness import WitnessSearch
from symbolon_registry.engine.worker.subject import Function

_SURVEY_ATTEMPTS = 3000
_USUAL_ATTEMPTS = 1000
_MOST_ATTEMPTS_FOR_A_CASE = 20
_SHARE_SWEPT = 0.6
_SECONDS_TO_HANG = 0.1
_TIMES_THE_REFERENCE = 20


class _Recorder:
    """Stands in for the reference, and notes each call."""

    def __init__(self, reference: CodeCopy) -> None:
        self.calls: list[tuple[str, int]] = []
        self.slowest = 0.0
        self._reference = reference

    def __call__(self, value: Any) -> Any:
        text, started = json.dumps(value), time.process_time()
        try:
            result = self._reference(value)
        except Exception as error:
            self.calls.append((text, QuickResult.of(error).hash))
            raise
        finally:
            self.slowest = max(self.slowest, time.process_time() - started)
        self.calls.append((text, QuickResult.of(result).hash))
        return result


class Searcher:
    def __init__(
        self, oracle: Oracle, seed: int, run_property: RunProperty, emit: Callable[[Event], None]
    ) -> None:
        self._oracle = oracle
        self._seed = seed
        self._run_property = run_property
        self._emit = emit

    def carry_out(self, order: messages.Order, remote: Function) -> None:
        match order:
            case messages.RecordOrder():
                for finding, recorder in self._run_steps():
                    self._emit(finding)
                    self._emit(messages.Transcript(finding.step, recorder.calls, recorder.slowest))
            case messages.SurveyOrder():
                self._emit(self._explorer(order.cpu_seconds).explore(order.inputs, _SURVEY_ATTEMPTS))
            case messages.ExpectOrder():
                self._emit(self._expectations(order))
            case messages.SlipOrder():
                for file in order.survey.files:
                    constants_in(self._oracle.loader.source(file))  # Once here, and not in each fork.
                self._judge_each(order.slips, order.slowest_seconds, partial(self._try_slip, order))
            case messages.CrossOrder():
                self._judge_each(order.slips, order.slowest_seconds, partial(self._cross, order))
            case messages.ShrinkOrder():
                self._shrink(order, remote)

    def _run_steps(self) -> Iterator[tuple[Finding, _Recorder]]:
        oracle = self._oracle
        for step in oracle.assignment.job.steps:
            subject = oracle.subject(recorder := _Recorder(oracle.reference))
            if is_example(step):
                finding = run_example(oracle.folder.examples[step], subject, oracle.folder, oracle.settings)
            else:
                finding = self._run_property(step, subject)
            yield finding, recorder

    def _explorer(self, cpu_seconds: float = math.inf) -> Explorer:
        tighten_memory()
        self._oracle.watchdog.start()
        return Explorer(self._oracle, self._seed, cpu_seconds)

    def _expectations(self, order: messages.ExpectOrder) -> messages.Expectations:
        inputs = [text for _, recorder in self._run_steps() for text, _ in recorder.calls]
        explorer = self._explorer()
        explorer.explore(
            inputs, max(order.count, min(_USUAL_ATTEMPTS, _MOST_ATTEMPTS_FOR_A_CASE * order.count))
        )
        examples = {self._oracle.as_given(each.input) for each in self._oracle.folder.examples.values()}
        cases = []
        swept = explorer.swept[: int(order.count * _SHARE_SWEPT)]
        varied = _varied(list(explorer.visits.values()), Random(self._seed))
        for visit in {visit.text: visit for visit in (*swept, *varied)}.values():
            self._oracle.leave_note_of(visit.text)
            if visit.text not in examples and (expected := self._oracle.expected(visit.value)):
                cases.append((visit.value, expected))
            if len(cases) == order.count:
                break
        return messages.Expectations(cases)

    def _judge_each(
        self, slips: list[Slip], slowest_seconds: float, judge: Callable[[Slip, NewCopy], SlipVerdict]
    ) -> None:
        started = time.process_time()
        CodeCopy(self._oracle.loader, REFERENCE)
        slowest = max(slowest_seconds, time.process_time() - started)
        self._oracle.watchdog.seconds = max(_SECONDS_TO_HANG, _TIMES_THE_REFERENCE * slowest)
        # What is read once here is not read in each fork, and what is frozen is not copied there.
        _ = self._oracle.folder.examples
        tighten_memory()
        gc.freeze()
        # Where there is no fork, each worker is given one slip.
        judge_one = judge_here if len(slips) == 1 else judge_apart
        for slip in slips:
            self._emit(judge_one(self._oracle, slip, partial(judge, slip)))

    def _try_slip(self, order: messages.SlipOrder, slip: Slip, new_copy: NewCopy) -> SlipVerdict:
        if is_rejected(self._oracle, new_copy, order.transcripts, self._run_property):
            return SlipVerdict("killed")
        search = WitnessSearch(self._oracle, order.survey, slip, new_copy, self._seed)
        try:
            found = search.find()
        except Breach:
            return SlipVerdict("killed")
        return SlipVerdict("survived", [found] if found else [], search.is_in_reach)

    def _cross(self, order: messages.CrossOrder, slip: Slip, new_copy: NewCopy) -> SlipVerdict:
        oracle, copy = self._oracle, new_copy()
        suspects = (
            value for value in order.inputs if not oracle.watchdog.hangs and _differ(oracle, copy, value)
        )
        found = (oracle.disagreement(new_copy(), value) for value in suspects)
        return SlipVerdict("survived", [each for each in found if each])

    def _shrink(self, order: messages.ShrinkOrder, remote: Function) -> None:
        self._oracle.watchdog.seconds = 1
        self._oracle.watchdog.start()
        if not (expected := self._oracle.expected(order.input, CodeCopy(self._oracle.loader, REFERENCE))):
            return
        self._emit(best := Disagreement(order.input, expected, order.actual))

        def report(found: Disagreement) -> None:
            nonlocal best
            if complexity(found.input) < complexity(best.input):
                self._emit(best := found)

        self._oracle.shrunk(best, remote, order.attempts, report)


def _differ(oracle: Oracle, copy: CodeCopy, value: Any) -> bool:
    try:
        return copy.quick_call(text := json.dumps(value)) != oracle.reference.quick_call(text)
    except Breach:
        return True


def _varied(visits: list[Visit], random: Random) -> Iterator[Visit]:
    """Take one input of each path in turn, and two that the reference accepts for each that it refuses."""
    random.shuffle(visits)
    by_path: dict[int, list[Visit]] = {}
    for visit in visits:
        by_path.setdefault(visit.path, []).append(visit)
    in_turn = [visit for row in zip_longest(*by_path.values()) for visit in row if visit]
    accepted = [visit for visit in in_turn if visit.returned]
    refused = [visit for visit in in_turn if not visit.returned]
    return (visit for row in zip_longest(accepted[::2], accepted[1::2], refused) for visit in row if visit)
