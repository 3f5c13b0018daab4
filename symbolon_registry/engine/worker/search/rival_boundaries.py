"""Aims inputs at the boundaries that only the implementation has, as its host reads them."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import Any

from symbolon_registry.engine.hosts.python_gauges import Gauges, Readings
from symbolon_registry.engine.worker.search.boundaries import Boundaries
from symbolon_registry.engine.worker.search.explorer import Explorer, Meeting, Visit
from symbolon_registry.engine.worker.search.oracle import Oracle
from symbolon_registry.engine.worker.search.sides import Side

_MOST_STARTS = 12


class RivalBoundaries:
    def __init__(self, oracle: Oracle, explorer: Explorer, rival: Side, calls: int) -> None:
        """`explorer` has met the rival already. About `calls` more are made of it."""
        self._oracle = oracle
        self._explorer = explorer
        self._rival = rival
        self._calls_left = calls
        self._meetings: list[Meeting] = []
        """Those that are yet to be handed out."""

    @cached_property
    def _known_statements(self) -> set[int]:
        """The reference's, whose boundaries the explorer has aimed at."""
        gauges = Gauges()
        gauges.prepare(self._oracle.reference.tracer.functions)
        return gauges.statements

    def explore(self) -> Iterator[Meeting]:
        boundaries = Boundaries(self._oracle.schema, self._read)
        seeds = (each for each in self._explorer.visits.values() if each.is_new and each.is_accepted)
        for seed in islice(seeds, _MOST_STARTS):
            boundaries.start_from(seed.value)
        while boundaries.has_starts and self._calls_left > 0:
            for value in boundaries.next_inputs():
                self._meet(value)
            yield from self._meetings
            self._meetings.clear()

    def _meet(self, value: Any) -> Visit | None:
        """Give a new input to both sides. None if the reference has no answer, or the calls are spent."""
        if self._calls_left <= 0:
            return None
        if (visit := self._explorer.visit(value)) and visit.expected:
            self._calls_left -= 1
            self._meetings.append(self._explorer.meet(visit))
        visit = visit or self._explorer.visits.get(self._oracle.as_given(value) or "")
        return visit if visit and visit.expected else None

    def _read(self, value: Any) -> Readings:
        if not (visit := self._meet(value)):
            return {}
        self._calls_left -= 1
        readings = self._rival.read_gauges(visit.value)
        return {key: each for key, each in readings.items() if each.statement not in self._known_statements}
