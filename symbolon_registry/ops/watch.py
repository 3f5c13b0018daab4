"""`build --watch` and `test --watch`: run once, and then again after each edit.

The engine stays warm between runs, and each run replays the calls that the last one recorded.
"""

import os
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Generic, Protocol, TypeVar

import watchfiles

from symbolon_registry.admission import Admission
from symbolon_registry.artifacts.names import Alias, Ref
from symbolon_registry.contract.steps import STEPS
from symbolon_registry.engine.grants import Access
from symbolon_registry.engine.lazy import LazyEngine
from symbolon_registry.engine.purpose import Purpose
from symbolon_registry.engine.report import ImplementationReport
from symbolon_registry.environments.interpreters import project_around
from symbolon_registry.ops.build import Build, build
from symbolon_registry.ops.test import NamedCode, test
from symbolon_registry.project.discovery import is_tooling
from symbolon_registry.project.folder import ProjectFolder
from symbolon_registry.project.mentions import Mentions
from symbolon_registry.running.own_code import implementation_of
from symbolon_registry.support.errors import CancelledError, FileSystemError, SymbolonError
from symbolon_registry.support.strict_json import plain

_QUIET_MILLISECONDS = 15
"""An editor's save is several changes. It is taken to be over after this long without another."""
_LONGEST_BURST_MILLISECONDS = 500

Result = TypeVar("Result", covariant=True)


@dataclass(frozen=True)
class WatchRound(Generic[Result]):
    changed: list[Path]
    """The files that led to this run. There are none for the first."""
    outcome: Result | SymbolonError


class _Watched(Protocol[Result]):
    def folders(self) -> set[Path]:
        """Say where to watch. This is asked again after each run."""

    def is_affected(self, changed: Collection[Path]) -> bool:
        """Whether one of the files is known to be used. This is asked before each run."""

    def outcomes(self) -> Iterator[Result | SymbolonError]:
        """Run, in one step or more. Each yields the whole result as it then stands."""


def watch_build(
    project: ProjectFolder,
    admission: Admission,
    engine: LazyEngine,
    access: Access,
    purpose: Purpose,
    *,
    trust_lock: bool = False,
    junit: Path | None = None,
) -> Iterator[WatchRound[Build]]:
    """Build for ever. Each round has every contract, with its last result if it has yet to run again."""
    watched = _WatchedBuild(
        project.required(),
        access,
        lambda kept: build(
            project, admission, engine, access, purpose, trust_lock=trust_lock, junit=junit, kept=kept
        ),
    )
    return _rounds(watched, [*project.home.folders, *filter(None, [junit])])


def watch_test(
    project: ProjectFolder,
    admission: Admission,
    engine: LazyEngine,
    ref: Ref,
    code: NamedCode,
    purpose: Purpose,
) -> Iterator[WatchRound[ImplementationReport]]:
    run = partial(test, project, admission, engine, ref, code, purpose)
    return _rounds(_WatchedTest(project, ref, code.words, code.access, run), project.home.folders)


class _WatchedBuild:
    def __init__(self, project: ProjectFolder, access: Access, build: Callable[[Build], Build]) -> None:
        self._project = project
        self._readable = _narrow(access.allow_read)
        self._build = build
        self._mentions = Mentions(project.root)
        self._kept = Build([])

    def folders(self) -> set[Path]:
        root = self._project.root
        folders = {root, *self._readable, *_editable_folders(self._project).values()}
        with suppress(SymbolonError, OSError):  # The run reports it.
            for binding in self._project.settings().implementations.values():
                words = [binding.impl] if isinstance(binding.impl, str) else binding.impl
                folders |= _folders_named(words, root)
                folders |= _narrow(root / os.path.expanduser(path) for path in binding.allow_read)
        return folders

    def is_affected(self, changed: Collection[Path]) -> bool:
        """Forget the results that the files bear on, or all if any file is one that nothing mentions."""
        self._mentions.changed(changed)
        earlier, self._kept = self._kept, Build([])
        if {self._project.path, self._project.lockfile_path} & {*changed}:
            return True
        uses = self._uses(changed)
        known = {file for files in uses.values() for file in files}
        if known and known == {*changed}:
            self._kept = Build([each for each in earlier.contracts if not uses.get(each.alias)])
        return bool(known)

    def outcomes(self) -> Iterator[Build | SymbolonError]:
        """Run what the edit seems to affect, and then the rest: code can load a file by a computed name."""
        spared = {each.alias for each in self._kept.contracts if each.status != "unbound"}
        yield _attempt(self._run)
        if spared and self._kept.contracts:
            self._kept = Build([each for each in self._kept.contracts if each.alias not in spared])
            yield _attempt(self._run)

    def _run(self) -> Build:
        kept, self._kept = self._kept, Build([])
        self._kept = self._build(kept)
        return self._kept

    def _uses(self, changed: Collection[Path]) -> dict[Alias, set[Path]]:
        """Pick, for each contract, the files that are its own or that its implementation mentions."""
        uses = {
            alias: {file for file in changed if file.is_relative_to(folder)}
            for alias, folder in _editable_folders(self._project).items()
        }
        with suppress(SymbolonError, OSError):  # The run reports it.
            for alias, binding in self._project.settings().implementations.items():
                reached = self._mentions.reached_from(binding.label)
                source = self._project.root / "contracts" / alias.folder  # A pin's, of which the run warns.
                used = {file for file in changed if file in reached or file.is_relative_to(source)}
                uses[alias] = uses.get(alias, set()) | used
        return uses


class _WatchedTest:
    def __init__(
        self,
        project: ProjectFolder,
        ref: Ref,
        words: Sequence[str],
        access: Access,
        run: Callable[[], ImplementationReport],
    ) -> None:
        self._run = run
        self._used = _folders_named(words, Path.cwd()) | _narrow(access.allow_read)
        self._project = project
        self._words = " ".join(words)
        # Read as for `--call steps`, which also takes a bare module. The folder is the same either way.
        self._root = project_around(implementation_of(words, STEPS).folder).resolve()
        self._named = [ref.resolve()] if isinstance(ref, Path) else []
        self._mentions = Mentions(self._root)

    def folders(self) -> set[Path]:
        return {self._root, *self._used, *self._contracts(), *filter(None, [self._project.known_root])}

    def is_affected(self, changed: Collection[Path]) -> bool:
        self._mentions.changed(changed)
        in_contract = any(file.is_relative_to(folder) for file in changed for folder in self._contracts())
        return in_contract or not self._mentions.reached_from(self._words).isdisjoint(changed)

    def outcomes(self) -> Iterator[ImplementationReport | SymbolonError]:
        yield _attempt(self._run)

    def _contracts(self) -> list[Path]:
        return self._named or list(_editable_folders(self._project).values())


def _editable_folders(project: ProjectFolder) -> dict[Alias, Path]:
    with suppress(SymbolonError, OSError):  # The run reports it.
        return {each.alias: each.path.resolve() for each in project.editables()}
    return {}


def _folders_named(words: Sequence[str], base: Path) -> set[Path]:
    """Find the folder of each word of an IMPL that is a path. It can be hidden, or outside the project."""
    texts = {*words, *(part.strip("'\"") for word in words for part in word.split())}
    paths = (os.path.realpath(base / os.path.expanduser(text)) for text in texts if "\0" not in text)
    folders = (path if os.path.isdir(path) else os.path.dirname(path) for path in paths)
    return _narrow(map(Path, filter(os.path.isdir, folders)))


def _narrow(paths: Iterable[Path]) -> set[Path]:
    """Resolve the paths, and leave out those that would take a watch on the user's whole home."""
    resolved = {Path(os.path.realpath(path)) for path in paths if "\0" not in str(path)}
    return {path for path in resolved if not any(map(Path.home().is_relative_to, _places({path})))}


def _rounds(watched: _Watched[Result], own: Sequence[Path]) -> Iterator[WatchRound[Result]]:
    """Run after every change, except to our `own` files and folders.

    A run for files that nothing is known to use is reported only if it ends differently. So a log of this
    very output, kept in the project, starts no endless loop.
    """
    own = [path.resolve() for path in own]
    shown: object = None
    while True:
        folders = watched.folders()
        places = _places(folders)
        with closing(_changes(folders, own)) as changes:
            for changed in changes:
                is_news = watched.is_affected(changed)
                for outcome in watched.outcomes():
                    if is_news or plain(outcome) != shown:
                        is_news, shown = False, plain(outcome)
                        yield WatchRound(changed, outcome)
                is_replaced = not places.isdisjoint(changed)  # A watch ends with the folder that it is on.
                if is_replaced or (now := watched.folders()) != folders or _places(now) != places:
                    break


def _attempt(run: Callable[[], Result]) -> Result | SymbolonError:
    try:
        return run()
    except CancelledError:
        raise
    except SymbolonError as error:
        return error
    except OSError as error:
        return FileSystemError.of(error)


def _changes(folders: set[Path], own: Sequence[Path]) -> Generator[list[Path], None, None]:
    """Yield each edit's files. First, once the watch has begun, yield none: a run then misses nothing."""
    editors = watchfiles.DefaultFilter(ignore_dirs=[])

    def matters(change: watchfiles.Change, path: str) -> bool:
        file = Path(path)
        if any(map(file.is_relative_to, own)) or not editors(change, path):
            return False
        inside = (file.relative_to(folder).parts for folder in folders if file.is_relative_to(folder))
        is_folder_touched = change == watchfiles.Change.modified and os.path.isdir(path)
        return not is_folder_touched and any(not any(map(is_tooling, parts)) for parts in inside)

    batches = watchfiles.watch(
        *_places(folders),
        watch_filter=matters,
        debounce=_LONGEST_BURST_MILLISECONDS,
        step=_QUIET_MILLISECONDS,
        rust_timeout=_QUIET_MILLISECONDS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    with closing(batches):
        next(batches)
        yield []
        for batch in batches:
            if changed := _lasting(batch):
                yield changed


def _places(folders: set[Path]) -> set[Path]:
    """Say where to put the watches. A missing folder is seen to return from the one above it."""
    return set(filter(os.path.isdir, (each if os.path.isdir(each) else each.parent for each in folders)))


def _lasting(batch: set[tuple[watchfiles.Change, str]]) -> list[Path]:
    """Leave out the files that came and went, as an editor's temporary one does, unless there is no other."""
    added = {path for change, path in batch if change == watchfiles.Change.added}
    paths = {path for _, path in batch}
    lasting = {path for path in paths if path not in added or os.path.lexists(path)}
    return sorted(map(Path, lasting or paths))
