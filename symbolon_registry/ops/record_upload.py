"""A server's side of `allow-key`, `revoke-key` and `build --report-as`. Unknown members are dropped."""

from datetime import UTC, datetime

from symbolon_registry.config.tokens import Token, TokenFile
from symbolon_registry.evidence.key_rules import signer_of
from symbolon_registry.index.backends.file_index import FileIndex
from symbolon_registry.index.errors import NameTakenError, NoReleaseError
from symbolon_registry.index.key_records import KeyRule
from symbolon_registry.index.log.kinds import USAGE_REPORTS
from symbolon_registry.index.records import Signature
from symbolon_registry.index.usage_records import UsageReport, UsageReports
from symbolon_registry.ops.upload import publisher_of
from symbolon_registry.resolve.errors import UnsignedError
from symbolon_registry.support.models import checked
from symbolon_registry.support.strict_json import parse_json
from symbolon_registry.support.times import timestamp


def accept_key_rule(index: FileIndex, body: bytes, token: Token) -> None:
    sent = checked(KeyRule, parse_json(body, "the rule"), "the rule")
    if not signer_of(sent):
        raise UnsignedError("the rule's signature does not match it", hint="run the command again")
    rule = KeyRule(
        action=sent.action,
        key=sent.key,
        compromised=sent.compromised,
        checkpoint=sent.checkpoint,
        signature=Signature(public_key=sent.signature.public_key, sig=sent.signature.sig),
        publisher=publisher_of(token),
    )
    index.add_key_rule(rule)


def accept_usage(index: FileIndex, body: bytes, token: Token, tokens: TokenFile) -> None:
    """A name belongs to the token that first used it. Once that has ended, it passes to a namesake."""
    sent = checked(UsageReport, parse_json(body, "the report"), "the report")
    now, publisher = timestamp(datetime.now(UTC)), publisher_of(token)
    report = UsageReport(name=sent.name, pins=sorted(set(sent.pins)), reported=now, publisher=publisher)
    UsageReports.of([]).with_report(report)  # One that is too large is refused before any list is read.
    for alias in report.pins:
        if not ((releases := index.releases(alias.id)) and releases.get(alias.version)):
            raise NoReleaseError(alias, index.url)

    def may_replace(last: UsageReport) -> bool:
        if not (owner := last.publisher):
            return False
        return owner.token == token.id or (owner.name == token.name and tokens.has_ended(owner.token))

    # The owner is looked up within the write, so of two who race for a new name only one gets it.
    def with_report(reports: UsageReports) -> UsageReports:
        if (last := reports.get(report.name)) and not may_replace(last):
            raise NameTakenError(f"someone else reports as {report.name}")
        return reports.with_report(report)

    index.log_writer.amend(USAGE_REPORTS, with_report, publisher)
