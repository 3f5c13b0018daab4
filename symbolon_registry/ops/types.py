"""`types`: a contract's `Input` and `Output` in a programming language. No contract code runs."""

import re
from dataclasses import dataclass

from symbolon_registry.artifacts.names import Alias, Digest, Ref
from symbolon_registry.authoring.types.python import python_types
from symbolon_registry.authoring.types.typescript import typescript_types
from symbolon_registry.contract.coverage import Coverage
from symbolon_registry.contract.layout import SCHEMAS
from symbolon_registry.contract.schema_tree import parse_schema, read_tree
from symbolon_registry.project.folder import ProjectFolder

_WRITERS = {"python": python_types, "typescript": typescript_types}


@dataclass(frozen=True)
class GeneratedTypes:
    alias: Alias
    """The contract."""
    digest: Digest
    """The contract's digest."""
    language: str
    """As given with `--language`."""
    source: str
    """The text of one module."""


def types(project: ProjectFolder, ref: Ref, language: str) -> GeneratedTypes:
    located = project.locate(ref)
    archive = located.archive
    schemas = {name: read_tree(archive.files, name) for name in SCHEMAS}
    coverage = Coverage.read(archive.files)
    for name, function in coverage.covered.items() if coverage else ():
        # The arguments of each function have a type already, among the steps of `Input`.
        stem = "".join(word[:1].upper() + word[1:] for word in re.findall("[A-Za-z0-9]+", name))
        if stem[:1].isalpha():
            schemas.setdefault(f"{stem}Result", parse_schema(function.returns))
    heading = f"Written by Symbolon for {located.alias}, {archive.digest.short}."
    return GeneratedTypes(located.alias, archive.digest, language, _WRITERS[language](schemas, heading))
