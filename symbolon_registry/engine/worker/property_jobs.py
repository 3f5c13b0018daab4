"""The part of a worker that needs Hypothesis. Only a job that involves properties.py imports it."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any

import hypothesis
from hypothesis import strategies

from symbolon_registry.contract.layout import PROPERTIES, REFERENCE
from symbolon_registry.engine.protocol import (
    LOAD,
    Assignment,
    Event,
    Finding,
    Inspection,
    Raised,
    Returned,
    reader_of,
)
from symbolon_registry.engine.search_protocol import Search
from symbolon_registry.engine.worker import generation
from symbolon_registry.engine.worker.folder import ContractFolder
from symbolon_registry.engine.worker.properties import SettingsWatch, inspect_properties
from symbolon_registry.engine.worker.remote import RemoteCode
from symbolon_registry.engine.worker.search.oracle import Oracle
from symbolon_registry.engine.worker.search.orders import Searcher
from symbolon_registry.engine.worker.steps import PropertyRun
from symbolon_registry.engine.worker.subject import Subject

_MOST_SHRINK_SECONDS = 5.0

generation.prepare()


class PropertyJobs:
    """Make one before any file of the contract is loaded, since that sets the seed and the budget."""

    def __init__(self, assignment: Assignment, folder: ContractFolder) -> None:
        self._assignment = assignment
        self._folder = folder
        settings = assignment.settings
        shrink_seconds = min(settings.timeout_seconds / 20, _MOST_SHRINK_SECONDS)
        generation.configure(
            seed=settings.seed,
            max_examples=settings.max_examples,
            shrink_seconds=shrink_seconds if assignment.job.explain else 0,
        )

    def inspect(self, emit: Callable[[Event], None]) -> Inspection:
        return inspect_properties(self._folder, self._assignment.settings, emit)

    def run(self, name: str, subject: Subject) -> Finding:
        try:
            run = PropertyRun(name, subject, self._folder, self._assignment, self._watch)
        except BaseException as error:
            return Finding(name, "fault", self._folder.load_failure(error, PROPERTIES))
        return run.run()

    def search(self, search: Search, remote: RemoteCode, emit: Callable[[Event], None]) -> None:
        """`remote` calls the implementation, if the job has one."""
        try:
            oracle = Oracle(self._folder, self._assignment, search)
        except BaseException as error:
            failure = Finding(LOAD, "failed", self._folder.load_failure(error, REFERENCE))
            emit(self._folder.missing_package(error, LOAD) or failure)
            return
        if fault := oracle.scope.fault(oracle.interface):
            emit(Finding(LOAD, "fault", fault))
        else:
            emit(Finding(LOAD, "passed"))
            Searcher(oracle, search.seed, self.run, emit).carry_out(search.order, remote)

    @cached_property
    def _watch(self) -> SettingsWatch:
        return SettingsWatch(self._folder)


def warm_up() -> None:
    """Fill the caches that the first run of a property would. The supervisor does it once for all."""
    reader_of(Returned)
    reader_of(Raised)
    generation.configure(seed=0, max_examples=3, shrink_seconds=0)
    some = strategies.tuples(strategies.integers(), strategies.text(), strategies.floats())

    @hypothesis.given(strategies.lists(some))
    def fail(values: list[Any]) -> None:
        if values:
            raise LookupError

    with suppress(LookupError):
        fail()
