"""`index check` for plain files: replay the log, examine what the lists name, and compare the catalog."""

from collections.abc import Sequence
from typing import Protocol

from symbolon_registry.artifacts.names import ContractId, Digest
from symbolon_registry.index import layout
from symbolon_registry.index.audit import examine
from symbolon_registry.index.catalog.pages import Catalog, derive, listed_by
from symbolon_registry.index.catalog.search import listed_in
from symbolon_registry.index.layout import Files
from symbolon_registry.index.log.audit import LogFindings, audit_log
from symbolon_registry.index.log.writer import LogWriter
from symbolon_registry.index.offer_audit import with_offers
from symbolon_registry.index.offer_repair import rebuild_evidence, rebuild_offers
from symbolon_registry.index.offers import Offers
from symbolon_registry.index.protocol import Audit, Index
from symbolon_registry.index.repair import lost_releases, rebuild_lists
from symbolon_registry.support.errors import Problem


class CheckedIndex(Index, Protocol):
    """What a check needs of a `FileIndex`."""

    files: Files

    def offers_for(self, contract: Digest) -> Offers: ...


def check_files(
    index: CheckedIndex, catalog: Catalog, mendable: list[Problem], *, repair: bool, writer: LogWriter
) -> Audit:
    """`index` gives its lists as they are stored. `mendable` is what has been found already."""
    # Read first: a repair must not undo what is published while the releases are being examined.
    before, reported = catalog.snapshot(), layout.digests_below(index.files, layout.REPORTS)
    lists = _repair_lists(index.files, catalog, before, writer) if repair else audit_log(writer, repair=False)
    found = examine(index, _contracts(index.files, catalog))
    found.problems += lost_releases(index.files, found, before, reported)
    # What a list has lost is named once: by the log, or among the doubts about a rebuilt list.
    named = {problem.file for problem in lists.faults + ([] if repair else lists.mendable)}
    problems = lists.faults + [problem for problem in found.problems if problem.file not in named]
    # The line of a contract whose list is unreadable stays, as evidence for a later repair.
    found.listed += filter(None, (listed_by(before, contract) for contract in found.unreadable))
    stale = catalog.stale(before, derive(found.listed, found.parents))
    mendable = mendable + lists.mendable
    mendable += (Problem("the catalog does not match the releases", path) for path in stale)
    if repair:
        catalog.repair(before, stale)
        audit = Audit(len(found.releases), problems, mendable, entries=lists.entries)
    else:
        audit = Audit(len(found.releases), problems + mendable, [], entries=lists.entries)
    return with_offers(audit, _held_offers(index, list(found.releases.values())))


def _repair_lists(files: Files, catalog: Catalog, before: dict[str, bytes], writer: LogWriter) -> LogFindings:
    """Rebuild the lists from the log, or else from the other files, and log what is new."""
    # Before the log has its say, since the attestations may include a refutation that was never logged.
    rebuilds = [rebuild_evidence(files)]
    findings = audit_log(writer, repair=True)
    rebuilds += [rebuild_lists(files, _contracts(files, catalog), before), rebuild_offers(files)]
    for rebuilt, doubts in rebuilds:
        findings.mendable += rebuilt
        findings.faults += doubts
    if not (findings.is_log_damaged or writer.is_mirror):
        writer.start()
    return findings


def _contracts(files: Files, catalog: Catalog) -> list[ContractId]:
    if (paths := files.paths(layout.RELEASES)) is not None:
        return [contract for path in paths if (contract := layout.contract_at(path))]
    return [listed_in(line).alias.id for page in catalog.pages() for line in page.splitlines()]


def _held_offers(index: CheckedIndex, released: Sequence[Digest]) -> dict[Digest, Offers]:
    """The offers by contract. A place that cannot list shows only those for its own releases."""
    can_list = index.files.paths(layout.OFFERS) is not None
    contracts = layout.digests_below(index.files, layout.OFFERS) if can_list else released
    return {each: index.offers_for(each) for each in contracts}
