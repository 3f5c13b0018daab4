"""Searches for an input on which a slip that survived the spec gives another answer than the reference."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from random import Random
from typing import Any

from symbolon_registry.contract.layout import REFERENCE
from symbolon_registry.engine.calls.exceptions import Breach
from symbolon_registry.engine.search.inputs.hints import Hints, constants_in
from symbolon_registry.engine.search.inputs.neighbours import Neighbours
from symbolon_registry.engine.search.inputs.shrinking import complexity
from symbolon_registry.engine.search_protocol import Disagreement, Slip, Survey
from symbolon_registry.engine.worker.search.copies import CodeCopy
from symbolon_registry.engine.worker.search.oracle import Oracle, is_worse
from symbolon_registry.engine.worker.search.slips import NewCopy
from symbolon_registry.engine.worker.search.survey import hints_of, line_id

_SHRINK_ATTEMPTS = 600
_SAMPLES_FOR_AN_ATTEMPT = 4
"""The survey is small where calls are costly, so the effort for each slip goes by its size."""
_MOST_HANGS = 3
"""Of the reference, on inputs that are then dropped."""
_MOST_BREACHES = 20
"""Inputs on which the slip gives no valid result, which are passed over in the hope of a wrong one."""
_SEEDS_OF_A_PATH = 12
_LONGEST_INPUT = 3000


class WitnessSearch:
    """Goes through the survey, and then tries inputs near those that reach the slip, led by its hints."""

    def __init__(self, oracle: Oracle, survey: Survey, slip: Slip, new_copy: NewCopy, seed: int) -> None:
        self.is_in_reach = True
        self._oracle = oracle
        self._survey = survey
        self._slip = slip
        self._new_copy = new_copy
        self._copy = new_copy()
        self._random = Random(f"{seed} {slip.file} {slip.start} {slip.replacement}")
        self._warm: list[Any] = []
        """Inputs on which the slip shows, though not yet in the answer: in a refusal's message, say."""

    def find(self) -> Disagreement | None:
        """Raises `Breach` if the slip hangs on an input that the reference answers."""
        breaches: list[Disagreement] = []
        for text in self._suspects():
            value = json.loads(text)
            if not (found := self._confirmed(value)):
                self._warm.append(value)
            elif "breach" not in found.actual:
                return self._shrunk(found)
            else:
                breaches.append(found)
            if len(breaches) >= _MOST_BREACHES:
                break
        return self._shrunk(breaches[0]) if breaches else None

    def _confirmed(self, value: Any) -> Disagreement | None:
        """An example must show the slip whatever was called before it, so fresh copies decide."""
        if not self._oracle.disagreement(self._copy, value):
            return None
        return self._oracle.disagreement(self._new_copy(), value, afresh=True)

    def _shrunk(self, found: Disagreement) -> Disagreement:
        simpler: list[Disagreement] = []
        self._oracle.shrunk(found, self._copy, _SHRINK_ATTEMPTS, simpler.append)
        best = min([found, *simpler], key=lambda each: complexity(each.input))
        confirmed = found if best is found else self._confirmed(best.input)
        return confirmed if confirmed and not is_worse(confirmed, found) else found

    def _suspects(self) -> Iterator[str]:
        """Yield the inputs on which the two results' hashes differ."""
        samples = self._reaching_the_slip()
        if not samples and not self._is_just_out_of_reach():
            self.is_in_reach = False
            return
        yield from (text for text, known, _ in samples if self._copy.quick_call(text).hash != known)
        tried = {text for text, _, _ in self._survey.samples}
        for value in self._neighbours(samples or self._survey.samples):
            text = self._oracle.as_given(value)
            if (
                text
                and text not in tried
                and text not in self._oracle.fatal_inputs
                and len(text) < _LONGEST_INPUT
            ):
                tried.add(text)
                try:
                    expected = self._oracle.reference.quick_call(text)
                except Breach:
                    continue
                if self._copy.quick_call(text) != expected:
                    yield text

    def _is_just_out_of_reach(self) -> bool:
        """Whether a call ran the line before the slip. If not, it is likely in code that nothing uses."""
        before = {line_id(self._slip.file, self._slip.first_line - step) for step in (1, 2)}
        return any(not before.isdisjoint(lines) for lines in self._survey.paths)

    def _reaching_the_slip(self) -> list[tuple[str, int, int]]:
        slip, survey = self._slip, self._survey
        site = {line_id(slip.file, line) for line in range(slip.first_line, slip.last_line + 1)}
        reaches = [not site.isdisjoint(lines) or not lines for lines in survey.paths]
        # What a line did for an earlier call, such as filling a cache, may show in any later one.
        if not site.isdisjoint(survey.lines_on_import) or sum(reaches) == 1:
            return survey.samples
        return [sample for sample in survey.samples if reaches[sample[2]]]

    def _neighbours(self, samples: list[tuple[str, int, int]]) -> Iterator[Any]:
        by_path: dict[int, list[Any]] = {}
        for text, _, path in self._random.sample(samples, len(samples)):
            if len(group := by_path.setdefault(path, [])) < _SEEDS_OF_A_PATH:
                group.append(json.loads(text))
        groups = list(by_path.values())
        examples = [example.input for example in self._oracle.folder.examples.values()]
        hints, focus = self._hints([json.dumps(group[0]) for group in groups])
        neighbours = Neighbours(self._oracle.schema, self._random, hints, focus)
        for value in [*examples, *(group[0] for group in groups)]:
            neighbours.learn(value)
        pick, hangs = neighbours.scalars.pick, self._oracle.watchdog
        for _ in range(len(self._survey.samples) // _SAMPLES_FOR_AN_ATTEMPT):
            if hangs.hangs >= _MOST_HANGS:
                return
            neighbours.scalars.allows_large_numbers = not hangs.hangs
            yield neighbours.near(
                pick(pick((pick(groups), pick(groups), examples, self._warm or pick(groups))))
            )

    def _hints(self, inputs: list[str]) -> tuple[Hints, Hints]:
        """The reference's hints, and those of the slip's own lines and of what the slip has changed."""
        oracle, slip = self._oracle, self._slip
        hints = hints_of(oracle, lambda: CodeCopy(oracle.loader, REFERENCE), inputs)
        focus = hints.apart_from(hints_of(oracle, self._new_copy, inputs))
        source = oracle.loader.source(slip.file)
        if not (focus.words or focus.patterns):
            own = [value for line, value in constants_in(source) if slip.first_line <= line <= slip.last_line]
            with suppress(SyntaxError):
                own += (value for _, value in constants_in(slip.replacement))
            focus.learn(own)
        if focus.patterns:
            before, after = Counter(source[slip.start : slip.end]), Counter(slip.replacement)
            focus.words.update(dict.fromkeys((before - after) + (after - before)))
        return hints, focus
