"""The kinds of list that an index logs. A new kind needs its model, `LIST_KINDS` and `layout.LISTS`."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

from symbolon_registry.artifacts.names import ContractId, Digest
from symbolon_registry.index import layout
from symbolon_registry.index.key_records import KeyRule, KeyRules
from symbolon_registry.index.layout import Files, read_document
from symbolon_registry.index.log.changes import (
    ADD,
    RESTORE,
    SIGN,
    YANK,
    ListChange,
    Record,
    Records,
    as_logged,
    encode,
)
from symbolon_registry.index.log.entries import LogEntry
from symbolon_registry.index.offer_records import EvidenceList, OfferList
from symbolon_registry.index.records import Releases
from symbolon_registry.index.usage_records import UsageReports
from symbolon_registry.support.models import OpenModel
from symbolon_registry.support.strict_json import dump_json

Listing = TypeVar("Listing", bound=OpenModel)
_MARK = "logged"
"""The member in which a list names the last entry that was applied to it."""


@dataclass(frozen=True)
class ListKind(Generic[Listing]):
    """The lists at `<folder><name>.json`. Each function takes that name first."""

    noun: str
    """What one item is called."""
    folder: str
    member: str
    """The member of the list that holds its records."""
    empty: Callable[[str], Listing]
    parse: Callable[[str, bytes, str], Listing]
    """Also takes the file's content, and what to call it in errors."""
    item: Callable[[str, Record], str]
    """What tells a record from the others of its list."""
    title: Callable[[str, str], str]
    """What to call an item in a message."""
    files: Callable[[Record], list[str]] = lambda record: []
    """The files, named by their digests, that a record cannot do without."""
    order: Callable[[Record], Any] = lambda record: 0
    """How the file sorts its records. By default the oldest is first."""
    counts_unlogged: bool = False
    """A reader takes an item that is not logged too, since it carries its own signature."""
    is_replaceable: bool = False
    """A later record may take an item's place."""


RELEASE_LISTS = ListKind(
    noun="release",
    folder=layout.RELEASES,
    member="releases",
    empty=lambda name: Releases.of(ContractId(name)),
    parse=lambda name, content, source: Releases.parse(content, ContractId(name), source),
    item=lambda name, record: f"{name}@{record['version']}",
    title=lambda name, item: f"the release {item}",
    files=lambda record: [layout.blob_path(Digest(record["digest"]))],
    order=lambda record: record["version"],
)
OFFER_LISTS = ListKind(
    noun="offer",
    folder=layout.OFFERS,
    member="offers",
    empty=lambda name: OfferList.of(Digest.from_hex(name)),
    parse=lambda name, content, source: OfferList.parse(content, Digest.from_hex(name), source),
    item=lambda name, record: f"{record['name']}@{record['version']}",
    title=lambda name, item: f"the offer {item} for {Digest.from_hex(name).short}",
    files=lambda record: [layout.blob_path(Digest(record["digest"]))],
)
EVIDENCE_LISTS = ListKind(
    noun="attestation",
    folder=layout.EVIDENCE,
    member="attestations",
    empty=lambda name: EvidenceList.of(Digest.from_hex(name)),
    parse=lambda name, content, source: EvidenceList.parse(content, Digest.from_hex(name), source),
    item=lambda name, record: f"{record['digest']} by {record['key']}",
    title=lambda name, item: f"the attestation {item.partition(' ')[0]} about {Digest.from_hex(name).short}",
    files=lambda record: [layout.attestation_path(Digest(record["digest"]))],
    counts_unlogged=True,
)
KEY_LISTS = ListKind(
    noun="key",
    folder=layout.TRUST,
    member="rules",
    empty=lambda name: KeyRules.of([]),
    parse=lambda name, content, source: KeyRules.parse(content, source),
    # With the signature in its name, a forged rule cannot take the place that a true one will need.
    item=lambda name, record: f"{record['action']} {record['key']} {_hash_of(record, KeyRule.model_fields)}",
    title=lambda name, item: f"the rule to {item.rpartition(' ')[0]}",
)
USAGE_LISTS = ListKind(
    noun="usage",
    folder=layout.USAGE,
    member="reports",
    empty=lambda name: UsageReports.of([]),
    parse=lambda name, content, source: UsageReports.parse(content, source),
    item=lambda name, record: str(record["name"]),
    title=lambda name, item: f"the pins of {item}",
    order=lambda record: record["name"],
    is_replaceable=True,
)
LIST_KINDS: list[ListKind[Any]] = [RELEASE_LISTS, EVIDENCE_LISTS, OFFER_LISTS, KEY_LISTS, USAGE_LISTS]
"""In the order in which they are written, so that no offer is ever without its evidence."""


@dataclass(frozen=True)
class ListFile(Generic[Listing]):
    """One list of an index."""

    kind: ListKind[Listing]
    name: str

    @property
    def path(self) -> str:
        return f"{self.kind.folder}{self.name}.json"

    def read(self, files: Files) -> "StoredList[Listing]":
        """The file as it is, whatever the log says."""
        stored = read_document(files, self.path, lambda content: self.parse(content, files.url))
        return stored or self.parse(None, files.url)

    def parse(self, content: bytes | None, url: str) -> "StoredList[Listing]":
        if content is None:
            return StoredList(self, self.kind.empty(self.name), url, exists=False)
        return StoredList(self, self.kind.parse(self.name, content, f"{url}/{self.path}"), url, exists=True)

    def records_in(self, listing: Listing) -> Records:
        records = listing.to_json()[self.kind.member]
        return {self.kind.item(self.name, record): as_logged(record) for record in records}

    def describe(self, change: ListChange) -> str:
        parts = {ADD: "", SIGN: "a signature of ", YANK: "the yank of ", RESTORE: "the restoring of "}
        return parts.get(change.action, "a change to ") + self.kind.title(self.name, change.item)


@dataclass(frozen=True)
class StoredList(Generic[Listing]):
    file: ListFile[Listing]
    listing: Listing
    url: str
    exists: bool

    @cached_property
    def records(self) -> Records:
        return self.file.records_in(self.listing)

    @property
    def mark(self) -> int:
        """The last entry that was applied to it, or -1. Anyone can edit this, so it never proves anything."""
        mark = (self.listing.model_extra or {}).get(_MARK)
        return mark if type(mark) is int else -1

    def is_older_than(self, entry: LogEntry | None) -> bool:
        """An entry that was found in a list leaves no mark there."""
        return entry is not None and not entry.found and self.mark < entry.number

    def content_with(self, records: Records, mark: int) -> bytes:
        kind = self.file.kind
        listed = sorted(records.values(), key=kind.order)
        return dump_json(self.listing.to_json() | {kind.member: listed, _MARK: mark})

    def listing_with(self, records: Records) -> Listing:
        if records == self.records:
            return self.listing
        return self.file.parse(self.content_with(records, self.mark), self.url).listing


KEY_RULES = ListFile(KEY_LISTS, "keys")
USAGE_REPORTS = ListFile(USAGE_LISTS, "reports")


def _hash_of(record: Record, members: Iterable[str]) -> str:
    return Digest.of(encode([record.get(name) for name in members])).hex[:32]


def list_file_at(path: str) -> ListFile[Any] | None:
    """None if the path is no list's, or that of a kind which a later release has added."""
    for kind in LIST_KINDS:
        if match := re.fullmatch(rf"{kind.folder}({layout.LISTS[kind.folder]})\.json", path):
            return ListFile(kind, match[1])
    return None


def list_files_in(files: Files) -> Iterator[ListFile[Any]]:
    """Every list that a place holds. Nothing, if it cannot list."""
    for kind in LIST_KINDS:
        yield from filter(None, map(list_file_at, files.paths(kind.folder) or ()))
