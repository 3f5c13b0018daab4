"""Who uses which releases of an index, as `build --report-as` has reported it."""

from typing import Literal, Self

from symbolon_registry.artifacts.names import Alias, Name
from symbolon_registry.index.records import Publisher, parse_list
from symbolon_registry.support.errors import LimitError
from symbolon_registry.support.models import OpenModel

MOST_REPORTS_A_TOKEN = 200
MOST_PIN_BYTES = 28_000
"""So that a report fits whole into one entry of the log."""


class UserName(Name):
    pattern = r"[A-Za-z0-9][A-Za-z0-9._/-]{0,99}"
    kind = "a name to report as (up to 100 letters, digits and `._/-`, such as `checkout/production`)"


class UsageReport(OpenModel):
    name: UserName
    pins: list[Alias]
    """The releases of this index that it pins. With none, it no longer uses the index."""
    reported: str
    """When it first reported just these."""
    publisher: Publisher | None = None


class UsageReports(OpenModel):
    """The last report of each name."""

    format: Literal["symbolon.usage/1"]
    reports: list[UsageReport]

    @classmethod
    def of(cls, reports: list[UsageReport]) -> Self:
        return cls(format="symbolon.usage/1", reports=reports)

    @classmethod
    def parse(cls, content: bytes, source: str) -> Self:
        return parse_list(cls, "symbolon.usage/1", content, source)

    def get(self, name: str) -> UsageReport | None:
        return next((report for report in self.reports if report.name == name), None)

    def with_report(self, report: UsageReport) -> Self:
        """Copy this list, with `report` in place of its name's last. One that says the same adds nothing."""
        if (last := self.get(report.name)) and (last.pins, last.publisher) == (report.pins, report.publisher):
            return self
        if sum(len(f'"{alias}",') for alias in report.pins) > MOST_PIN_BYTES:
            raise LimitError(f"the pins of {report.name} pass the limit of {MOST_PIN_BYTES:,} bytes a report")
        others = [each for each in self.reports if each.name != report.name]
        if (
            report.publisher
            and sum(each.publisher == report.publisher for each in others) >= MOST_REPORTS_A_TOKEN
        ):
            raise LimitError(f"this token has reached the limit of {MOST_REPORTS_A_TOKEN} names to report as")
        return self.model_copy(update={"reports": [*others, report]})
