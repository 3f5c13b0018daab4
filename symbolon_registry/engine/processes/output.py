"""Keeps the end of what a process prints, however much that is."""

import os
from pathlib import Path

from symbolon_registry.sandbox import MAX_OUTPUT_BYTES


class OutputTail:
    """The end of a pipe, which a thread of ours drains."""

    def __init__(self) -> None:
        self._kept = bytearray()
        self.overflowed = False

    def drain(self, descriptor: int) -> None:
        with open(descriptor, "rb", buffering=0) as stream:
            while chunk := stream.read(1 << 16):
                self._kept += chunk
                self.overflowed |= len(self._kept) > MAX_OUTPUT_BYTES
                del self._kept[:-MAX_OUTPUT_BYTES]

    @property
    def text(self) -> str:
        return self._kept.decode(errors="replace")


class OutputFile:
    """A file that a process appends to. Unlike a pipe, it has all that was printed by the time of a reply."""

    KEPT_BYTES = 4000

    def __init__(self, path: Path) -> None:
        self.descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL | os.O_APPEND, 0o600)

    @property
    def size(self) -> int:
        return os.fstat(self.descriptor).st_size

    @property
    def text(self) -> str:
        return self.tail(self.KEPT_BYTES)

    def tail(self, length: int) -> str:
        os.lseek(self.descriptor, max(0, self.size - length), os.SEEK_SET)
        return os.read(self.descriptor, length).decode(errors="replace")

    def take(self) -> str:
        """Return the end of what was printed since the last time, and empty the file."""
        if not self.size:
            return ""
        text = self.text
        os.ftruncate(self.descriptor, 0)
        return text

    def close(self) -> None:
        os.close(self.descriptor)
