"""`pull`: vet contracts and keep them in the store, without pinning them. An offer is only kept."""

from collections.abc import Sequence
from dataclasses import dataclass

from symbolon_registry.admission import Admission
from symbolon_registry.artifacts.names import Alias, Digest, Ref
from symbolon_registry.offers.lookup import OfferedCode, look_up
from symbolon_registry.project.folder import ProjectFolder
from symbolon_registry.support.parallel import with_progress


@dataclass(frozen=True)
class PulledContract:
    alias: Alias
    """The contract."""
    digest: Digest
    """The contract's digest."""
    lineage: tuple[Digest, ...]
    """The digests of the contracts that it was forked from."""


@dataclass(frozen=True)
class PulledOffer:
    offer: Alias | None
    """Its name and number. None if it was named by its digest."""
    digest: Digest
    """The implementation's digest."""


@dataclass(frozen=True)
class PullResult:
    contracts: list[PulledContract]
    """Those that were asked for, which are now in the store."""
    offers: list[PulledOffer]
    """The same for offers, which have been neither tested nor run."""


def pull(
    project: ProjectFolder,
    admission: Admission,
    refs: Sequence[Ref],
    *,
    index: str | None = None,
    offered_for: Ref | None = None,
) -> PullResult:
    def fetch(ref: Ref) -> PulledContract | PulledOffer:
        found = look_up(project, ref, index, offered_for, drafts=False)
        if isinstance(found, OfferedCode):
            project.resolver.store.keep(found.archive, found.origin)
            return PulledOffer(found.alias, found.archive.digest)
        admitted = admission.admit(found)
        return PulledContract(admitted.alias, admitted.archive.digest, admitted.lineage)

    pulled = with_progress(project.resolver.observer, "Fetching and vetting", fetch, refs)
    return PullResult(
        contracts=[each for each in pulled if isinstance(each, PulledContract)],
        offers=[each for each in pulled if isinstance(each, PulledOffer)],
    )
