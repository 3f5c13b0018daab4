"""The files of an index, and the little that a place must offer to hold them.

index.json                      marks the index and names its format
blobs/sha256/<hex>              an archive
index/<namespace>/<name>.json   the releases of one contract
reports/sha256/<hex>.json       the publisher's vetting report
offers/sha256/<hex>.json        the implementations offered for the contract with this digest
evidence/sha256/<hex>.json      the list of attestations about the implementation with this digest
attestations/sha256/<hex>.json  an attestation
trust/keys.json                 the keys that administrators have allowed and revoked
usage/reports.json              who uses which releases
quota/<token>.json              how much one of a server's tokens has stored; only servers read it
log/...                         every change to the lists; see log/
catalog/v1/...                  derived from the above; see catalog/pages.py
api/v1/...                      no files: the routes that `symbolon serve` adds
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol, TypeVar

from symbolon_registry.artifacts.archive import MAX_ARCHIVE_BYTES
from symbolon_registry.artifacts.names import Alias, ContractId, Digest
from symbolon_registry.index.errors import MalformedIndexError
from symbolon_registry.support.errors import LimitError, NewerFormatError
from symbolon_registry.support.files import MIB
from symbolon_registry.support.parallel import in_parallel

INDEX_FORMAT = "symbolon.index/1"
RELEASES_FORMAT = "symbolon.releases/1"
SERVER_FORMAT = "symbolon.server/1"
MAX_DOCUMENT_BYTES = 32 * MIB
MAX_ATTESTATION_BYTES = MIB

MARKER = "index.json"
BLOBS = "blobs/sha256/"
RELEASES = "index/"
REPORTS = "reports/sha256/"
OFFERS = "offers/sha256/"
EVIDENCE = "evidence/sha256/"
ATTESTATIONS = "attestations/sha256/"
TRUST = "trust/"
USAGE = "usage/"
QUOTA = "quota/"
CATALOG = "catalog/v1/"
LOG = "log/"
TILES = "log/tile/"
CHECKPOINT = "log/checkpoint"
COMMIT = "log/commit"
MIRROR = "log/mirror"
INFO = "api/v1/info"
LOG_ROUTE = "api/v1/log"
KEYS_ROUTE = "api/v1/keys"
USAGE_ROUTE = "api/v1/usage"

_HEX = "[0-9a-f]{64}"
LISTS = {RELEASES: ContractId.pattern, OFFERS: _HEX, EVIDENCE: _HEX, TRUST: "keys", USAGE: "reports"}
"""The folders of the logged lists, each with the pattern of its lists' names. `log/kinds.py` has the rest."""
_LIST_PATH = "|".join(rf"{folder}(?:{names})\.json" for folder, names in LISTS.items())

Item = TypeVar("Item")
Parsed = TypeVar("Parsed")
Rewrite = Callable[[bytes | None], bytes]
"""Takes a file's content (None if it is missing) and returns what it should be. It may be called many times,
also on its own result, which it must then return unchanged."""


class Files(Protocol):
    """Files by relative path, for many threads and processes at once."""

    @property
    def url(self) -> str: ...

    @property
    def remote(self) -> bool:
        """Whether a read costs enough to be worth a copy on this machine."""

    def read(self, path: str) -> bytes | None:
        """The current content, within `limit_of(path)`. None only if the file is known to be missing."""

    def exists(self, path: str) -> bool: ...

    def paths(self, prefix: str) -> Iterator[str] | None:
        """Every file below `prefix`, which is empty or ends in `/`. None if this place cannot list."""

    def forget(self, path: str) -> bool:
        """Drop the cached copy of a file. Returns whether one was dropped."""

    def require_writable(self) -> None:
        """Raise ReadOnlyIndexError if `update` could never work."""

    def update(self, path: str, change: Rewrite) -> None:
        """Apply `change` durably, with no other write to `path` between its read and its write."""

    def discard(self, path: str) -> None:
        """Remove an unneeded file, or all below a `path` that ends in `/`. If that fails, they stay."""

    def close(self) -> None: ...


def each_file(files: Files, work: Callable[[Item], Parsed], items: Sequence[Item]) -> list[Parsed]:
    """Do some reading or writing for each item: at once if that means waiting for a network, else in turn."""
    return in_parallel(work, items) if files.remote else [work(item) for item in items]


def read_document(files: Files, path: str, parse: Callable[[bytes], Parsed]) -> Parsed | None:
    """Read and parse a file, or return None if it is missing.

    A copy that does not parse is dropped from the cache, where its ETag would keep it, and fetched once more.
    """

    def attempt() -> Parsed | None:
        content = files.read(path)
        return None if content is None else parse(content)

    try:
        return attempt()
    except (MalformedIndexError, NewerFormatError):
        if not files.forget(path):
            raise
    return attempt()


def blob_path(digest: Digest) -> str:
    return f"{BLOBS}{digest.hex}"


def releases_path(contract: ContractId) -> str:
    return f"{RELEASES}{contract}.json"


def report_path(digest: Digest) -> str:
    return f"{REPORTS}{digest.hex}.json"


def offers_path(contract: Digest) -> str:
    return f"{OFFERS}{contract.hex}.json"


def evidence_path(implementation: Digest) -> str:
    return f"{EVIDENCE}{implementation.hex}.json"


def attestation_path(digest: Digest) -> str:
    return f"{ATTESTATIONS}{digest.hex}.json"


def digests_below(files: Files, prefix: str) -> list[Digest]:
    """The digests that name the documents below `prefix`, in order. Empty if the place cannot list."""
    matches = (re.fullmatch(rf"{prefix}([0-9a-f]{{64}})\.json", path) for path in files.paths(prefix) or ())
    return sorted(Digest.from_hex(match[1]) for match in matches if match)


def is_immutable(path: str) -> bool:
    """Whether the file is named by the digest of its content."""
    return path.startswith((BLOBS, ATTESTATIONS))


def release_route(alias: Alias) -> str:
    return f"api/v1/releases/{alias.id}/{alias.version}"


def offer_route(contract: Digest, name: ContractId) -> str:
    return f"api/v1/offers/{contract.hex}/{name}"


def attestation_route(contract: Digest, implementation: Digest) -> str:
    return f"api/v1/evidence/{contract.hex}/{implementation.hex}"


def contract_at(path: str) -> ContractId | None:
    """The contract whose releases lie at `path`."""
    match = re.fullmatch(rf"{RELEASES}({ContractId.pattern})\.json", path)
    return ContractId(match[1]) if match else None


def is_in_layout(path: str) -> bool:
    """Whether an index could have this file. Ask before serving a path that a stranger named."""
    by_digest = "|".join([REPORTS, ATTESTATIONS])
    named = rf"index\.json|{BLOBS}[0-9a-f]{{64}}|(?:{by_digest})[0-9a-f]{{64}}\.json"
    derived = rf"{CATALOG}(?:[a-z]+/)?[a-z0-9]{{1,64}}\.(?:json|txt)"
    log = rf"{CHECKPOINT}|{TILES}(?:entries|[0-7])/(?:x[0-9]{{3}}/){{0,6}}[0-9]{{3}}(?:\.p/[0-9]{{1,3}})?"
    return bool(re.fullmatch(f"{named}|{derived}|{log}|{_LIST_PATH}", path))


def media_type_of(path: str) -> str:
    types = {"json": "application/json", "txt": "text/plain; charset=utf-8"}
    return types.get("txt" if path == CHECKPOINT else path.rpartition(".")[2], "application/octet-stream")


def cache_control_of(path: str) -> str:
    """What a cache between the index and its readers may do with the file."""
    return "max-age=31536000, immutable" if is_immutable(path) or path.startswith(TILES) else "no-cache"


def limit_of(path: str) -> int:
    if path.startswith(f"{TILES}entries/"):
        return 17 * MIB  # For 256 entries of 64 KiB.
    # A tile of hashes has 8 KiB, but is larger in transit if a host compresses it.
    if path.startswith(TILES) or path == CHECKPOINT:
        return MIB
    if path.startswith(ATTESTATIONS):
        return MAX_ATTESTATION_BYTES
    return MAX_ARCHIVE_BYTES if path.startswith(BLOBS) else MAX_DOCUMENT_BYTES


def require_within(size: int, limit: int, source: str) -> None:
    if size > limit:
        raise LimitError(f"{source} is larger than the limit of {limit // MIB} MiB")
