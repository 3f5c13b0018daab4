"""Mending an index's lists of offers and of evidence when they are cut or garbled, and its log lacks them.

Only its list knows an offer's name, so an offer past the damage is lost, and its archive is named. An
attestation says what it is about, so a list of evidence is rebuilt whole: a repair must drop no refutation.
"""

import base64
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

from symbolon_registry.artifacts.archive import Archive
from symbolon_registry.artifacts.names import Digest
from symbolon_registry.index import layout
from symbolon_registry.index.errors import DAMAGE
from symbolon_registry.index.garbled import read_if_garbled, replace_garbled
from symbolon_registry.index.layout import Files
from symbolon_registry.index.offer_records import (
    MAX_EVIDENCE,
    MAX_OFFERS,
    EvidenceEntry,
    EvidenceList,
    Offer,
    OfferList,
    manifest_of,
)
from symbolon_registry.support.errors import Problem
from symbolon_registry.support.models import OpenModel
from symbolon_registry.support.parallel import in_parallel
from symbolon_registry.support.strict_json import dump_json
from symbolon_registry.support.text import plural

Entry = TypeVar("Entry", bound=OpenModel)
_KEPT = "and the old file kept as *.damaged"


def rebuild_offers(files: Files) -> tuple[list[Problem], list[Problem]]:
    """Rebuild each list of offers that is no longer JSON. Returns what was repaired, and what is in doubt."""
    repaired: list[Problem] = []
    doubts: list[Problem] = []
    for contract in layout.digests_below(files, layout.OFFERS):
        path = layout.offers_path(contract)
        if (garbled := read_if_garbled(files, path)) is not None:
            offers = list({offer.alias: offer for offer in _whole_entries(garbled, Offer)}.values())
            replace_garbled(files, path, garbled, dump_json(OfferList.of(contract, offers[:MAX_OFFERS])))
            repaired.append(Problem(f"rebuilt with {plural(len(offers), 'offer')}, {_KEPT}", path))
            doubts += (Problem(doubt, path) for doubt in _left_out(files, contract, offers))
    rebuilt, doubted = rebuild_evidence(files) if repaired else ([], [])
    return repaired + rebuilt, doubts + doubted


def rebuild_evidence(files: Files) -> tuple[list[Problem], list[Problem]]:
    """Likewise rebuild the lists of evidence, and also those that an offer lacks."""
    offered: set[Digest] = set()
    for contract in layout.digests_below(files, layout.OFFERS):
        with suppress(*DAMAGE):
            listed = OfferList.parse(files.read(layout.offers_path(contract)) or b"", contract, "")
            offered |= {each.digest for each in listed.offers}
    rebuilt, unplaced = _rebuild_evidence(files, offered)
    doubt = "it cannot be read, so a list of evidence may lack it; restore it, as it may be a refutation"
    return rebuilt, [Problem(doubt, layout.attestation_path(digest)) for digest in unplaced]


def _left_out(files: Files, contract: Digest, offers: Sequence[Offer]) -> Iterator[str]:
    """Name each implementation of `contract` that has evidence here, and is not among `offers`."""
    listed = {offer.digest for offer in offers}
    for digest in layout.digests_below(files, layout.EVIDENCE):
        with suppress(*DAMAGE):
            if digest not in listed and (body := files.read(layout.blob_path(digest))):
                archive = Archive.verified(body, expected=digest, source=files.url)
                if manifest_of(archive).implementation.contract == contract:
                    yield (
                        f"the implementation {digest} is left out, since its name is lost;"
                        " if it was offered, offer it again before other code takes its number"
                    )


def _rebuild_evidence(files: Files, offered: set[Digest]) -> tuple[list[Problem], list[Digest]]:
    """Rebuild the lists that are garbled, and those of `offered` implementations that are missing.

    Also returns the attestations that may belong in them, and are too damaged to tell.
    """
    present = layout.digests_below(files, layout.EVIDENCE)
    contents = in_parallel(lambda digest: read_if_garbled(files, layout.evidence_path(digest)), present)
    broken = {
        digest: content for digest, content in zip(present, contents, strict=True) if content is not None
    }
    missing = offered.difference(present)
    stored, unplaced = _attestations_by_subject(files) if broken or missing else ({}, set())
    repaired = []
    for digest in sorted([*broken, *(missing & stored.keys())]):
        entries = {entry.digest: entry for entry in _whole_entries(broken.get(digest, b""), EvidenceEntry)}
        for entry in stored.get(digest, ()):
            if entry.digest not in entries or entries[entry.digest].key != entry.key:
                entries[entry.digest] = entry
        unplaced -= entries.keys()
        if len(entries) > MAX_EVIDENCE:
            continue  # It stays damaged, since whichever was left out might be a refutation.
        path, rebuilt = layout.evidence_path(digest), dump_json(EvidenceList.of(digest, entries.values()))
        summary = f"rebuilt with {plural(len(entries), 'attestation')}"
        if digest in broken:
            replace_garbled(files, path, broken[digest], rebuilt)
        else:
            files.update(path, partial(_unless_present, rebuilt))
        repaired.append(Problem(f"{summary}, {_KEPT}" if digest in broken else summary, path))
    return repaired, sorted(unplaced)


def _unless_present(content: bytes, old: bytes | None) -> bytes:
    return old or content


def _attestations_by_subject(files: Files) -> tuple[Mapping[Digest, list[EvidenceEntry]], set[Digest]]:
    """List each stored attestation under the implementation and the key that it names, unverified.

    Also returns those that are damaged.
    """

    def read(digest: Digest) -> tuple[Digest, EvidenceEntry] | None:
        with suppress(*DAMAGE, LookupError, RecursionError, TypeError, ValueError):
            if Digest.of(content := files.read(layout.attestation_path(digest)) or b"") != digest:
                return None
            envelope = json.loads(content)
            statement = json.loads(base64.b64decode(envelope["payload"], altchars=b"-_"))
            key = statement["predicate"]["symbolon"]["runner"]["keyid"]
            subject = Digest.from_hex(statement["subject"][0]["digest"]["sha256"])
            return subject, EvidenceEntry(digest=digest, key=key)
        return None

    stored, digests = defaultdict(list), layout.digests_below(files, layout.ATTESTATIONS)
    for subject, entry in filter(None, in_parallel(read, digests)):
        stored[subject].append(entry)
    return stored, set(digests) - {entry.digest for entries in stored.values() for entry in entries}


def _whole_entries(garbled: bytes, model: type[Entry]) -> list[Entry]:
    """Find the entries that the damage has not touched, before it or after it."""
    text, decoder, entries = garbled.decode(errors="replace"), json.JSONDecoder(), []
    for start in re.finditer(r'\{\s*"', text):
        with suppress(ValueError, RecursionError):
            entries.append(model.model_validate(decoder.raw_decode(text, start.start())[0]))
    return entries
