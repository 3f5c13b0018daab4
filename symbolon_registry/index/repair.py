"""Mending an index's own files when they are cut or garbled: its marker, and its lists of releases.

This is for a list that the log lacks, as in an index that an older release wrote.

A rebuilt list takes what can still be read of the old one, and then the archives that were published. An
index also holds ancestors and the leftovers of failed uploads, so an archive counts only if it has a
report, no rival for its version, and the catalog's agreement. What is in doubt is left out and named.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from symbolon_registry.artifacts.archive import Archive
from symbolon_registry.artifacts.names import MAX_VERSION, Alias, ContractId, Digest
from symbolon_registry.index import layout
from symbolon_registry.index.audit import Examination
from symbolon_registry.index.catalog.pages import HEAD, aliases_in, is_fork_in, listed_by
from symbolon_registry.index.errors import DAMAGE
from symbolon_registry.index.garbled import is_garbled, read_if_garbled, replace_garbled
from symbolon_registry.index.layout import Files
from symbolon_registry.index.records import Release, Releases
from symbolon_registry.support.errors import Problem
from symbolon_registry.support.parallel import in_parallel
from symbolon_registry.support.strict_json import dump_json
from symbolon_registry.support.text import plural

_LOST_REASON = "the reason was lost when the list of releases was rebuilt"
_MEMBER = re.compile(r'\s*[{,]\s*"([^"\\]+)"\s*:\s*')


def has_broken_marker(files: Files) -> bool:
    """Whether this is an index with a cut or missing marker, and not some other tool's `index.json`."""
    if not is_garbled(files.read(layout.MARKER) or b""):
        return False
    has_releases = any(map(layout.contract_at, files.paths(layout.RELEASES) or ()))
    return has_releases or files.exists(HEAD) or bool(layout.digests_below(files, layout.OFFERS))


def rebuild_lists(
    files: Files, contracts: Sequence[ContractId], catalog: Mapping[str, bytes]
) -> tuple[list[Problem], list[Problem]]:
    """Rebuild each list that is no longer JSON. Returns what was repaired, and what is left in doubt."""
    paths = [layout.releases_path(contract) for contract in contracts]
    contents = zip(contracts, in_parallel(partial(read_if_garbled, files), paths), strict=True)
    garbled = {contract: content for contract, content in contents if content is not None}
    reported = _reported_archives(files, layout.digests_below(files, layout.REPORTS) if garbled else [])
    repaired: list[Problem] = []
    doubts: list[Problem] = []
    for contract, content in sorted(garbled.items()):
        rebuilt = _RebuiltList(contract, content, reported, catalog)
        path = layout.releases_path(contract)
        replace_garbled(files, path, content, dump_json(Releases.of(contract, rebuilt.releases)))
        repaired.append(Problem(rebuilt.summary(), path))
        doubts += (Problem(doubt, path) for doubt in rebuilt.doubts)
    return repaired, doubts


def lost_releases(
    files: Files, found: Examination, catalog: Mapping[str, bytes], reported: Sequence[Digest]
) -> Iterator[Problem]:
    """Name each version that no list has, although the catalog or a report shows that it was released.

    Both are written after a release, so `catalog` and `reported` must have been read before the lists were.
    No repair removes a report, so such a version is named until someone deals with it.
    """
    released = set(found.releases.values())
    unlisted = _reported_archives(files, [digest for digest in reported if digest not in released])
    for alias in sorted({*aliases_in(catalog), *unlisted} - found.releases.keys(), key=Alias.order):
        if alias.id in found.unreadable:
            continue
        digests = [release.digest for release in unlisted.get(alias, ())]
        message = f"{alias} was released, and its list has lost it; restore the list, or publish it again"
        if digests:
            reports = " and ".join(map(layout.report_path, digests))
            message += f" as {' or '.join(digests)}. If it is not meant to be there, delete {reports}"
        yield Problem(message, layout.releases_path(alias.id))


@dataclass(frozen=True)
class _Remnant:
    """What can still be read of one release in a garbled list."""

    version: int
    digest: str | None
    members: dict[str, Any]
    is_whole: bool


class _RebuiltList:
    """The releases of one contract, as far as the remains of its list and the other files prove them."""

    def __init__(
        self,
        contract: ContractId,
        garbled: bytes,
        reported: Mapping[Alias, list[Release]],
        catalog: Mapping[str, bytes],
    ) -> None:
        self.releases: list[Release] = []
        self.doubts: list[str] = []
        self._incomplete: list[Alias] = []
        self._catalog = catalog
        self._listed = listed_by(catalog, contract)
        owners: dict[str | None, Alias] = {one.digest: alias for alias in reported for one in reported[alias]}
        remnants = defaultdict(list)
        for remnant in _remnants_in(garbled):
            alias = contract.at(remnant.version)
            if owners.get(remnant.digest, alias) == alias:  # Otherwise the damage is in this very entry.
                remnants[alias].append(remnant)
        aliases = {alias for alias in (*remnants, *reported, *aliases_in(catalog)) if alias.id == contract}
        for alias in sorted(aliases, key=Alias.order):
            self._restore(alias, remnants[alias], reported.get(alias, []))

    def summary(self) -> str:
        summary = f"rebuilt with {plural(len(self.releases), 'release')}, and the old file kept as *.damaged"
        if not self._incomplete:
            return summary
        return (
            f"{summary}; the yanks, signatures and dates of {', '.join(self._incomplete)} may be lost,"
            " so repeat any yank, and publish again with any key that signed"
        )

    def _restore(self, alias: Alias, remnants: list[_Remnant], candidates: list[Release]) -> None:
        """Add one version to the releases, or else to the doubts."""
        digests = {one.digest for one in remnants if one.digest} or {one.digest for one in candidates}
        if len(digests) == 1 and remnants and remnants[-1].is_whole:
            with suppress(ValueError):
                self.releases.append(Release.model_validate(remnants[-1].members))
                return
        release = next((one for one in candidates if {one.digest} == digests), None)
        if not release or not (remnants or self._catalog_allows(alias, release)):
            self.doubts.append(
                f"{alias} is left out, since nothing shows that it was released as"
                f" {' or '.join(sorted(digests)) or 'any archive here'};"
                " if it was released, publish it again before other content takes the version"
            )
            return
        known = {"yanked": _LOST_REASON} if self._catalog_says_yanked(alias) else {}
        for name, value in remnants[-1].members.items() if remnants else ():
            if name in ("published", "yanked") and isinstance(value, str):
                known[name] = value
        self.releases.append(release.model_copy(update=known))
        self._incomplete.append(alias)

    def _catalog_allows(self, alias: Alias, release: Release) -> bool:
        """Whether the catalog, which is written after a release, agrees that this one was made.

        It lists one version, and every fork. Another version above that one may be yanked, or never released.
        """
        if self._listed is None or alias == self._listed.alias:
            return True
        if release.forked_from:
            return is_fork_in(self._catalog, release.forked_from, alias)
        return alias.version < self._listed.alias.version

    def _catalog_says_yanked(self, alias: Alias) -> bool:
        """The catalog lists the newest version that is not yanked, or marks that all of them are."""
        listed = self._listed
        return listed is not None and (listed.yanked or alias.version > listed.alias.version)


def _remnants_in(garbled: bytes) -> Iterator[_Remnant]:
    """Find each release in a garbled list, and read its members up to the damage."""
    text, decoder = garbled.decode(errors="replace"), json.JSONDecoder()
    for start in re.finditer(r'\{\s*"(?:version|digest)"', text):
        members, position = {}, start.start()
        with suppress(ValueError, RecursionError):
            while member := _MEMBER.match(text, position):
                members[member[1]], position = decoder.raw_decode(text, member.end())
        after = text[position : position + 100].lstrip()
        version, digest = members.get("version"), re.fullmatch(Digest.pattern, str(members.get("digest")))
        # A version with nothing after it may have lost digits.
        if type(version) is int and 0 < version <= MAX_VERSION and (len(members) > 1 or after[:1] == ","):
            yield _Remnant(version, digest[0] if digest else None, members, after.startswith("}"))


def _reported_archives(files: Files, reported: Sequence[Digest]) -> dict[Alias, list[Release]]:
    """Make a release of each sound archive among those with a report, which an ancestor alone never gets."""

    def read(digest: Digest) -> tuple[Alias, Release] | None:
        with suppress(*DAMAGE):
            archive = Archive.verified(
                files.read(layout.blob_path(digest)) or b"", expected=digest, source=""
            )
            return archive.identity.alias, Release.of(archive)
        return None

    releases = defaultdict(list)
    for alias, release in filter(None, in_parallel(read, reported)):
        releases[alias].append(release)
    return releases
