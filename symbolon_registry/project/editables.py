"""Contracts that are still being written: an editable folder, and the source tree behind a pin."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from symbolon_registry.artifacts.folder import digest_folder
from symbolon_registry.artifacts.kinds import kind_of_folder
from symbolon_registry.artifacts.names import Alias
from symbolon_registry.config.urls import folder_of, is_remote
from symbolon_registry.contract.layout import MANIFEST
from symbolon_registry.resolve import Candidate, Pin, Route
from symbolon_registry.resolve.errors import WrongContractError
from symbolon_registry.resolve.resolver import read_contract
from symbolon_registry.support.errors import NotFoundError, SymbolonError
from symbolon_registry.support.hints import as_command


@dataclass(frozen=True)
class Editable:
    """A contract that a project uses from its folder, as that is now."""

    alias: Alias
    """The contract."""
    path: Path
    """The folder that it is used from."""

    def read(self) -> Candidate:
        """Pack the folder. A project file may be a stranger's, so the result is not the user's `own`."""
        if not kind_of_folder(self.path):
            fault = f"has no {MANIFEST}" if self.path.is_dir() else "does not exist"
            raise NotFoundError(
                f"{self.alias} is editable, and its folder {self.path} {fault}",
                hint=f"run `symbolon add --editable DIR` if it moved, or {as_command('remove', self.alias)}",
            )
        archive = read_contract(self.path)
        if archive.identity.alias != self.alias:
            raise WrongContractError(
                f"the editable folder {self.path} now holds {archive.identity.alias}, not {self.alias}",
                hint=f"run {as_command('add', '--editable', self.path)} to follow it",
            )
        return Candidate(archive, folder=self.path, editable=True)


def edited_source(pin: Pin, route: Route, root: Path) -> Path | None:
    """Find a folder of this pin that no longer has its digest.

    It is looked for in the pin's index, which may be a source tree, and in the project at `root`.
    """
    trees = [root] if route.is_bundled or is_remote(route.location) else [folder_of(route.location), root]
    for folder in (tree / "contracts" / pin.alias.folder for tree in trees):
        if kind := kind_of_folder(folder):
            with suppress(SymbolonError):  # A folder that has no digest does not have the pin's.
                if digest_folder(folder, kind) == pin.digest:
                    continue
            return folder
    return None
