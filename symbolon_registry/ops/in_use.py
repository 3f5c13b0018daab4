"""`test --in-use`: hold a provider's code to every version of a contract that someone has reported using."""

from dataclasses import dataclass

from symbolon_registry.admission import Admission
from symbolon_registry.artifacts.names import Alias, ContractId, Ref
from symbolon_registry.engine.lazy import LazyEngine
from symbolon_registry.engine.purpose import Purpose
from symbolon_registry.engine.report import ImplementationReport
from symbolon_registry.ops.test import NamedCode, test
from symbolon_registry.ops.usage import in_words, users_of
from symbolon_registry.project.folder import ProjectFolder
from symbolon_registry.support.errors import CancelledError, NotFoundError, SymbolonError, UsageError


@dataclass(frozen=True)
class VersionInUse:
    alias: Alias
    """The version."""
    users: list[str]
    """Who has reported that they pin it."""
    report: ImplementationReport | None
    """The result of its test. None if that could not be run."""
    error: SymbolonError | None
    """Why the code is not known to keep this version. None if it passed."""


@dataclass(frozen=True)
class InUseResult:
    versions: list[VersionInUse]
    """With `--in-use`: one for each version that is in use, yanked or not."""

    @property
    def error(self) -> SymbolonError | None:
        """A failed check outweighs a test that could not be run."""
        failed = [each.error for each in self.versions if each.report]
        return next(filter(None, [*failed, *(each.error for each in self.versions)]), None)


def test_in_use(
    project: ProjectFolder,
    admission: Admission,
    engine: LazyEngine,
    ref: Ref,
    code: NamedCode,
    purpose: Purpose,
) -> InUseResult:
    """Test against the index's releases, whatever this project pins or has as a draft."""
    if not isinstance(ref, ContractId):
        raise UsageError(f"--in-use takes a contract's id, not {ref}", hint="give one such as acme/shout")
    resolver, route = project.resolver, project.resolver.routes.for_namespace(ref.namespace)
    if not (index := resolver.indexes.open_logged(route)).releases(ref):
        raise NotFoundError(
            f"the index `{route.name}` has no {ref}", hint="`symbolon search WORDS` finds contracts"
        )

    def test_version(alias: Alias, users: list[str]) -> VersionInUse:
        report = None
        error: SymbolonError | None
        try:
            located = resolver.locate_release(resolver.releases.resolve(alias))
            report = test(project, admission, engine, alias, code, purpose, located)
            error = report.error
        except CancelledError:
            raise
        except SymbolonError as obstacle:
            error = obstacle
        if error:
            error.message = f"{error.message}; {alias} is used by {in_words(users)}"
        return VersionInUse(alias, users, report, error)

    if not (in_use := users_of(index, ref)):
        resolver.observer.warn(f"nobody has reported using {ref} at `{route.name}`, so nothing was tested")
    return InUseResult([test_version(ref.at(version), users) for version, users in in_use.items()])
