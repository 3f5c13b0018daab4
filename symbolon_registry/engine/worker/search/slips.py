"""Holds a slip to the spec cheaply: by the examples, and by replaying the calls that the properties made."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from symbolon_registry.contract.layout import REFERENCE
from symbolon_registry.engine import protocol
from symbolon_registry.engine.calls.exceptions import Breach
from symbolon_registry.engine.search_protocol import Sample, Slip, SlipVerdict, Survey, Transcript, line_id
from symbolon_registry.engine.worker.example_run import run_example
from symbolon_registry.engine.worker.search.changed_names import NameIndex
from symbolon_registry.engine.worker.search.copies import CodeCopy
from symbolon_registry.engine.worker.search.oracle import Oracle
from symbolon_registry.engine.worker.search.sides import LocalSide
from symbolon_registry.engine.worker.subject import Subject

NewSide = Callable[[], LocalSide]
RunProperty = Callable[[str, Subject], protocol.Finding]

_CALLS_OF_A_TURN = 25


class Reach:
    """Which calls of the reference lead to a slip. The others cannot show it, and so are not made again."""

    def __init__(self, slip: Slip, survey: Survey, names: NameIndex, slipped: CodeCopy) -> None:
        self.slip = slip
        self._site = {line_id(slip.file, line) for line in range(slip.first_line, slip.last_line + 1)}
        self._is_on_import = slip.is_outside_functions or not self._site.isdisjoint(survey.lines_on_import)
        if slip.is_outside_functions and (affected := names.lines_affected_in(slipped)) is not None:
            self._site, self._is_on_import = self._site | affected, False
        before = {line_id(slip.file, slip.first_line - step) for step in (1, 2)}
        self.is_near = any(not before.isdisjoint(lines) for lines in survey.paths)
        """Some call ran the line before the slip. If none did, it is likely in code that nothing uses."""

    def among(self, record: Survey | Transcript) -> list[Sample]:
        reaches = [not self._site.isdisjoint(lines) or not lines for lines in record.paths]
        reaching = [sample for sample in record.samples if reaches[sample[2]]]
        # What a line did once, such as filling a cache, may show in any later call.
        return record.samples if self._is_on_import or len(reaching) == 1 else reaching


def judge_apart(oracle: Oracle, slip: Slip, judge: Callable[[NewSide], SlipVerdict]) -> SlipVerdict:
    """Judge a slip in a fork of this worker, so that it leaves no trace. One that ends the fork is killed."""
    ours, theirs = os.pipe()
    if (pid := os.fork()) == 0:
        try:
            with open(theirs, "wb") as stream:
                stream.write(protocol.encode(judge_here(oracle, slip, judge)))
        finally:
            os._exit(0)
    os.close(theirs)
    with open(ours, "rb") as stream:
        line = stream.readline()
    os.waitpid(pid, 0)
    verdict = protocol.read_event(line) if line.endswith(b"\n") else None
    return verdict if isinstance(verdict, SlipVerdict) else SlipVerdict("killed")


def judge_here(oracle: Oracle, slip: Slip, judge: Callable[[NewSide], SlipVerdict]) -> SlipVerdict:
    """Judge a slip in this process, which is fit for no other afterwards."""
    oracle.watchdog.start()
    source = oracle.loader.source(slip.file)
    try:
        code = oracle.loader.compile(slip.file, source[: slip.start] + slip.replacement + source[slip.end :])
    except SyntaxError:
        return SlipVerdict("malformed")
    new_side = partial(oracle.load, REFERENCE, {slip.file: code})
    try:
        new_side()
    except BaseException:
        return SlipVerdict("killed")
    try:
        return judge(new_side)
    except MemoryError:
        return SlipVerdict("killed")
    except Exception:
        return SlipVerdict("survived")  # The slip's own errors never get here, so it is left undecided.


def is_rejected(
    oracle: Oracle, reach: Reach, new_side: NewSide, transcripts: Sequence[Transcript], run: RunProperty
) -> bool:
    """Whether the spec rejects a slip. As in a vetting, each property starts with a fresh copy of it.

    A property that gets the replies that it got from the reference passes again. Only one that gets another
    is really run, starting with those that get it soonest.
    """
    subject = new_side().subject
    for example in oracle.folder.examples.values():
        if run_example(example, subject, oracle.folder, oracle.settings).status == "failed":
            return True
    try:
        changed = _steps_with_another_reply(reach, new_side, transcripts)
        return any(run(step, new_side().subject).status == "failed" for step in changed)
    except Breach:
        return True


def _steps_with_another_reply(
    reach: Reach, new_side: NewSide, transcripts: Sequence[Transcript]
) -> Iterator[str]:
    """Replay the properties in turns, so that one which soon gets another reply spares the rest."""
    replaying = [(each.step, calls, new_side()) for each in transcripts if (calls := reach.among(each))]
    start = 0
    while replaying:
        end, unfinished = start + _CALLS_OF_A_TURN, []
        for step, calls, side in replaying:
            if any(side.subject.glance(text) != known for text, known, _ in calls[start:end]):
                yield step
            elif end < len(calls):
                unfinished.append((step, calls, side))
        start, replaying = end, unfinished
