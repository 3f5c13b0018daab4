"""The inputs that have shown a difference from a contract's reference, which later runs try first."""

import json
from dataclasses import dataclass
from typing import Any

from symbolon_registry.artifacts.names import Alias
from symbolon_registry.store.cache import Cache

_MOST_INPUTS = 200


@dataclass(frozen=True)
class DifferenceMemory:
    """They are kept by the contract's name, and so outlast an edit of it. Each run judges them anew."""

    cache: Cache
    alias: Alias

    def inputs(self) -> list[Any]:
        return self.cache.get("differences", self.alias, list) or []

    def keep(self, inputs: list[Any]) -> None:
        known = self.inputs()
        newest = list({json.dumps(each): each for each in (*known, *inputs)}.values())[-_MOST_INPUTS:]
        if newest != known:
            self.cache.put("differences", self.alias, newest)
