"""All that a generated contract consists of, and the files that it becomes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import tomlkit

from symbolon_registry.artifacts.names import Alias
from symbolon_registry.authoring.adopting.cases import Case, example_files
from symbolon_registry.authoring.adopting.models import write_models
from symbolon_registry.authoring.adopting.properties import files_imported_by
from symbolon_registry.contract.layout import MANIFEST, MODELS, PROPERTIES
from symbolon_registry.contract.schemas import Schema

_MANIFEST = """\
[contract]
id = "{alias.id}"
version = {alias.version}
title = {title}
# The prose half of the spec: say what examples and properties cannot. Markdown is fine.
description = {description}
regenerability = "disposable"   # or "pinned", if an implementation should be kept rather than written anew
license = "Apache-2.0"   # A placeholder: give the licence of the code or the cases that this was made of.
authors = ["The {alias.namespace} authors"]
"""


@dataclass(frozen=True)
class Omission:
    """A row or a call that did not become an example."""

    place: str
    """Which row it is, or how many calls."""
    reason: str
    """Why that gave no example."""


@dataclass(frozen=True)
class Blueprint:
    title: str
    description: str
    inputs: Schema
    outputs: Schema
    cases: Sequence[Case]
    properties: str
    other_files: Mapping[str, bytes] = field(default_factory=dict)
    max_examples: int | None = None
    """How many inputs each property gets, where that is not the usual number."""

    def files(self, alias: Alias) -> dict[str, bytes]:
        """Return every file but `schema/*.json`, for which `schema.py` has to be run."""
        title = tomlkit.string(self.title).as_string()
        # Text with a backslash, such as a pattern, is easier to read between single quotes.
        is_literal = "\\" in self.description and "'''" not in self.description
        is_literal &= self.description.replace("\n", "").isprintable()
        quoted = tomlkit.string(f"{self.description}\n", multiline=True, literal=is_literal).as_string()
        description = f"{quoted[:3]}\n{quoted[3:]}"
        spec = (
            f"\n[spec]\nmax_examples = {self.max_examples}   # For each function.\n"
            if self.max_examples
            else ""
        )
        texts = {
            MANIFEST: _MANIFEST.format(alias=alias, title=title, description=description) + spec,
            MODELS: write_models(self.inputs, self.outputs),
            PROPERTIES: self.properties,
            **example_files(self.cases),
        }
        files = {path: text.encode(errors="replace") for path, text in texts.items()}
        return files | files_imported_by(self.properties) | dict(self.other_files)
