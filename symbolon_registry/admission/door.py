"""Admitting an archive, whatever its kind and wherever it came from."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from threading import Lock
from typing import Any
from weakref import WeakValueDictionary

from symbolon_registry.admission.verdicts import VerdictCache, rejection
from symbolon_registry.artifacts.names import Alias, Digest
from symbolon_registry.resolve import Candidate, Located, Resolver, Source
from symbolon_registry.resolve.lineage import Traced, require_alias
from symbolon_registry.store.store import Receipt
from symbolon_registry.support.hints import as_command
from symbolon_registry.support.times import timestamp

_VETTINGS: WeakValueDictionary[Digest, Lock] = WeakValueDictionary()
"""Projects that pin one contract, and are synced at once, wait for a single vetting of it."""


@dataclass(frozen=True)
class Admitted(Traced):
    """An archive that has passed its vetting, now or earlier, with the report of that."""

    report: Mapping[str, Any]


class Admission:
    """An archive with a receipt stays admitted, unless it was vetted unconfined and now can be confined.

    A `dry_run` stores nothing. What is admitted `to_pin` must pass with just the packages that it gets now,
    since a teammate's machine will give it no others.
    """

    def __init__(self, resolver: Resolver, verdicts: VerdictCache) -> None:
        self.verdicts = verdicts
        self._resolver = resolver

    def admit(
        self, located: Located, *, repin: bool = False, dry_run: bool = False, to_pin: bool = False
    ) -> Admitted:
        """Admit what a REF named. If an index said what its alias means, remember that."""
        admitted = self.admit_archive(
            located.candidate, None, *located.elsewhere, dry_run=dry_run, to_pin=to_pin
        )
        if located.resolution and not dry_run:
            self._resolver.releases.remember(
                located.route, located.alias, located.archive.digest, repin=repin
            )
        return admitted

    def admit_archive(
        self,
        candidate: Candidate,
        alias: Alias | None,
        *elsewhere: Source,
        dry_run: bool = False,
        to_pin: bool = False,
    ) -> Admitted:
        """Admit an archive that is said to be `alias`. Ancestors that are not here are sought `elsewhere`."""
        require_alias(candidate.archive, alias)
        traced = self._resolver.trace(candidate, *elsewhere)
        store, digest = self._resolver.store, candidate.archive.digest
        receipt = store.receipt(digest)
        if receipt and self.verdicts.can_be_vetted_more_safely(receipt.report):
            receipt = None
        if receipt and to_pin:
            vetted_with = (receipt.report.get("environment") or {}).get("lock")
            if vetted_with != self.verdicts.packages.lock_digest(candidate.archive):
                receipt = None
        report = receipt.report if receipt else self._vet(candidate)
        if dry_run:
            return Admitted(candidate, traced.ancestors, report)
        # The lock keeps gc from an ancestor that no receipt names yet. A read-only store cannot be locked.
        with nullcontext() if receipt else store.lock():
            for each in (*reversed(traced.ancestors), candidate):
                store.keep(each.archive, each.origin)
            # The receipt goes last, so a crash leaves only inert bytes.
            if not receipt:
                now = timestamp(datetime.now(UTC))
                store.record(Receipt(digest, traced.alias, traced.lineage, now, report))
        return Admitted(candidate, traced.ancestors, report)

    def runnable(self, located: Located) -> Candidate:
        """Clear a contract for running. The user's own folder may be a draft; all else is admitted first."""
        candidate = located.candidate
        return candidate if candidate.own else self.admit(located, dry_run=candidate.editable).candidate

    def _vet(self, candidate: Candidate) -> dict[str, Any]:
        archive = candidate.archive
        with _VETTINGS.setdefault(archive.digest, Lock()):
            report = self.verdicts.report_on(candidate)
        if not report.ok and candidate.editable and candidate.folder:
            raise rejection(report, archive.identity.alias, f"run {as_command('validate', candidate.folder)}")
        if not report.ok:
            hint = "nothing was admitted; show this report to the contract's authors"
            raise rejection(report, archive.identity.alias, None if candidate.own else hint)
        return report.to_json()
