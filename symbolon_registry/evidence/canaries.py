"""Makes canaries: copies of a contract in which one example is wrong on purpose.

An implementation that agrees with the wrong example was fitted to the examples, and does not follow the spec.
"""

import json
import re
import secrets
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Self

from symbolon_registry.artifacts.archive import Archive
from symbolon_registry.artifacts.names import Alias, Digest
from symbolon_registry.contract.examples import read_examples
from symbolon_registry.contract.imports import modules_reached
from symbolon_registry.contract.layout import EXAMPLES, MODELS, OBSERVE, PROPERTIES
from symbolon_registry.contract.manifest import read_manifest
from symbolon_registry.contract.schema_tree import read_tree
from symbolon_registry.contract.values import fingerprint, mismatches, same
from symbolon_registry.support.errors import NotFoundError, SymbolonError
from symbolon_registry.support.records import RecordFormat
from symbolon_registry.support.strict_json import loads
from symbolon_registry.support.text import decode

_RECORD = RecordFormat(
    "symbolon.canary/1",
    {"alias": Alias, "contract": Digest, "line": int, "output": lambda value: value},
    "give the record that `canary plant` wrote",
)
_WITHHELD = ("reference/", "mutants/")
# The note that `harden` gives an example names a line of the reference, and shows its code.
_QUOTES_REFERENCE = re.compile(r"rules out a slip|\.py:\d+")


@dataclass(frozen=True)
class Canary:
    """One planted mistake: the example on `line` is given this wrong `output`."""

    alias: Alias
    contract: Digest
    line: int
    output: Any

    @classmethod
    def candidates(cls, archive: Archive) -> Iterator[Self]:
        """Yield mistakes that could be planted. The caller must check that one fits the schema.

        The order is random, since whoever writes the implementation can read this code.
        """
        inputs, outputs = (read_tree(archive.files, side) for side in ("Input", "Output"))
        tolerance = read_manifest(archive.files).spec.float_rel_tol
        examples = read_examples(archive.files.get)
        keys = {each.line: fingerprint(inputs.with_defaults(each.input)) for each in examples}
        counts = Counter(keys.values())
        results = {each.line: each.output for each in examples if not each.raises}
        # An input that is there twice would contradict itself, and give the canary away.
        lines = [line for line in results if counts[keys[line]] == 1]
        for line in secrets.SystemRandom().sample(lines, len(lines)):
            right = outputs.with_defaults(results[line])
            # Another example's output is the likeliest to fit, and a near one the least likely to be noticed.
            others = sorted(results.values(), key=lambda other: len(list(mismatches(results[line], other))))
            wrong = (each for each in others if not same(outputs.with_defaults(each), right, tolerance))
            nudged = (each for each in _nudged(results[line]) if not same(each, results[line], tolerance))
            for output in (*islice(wrong, 1), *islice(nudged, 4)):
                yield cls(archive.identity.alias, archive.digest, line, output)

    @classmethod
    def read(cls, path: Path) -> Self:
        if (values := _RECORD.read(path)) is None:
            raise NotFoundError(f"{path} does not exist", hint="`canary plant` writes it beside the copy")
        return cls(**values)

    def record(self) -> bytes:
        """Return the file that `read` reads, which says where the mistake is."""
        return _RECORD.dump(**vars(self))

    def builders_copy(self, archive: Archive) -> Archive:
        """Return the contract with the mistake in it, and without whatever would give the true answer."""
        planted = self.planted_in(archive).files
        files = {path: content for path, content in planted.items() if not path.startswith(_WITHHELD)}
        files = _without_references_helpers(files, planted)
        return Archive.pack(_without_spare_fixtures(files, archive.files[EXAMPLES]))

    def planted_in(self, archive: Archive) -> Archive:
        """Return the whole contract with the mistake in it. Its properties may need its reference."""
        texts = decode(archive.files[EXAMPLES], EXAMPLES).split("\n")
        lines: dict[int, Any] = {
            number: loads(text) for number, text in enumerate(texts, 1) if text.strip(" \t\r")
        }
        returning = {each.line: each for each in read_examples(archive.files.get) if not each.raises}
        if self.line not in returning:
            raise SymbolonError(
                f"the record names an example that {self.alias} does not have", hint=_RECORD.hint
            )
        # Every output is spelled out, since the one that was not a fixture would give itself away.
        for number, example in returning.items():
            own = lines[number] if "input" in lines[number] else {"input": example.input}
            lines[number] = own | {"output": self.output if number == self.line else example.output}
        for line in lines.values():
            if _QUOTES_REFERENCE.search(str(line.get("note"))) and "input" in line:
                del line["note"]
        # Every line is written anew, so that the changed one does not stand out by its spacing.
        text = "\n".join(
            json.dumps(lines[number], ensure_ascii=False) if number in lines else ""
            for number in range(1, len(texts) + 1)
        )
        return Archive.pack({**archive.files, EXAMPLES: text.encode()})


def _without_references_helpers(files: dict[str, bytes], whole: Mapping[str, bytes]) -> dict[str, bytes]:
    """Drop the modules outside `reference/` that it or a mutant imports, and the spec does not."""
    withheld = modules_reached(whole, [path for path in whole.keys() - files if path.endswith(".py")])
    spare = set(withheld).difference(modules_reached(files, [MODELS, PROPERTIES, OBSERVE]))
    return {path: content for path, content in files.items() if path not in spare}


def _without_spare_fixtures(files: dict[str, bytes], old_examples: bytes) -> dict[str, bytes]:
    """Drop the fixtures that only the old examples named, since one may hold the true answer."""
    users = b"".join(content for path, content in files.items() if path == EXAMPLES or path.endswith(".py"))
    names = {path: path.rpartition("/")[2].encode() for path in files if path.startswith("fixtures/")}
    spare = {path for path, name in names.items() if name in old_examples and name not in users}
    return {path: content for path, content in files.items() if path not in spare}


def _nudged(value: Any) -> Iterator[Any]:
    """Yield copies of a JSON value, each with one small change."""
    if isinstance(value, dict):
        yield from (value | {key: other} for key, item in value.items() for other in _nudged(item))
    elif isinstance(value, list) and value:
        yield from (value[:-1], *([*value[:-1], other] for other in _nudged(value[-1])))
    elif isinstance(value, bool):
        yield not value
    elif isinstance(value, int | float):
        yield from (value + 1, value - 1)
    elif isinstance(value, str):
        yield value[:-1] + chr(ord(value[-1:] or " ") ^ 1)
