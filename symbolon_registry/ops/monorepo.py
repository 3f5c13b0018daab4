"""`build --all` and `sync --all`: every project under one folder, at once. A broken one stops no other."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from symbolon_registry.admission import Admission
from symbolon_registry.engine.grants import Access
from symbolon_registry.engine.implementation import NoMatchError
from symbolon_registry.engine.lazy import LazyEngine
from symbolon_registry.engine.purpose import Purpose
from symbolon_registry.ops.build import build, forget_report
from symbolon_registry.ops.sync import sync
from symbolon_registry.project.discovery import find_projects
from symbolon_registry.project.folder import ProjectFolder
from symbolon_registry.project.junit import JunitSuite, junit_xml
from symbolon_registry.project.sync import SyncResult
from symbolon_registry.running.binding import BuildResult
from symbolon_registry.support.errors import CancelledError, FileSystemError, NoProjectError, SymbolonError
from symbolon_registry.support.files import write_file
from symbolon_registry.support.observer import Observer
from symbolon_registry.support.parallel import with_progress

OpenProject = Callable[[Path], AbstractContextManager[tuple[ProjectFolder, Admission]]]
"""Lends the parts of the project in a folder. Each project has its own indexes, and all share an engine."""

Outcome = TypeVar("Outcome")


@dataclass(frozen=True)
class ProjectBuild:
    path: Path
    """The project's folder, from the one that was searched."""
    contracts: list[BuildResult]
    """Empty if the project could not be built at all."""
    error: SymbolonError | None
    """Why it failed, if it did."""


@dataclass(frozen=True)
class ProjectSync:
    path: Path
    """The project's folder, from the one that was searched."""
    changes: SyncResult | None
    """None if the project could not be synced at all."""
    error: SymbolonError | None
    """Why it failed, if it did."""


@dataclass(frozen=True)
class MonorepoBuild:
    projects: list[ProjectBuild]
    """With `--all`: one for each project that was found."""

    @property
    def error(self) -> SymbolonError | None:
        return _summed_up({each.path: each.error for each in self.projects})


@dataclass(frozen=True)
class MonorepoSync:
    projects: list[ProjectSync]
    """With `--all`: one for each project that was found."""

    @property
    def error(self) -> SymbolonError | None:
        return _summed_up({each.path: each.error for each in self.projects})


def build_all(
    top: Path,
    open_project: OpenProject,
    engine: LazyEngine,
    access: Access,
    purpose: Purpose,
    *,
    trust_lock: bool = False,
    junit: Path | None = None,
    accept: bool = False,
) -> MonorepoBuild:
    """Build each project under `top`. With `-k`, those in which nothing matches are left out."""
    forget_report(junit)
    outcomes = _in_each(
        top,
        open_project,
        engine.observer,
        lambda project, admission: build(
            project, admission, engine, access, purpose, trust_lock=trust_lock, accept=accept
        ),
    )
    projects = [
        ProjectBuild(path, [], each)
        if isinstance(each, SymbolonError)
        else ProjectBuild(path, each.contracts, each.error)
        for path, each in outcomes.items()
        if not isinstance(each, NoMatchError)
    ]
    if not projects:
        raise NoMatchError(f"no check of a bound contract matches `{purpose.keyword}`")
    if junit:
        write_file(junit, junit_xml(suite for project in projects for suite in _suites(project)))
    return MonorepoBuild(projects)


def sync_all(
    top: Path, open_project: OpenProject, observer: Observer, *, locked: bool, trust_lock: bool
) -> MonorepoSync:
    outcomes = _in_each(
        top,
        open_project,
        observer,
        lambda project, admission: sync(project, admission, locked=locked, trust_lock=trust_lock),
    )
    return MonorepoSync(
        [
            ProjectSync(path, None, each)
            if isinstance(each, SymbolonError)
            else ProjectSync(path, each, each.error)
            for path, each in outcomes.items()
        ]
    )


def _in_each(
    top: Path,
    open_project: OpenProject,
    observer: Observer,
    work: Callable[[ProjectFolder, Admission], Outcome],
) -> dict[Path, Outcome | SymbolonError]:
    """Do `work` in every project. Returns its result or its error, by the project's folder from `top`."""

    def warn_of_unsearched(error: OSError) -> None:
        observer.warn(f"{error.filename} was not searched for projects: {error.strerror}")

    if not (folders := find_projects(top, warn_of_unsearched)):
        hint = "hidden folders, environments and what .gitignore names are passed over"
        raise NoProjectError(f"there is no project at or below {top}", hint=hint)

    def attempt(folder: Path) -> Outcome | SymbolonError:
        try:
            with open_project(folder) as (project, admission):
                return work(project, admission)
        except CancelledError:
            raise
        except SymbolonError as error:
            return error
        except OSError as error:
            return FileSystemError.of(error)

    outcomes = with_progress(observer, "Projects", attempt, folders)
    return {folder.relative_to(top): each for folder, each in zip(folders, outcomes, strict=True)}


def _suites(project: ProjectBuild) -> Iterator[JunitSuite]:
    if project.error and not project.contracts:
        yield project.path.as_posix(), project.error, ()
    for each in project.contracts:
        yield f"{project.path.as_posix()}: {each.alias}", each.checks or each.error or [], each.not_run


def _summed_up(errors: dict[Path, SymbolonError | None]) -> SymbolonError | None:
    """Make one error that names the failed projects. It has the code of the one with the lowest status."""
    if not (failed := {path: error for path, error in errors.items() if error}):
        return None
    names = ", ".join(map(str, failed))
    error = SymbolonError(f"{len(failed)} of {len(errors)} projects failed: {names}", projects=list(failed))
    first = min(failed.values(), key=lambda each: each.exit_code)
    error.code, error.exit_code = first.code, first.exit_code
    return error
