"""`sync`: install what the project pins, and vet its editable contracts."""

from dataclasses import replace

from symbolon_registry.admission import Admission
from symbolon_registry.contract.layout import REQUIREMENTS
from symbolon_registry.project.editables import Editable
from symbolon_registry.project.folder import ProjectFolder
from symbolon_registry.project.offer_copies import OfferCopies
from symbolon_registry.project.sync import BlockedPin, Sync, SyncResult
from symbolon_registry.resolve import Candidate
from symbolon_registry.support.errors import CancelledError, SymbolonError
from symbolon_registry.support.parallel import with_progress


def sync(
    project: ProjectFolder, admission: Admission, *, locked: bool = False, trust_lock: bool = False
) -> SyncResult:
    """With `locked`, a stale lockfile is an error. `trust_lock` implies that, and installs pins unvetted."""
    result = Sync(project.required(), admission, locked=locked, trust_lock=trust_lock).run()
    if not trust_lock and (bound := project.settings().offers):
        copies = OfferCopies(project.installs())
        has_packages = any((copies.path(pin.digest) / REQUIREMENTS).exists() for pin in result.offers.pins)
        if has_packages or len(result.offers.pins) < len(bound):
            from symbolon_registry.offers import syncing  # It loads all that evidence needs.

            result = syncing.with_packages(project, admission, syncing.pinned(project, admission, result))

    def blocked(editable: Editable) -> BlockedPin | None:
        try:
            editable.read() if trust_lock else vetted(project, admission, editable)
        except CancelledError:
            raise
        except SymbolonError as error:
            return BlockedPin(editable.alias, error)
        return None

    faulty = with_progress(project.resolver.observer, "Vetting", blocked, result.editable)
    return replace(result, blocked=[*result.blocked, *filter(None, faulty)])


def vetted(project: ProjectFolder, admission: Admission, editable: Editable) -> Candidate:
    """Read an editable contract and vet it, unless it has passed just as it is now."""
    return admission.runnable(project.resolver.located(editable.read(), project.copies()))
