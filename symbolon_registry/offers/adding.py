"""The offers that an `add` tests: the one that it names, or those bound to versions that it replaces."""

from collections.abc import Iterator, Sequence

from symbolon_registry.admission import Admitted
from symbolon_registry.artifacts.names import InvalidNameError, parse_name
from symbolon_registry.engine.lazy import LazyEngine
from symbolon_registry.offers.choice import policy_of
from symbolon_registry.offers.trial import OfferTrial
from symbolon_registry.offers.used import UsedOffer
from symbolon_registry.project.folder import ProjectFolder
from symbolon_registry.project.settings import ProjectSettings
from symbolon_registry.support.errors import NotFoundError
from symbolon_registry.support.hints import as_command

TRUSTED = "trusted"


def check_use(project: ProjectFolder, use: str) -> None:
    """Raise at once if `--use` cannot work, whatever the indexes hold."""
    if use == TRUSTED:
        policy_of(project, required=True)
        return
    try:
        parse_name(use)
    except InvalidNameError:
        hint = "--use takes NAMESPACE/NAME, NAMESPACE/NAME@N or `trusted`; --impl takes code of your own"
        raise InvalidNameError(f"{use!r:.100} is not the name of an offer", hint=hint) from None


def named_offer(project: ProjectFolder, engine: LazyEngine, contract: Admitted, use: str) -> UsedOffer:
    trial = OfferTrial(project, engine, contract.candidate)
    return trial.of_best() if use == TRUSTED else trial.of_named(parse_name(use))


def inherited_offers(
    project: ProjectFolder, engine: LazyEngine, contracts: Sequence[Admitted], planned: ProjectSettings
) -> Iterator[UsedOffer]:
    """Find an offer for each contract that has none pinned, and that the `planned` file binds to one."""
    pins, before = project.offer_pins(), project.settings().offers
    for contract in (each for each in contracts if each.alias in planned.offers):
        alias, trusted = planned.offers[contract.alias], planned.implementations[contract.alias].trusted
        own = pins.get(contract.alias)
        if own and own.contract_digest == contract.archive.digest:
            continue
        trial = OfferTrial(project, engine, contract.candidate)
        if not own and contract.alias in before:
            yield trial.of_named(alias, trusted=trusted)
            continue
        others = (pin for pin in pins.values() if (pin.contract.id, pin.alias) == (contract.alias.id, alias))
        try:
            yield trial.in_place_of(alias, own or next(others, None), trusted=trusted)
        except NotFoundError as error:
            use = as_command("add", contract.alias, "--use", "NAME")
            raise NotFoundError(
                f"this project uses {alias}, which was made for another version, and {error.message}",
                hint=f"choose another with {use}, bind your own code with --impl, or pin both with --keep",
            ) from None
