"""The composition root: it puts together the parts that operations take."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING

from symbolon_registry.admission import Admission, VerdictCache
from symbolon_registry.config.home import Home
from symbolon_registry.config.settings import UserConfig
from symbolon_registry.engine.lazy import LazyEngine
from symbolon_registry.environments.supply import PackageSupply
from symbolon_registry.resolve import Indexes, Resolver
from symbolon_registry.store.cache import Cache
from symbolon_registry.support.observer import Observer, ProjectObserver

if TYPE_CHECKING:
    from symbolon_registry.artifacts.names import Alias
    from symbolon_registry.project.folder import ProjectFolder

_lent_project: ContextVar[ProjectFolder] = ContextVar("lent_project")
"""Tells an engine that several projects share on whose behalf a thread works."""


class Session:
    """The parts of one run. A front end holds it and hands out the parts; no operation takes a session.

    No part reads a file, connects or starts a process until it is used. `folder` names the project.
    """

    def __init__(
        self,
        observer: Observer,
        folder: str | os.PathLike[str] | None = None,
        *,
        home: Home | None = None,
        offline: bool = False,
        jobs: int | None = None,
        no_sandbox: bool = False,
        packages: Sequence[str] = (),
    ) -> None:
        self.observer = observer
        self.home = home = home or Home.find()
        self.config = UserConfig(home.config_file, Cache(home.cache))
        self.packages = PackageSupply(
            home.cache, observer, offline=offline, given=packages, recorded=self._recorded_packages
        )
        self.engine = LazyEngine(
            observer, jobs, lambda: not (no_sandbox or self.config.no_sandbox), self.packages
        )
        self.indexes = Indexes(home, self.config, lambda: self.project.indexes(), observer, offline=offline)
        self.resolver = Resolver(home, self.indexes)
        self.verdicts = VerdictCache(Cache(home.cache), self.engine)
        self.admission = Admission(self.resolver, self.verdicts)
        self._offline = offline
        self._project: ProjectFolder | None = None
        self._folder = None if folder is None else Path(folder)

    @property
    def project(self) -> ProjectFolder:
        from symbolon_registry.project.folder import ProjectFolder  # A cached `validate` does without it.

        self._project = self._project or ProjectFolder(self._folder, self.home, self.resolver)
        return self._project

    def _recorded_packages(self) -> Mapping[Alias, Sequence[str]]:
        """Read what the project supplies to its contracts. An operation that takes no project gets none."""
        project = _lent_project.get(self._project)
        return project.settings().packages if project else {}

    @contextmanager
    def open_project(self, folder: Path) -> Iterator[tuple[ProjectFolder, Admission]]:
        """Lend the parts of another project. It has its own indexes, and shares this session's engine."""
        other = Session(ProjectObserver(self.observer, folder), folder, home=self.home, offline=self._offline)
        token = _lent_project.set(other.project)
        try:
            yield other.project, Admission(other.resolver, self.verdicts)
        finally:
            _lent_project.reset(token)
            other.close()

    @contextmanager
    def reopened(self) -> Iterator[Session]:
        """Yield a session like this one that shares no part with it, as a forked child needs."""
        with closing(
            Session(self.observer, self.project.root, home=self.home, offline=self._offline)
        ) as other:
            # `_recorded_packages` looks only at a project that has been opened.
            _ = other.project
            yield other

    @contextmanager
    def own_engine(self) -> Iterator[LazyEngine]:
        """Yield an engine that can outlast this session."""
        with self.reopened() as other:
            yield other.engine

    def close(self) -> None:
        """End the engine's processes and the indexes' connections."""
        self.engine.close()
        self.indexes.close()
