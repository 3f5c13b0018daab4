"""Who uses what: `build --report-as` records a project's pins, and other commands name a release's users."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime

from symbolon_registry.artifacts.names import Alias, ContractId
from symbolon_registry.index.backends.file_index import FileIndex
from symbolon_registry.index.errors import NoIndexError, NoReleaseError
from symbolon_registry.index.protocol import Index
from symbolon_registry.index.usage_records import UsageReport, UserName
from symbolon_registry.project.folder import ProjectFolder
from symbolon_registry.resolve import Indexes, Pin, Route
from symbolon_registry.resolve.errors import AliasReboundError
from symbolon_registry.support.errors import CancelledError, SymbolonError
from symbolon_registry.support.times import timestamp

_MOST_NAMED = 20


def users_of(index: Index, contract: ContractId) -> dict[int, list[str]]:
    """Name the users of each version that has any, in order. An index with no log knows of none."""
    users: dict[int, list[str]] = defaultdict(list)
    for report in index.usage().reports if isinstance(index, FileIndex) else ():
        for version in {alias.version for alias in report.pins if alias.id == contract}:
            users[version].append(report.name)
    return {version: sorted(users[version]) for version in sorted(users)}


def known_users_of(indexes: Indexes, route: Route, contract: ContractId) -> dict[int, list[str]]:
    """`users_of`, for a command that has other work to do: if the index cannot say, that is a warning."""
    try:
        return users_of(indexes.open(route), contract)
    except NoIndexError:
        return {}
    except CancelledError:
        raise
    except SymbolonError as error:
        indexes.observer.warn(f"the users of {contract} are not known: {error.message}")
        return {}


def in_words(users: Sequence[str]) -> str:
    more = f" and {len(users) - _MOST_NAMED:,} more" if users[_MOST_NAMED:] else ""
    return ", ".join(users[:_MOST_NAMED]) + more


def report_pins(project: ProjectFolder, name: UserName) -> tuple[list[str], SymbolonError | None]:
    """Tell each index what the project pins there. Returns those that were told, and the first failure.

    An index of the project file from which nothing is pinned is told so, if it has an earlier report.
    """
    indexes = project.resolver.indexes
    # One index may be configured under several names, and it keeps a single report for this one.
    routes = {route.url: route for route in indexes.routes.all if route.source == "project"}
    pins: dict[str, list[Pin]] = defaultdict(list)
    for pin in project.pins():
        if not (route := indexes.routes.for_namespace(pin.alias.namespace)).is_bundled:
            routes[route.url] = route if route.url not in pins else routes[route.url]
            pins[route.url].append(pin)
    told, failures = [], []
    for url, route in routes.items():
        try:
            told += [route.name] if _report_at(indexes, route, name, pins[url]) else []
        except CancelledError:
            raise
        except SymbolonError as error:
            error.message = f"the build passed, but was not reported to `{route.name}`: {error.message}"
            failures.append(error)
    for failure in failures[1:]:
        indexes.observer.warn(failure.message)
    if not (told or failures):
        indexes.observer.warn(f"nothing is reported as {name}: no pin is from an index that keeps reports")
    return told, next(iter(failures), None)


def _report_at(indexes: Indexes, route: Route, name: UserName, pins: Sequence[Pin]) -> bool:
    if not isinstance(index := indexes.open(route), FileIndex):
        if pins:
            indexes.observer.warn(f"the index `{route.name}` has no log, so it keeps no reports")
        return False
    if not pins and not index.usage().get(name):
        return False
    # A report names aliases alone, so each must mean here what it means to the project.
    for pin in pins:
        if not (release := (listed := index.releases(pin.alias.id)) and listed.get(pin.alias.version)):
            raise NoReleaseError(pin.alias, index.url)
        if release.digest != pin.digest:
            raise AliasReboundError(pin.alias, route.name, pin.digest, release.digest)
    aliases: list[Alias] = sorted(pin.alias for pin in pins)
    index.report_usage(UsageReport(name=name, pins=aliases, reported=timestamp(datetime.now(UTC))))
    return True
