"""A log's entries, and how they lead to the newest entry about any one list. No I/O happens here.

A proof that an entry is in the log does not show that no later one, such as a yank, was kept from the reader.
So the entries also form a trie over the hashes of the lists' paths, whose root is always the newest entry. A
few steps from there reach a list's newest entry, or show that it has none, and each step is proved.
"""

from base64 import b64decode
from collections.abc import Callable
from hashlib import sha256
from typing import Annotated, Any

from pydantic import Field

from symbolon_registry.artifacts.names import KeyId
from symbolon_registry.index.log.changes import ListChange, encode
from symbolon_registry.index.records import Publisher
from symbolon_registry.support.models import OpenModel

START = "start"
"""The action, and also the `path`, of the entry which says that all that the index held before is logged."""

Branches = list[Annotated[list[int | None], Field(min_length=16, max_length=16)]]
_NO_BRANCHES: list[int | None] = [None] * 16


class LogEntry(OpenModel):
    number: int
    time: str
    """By the writer's clock."""
    key: str = Field(pattern=r"^[A-Za-z0-9+/]{43}=$")
    """The writer's public key, which has signed the checkpoint after its write."""
    publisher: Publisher | None = None
    """The token for whose holder a server wrote."""
    found: bool = False
    """The writer did not make this change, but found it in the list."""
    path: str
    """Of the list."""
    action: str
    item: str
    data: dict[str, Any]
    previous: int | None
    """The entry before this one about the same list."""
    state: str | None = None
    """The hash of the list after this entry. Only a write's last entry about each list has it."""
    seal: str | None = Field(default=None, pattern=r"^[A-Za-z0-9+/]{86}==$")
    """In a write's first entry, the signature of the checkpoint before. So every writer stays answerable."""
    branches: Branches = Field(max_length=64)
    """`branches[n][d]` is the newest earlier entry whose path's hash starts with the same n hexadecimal
    digits as this one's, and goes on with the other digit d."""

    @property
    def change(self) -> ListChange:
        return ListChange(self.action, self.item, self.data)

    @property
    def public_key(self) -> bytes:
        return b64decode(self.key)

    @property
    def key_id(self) -> KeyId:
        return KeyId(f"ed25519:{sha256(self.public_key).hexdigest()}")

    def encode(self) -> bytes:
        return encode(self.model_dump(mode="json", exclude_defaults=True))


def find_newest(
    path: str, size: int, entry_at: Callable[[int], LogEntry]
) -> tuple[LogEntry | None, Branches]:
    """Find the newest entry about `path` among the first `size`, and the branches for the next about it."""
    wanted = _digits(path)
    branches: Branches = []
    number = size - 1 if size else None
    while number is not None:
        entry = entry_at(number)
        if entry.path == path:
            return entry, branches + entry.branches[len(branches) :]
        reached = _digits(entry.path)
        depth = next(place for place, digit in enumerate(wanted) if digit != reached[place])
        if depth < len(branches):
            break  # A false branch, which `index check` names. Each true one leads deeper.
        rows = entry.branches + [_NO_BRANCHES] * (depth + 1 - len(entry.branches))
        fork, ours = list(rows[depth]), int(wanted[depth], 16)
        fork[int(reached[depth], 16)] = entry.number
        number, fork[ours] = fork[ours], None
        branches += [*rows[len(branches) : depth], fork]
    return None, branches


def _digits(path: str) -> str:
    return sha256(path.encode()).hexdigest()
