"""The kinds of artifact. A kind is a header, which starts its archives, and a manifest, which names each one.

To add a kind, add an entry to `KINDS`. Archives, the store and the indexes treat all of them alike.
"""

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from pathlib import Path

from symbolon_registry.artifacts.names import Alias, ContractId, Digest
from symbolon_registry.support.errors import InvalidFileError, Problem, SymbolonError
from symbolon_registry.support.text import decode, parse_toml


class NoCodeError(SymbolonError):
    """A command needs code, such as a schema or a reference, and was given a document."""

    code = "no_code"


@dataclass(frozen=True)
class Identity:
    """What a manifest says that its artifact is. It is a claim: only an index binds an alias to a digest."""

    alias: Alias
    title: str
    description: str
    forked_from: Digest | None


@dataclass(frozen=True)
class Kind:
    name: str
    """Also the name of the main table of its manifest."""
    header: bytes
    """The first line of its archives, so that no two kinds share a digest."""
    manifest: str
    """The name of its manifest file."""
    read_identity: Callable[[bytes, str], Identity] | None
    """Reads a manifest, given its content and name. A kind without one is named only by an index."""
    has_code: bool = True
    """A document has none: no schemas, no reference and no packages, and nothing runs when it is vetted."""
    names_contracts: bool = False
    """A document's parts may name contracts, which a project that uses those parts must pin too."""

    def manifest_in(self, files: Mapping[str, bytes]) -> bytes:
        if self is CONTRACT:
            require_code(files)
        if self.manifest not in files:
            raise InvalidFileError([Problem("the manifest is missing", self.manifest)])
        return files[self.manifest]

    def identity_in(self, manifest: bytes) -> Identity:
        if not self.read_identity:
            problem = Problem(f"this is an {self.name}, and no contract", self.manifest)
            raise InvalidFileError([problem], hint="`show` and `pull` take an offer's digest")
        return self.read_identity(manifest, self.manifest)


def contract_identity(content: bytes, file: str) -> Identity:
    try:
        return _identity_in(content, file, "contract")
    except (KeyError, TypeError, ValueError):
        from symbolon_registry.artifacts.contract_manifest import Manifest

        Manifest.from_toml(content, file)  # It fails too, and says precisely why.
        raise


def _document_identity(content: bytes, file: str) -> Identity:
    try:
        return _identity_in(content, file, "document")
    except (KeyError, TypeError, ValueError):
        from symbolon_registry.artifacts.document_manifest import DocumentManifest

        DocumentManifest.from_toml(content, file)
        raise


def _identity_in(content: bytes, file: str, table_name: str) -> Identity:
    """Read only the members that are needed. The full check loads pydantic, so it is kept for a failure."""
    table = parse_toml(decode(content, file), file)[table_name]
    parent = Digest(table["forked_from"]) if "forked_from" in table else None
    alias = ContractId(table["id"]).at(table["version"])
    return Identity(alias, str(table.get("title", "")), str(table.get("description", "")), parent)


CONTRACT = Kind("contract", b"symbolon-contract-v1\n", "symbolon.toml", contract_identity)
IMPLEMENTATION = Kind("implementation", b"symbolon-implementation-v1\n", "symbolon-impl.toml", None)
DOCUMENT = Kind(
    "document",
    b"symbolon-document-v1\n",
    "symbolon-document.toml",
    _document_identity,
    has_code=False,
    names_contracts=True,
)
KINDS = [CONTRACT, DOCUMENT, IMPLEMENTATION]
PINNED_KINDS = (CONTRACT, DOCUMENT)
"""Those that a REF names and a project pins. Of two manifests in one folder, the first here decides."""


def kind_among(paths: Container[str]) -> Kind | None:
    """Tell by its manifest which of the pinned kinds a folder with these files is."""
    return next((kind for kind in PINNED_KINDS if kind.manifest in paths), None)


def kind_of_folder(folder: Path) -> Kind | None:
    return next((kind for kind in PINNED_KINDS if (folder / kind.manifest).exists()), None)


def require_code(files: Mapping[str, bytes]) -> None:
    """Raise if these are a document's files. Whatever reads a contract's manifest or schemas comes here."""
    if kind_among(files) is DOCUMENT:
        alias = DOCUMENT.identity_in(files[DOCUMENT.manifest]).alias
        raise NoCodeError(f"{alias} is a document, and this needs the code of an executable contract")
