"""Lets a property go on past its failures, and notes each. Hypothesis itself stops at the first."""

from collections.abc import Sequence
from typing import Any

from symbolon_registry.engine.failing_cases import CaseList, FailingCase, fingerprint, form_of, lasting
from symbolon_registry.engine.judge.differences import answer_of
from symbolon_registry.engine.protocol import Call


class CaseListing:
    def __init__(self) -> None:
        self._first_inputs: list[Any] = []
        self._failing: dict[str, FailingCase] = {}

    def note(self, calls: Sequence[Call], failure: str | None) -> None:
        """Note a case that made these `calls`. `failure` says where it failed, if it did."""
        # A later input may be made of an earlier answer, so only the first says which case this is.
        self._first_inputs += (call.input for call in calls[:1])
        if failure is None:
            return
        last = calls[-1] if calls else Call(None)
        whole = fingerprint([(call.input, lasting(answer_of(call))) for call in calls])
        symptom = fingerprint(failure, form_of(answer_of(last)))
        self._failing[whole] = FailingCase(whole, symptom, last.input, answer_of(last))

    def result(self) -> CaseList:
        return CaseList(fingerprint(self._first_inputs), list(self._failing.values()))
