"""Tells the failure that a project accepted from any other failure of the same check.

A check's inputs come from a seed, so the same code fails the same cases in every run. A print holds a
fingerprint of each of those, and any other failing case is new: a second bug shows even beside the first.

Another seed, contract or Hypothesis may give other inputs. Only the symptoms can be matched then, such as
which assertion failed. So it is for an input of the comparison that the implementation itself led to.
"""

import re
from dataclasses import dataclass, replace
from typing import Self

from symbolon_registry.engine.failing_cases import (
    FINGERPRINT_LENGTH,
    CaseList,
    FailingCase,
    fingerprint,
    form_of,
    lasting,
)
from symbolon_registry.engine.report import Check

_ONE = f"[A-Za-z0-9_-]{{{FINGERPRINT_LENGTH}}}"
PRINT_PATTERN = f"^{_ONE}:{_ONE}:(?:{_ONE})*:(?:{_ONE})*$"
"""The fields of a print in the project file, in their order."""


@dataclass(frozen=True)
class FailurePrint:
    conditions: str
    """A fingerprint of all that decides the inputs: the contract, the seed and the tools."""
    inputs: str
    """A fingerprint of the inputs themselves."""
    symptoms: frozenset[str]
    cases: frozenset[str]
    """Empty if the failing cases change from run to run, as those of random code do."""

    @classmethod
    def of(cls, check: Check, again: Check | None, conditions: str) -> Self:
        """Take the print of a failed check. `again` is the same check in a second run."""
        first = cases_of(check)
        second = cases_of(again).failing if again and again.status == "failed" else []
        cases = frozenset(each.fingerprint for each in first.failing if each.is_fixed)
        is_steady = cases == {each.fingerprint for each in second if each.is_fixed}
        symptoms = frozenset(each.symptom for each in [*first.failing, *second])
        return cls(conditions, first.inputs, symptoms, cases if is_steady else frozenset())

    @classmethod
    def parse(cls, text: str) -> Self:
        conditions, inputs, symptoms, cases = text.split(":")
        return cls(
            conditions, inputs, frozenset(re.findall(_ONE, symptoms)), frozenset(re.findall(_ONE, cases))
        )

    def __str__(self) -> str:
        return ":".join(
            [self.conditions, self.inputs, "".join(sorted(self.symptoms)), "".join(sorted(self.cases))]
        )

    def with_symptoms_of(self, other: Self) -> Self:
        return replace(self, symptoms=self.symptoms | other.symptoms)

    def has_inputs_of(self, check: Check, conditions: str) -> bool:
        """Under the same conditions only the code can have changed the inputs, and that excuses nothing."""
        return self.inputs == cases_of(check).inputs or self.conditions == conditions

    def new_cases(self, check: Check, conditions: str) -> list[FailingCase]:
        """List the check's failing cases that are not the accepted ones."""
        is_exact = bool(self.cases) and self.has_inputs_of(check, conditions)

        def is_known(case: FailingCase) -> bool:
            if is_exact and case.is_fixed:
                return case.fingerprint in self.cases
            return case.symptom in self.symptoms

        return [each for each in cases_of(check).failing if not is_known(each)]


def cases_of(check: Check) -> CaseList:
    """Give the cases of a failed check. An example or a row is its own one case."""
    if check.cases:
        return check.cases
    problem = check.problems[0]
    answer = problem.actual_json or {"breach": problem.actual or problem.message}
    case = FailingCase(fingerprint(lasting(answer)), fingerprint(form_of(answer)), problem.input, answer)
    return CaseList(fingerprint(), [case])
