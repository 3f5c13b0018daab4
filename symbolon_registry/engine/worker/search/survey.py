"""Explores the reference: tries inputs near known ones, and keeps going from those that take a new path."""

import json
import math
import re
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import pairwise
from random import Random
from types import FrameType
from typing import Any, NamedTuple, TypeVar
from zlib import crc32

from symbolon_registry.contract.layout import REFERENCE
from symbolon_registry.engine.calls.exceptions import Breach
from symbolon_registry.engine.search.inputs.hints import Hints, constants_in
from symbolon_registry.engine.search.inputs.neighbours import Neighbours, halfway
from symbolon_registry.engine.search.inputs.sweeps import single_edits, with_long_numbers
from symbolon_registry.engine.search_protocol import Survey
from symbolon_registry.engine.worker.search.copies import CodeCopy, CodeLoader, QuickResult
from symbolon_registry.engine.worker.search.oracle import Oracle

Result = TypeVar("Result")

# Effort is counted in lines run, calls and characters, never in time, so that a seed decides the result.
_MOST_LINES_OF_A_CALL = 20_000
_EFFORT_OF_AN_ATTEMPT = 1000
_CALLS_WORTH_A_LINE = 20
_RESULT_CHARACTERS_WORTH_A_LINE = 20
_LONGEST_RESULT = 100_000
_LONGEST_INPUT = 3000
_KEPT_OF_A_PATH = 30
_MOST_HALVINGS = 40
_MOST_BOUNDARIES = 60
_MOST_HANGS = 10
_HANGS_WORTH_A_FATAL_INPUT = 3
_SECONDS_TO_HANG = 0.1
_INPUTS_FOR_HINTS = 100
_MOST_SEEDS = 100
_VARYING = re.compile(r"\\u....|\\.|\w+")
"""Without these, what is left of an input is its outline: its punctuation and its structure."""


def line_id(file: str, line: int) -> int:
    return (crc32(file.encode()) << 20) + line


class Visit(NamedTuple):
    """One input, and what the reference did with it."""

    value: Any
    text: str
    result_hash: int
    returned: bool
    path: int
    is_new: bool


class Tracer:
    """Notes the lines of the contract's code that run, and counts the calls of any Python function."""

    def __init__(self, loader: CodeLoader) -> None:
        self.lines: list[int] = []
        self.calls = 0
        self._loader = loader
        self._by_path: dict[str, Any] = {}

    def following(self, work: Callable[[], Result]) -> Result:
        self.lines.clear()
        self.calls = 0
        sys.settrace(self._enter)
        try:
            return work()
        finally:
            sys.settrace(None)

    def _enter(self, frame: FrameType, event: str, detail: object) -> Any:
        self.calls += 1
        if (path := frame.f_code.co_filename) not in self._by_path:
            file = self._loader.file_of(path)
            self._by_path[path] = self._follower(line_id(file, 0)) if file else None
        return self._by_path[path]

    def _follower(self, base: int) -> Any:
        lines = self.lines

        def follow(frame: FrameType, event: str, detail: object) -> Any:
            if event == "line":
                lines.append(base + frame.f_lineno)
                if len(lines) >= _MOST_LINES_OF_A_CALL:
                    sys.settrace(None)
            return follow

        return follow


class Explorer:
    def __init__(self, oracle: Oracle, seed: int, cpu_seconds: float = math.inf) -> None:
        self.visits: dict[str, Visit] = {}
        self.swept: list[Visit] = []
        """Those of the visits that are one edit away from an input that the reference accepts."""
        self.is_complete = True
        self._oracle = oracle
        self._random = Random(seed)
        self._cpu_limit = time.process_time() + cpu_seconds
        self._tracer = Tracer(oracle.loader)
        self._paths: dict[object, int] = {}
        self._lines_of: list[list[int]] = []
        self._by_path: list[list[Visit]] = []
        self._returning: list[list[Visit]] = []
        self._boundaries: set[frozenset[int]] = set()
        self._effort = 0
        self._has_met_a_limit = False
        """Some input took too much time or memory, as large numbers tend to."""

    def explore(self, inputs: Sequence[str], attempts: int) -> Survey:
        """Start from the examples and from `inputs`, and try this many others, or fewer costly ones."""
        oracle = self._oracle
        self._tracer.following(lambda: CodeCopy(oracle.loader, REFERENCE))
        on_import = sorted(set(self._tracer.lines))
        self._visit_known(inputs, attempts)
        hints = hints_of(oracle, lambda: CodeCopy(oracle.loader, REFERENCE), list(self.visits))
        neighbours = Neighbours(oracle.schema, self._random, hints, Hints())
        for visit in self.visits.values():
            neighbours.learn(visit.value)
        edited = filter(None, map(self._visit, self._edits()))
        self.swept = [visit for _, visit in zip(self._within(attempts * 2 // 3), edited, strict=False)]
        for _ in self._within(attempts):
            neighbours.scalars.allows_large_numbers = not self._has_met_a_limit
            self._try_a_neighbour(neighbours)
        samples = [(visit.text, visit.result_hash, visit.path) for visit in self.visits.values()]
        patterns = [pattern for pattern, _ in hints.patterns]
        return Survey(samples, self._lines_of, on_import, oracle.reference.files, patterns, self.is_complete)

    def _visit_known(self, inputs: Sequence[str], attempts: int) -> None:
        """Also learns how long a call may take before it counts as hung."""
        slowest, others = 0.0, list(dict.fromkeys(inputs))
        for example in self._oracle.folder.examples.values():
            started = time.process_time()
            self._visit(example.input, is_known=True)
            slowest = max(slowest, time.process_time() - started)
        self._oracle.watchdog.seconds = max(_SECONDS_TO_HANG, 10 * slowest)
        self._random.shuffle(others)
        for _, text in zip(self._within(attempts // 4), others, strict=False):
            self._visit(json.loads(text), is_known=True)

    def _edits(self) -> Iterator[Any]:
        """Sweep inputs that the reference accepts: one of each outline, and first one of each path."""
        outlines: dict[str, Visit] = {}
        for visit in self.visits.values():
            if visit.returned:
                outlines.setdefault(_VARYING.sub("", visit.text), visit)
        seeds = [*(group[0] for group in self._returning), *outlines.values()]
        seeds = [visit for visit in seeds if len(visit.text) <= _LONGEST_INPUT]
        yield from (with_long_numbers(visit.value) for visit in seeds[:_MOST_SEEDS])
        for visit in {visit.text: visit for visit in seeds[:_MOST_SEEDS]}.values():
            yield from single_edits(visit.value)

    def _within(self, attempts: int) -> Iterator[None]:
        limit = self._effort + attempts * _EFFORT_OF_AN_ATTEMPT
        for _ in range(attempts):
            self.is_complete &= time.process_time() < self._cpu_limit
            if not self.is_complete or self._effort > limit or self._oracle.watchdog.hangs > _MOST_HANGS:
                return
            yield

    def _try_a_neighbour(self, neighbours: Neighbours) -> None:
        pick, chance = neighbours.scalars.pick, self._random.random()
        if chance < 0.05 or not self._by_path:
            self._visit(neighbours.fresh())
            return
        groups = self._returning if self._returning and chance < 0.8 else self._by_path
        one, other = pick(pick(groups)), pick(pick(groups))
        parent = other if chance < 0.4 and len(other.text) < len(one.text) else one
        child = self._visit(neighbours.near(parent.value))
        if child and child.is_new and child.returned:
            neighbours.learn(child.value)
        if child and child.path != parent.path and len(self._boundaries) < _MOST_BOUNDARIES:
            self._find_boundary(parent, child)

    def _find_boundary(self, one: Visit, other: Visit) -> None:
        """Where a number decides between two paths, close in on the value at which it does."""
        if (paths := frozenset((one.path, other.path))) in self._boundaries:
            return
        for _ in range(_MOST_HALVINGS):
            value = halfway(one.value, other.value)
            if value in (one.value, other.value) or not (middle := self._visit(value)):
                return
            self._boundaries.add(paths)
            one, other = (middle, other) if middle.path == one.path else (one, middle)

    def _visit(self, value: Any, *, is_known: bool = False) -> Visit | None:
        text = self._oracle.as_given(value)
        if text is None or text in self.visits or (len(text) > _LONGEST_INPUT and not is_known):
            return None
        if not (result := self._traced_call(text, is_known=is_known)):
            return None
        path = self._path_taken(result.returned)
        group = self._by_path[path]
        self.visits[text] = visit = Visit(
            json.loads(text), text, result.hash, result.returned, path, not group
        )
        if len(group) < _KEPT_OF_A_PATH:
            group.append(visit)
        elif len(text) <= len(group[place := self._random.randrange(2, _KEPT_OF_A_PATH)].text) + 1:
            group[place] = visit
        return visit

    def _traced_call(self, text: str, *, is_known: bool) -> QuickResult | None:
        """Call the reference, and count the effort. None if the input takes too much time or memory."""
        oracle, tracer, result = self._oracle, self._tracer, None
        if text in oracle.fatal_inputs:
            oracle.watchdog.hangs += _HANGS_WORTH_A_FATAL_INPUT
        else:
            oracle.leave_note_of(text)
            with suppress(Breach):
                result = tracer.following(lambda: oracle.reference.quick_call(text))
        if result is None or (result.length > _LONGEST_RESULT and not is_known):
            self._has_met_a_limit = True
            return None
        self._effort += len(tracer.lines) + len(text) + tracer.calls // _CALLS_WORTH_A_LINE
        self._effort += result.length // _RESULT_CHARACTERS_WORTH_A_LINE
        return result

    def _path_taken(self, returned: bool) -> int:
        """A path is the jumps from line to line, each made once, twice or more often."""
        lines = self._tracer.lines
        key = returned, frozenset([(jump, min(count, 3)) for jump, count in Counter(pairwise(lines)).items()])
        if key not in self._paths:
            self._paths[key] = len(self._by_path)
            self._by_path.append([])
            self._lines_of.append(sorted(set(lines)) if len(lines) < _MOST_LINES_OF_A_CALL else [])
            if returned:
                self._returning.append(self._by_path[-1])
        return self._paths[key]


def hints_of(oracle: Oracle, load: Callable[[], CodeCopy], inputs: Iterable[str]) -> Hints:
    """Load a copy and call it a few times. Learn from its source, its tables and the patterns it compiles."""
    hints = Hints()
    with _noting_patterns(oracle.loader, hints):
        copy = load()
        for _, text in zip(range(_INPUTS_FOR_HINTS), inputs, strict=False):
            with suppress(Breach):
                copy.quick_call(text)
    for file in copy.files:
        for _, constant in constants_in(oracle.loader.source(file)):
            hints.learn(constant)
    for _, module in sorted(copy.modules.items()):
        for name, value in vars(module).items():
            hints.learn(None if name.startswith("__") else value)
    return hints


@contextmanager
def _noting_patterns(loader: CodeLoader, hints: Hints) -> Iterator[None]:
    """Every function of `re` gets its pattern from `re._compile`."""
    usual = vars(re)["_compile"]

    def noting(pattern: Any, flags: Any) -> Any:
        compiled = usual(pattern, flags)
        if loader.file_of(sys._getframe(2).f_code.co_filename):
            hints.learn(compiled)
        return compiled

    vars(re)["_compile"] = noting
    try:
        yield
    finally:
        vars(re)["_compile"] = usual
