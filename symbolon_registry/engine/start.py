"""Starts the engine. This module is cheap to import, and the engine itself is not."""

from typing import TYPE_CHECKING

from symbolon_registry.config.home import Home
from symbolon_registry.engine.processes.launch import Preload
from symbolon_registry.engine.processes.pool import Pool
from symbolon_registry.environments.supply import PackageSupply
from symbolon_registry.support.observer import Observer

if TYPE_CHECKING:
    from symbolon_registry.engine.engine import Engine


def start_engine(
    *,
    jobs: int | None = None,
    sandbox: bool = True,
    observer: Observer | None = None,
    packages: PackageSupply | None = None,
    for_workers: bool = True,
) -> "Engine":
    """Start the supervisor, and import the engine while that gets ready on another core.

    Without `for_workers` it imports nothing until a worker needs it, so an implementation starts sooner.
    """
    pool = Pool(jobs)
    if for_workers:
        pool.launcher.preload(Preload.PYDANTIC)
    from symbolon_registry.engine.engine import Engine

    observer = observer or Observer()
    packages = packages or PackageSupply(Home.find().cache, observer)
    return Engine(pool, sandboxed=sandbox, observer=observer, packages=packages)
