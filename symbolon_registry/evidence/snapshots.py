"""Digests an implementation's folder, copies it for an attested run, and writes its manifest."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from symbolon_registry.artifacts.folder import digest_folder, place_in, read_folder, write_folder
from symbolon_registry.artifacts.kinds import CONTRACT, IMPLEMENTATION
from symbolon_registry.artifacts.names import Digest
from symbolon_registry.contract.command_line import CLI
from symbolon_registry.contract.implementation import ImplementationManifest, read_impl_manifest
from symbolon_registry.contract.layout import EXAMPLES
from symbolon_registry.support.errors import InvalidFileError, NotFoundError
from symbolon_registry.support.files import read_if_present, write_file
from symbolon_registry.support.hints import as_command
from symbolon_registry.support.toml_editing import edit_toml, inline

_MANIFEST = """\
[implementation]
contract = "{digest}"
{start}
license = "NOASSERTION"
authors = ["unknown"]
"""
_START_BY_DRIVER = {
    "function": 'language = "python"\nentrypoint = "impl.py"',
    CLI: 'language = "command"\ncommand = ["./run"]',
}


def implementation_digest(folder: Path) -> Digest:
    require_implementation(folder)
    return digest_folder(folder, IMPLEMENTATION)


def take_snapshot(folder: Path, target: Path) -> Digest:
    """Copy the files that the digest covers to `target`, and return the digest of the copy.

    It therefore names what runs, even if the folder is changing.
    """
    require_implementation(folder)
    listing = read_folder(folder, IMPLEMENTATION)
    if listing.undefined:
        raise InvalidFileError(listing.undefined, hint=f"remove or rename it in {folder}")
    write_folder(target, listing.files)
    for path in listing.files:
        # Text gets LF endings, as in the digest. That would break a binary, so it is copied unchanged.
        copy = shutil.copy if path in listing.altered else shutil.copymode
        copy(place_in(folder, path), place_in(target, path))
    return implementation_digest(target)


def answers_in(snapshot: Path) -> list[Path]:
    """List the paths to hide from an implementation: the answers of each contract in its own folder."""
    parts = (EXAMPLES, "fixtures", "reference", "mutants")
    return [manifest.with_name(part) for manifest in snapshot.rglob(CONTRACT.manifest) for part in parts]


def pin_implementation(folder: Path, contract: Digest, driver: str, members: Mapping[str, object]) -> bool:
    """Write the manifest, or change only the pin and these `members` of one that is there.

    Returns whether it is new.
    """

    def repin(table: Any) -> None:
        table["contract"] = str(contract)
        if "entrypoint" in members:
            table.pop("command", None)
            table.pop("function", None)
        table.update({key: inline(value) for key, value in members.items()})

    path = folder / IMPLEMENTATION.manifest
    if (old := read_if_present(path)) is None:
        content = _MANIFEST.format(digest=contract, start=_START_BY_DRIVER[driver]).encode()
    else:
        content = old
        read_impl_manifest(folder)
    content = edit_toml(content, str(path), repin, ["implementation"])
    ImplementationManifest.from_toml(content, str(path))
    write_file(path, content)
    return old is None


def require_implementation(folder: Path) -> None:
    """Raise unless `folder` is a folder with a valid implementation manifest."""
    if not folder.is_dir():
        hint = "evidence is about a folder; move it to one, then run `symbolon impl-init DIR --contract REF`"
        state = "is not a folder" if folder.exists() else "does not exist"
        raise NotFoundError(f"{folder} {state}", hint=hint)
    if not (folder / IMPLEMENTATION.manifest).exists():
        hint = f"run {as_command('impl-init', folder, '--contract', 'REF')}"
        raise NotFoundError(f"{folder} has no {IMPLEMENTATION.manifest}", hint=hint)
    read_impl_manifest(folder)
