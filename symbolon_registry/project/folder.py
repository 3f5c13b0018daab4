"""Finding a project, and reading its two files."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

from symbolon_registry.artifacts.names import Alias, ContractId, Ref
from symbolon_registry.config.home import Home
from symbolon_registry.config.indexes import Edit, IndexEntry
from symbolon_registry.project.editables import Editable
from symbolon_registry.project.errors import NotPinnedError, StaleLockfileError
from symbolon_registry.project.installs import Installs
from symbolon_registry.project.lockfile import LOCKFILE, Lockfile, OfferPin
from symbolon_registry.project.settings import (
    PYPROJECT,
    ProjectSettings,
    nearest_project_file,
    new_project_file,
    project_file_in,
)
from symbolon_registry.resolve import Located, Pin, Resolver, Source
from symbolon_registry.store.cache import Cache
from symbolon_registry.support.errors import NoProjectError, did_you_mean
from symbolon_registry.support.files import locked, read_if_present, write_file


class ProjectFolder:
    """The project in `folder`, or with None the nearest above the working folder. It need not exist yet.

    Each call reads the files again, since another process may change them.
    """

    def __init__(self, folder: Path | None, home: Home, resolver: Resolver) -> None:
        self.home = home
        self.resolver = resolver
        self.cache = Cache(home.cache)
        self._named = folder.resolve() if folder else None

    @cached_property
    def _found(self) -> Path | None:
        return project_file_in(self._named) if self._named else nearest_project_file(Path.cwd())

    @property
    def exists(self) -> bool:
        return self._found is not None

    @cached_property
    def path(self) -> Path:
        """The project file, or where it would be made."""
        return self._found or new_project_file(self._named or Path.cwd())

    @property
    def root(self) -> Path:
        return self.path.parent

    @property
    def known_root(self) -> Path | None:
        """`root`, unless that is merely the working folder: there is no project, and none was named."""
        return self.root if self.exists or self._named else None

    def flags(self) -> list[str]:
        """Spell how the project was named as the command line does."""
        return ["--project", str(self._named)] if self._named else []

    @property
    def lockfile_path(self) -> Path:
        return self.root / LOCKFILE

    def required(self) -> Self:
        """Return this project, or raise if its file does not exist."""
        if not self.exists:
            raise NoProjectError(f"there is no project at {self.root}")
        return self

    def shareable_root(self) -> Path:
        """Return `root`, if it is fit to be all that an agent may read. Hosts often start one in / or a home.

        A repository that has no project file yet will do.
        """
        root, home = self.root, Path(os.path.realpath(os.path.expanduser("~")))
        hint = "start the server with the arguments `mcp --project /path/to/project`"
        if root == root.parent or home.is_relative_to(root):
            raise NoProjectError(f"{root} holds your whole home, so it is no project for an agent", hint=hint)
        if not (self.known_root or (root / ".git").exists() or (root / PYPROJECT).exists()):
            raise NoProjectError(f"there is no project at {root}", hint=hint)
        return root

    def settings(self) -> ProjectSettings:
        return ProjectSettings.parse(self.path, read_if_present(self.path) or b"", self.cache)

    def indexes(self) -> Mapping[str, IndexEntry]:
        return self.settings().indexes if self.exists else {}

    def lockfile(self) -> Lockfile | None:
        return Lockfile.read(self.lockfile_path, self.cache)

    def pins(self) -> list[Pin]:
        lockfile = self.lockfile() if self.exists else None
        return sorted(lockfile.pins.values(), key=lambda pin: pin.alias.order()) if lockfile else []

    def offer_pins(self) -> dict[Alias, OfferPin]:
        """Return, by contract, each offer that the project file binds and the lockfile pins."""
        if not (self.exists and (lockfile := self.lockfile()) and lockfile.offers):
            return {}
        pins = (lockfile.offer_for(*each) for each in self.settings().offers.items())
        return {pin.contract: pin for pin in pins if pin}

    def editables(self) -> list[Editable]:
        folders = self.settings().editable if self.exists else {}
        return [Editable(alias, folders[alias]) for alias in sorted(folders, key=Alias.order)]

    def editable_named(self, name: Ref) -> Editable | None:
        """Find the editable contract that `name` means. An id means its highest version, pinned or not."""
        named = [each for each in self.editables() if name in (each.alias, each.alias.id)]
        if named and all(
            pin.alias.version <= named[-1].alias.version for pin in self.pins() if pin.alias.id == name
        ):
            return named[-1]
        return None

    def fresh_pins(self) -> list[Pin]:
        """Return the pins, or raise if there is no project or its lockfile is stale."""
        return self.require_fresh(self.required().settings(), self.lockfile())

    def require_fresh(self, settings: ProjectSettings, lockfile: Lockfile | None) -> list[Pin]:
        """Return the lockfile's pins, or raise if they are not just those that `settings` asks for."""
        if lockfile is None:
            raise StaleLockfileError(f"{self.lockfile_path} does not exist")
        reasons = ["it has merge conflict markers"] if lockfile.conflicted else []
        reasons += (f"{alias} is not pinned" for alias in settings.contracts if alias not in lockfile.pins)
        wanted = set(settings.contracts)
        for alias, pin in lockfile.pins.items():
            index = self.resolver.routes.for_namespace(alias.namespace).name
            if alias not in wanted:
                reasons.append(f"{alias} is pinned, but not in {self.path.name}")
            elif index != pin.index:
                reasons.append(f"{alias} was pinned from `{pin.index}`, and now resolves at `{index}`")
        reasons += _stale_offers(settings, lockfile)
        if reasons:
            more = f" (and {len(reasons) - 3} more)" if len(reasons) > 3 else ""
            raise StaleLockfileError(f"{LOCKFILE} is stale: {'; '.join(reasons[:3])}{more}", reasons=reasons)
        return [lockfile.pins[alias] for alias in settings.contracts]

    def installs(self, settings: ProjectSettings | None = None) -> Installs:
        return Installs(self.root, (settings or self.settings()).install_dir)

    def copies(self) -> list[Source]:
        """Return the installed contracts as a source of archives, or no source if nothing is pinned."""
        return [self.installs().source(pins)] if (pins := self.pins()) else []

    def locate(self, ref: Ref) -> Located:
        """Find what `ref` names, with this project's own contracts and installed copies first."""
        if not isinstance(ref, Path) and (editable := self.editable_named(ref)):
            return self.resolver.located(editable.read(), self.copies())
        return self.locate_published(ref)

    def locate_published(self, ref: Ref) -> Located:
        """Like `locate`, but a name means a pin or a release even if it is editable here."""
        if isinstance(ref, Path):
            return self.resolver.locate(ref)
        return self.resolver.locate(ref, self.pins(), *self.copies())

    def edit(self, edit: Edit) -> None:
        """Change the project file, and leave the lockfile and the installed copies as they are."""
        self.settings().edited(edit, self.cache)  # A refusal must leave nothing behind.
        with locked(self.installs().prepare(), "the project"):
            write_file(self.path, self.settings().edited(edit, self.cache).content)


def _stale_offers(settings: ProjectSettings, lockfile: Lockfile) -> Iterator[str]:
    for contract, alias in settings.offers.items():
        if not lockfile.offer_for(contract, alias):
            yield f"the offer {alias} is not pinned for {contract}"
    for contract, alias in sorted((pin.contract, pin.alias) for pin in lockfile.offers):
        if settings.offers.get(contract) != alias:
            yield f"the offer {alias} is pinned for {contract}, but not in {settings.path.name}"


def named_among(name: Alias | ContractId, aliases: Sequence[Alias]) -> list[Alias]:
    """Pick the `aliases` that `name` means: one, or every version of an id. Raises if there is none."""
    if not (named := [alias for alias in aliases if name in (alias, alias.id)]):
        known = aliases if isinstance(name, Alias) else [alias.id for alias in aliases]
        raise NotPinnedError(f"this project does not pin {name}", hint=did_you_mean(name, known))
    return named
