"""Chooses among the offers for a contract: by name, by the project's policy, or to follow a pin.

No code runs here, and a choice is no pin: `offers/trial.py` tests it first.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from symbolon_registry.artifacts.names import Alias, ContractId, Digest
from symbolon_registry.evidence.policy import NotEstablishedError, Policy
from symbolon_registry.evidence.policy_file import read_policy
from symbolon_registry.offers.judging import JudgedOffer, judge_offers
from symbolon_registry.project.folder import ProjectFolder
from symbolon_registry.project.lockfile import OfferPin
from symbolon_registry.project.offer_archives import route_of
from symbolon_registry.resolve import Route
from symbolon_registry.resolve.errors import LostReleaseError, UnsignedError
from symbolon_registry.resolve.offers import FoundOffer, OfferFinder
from symbolon_registry.support.errors import NotFoundError
from symbolon_registry.support.hints import as_command
from symbolon_registry.support.text import plural

REFUTING = ("REFUTED", "CONFLICT")
"""The verdicts by which a trusted key has seen an offer fail."""
_MOST_NAMED = 3


@dataclass(frozen=True)
class OfferChoice:
    judged: JudgedOffer
    trusted: bool
    """Whatever follows it must be established by the policy too."""
    reason: str


@dataclass(frozen=True)
class PinStanding:
    """What an index says today of a pinned offer."""

    pinned: JudgedOffer
    flaw: str | None
    """Why it would not be taken today, in words that follow its name."""
    successor: OfferChoice | None


def policy_of(project: ProjectFolder, *, required: bool) -> Policy | None:
    """Read the project's policy, if it names one."""
    if path := project.settings().policy:
        if not path.is_file():
            hint = f"write it, or correct `policy` in {project.path.name}"
            raise NotFoundError(f"the project's policy {path} does not exist", hint=hint)
        return read_policy(path)
    if required:
        table = " under [tool.symbolon]" if project.path.name == "pyproject.toml" else ""
        raise NotFoundError(
            "this project has no policy to say which offers are trusted",
            hint=f'list the keys that you trust in policy.toml, and set `policy = "policy.toml"`{table}'
            f" in {project.path.name}",
        )
    return None


class OfferChooser:
    """Chooses for the contract that has this `alias` and `digest`. With `trusted`, only a FACT will do."""

    def __init__(self, project: ProjectFolder, alias: Alias, digest: Digest, *, trusted: bool) -> None:
        self._project = project
        self._resolver = project.resolver
        self._finder = OfferFinder(project.resolver.indexes, alias, digest)
        self._policy = policy_of(project, required=trusted)
        self._trusted = trusted
        self._alias = alias
        self._impls = as_command("impls", alias)

    def named(self, name: Alias | ContractId) -> OfferChoice:
        found = self._finder.find(name)
        if not isinstance(name, Alias):
            self._refuse_fallback(found)
        found.require_not_yanked()
        found.require_signed()
        (judged,) = self._judged([found])
        if self._trusted and judged.verdict != "FACT":
            raise NotEstablishedError(
                f"the policy does not establish {judged.offer}: {_verdict_on(judged)}",
                hint=f"{self._impls} shows the evidence",
            )
        reason = "it was named" if isinstance(name, Alias) else "it is the newest of its name"
        return OfferChoice(judged, self._trusted, reason)

    def best(self) -> OfferChoice:
        """Take the most sources that compared it with the reference, then the most sources of any kind.

        Among equals, take the first name in the alphabet, at its highest number.
        """
        offers = self._judged(self._finder.everywhere_or_fail())
        if not offers:
            hint = "`symbolon index list` shows which were asked"
            raise NotFoundError(f"none of your indexes has an offer for {self._alias}", hint=hint)
        if not (fit := sorted((each for each in offers if not self._flaw(each)), key=_rank)):
            raise NotEstablishedError(
                f"the policy establishes no offer for {self._alias}: {self._flaws(offers)}",
                hint=f"{self._impls} shows the evidence",
            )
        self._refuse_fallback(fit[0].found)
        return OfferChoice(fit[0], True, _why_first(fit))

    def in_place_of(self, name: ContractId, route: Route | None) -> OfferChoice:
        """Take the newest fit offer of a name that was used for another version of the contract."""
        route = route or self._finder.find(name).route
        offers = self._judged([each for each in self._finder.at(route) if each.offer.name == name])
        if not (fit := [each for each in offers if not self._flaw(each)]):
            cause = self._flaws(offers) if offers else f"the index `{route.name}` has none of that name"
            raise NotFoundError(f"no offer {name} can be used for {self._alias}: {cause}")
        return OfferChoice(fit[-1], self._trusted, f"it is the newest of its name for {self._alias}")

    def standing_of(self, pin: OfferPin) -> PinStanding:
        """Judge a pin, and find its name's newest fit offer: after a yank or a refutation, even an older."""
        warn = self._resolver.observer.warn
        listed = self._finder.at(route_of(self._resolver, pin))
        named = {each.offer.version: each for each in listed if each.offer.name == pin.alias.id}
        if not (own := named.pop(pin.alias.version, None)):
            message = f"the index `{pin.index}` no longer has the offer {pin.alias} for {pin.contract}"
            raise NotFoundError(message, hint="ask its owner why")
        if own.offer.digest != pin.digest:
            warn(f"`{pin.index}` now binds {pin.alias} to {own.offer.digest}, not to {pin.digest}")
            own = replace(own, offer=own.offer.model_copy(update={"digest": pin.digest}))
        (pinned,) = self._judged([own])
        oldest = 0 if pinned.yanked is not None or pinned.verdict in REFUTING else pin.alias.version
        successor, passed_over = None, []
        for version in sorted((each for each in named if each > oldest), reverse=True):
            (other,) = self._judged([named[version]])
            if not self._flaw(other):
                successor = OfferChoice(other, self._trusted, "it is the newest of its name that can be used")
                break
            if version > pin.alias.version and other.yanked is None:
                passed_over.append(other)
        if passed_over:
            warn(f"what is newer than {pin.alias} is passed over: {self._flaws(passed_over)}")
        return PinStanding(pinned, self._flaw(pinned), successor)

    def _refuse_fallback(self, found: FoundOffer) -> None:
        """Raise if `found` is the newest of its name only because the index has lost the pinned one."""
        pin = self._project.offer_pins().get(self._alias)
        is_step_back = pin and pin.alias.id == found.offer.name and pin.alias.version > found.offer.version
        if pin and is_step_back and all(each.alias != pin.alias for each in found.held_by.listed()):
            raise LostReleaseError(pin.alias, found.route.name)

    def _judged(self, offers: list[FoundOffer]) -> list[JudgedOffer]:
        return judge_offers(self._resolver.indexes, offers, self._policy, most_unknown=0)

    def _flaw(self, judged: JudgedOffer) -> str | None:
        """Say why an offer is not taken unless it is named."""
        if judged.yanked is not None:
            return "is yanked"
        try:
            judged.found.require_signed()
        except UnsignedError:
            return f"is not signed as the `keys` of `{judged.index}` demand"
        is_unread = self._policy and not judged.receipt  # It may hold a refutation.
        if judged.verdict in REFUTING or is_unread or (self._trusted and judged.verdict != "FACT"):
            return f"is {_verdict_on(judged)}"
        return None

    def _flaws(self, offers: Sequence[JudgedOffer]) -> str:
        more = [f"and {len(offers) - _MOST_NAMED:,} more"] if len(offers) > _MOST_NAMED else []
        return "; ".join([*(f"{each.offer} {self._flaw(each)}" for each in offers[:_MOST_NAMED]), *more])


def _verdict_on(judged: JudgedOffer) -> str:
    return f"{judged.verdict} ({judged.reason})"


def _sources(judged: JudgedOffer) -> int:
    return len(judged.receipt.sources) if judged.receipt else 0


def _comparing_sources(judged: JudgedOffer) -> int:
    return judged.receipt.comparing_sources if judged.receipt else 0


def _rank(judged: JudgedOffer) -> tuple[int, int, str, int, str]:
    return (
        -_comparing_sources(judged),
        -_sources(judged),
        judged.offer.id,
        -judged.offer.version,
        judged.index,
    )


def _why_first(ranked: Sequence[JudgedOffer]) -> str:
    first, *others = ranked
    seen = f"{plural(_sources(first), 'trusted independent source')} saw it pass, and none saw it fail"
    if not others:
        return f"it is the only offer that the policy establishes: {seen}"
    if _sources(first) > max(map(_sources, others)):
        merit = "the most sources"
    elif _comparing_sources(first) > _comparing_sources(others[0]):
        merit = "the most sources that compared it with the reference"
    elif _sources(first) > _sources(others[0]):
        merit = f"more sources than {others[0].offer}, and as many that compared it with the reference"
    elif first.offer.id == others[0].offer.id:
        merit = f"as many sources as {others[0].offer}, and is newer"
    else:
        merit = f"as many sources as {others[0].offer}, and comes first by name"
    return f"of the {len(ranked):,} offers that the policy establishes, it has {merit}: {seen}"
