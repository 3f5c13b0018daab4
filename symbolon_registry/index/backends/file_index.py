"""The one index over plain files, wherever they lie: a folder, a bucket or a web host."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from symbolon_registry.artifacts.archive import Archive
from symbolon_registry.artifacts.names import Alias, ContractId, Digest
from symbolon_registry.index import layout
from symbolon_registry.index.catalog.pages import Catalog, derive, listed_by
from symbolon_registry.index.catalog.search import listed_in, search_pages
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
from symbolon_registry.index.protocol import Audit, Listed, Publication
from symbolon_registry.support.errors import Problem
from symbolon_registry.support.strict_json import dump_json, parse_json
from symbolon_registry.support.text import require_format

if TYPE_CHECKING:
    from symbolon_registry.index.offers import Offers
    from symbolon_registry.index.records import Release, Releases

_MARKER = dump_json({"format": layout.INDEX_FORMAT})


class FileIndex:
    """An index laid out as `layout` says. `cache` is a folder of its own, for copies of a remote catalog."""

    editable = False

    def __init__(self, files: Files, cache: Path | None = None) -> None:
        self.files = files
        self.url = files.url
        self._catalog = Catalog(files, cache)
        self._marked = False
        self._marker_lock = threading.Lock()

    def releases(self, contract: ContractId) -> Releases | None:
        self.require_index()
        return read_document(self.files, layout.releases_path(contract), partial(self._parse, contract))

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

    def offers_for(self, contract: Digest) -> Offers:
        """Plain files need only the contract's digest."""
        from symbolon_registry.index.backends.file_offers import FileOffers

        return FileOffers(self.files, contract, self.require_index, self.create)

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
            return
        stranger = next(self.files.paths("") or iter(()), None)
        # The marker is written first, so if that file is a rival publisher's, the marker is there by now.
        if stranger and not self._is_index():
            raise NotAnIndexError(f"{self.url} is not an index, and it is not empty: it holds {stranger}")

    def create(self) -> None:
        """Make an empty index here, unless there is one."""
        self.require_writable()
        if not self._marked:
            self.files.update(layout.MARKER, lambda old: old or _MARKER)
            self._catalog.create()

    def publish(self, publication: Publication) -> bool:
        from symbolon_registry.index.records import Release

        archive, alias = publication.archive, publication.archive.identity.alias
        offered = Release.of(archive, publication.publisher)

        def bind(bound: Release | None) -> Release:
            if bound and bound.digest != archive.digest:
                raise VersionTakenError(alias, self.url, published=bound.digest, offered=archive.digest)
            return (bound or offered).signed(publication.signatures)

        self.create()
        known = self.releases(alias.id)
        bind(known.get(alias.version) if known else None)  # A plain refusal must leave nothing behind.
        # A crash may orphan an archive, but cannot leave a release without one, or one without its parent.
        for stored in (*reversed(publication.ancestors), archive):
            self._replace(layout.blob_path(stored.digest), stored.body)
        is_new = self._amend(alias, bind)
        # After the release, so that a repair can tell a published archive from one whose upload failed.
        report = dump_json(publication.report)
        self.files.update(layout.report_path(archive.digest), lambda old: old or report)
        if parent := archive.identity.forked_from:
            self._catalog.add_fork(parent, alias)
        self._refresh(alias.id, archive)
        return is_new

    def yank(self, alias: Alias, reason: str | None) -> None:
        def withdraw(bound: Release | None) -> Release:
            if bound is None:
                raise NoReleaseError(alias, self.url)
            return bound.yanked_for(reason)

        self.files.require_writable()
        self.require_index()
        self._amend(alias, withdraw)
        self._refresh(alias.id)

    def check(self, *, repair: bool = False) -> Audit:
        from symbolon_registry.index.offer_audit import with_offers
        from symbolon_registry.index.offer_repair import rebuild_offers
        from symbolon_registry.index.repair import has_broken_marker, rebuild_lists

        if repair:
            self.files.require_writable()
        mendable: list[Problem] = []
        doubts: list[Problem] = []
        try:
            self.require_index()
        except (MalformedIndexError, NoIndexError):
            if not has_broken_marker(self.files):
                raise
            mendable.append(Problem("the marker of the index is cut, garbled or missing", layout.MARKER))
            if repair:
                self._replace(layout.MARKER, _MARKER)
            self._marked = True
        # Read first: a repair must not undo what is published while the releases are being examined.
        before, reported = self._catalog.snapshot(), layout.digests_below(self.files, layout.REPORTS)
        contracts = self._contracts()
        if repair:
            for rebuilt, doubted in (
                rebuild_lists(self.files, contracts, before),
                rebuild_offers(self.files),
            ):
                mendable += rebuilt
                doubts += doubted
        released, problems, stale = self._examine(contracts, before, reported)
        # What a rebuilt list leaves out has been named among the doubts.
        doubted_lists = {doubt.file for doubt in doubts}
        problems = [problem for problem in problems if problem.file not in doubted_lists]
        mendable += (Problem("the catalog does not match the releases", path) for path in stale)
        if repair:
            self._catalog.repair(before, stale)
            audit = Audit(len(released), doubts + problems, mendable)
        else:
            audit = Audit(len(released), problems + mendable, [])
        return with_offers(audit, self._held_offers(released))

    def close(self) -> None:
        self.files.close()

    def _examine(
        self, contracts: Sequence[ContractId], catalog: dict[str, bytes], reported: Sequence[Digest]
    ) -> tuple[list[Digest], list[Problem], dict[str, bytes]]:
        """Return the releases' digests, their faults, and the catalog's stale files as they should be."""
        from symbolon_registry.index.audit import examine
        from symbolon_registry.index.repair import lost_releases

        found = examine(self, contracts)
        found.problems += lost_releases(self.files, found, catalog, reported)
        listed = list(found.listed)
        # The line of a contract whose list is unreadable stays, as evidence for a later repair.
        listed += filter(None, (listed_by(catalog, contract) for contract in found.unreadable))
        parents = {alias: release.forked_from for alias, release in found.releases.items()}
        digests = [release.digest for release in found.releases.values()]
        return digests, found.problems, self._catalog.stale(catalog, derive(listed, parents))

    def _held_offers(self, released: Sequence[Digest]) -> dict[Digest, Offers]:
        """The offers by contract. A place that cannot list shows only those for its own releases."""
        from symbolon_registry.index.backends.file_offers import FileOffers

        can_list = self.files.paths(layout.OFFERS) is not None
        contracts = layout.digests_below(self.files, layout.OFFERS) if can_list else released
        return {each: FileOffers(self.files, each, self.require_index, self.create) for each in contracts}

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

    def _parse(self, contract: ContractId, content: bytes | None) -> Releases:
        from symbolon_registry.index.records import Releases

        if content is None:
            return Releases.of(contract)
        return Releases.parse(content, contract, f"{self.url}/{layout.releases_path(contract)}")

    def _replace(self, path: str, content: bytes) -> None:
        self.files.update(path, lambda _: content)

    def _amend(self, alias: Alias, change: Callable[[Release | None], Release]) -> bool:
        """Replace one release by what `change` makes of it. Returns whether it is new."""
        was_missing = False

        def amended(content: bytes | None) -> bytes:
            nonlocal was_missing
            releases = self._parse(alias.id, content)
            old = releases.get(alias.version)
            was_missing |= old is None
            new = change(old)
            return content if content and new == old else dump_json(releases.with_release(new))

        self.files.update(layout.releases_path(alias.id), amended)
        return was_missing

    def _refresh(self, contract: ContractId, *at_hand: Archive) -> None:
        """Bring the contract's line in the catalog up to date. Archives `at_hand` are not fetched."""
        descriptions = {archive.digest: archive.identity.description for archive in at_hand}
        self._catalog.refresh(contract, partial(self._listed, contract, descriptions))

    def _listed(self, contract: ContractId, descriptions: dict[Digest, str]) -> Listed | None:
        releases = self.releases(contract)
        if not (shown := releases.shown() if releases else None):
            return None
        if shown.digest not in descriptions:
            # `check` reports damage. It must not stop a yank, or the publishing of another version.
            with suppress(*DAMAGE):
                archive = self.archive(shown.digest)
                descriptions[shown.digest] = archive.identity.description if archive else ""
        description = descriptions.setdefault(shown.digest, "")
        return Listed(contract.at(shown.version), shown.title, description, shown.yanked is not None)

    def _contracts(self) -> list[ContractId]:
        if (paths := self.files.paths(layout.RELEASES)) is not None:
            return [contract for path in paths if (contract := layout.contract_at(path))]
        return [listed_in(line).alias.id for page in self._catalog.pages() for line in page.splitlines()]


def parse_report(content: bytes, source: str) -> dict[str, Any]:
    with blaming_the_index():
        report = parse_json(content, source)
    if not isinstance(report, dict):
        raise MalformedIndexError(f"{source} is not a vetting report")
    return report
