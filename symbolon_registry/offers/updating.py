"""What `update` does for a contract that is bound to an offer. A move is tested as `add --use` would."""

from collections.abc import Sequence
from dataclasses import dataclass

from symbolon_registry.admission import Admission, Admitted
from symbolon_registry.artifacts.names import Alias
from symbolon_registry.engine.lazy import LazyEngine
from symbolon_registry.offers.choice import OfferChooser
from symbolon_registry.offers.trial import OfferTrial
from symbolon_registry.offers.used import UsedOffer
from symbolon_registry.project.folder import ProjectFolder
from symbolon_registry.project.lockfile import OfferPin
from symbolon_registry.resolve import Candidate
from symbolon_registry.support.errors import CancelledError, NotFoundError, SymbolonError
from symbolon_registry.support.hints import as_command
from symbolon_registry.support.parallel import with_progress


@dataclass(frozen=True)
class OfferUpdate:
    old: OfferPin
    """The offer that was pinned."""
    new: UsedOffer
    """The offer that it moves to, with its test."""


@dataclass(frozen=True)
class HeldPin:
    alias: Alias
    """The contract or the offer that stays pinned."""
    error: SymbolonError
    """Why no offer can follow, or how the one that would has failed."""


class OfferMoves:
    """Gathers, from many threads, what becomes of the pins of offers. A failure holds up only its own pin."""

    def __init__(self, project: ProjectFolder, admission: Admission, engine: LazyEngine) -> None:
        self._project = project
        self._admission = admission
        self._engine = engine
        self._pins = project.offer_pins()
        self._moves: list[OfferUpdate] = []
        self._held: list[HeldPin] = []

    @property
    def moves(self) -> list[OfferUpdate]:
        return sorted(self._moves, key=lambda each: each.old.contract.order())

    @property
    def held(self) -> list[HeldPin]:
        return sorted(self._held, key=lambda each: each.alias.order())

    def follow(self, alias: Alias, new: Admitted) -> bool:
        """Tell whether the contract `alias` may move to `new`: it has no offer, or one that moves with it."""
        if not (pin := self._pins.get(alias)):
            return True
        try:
            used = self._trial(new.candidate).in_place_of(pin.alias, pin, trusted=self._is_trusted(pin))
        except CancelledError:
            raise
        except SymbolonError as error:
            error.message = f"{alias} stays, since {pin.alias} was made for it alone, and {error.message}"
            if error.hint in (None, NotFoundError.hint):
                another = as_command("add", new.alias, "--use", "NAME")
                error.hint = f"choose another with {another}, or bind your own code with --impl"
            self._held.append(HeldPin(alias, error))
            return False
        self._moves.append(OfferUpdate(pin, used))
        return True

    def renew(self, contracts: Sequence[Alias]) -> None:
        """Move the offers of these contracts, which stay themselves, to the newest of their names."""
        pins = [self._pins[alias] for alias in contracts if alias in self._pins]
        with_progress(self._engine.observer, "Looking for newer offers", self._renew, pins)

    def _renew(self, pin: OfferPin) -> None:
        try:
            if used := self._successor(pin):
                self._moves.append(OfferUpdate(pin, used))
        except CancelledError:
            raise
        except SymbolonError as error:
            error.message = f"{pin.alias} stays, since {error.message}"
            self._held.append(HeldPin(pin.alias, error))

    def _successor(self, pin: OfferPin) -> UsedOffer | None:
        chooser = OfferChooser(
            self._project, pin.contract, pin.contract_digest, trusted=self._is_trusted(pin)
        )
        standing = chooser.standing_of(pin)
        if standing.successor:
            contract = self._admission.runnable(self._project.locate_published(pin.contract))
            return self._trial(contract).of(standing.successor)
        if standing.flaw:
            self._engine.observer.warn(
                f"{pin.alias} {standing.flaw}, and stays, since no other offer of its name can be used;"
                f" {as_command('impls', pin.contract)} lists the offers"
            )
        return None

    def _trial(self, contract: Candidate) -> OfferTrial:
        return OfferTrial(self._project, self._engine, contract)

    def _is_trusted(self, pin: OfferPin) -> bool:
        return self._project.settings().implementations[pin.contract].trusted
