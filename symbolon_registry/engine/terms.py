"""What running a spec needs to know of its manifest.

Checking a manifest loads pydantic, which takes a fifth of a replayed `test`. So the terms of a text that has
passed are cached, and the model is imported only for one that has not.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from symbolon_registry.artifacts.kinds import CONTRACT
from symbolon_registry.artifacts.names import Digest
from symbolon_registry.store.cache import Cache
from symbolon_registry.support.parallel import LOADING_PYDANTIC


@dataclass(frozen=True)
class Terms:
    python: str
    """The versions that the contract runs under."""
    settings: dict[str, Any]
    """The `[entrypoint]` and `[spec]` tables, with their defaults."""
    requires: dict[str, list[str]]
    """Those lists of `[requires]` that are not empty."""

    @classmethod
    def read(cls, files: Mapping[str, bytes], cache: Cache | None = None) -> Self:
        """Raises InvalidFileError unless the whole manifest is valid."""
        key = Digest.of(CONTRACT.manifest_in(files))
        if cache and (known := cache.get("terms", key, lambda members: cls(**members))):
            return known
        with LOADING_PYDANTIC:
            from symbolon_registry.contract.manifest import read_manifest

            manifest = read_manifest(files)
        settings = manifest.entrypoint.model_dump() | manifest.spec.model_dump()
        terms = cls(manifest.runtime.python, settings, manifest.requires.asked())
        if cache:
            cache.put("terms", key, terms)
        return terms

    @classmethod
    def defaults(cls) -> Self:
        """For a contract that has no valid manifest."""
        with LOADING_PYDANTIC:
            from symbolon_registry.contract.manifest import Entrypoint, Spec

            return cls("", Entrypoint().model_dump() | Spec().model_dump(), {})
