"""Holds a slip to the spec cheaply: by the examples, and by replaying the calls that the properties made."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from symbolon_registry.contract.layout import REFERENCE
from symbolon_registry.engine import protocol
from symbolon_registry.engine.calls.exceptions import Breach
from symbolon_registry.engine.search_protocol import Slip, SlipVerdict, Transcript
from symbolon_registry.engine.worker.example_run import run_example
from symbolon_registry.engine.worker.search.copies import CodeCopy
from symbolon_registry.engine.worker.search.oracle import Oracle
from symbolon_registry.engine.worker.subject import Subject

NewCopy = Callable[[], CodeCopy]
RunProperty = Callable[[str, Subject], protocol.Finding]

_CALLS_OF_A_TURN = 25


def judge_apart(oracle: Oracle, slip: Slip, judge: Callable[[NewCopy], SlipVerdict]) -> SlipVerdict:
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


def judge_here(oracle: Oracle, slip: Slip, judge: Callable[[NewCopy], SlipVerdict]) -> SlipVerdict:
    """Judge a slip in this process, which is fit for no other afterwards."""
    oracle.watchdog.start()
    source = oracle.loader.source(slip.file)
    try:
        code = oracle.loader.compile(slip.file, source[: slip.start] + slip.replacement + source[slip.end :])
    except SyntaxError:
        return SlipVerdict("malformed")
    new_copy = partial(CodeCopy, oracle.loader, REFERENCE, {slip.file: code})
    try:
        new_copy()
    except BaseException:
        return SlipVerdict("killed")
    try:
        return judge(new_copy)
    except MemoryError:
        return SlipVerdict("killed")
    except Exception:
        return SlipVerdict("survived")  # The slip's own errors never get here, so it is left undecided.


def is_rejected(
    oracle: Oracle, new_copy: NewCopy, transcripts: Sequence[Transcript], run_property: RunProperty
) -> bool:
    """Whether the spec rejects a slip. As in a vetting, each property starts with a fresh copy of it.

    A property that gets the replies that it got from the reference passes again. Only one that gets another
    is really run, starting with those that get it soonest.
    """
    subject = oracle.subject(new_copy())
    for example in oracle.folder.examples.values():
        if run_example(example, subject, oracle.folder, oracle.settings).status == "failed":
            return True
    try:
        changed = _steps_with_another_reply(new_copy, transcripts)
        return any(run_property(step, oracle.subject(new_copy())).status == "failed" for step in changed)
    except Breach:
        return True


def _steps_with_another_reply(new_copy: NewCopy, transcripts: Sequence[Transcript]) -> Iterator[str]:
    """Replay the properties in turns, so that one which soon gets another reply spares the rest."""
    replaying = [(transcript, new_copy()) for transcript in transcripts]
    start = 0
    while replaying:
        end, unfinished = start + _CALLS_OF_A_TURN, []
        for transcript, copy in replaying:
            if any(copy.quick_call(text).hash != known for text, known in transcript.calls[start:end]):
                yield transcript.step
            elif end < len(transcript.calls):
                unfinished.append((transcript, copy))
        start, replaying = end, unfinished
