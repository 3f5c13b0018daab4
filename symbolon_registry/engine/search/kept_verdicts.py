"""The verdicts on slips that earlier runs of `harden` have reached, so that a run can go on from there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from symbolon_registry.artifacts.names import Digest
from symbolon_registry.contract.layout import EXAMPLES, MUTANTS
from symbolon_registry.engine.search_protocol import Disagreement, Slip, SlipVerdict
from symbolon_registry.store.cache import Cache


@dataclass(frozen=True)
class KeptVerdicts:
    """A verdict holds for the very same contract and seed. A kill also outlasts new examples.

    Of the mutants, only the documented survivors bear on a verdict, and `conditions` has those.
    """

    cache: Cache
    files: Mapping[str, bytes]
    conditions: object

    def of(self, slips: Sequence[Slip]) -> dict[Slip, SlipVerdict]:
        kept = self.cache.get("slips", self._key, dict) or {"examples": [], "verdicts": {}}
        is_same, has_grown = kept["examples"] == self._examples, {*kept["examples"]} <= {*self._examples}
        found = ((slip, kept["verdicts"].get(_name_of(slip))) for slip in slips)
        return {
            slip: _verdict_from(verdict)
            for slip, verdict in found
            if verdict and (is_same or (has_grown and verdict["status"] != "survived"))
        }

    def keep(self, verdicts: Mapping[Slip, SlipVerdict], imports: Sequence[str]) -> None:
        named = {_name_of(slip): verdict for slip, verdict in verdicts.items()}
        self.cache.put("slips", self._key, {"examples": self._examples, "verdicts": named}, imports=imports)

    @property
    def _examples(self) -> list[str]:
        return [Digest.of(line).hex[:16] for line in self.files[EXAMPLES].splitlines()]

    @property
    def _key(self) -> object:
        used = [
            path for path in self.files if path != EXAMPLES and not path.startswith((f"{MUTANTS}/", "README"))
        ]
        return [self.conditions, {path: Digest.of(self.files[path]) for path in sorted(used)}]


def _name_of(slip: Slip) -> str:
    return Digest.of(repr((slip.file, slip.start, slip.end, slip.replacement)).encode()).hex[:20]


def _verdict_from(data: dict[str, Any]) -> SlipVerdict:
    return SlipVerdict(
        data["status"], [Disagreement(**each) for each in data["disagreements"]], data["is_in_reach"]
    )
