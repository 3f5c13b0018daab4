"""The one index over plain files, wherever they lie: a folder, a bucket or a web host."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from symbolon_registry.artifacts.archive import Archive
from symbolon_registry.artifacts.names import Alias, ContractId, Digest
from symbolon_registry.index import layout
from symbolon_registry.index.catalog.pages import Catalog
from symbolon_registry.index.catalog.search import search_pages
from symbolon_registry.index.errors import (
    DAMAGE,
    MalformedIndexError,
    NoIndexError,
    NoReleaseError,
    NotAnIndexError,
    VersionTakenError,
    blaming_the_index,
)
from symbolon_registry.index.layout import Files, read_document
from symbolon_registry.index.log.access import LogAccess
from symbolon_registry.index.protocol import Audit, Listed, Publication
from symbolon_registry.store.cache import Cache
from symbolon_registry.support.errors import Problem
from symbolon_registry.support.strict_json import dump_json, parse_json
from symbolon_registry.support.text import require_format

if TYPE_CHECKING:
    from symbolon_registry.index.backends.file_offers import FileOffers
    from symbolon_registry.index.key_records import KeyRule
    from symbolon_registry.index.log.kinds import ListFile
    from symbolon_registry.index.log.reader import LogReader
    from symbolon_registry.index.log.writer import LogWriter
    from symbolon_registry.index.offers import Offers
    from symbolon_registry.index.records import Publisher, Releases
    from symbolon_registry.index.usage_records import UsageReport, UsageReports

_MARKER = dump_json({"format": layout.INDEX_FORMAT})


class FileIndex:
    """An index laid out as `layout` says. `cache` keeps copies of remote files."""

    editable = False

    def __init__(self, files: Files, cache: Cache | None = None, log: LogAccess | None = None) -> None:
        self.files = files
        self.url = files.url
        self._catalog = Catalog(files, cache)
        self._cache = cache
        self._access = log or LogAccess()
        self._marked = False
        self._marker_lock = threading.Lock()

    @cached_property
    def log(self) -> LogReader:
        """Every list is read through this."""
        from symbolon_registry.index.log.reader import LogReader

        return LogReader(self.files, self._cache, self._access)

    @cached_property
    def log_writer(self) -> LogWriter:
        """Every list is changed through this."""
        from symbolon_registry.index.log.writer import LogWriter

        return LogWriter(self.log, self._access.signer)

    def releases(self, contract: ContractId) -> Releases | None:
        self.require_index()
        return self.log.read(list_of(contract))

    def stored_releases(self, contract: ContractId) -> Releases:
        """The list as its file has it, which the log may not bear out."""
        return list_of(contract).read(self.files).listing

    def archive(self, digest: Digest, contract: ContractId | None = None) -> Archive | None:
        # Bytes that match their digest are right whatever else the place holds, so only a miss asks more.
        if (body := self.files.read(layout.blob_path(digest))) is not None:
            return Archive.verified(body, expected=digest, source=self.url)
        self.require_index()
        return None

    def has_archive(self, digest: Digest, contract: ContractId | None = None) -> bool:
        return self.files.exists(layout.blob_path(digest))

    def report(self, digest: Digest, contract: ContractId | None = None) -> dict[str, Any] | None:
        self.require_index()
        path = layout.report_path(digest)
        return read_document(self.files, path, partial(parse_report, source=f"{self.url}/{path}"))

    def offers(self, alias: Alias, digest: Digest) -> Offers:
        return self.offers_for(digest)

    def offers_for(self, contract: Digest) -> FileOffers:
        """Plain files need only the contract's digest."""
        from symbolon_registry.index.backends.file_offers import FileOffers

        return FileOffers(self, contract)

    def search(self, words: Sequence[str], *, limit: int, skip: int = 0) -> list[Listed]:
        self.require_index()
        return search_pages(self._catalog.pages(), words, limit=limit, skip=skip)

    def forks(self, digest: Digest) -> list[Alias]:
        """The releases here that name `digest` as their parent."""
        self.require_index()
        return self._catalog.forks(digest)

    def require_writable(self) -> None:
        self.files.require_writable()
        if self._is_index():
            self.log_writer.require_no_mirror()
            return
        stranger = next(self.files.paths("") or iter(()), None)
        # The marker is written first, so if that file is a rival publisher's, the marker is there by now.
        if stranger and not self._is_index():
            raise NotAnIndexError(f"{self.url} is not an index, and it is not empty: it holds {stranger}")

    def create(self) -> None:
        """Make an empty index here, unless there is one. Raises if this machine has seen a log here."""
        self.require_writable()
        if not self._marked:
            self.log.open()  # The place may only look empty, as on a disk that is not mounted.
            self._mark()

    def _mark(self) -> None:
        self.files.update(layout.MARKER, lambda old: old or _MARKER)
        self._catalog.create()

    def publish(self, publication: Publication) -> bool:
        from symbolon_registry.index.log.changes import ADD
        from symbolon_registry.index.records import Release

        archive, alias = publication.archive, publication.archive.identity.alias
        offered = Release.of(archive, publication.publisher)

        def bind(releases: Releases) -> Releases:
            bound = releases.get(alias.version)
            if bound and bound.digest != archive.digest:
                raise VersionTakenError(alias, self.url, published=bound.digest, offered=archive.digest)
            return releases.with_release((bound or offered).signed(publication.signatures))

        self.create()
        bind(self.stored_releases(alias.id))  # A plain refusal must leave nothing behind.
        # A crash may orphan an archive, but cannot leave a release without one, or one without its parent.
        for stored in (*reversed(publication.ancestors), archive):
            self._replace(layout.blob_path(stored.digest), stored.body)
        made = self.log_writer.amend(list_of(alias.id), bind, publication.publisher)
        # After the release, so that a repair can tell a published archive from one whose upload failed.
        report = dump_json(publication.report)
        self.files.update(layout.report_path(archive.digest), lambda old: old or report)
        if parent := archive.identity.forked_from:
            self._catalog.add_fork(parent, alias)
        self._refresh(alias.id, archive)
        return any(change.action == ADD for change in made)

    def yank(self, alias: Alias, reason: str | None, publisher: Publisher | None = None) -> None:
        def withdraw(releases: Releases) -> Releases:
            if not (bound := releases.get(alias.version)):
                raise NoReleaseError(alias, self.url)
            return releases.with_release(bound.yanked_for(reason))

        self.files.require_writable()
        self.require_index()
        self.log_writer.amend(list_of(alias.id), withdraw, publisher)
        self._refresh(alias.id)

    def start_log(self) -> None:
        """Make the index and its log, if either is missing."""
        self.create()
        if not ((log := self.log.open()) and log.has_started):
            self.log_writer.start()

    def add_key_rule(self, rule: KeyRule) -> None:
        from symbolon_registry.index.log.kinds import KEY_RULES

        self.require_writable()
        self.log_writer.amend(KEY_RULES, lambda rules: rules.with_rule(rule), rule.publisher)

    def usage(self) -> UsageReports:
        from symbolon_registry.index.log.kinds import USAGE_REPORTS
        from symbolon_registry.index.usage_records import UsageReports

        self.require_index()
        return self.log.read(USAGE_REPORTS) or UsageReports.of([])

    def report_usage(self, report: UsageReport) -> None:
        from symbolon_registry.index.log.kinds import USAGE_REPORTS

        self.require_writable()
        self.log_writer.amend(USAGE_REPORTS, lambda reports: reports.with_report(report))

    def copy_from(self, original: FileIndex) -> int:
        """Make this a mirror of `original`, or bring it up to date. Returns how many entries were new."""
        from symbolon_registry.index.log.changes import ADD
        from symbolon_registry.index.log.mirror import copy_log

        original.require_index()
        if not ((log := original.log.open()) and log.has_started):
            hint = "its next write gives it one, and so does `symbolon index check INDEX --repair`"
            raise MalformedIndexError(f"{original.url} has no log yet, so it cannot be mirrored", hint=hint)
        if not self._is_index():
            self.require_writable()
            self._mark()  # Not `create`: the copy may restore the very log that this machine remembers.
        count = 0
        for entries in copy_log(log, original.files, self.log, self.log_writer):
            count += len(entries)
            changed = [(contract, each) for each in entries if (contract := layout.contract_at(each.path))]
            for _, entry in changed:
                if entry.action == ADD and (parent := entry.data.get("forked_from")):
                    self._catalog.add_fork(Digest(parent), Alias(entry.item))
            for contract in dict.fromkeys(contract for contract, _ in changed):
                self._refresh(contract)
        return count

    def check(self, *, repair: bool = False) -> Audit:
        from symbolon_registry.index.backends.file_check import check_files
        from symbolon_registry.index.repair import has_broken_marker

        if repair:
            self.files.require_writable()
        mendable: list[Problem] = []
        try:
            self.require_index()
        except (MalformedIndexError, NoIndexError):
            if not has_broken_marker(self.files):
                raise
            mendable.append(Problem("the marker of the index is cut, garbled or missing", layout.MARKER))
            if repair:
                self._replace(layout.MARKER, _MARKER)
            self._marked = True
        # The log is compared with all lists at once, so these are then examined as they are.
        stored = FileIndex(self.files, self._cache, LogAccess(holds_lists=False))
        stored._marked = True
        return check_files(stored, self._catalog, mendable, repair=repair, writer=self.log_writer)

    def close(self) -> None:
        self.files.close()

    def _is_index(self) -> bool:
        def is_marker(content: bytes) -> bool:
            source = f"{self.url}/{layout.MARKER}"
            with blaming_the_index():
                require_format(parse_json(content, source), layout.INDEX_FORMAT, source)
            return True

        with self._marker_lock:
            self._marked = self._marked or bool(read_document(self.files, layout.MARKER, is_marker))
            return self._marked

    def require_index(self) -> None:
        if not self._is_index():
            raise NoIndexError(f"there is no index at {self.url}: it has no {layout.MARKER}")

    def _replace(self, path: str, content: bytes) -> None:
        self.files.update(path, lambda _: content)

    def _refresh(self, contract: ContractId, *at_hand: Archive) -> None:
        """Bring the contract's line in the catalog up to date. Archives `at_hand` are not fetched."""
        descriptions = {archive.digest: archive.identity.description for archive in at_hand}
        self._catalog.refresh(contract, partial(self._listed, contract, descriptions))

    def _listed(self, contract: ContractId, descriptions: dict[Digest, str]) -> Listed | None:
        if not (shown := self.stored_releases(contract).shown()):
            return None
        if shown.digest not in descriptions:
            # `check` reports damage. It must not stop a yank, or the publishing of another version.
            with suppress(*DAMAGE):
                archive = self.archive(shown.digest)
                descriptions[shown.digest] = archive.identity.description if archive else ""
        description = descriptions.setdefault(shown.digest, "")
        return Listed(contract.at(shown.version), shown.title, description, shown.yanked is not None)


def list_of(contract: ContractId) -> ListFile[Releases]:
    from symbolon_registry.index.log.kinds import RELEASE_LISTS, ListFile

    return ListFile(RELEASE_LISTS, contract)


def parse_report(content: bytes, source: str) -> dict[str, Any]:
    with blaming_the_index():
        report = parse_json(content, source)
    if not isinstance(report, dict):
        raise MalformedIndexError(f"{source} is not a vetting report")
    return report
