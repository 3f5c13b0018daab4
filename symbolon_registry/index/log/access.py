"""What a caller gives an index to use its log with."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from symbolon_registry.index.log.checkpoint import Signer
    from symbolon_registry.index.log.tiles import TileFiles
    from symbolon_registry.store.logs import LogMemory


@dataclass(frozen=True)
class LogAccess:
    """What this machine brings to an index's log."""

    memory: LogMemory | None = None
    """What it has seen of the log. Without it, the index is only held to the log that it shows now."""
    signer: Callable[[], Signer] | None = None
    """Gives the key that signs its writes. Without it, a key is made and thrown away."""
    warn: Callable[[str], None] = lambda message: None
    holds_lists: bool = True
    """False only for an audit, which compares all lists with the log at once, and reads them as they are."""
    tiles: TileFiles | None = None
    """For short-lived readers of one index, which can then share their copies of its tiles."""
