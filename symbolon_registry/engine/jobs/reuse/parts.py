"""Splits a contract into what every job depends on, and the parts that only some jobs read.

Those parts are the examples and the mutants, which is what authors add most often. A part is named as a
file, as a folder, as one example (`examples.jsonl:3`), or as `EVERYTHING`.
"""

from collections.abc import Iterable, Mapping
from functools import cache

from symbolon_registry.artifacts.names import Digest
from symbolon_registry.contract.layout import EXAMPLES, MUTANTS
from symbolon_registry.engine.protocol import EVERYTHING


class ContractParts:
    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._digests: dict[str, str] = {path: Digest.of(content) for path, content in files.items()}
        lines = files.get(EXAMPLES, b"").split(b"\n")
        self._examples = {f"{EXAMPLES}:{number}": line for number, line in enumerate(lines, 1)}
        self._describe = cache(self._describe_part)

    @property
    def shared(self) -> object:
        """Describe all but the examples and the mutants, and the names that an import sees at the top."""
        files = {
            path: digest
            for path, digest in self._digests.items()
            if path != EXAMPLES and not path.startswith(f"{MUTANTS}/")
        }
        return [sorted(files.items()), sorted({path.partition("/")[0] for path in self._digests})]

    def __contains__(self, path: str) -> bool:
        return path in self._digests

    def fingerprint(self, parts: Iterable[str]) -> str:
        """Hash these parts. One that does not exist counts too, as absent."""
        return Digest.of(repr([(part, self._describe(part)) for part in sorted(set(parts))]).encode())

    def _describe_part(self, part: str) -> str:
        if part in self._examples:
            return Digest.of(self._examples[part])
        if part in self._digests:
            return self._digests[part]
        folder = "" if part == EVERYTHING else f"{part}/"
        inside = sorted(item for item in self._digests.items() if item[0].startswith(folder))
        return Digest.of(repr(inside).encode())
