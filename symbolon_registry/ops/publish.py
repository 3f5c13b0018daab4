"""`publish`, `push` and `yank`. Every release is checked, as far as it can be, before any is written."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal

from symbolon_registry.admission import Admission, Admitted
from symbolon_registry.artifacts.archive import Archive
from symbolon_registry.artifacts.names import Alias, ContractId, Digest, KeyId, Ref
from symbolon_registry.authoring.leftovers import leftovers_in
from symbolon_registry.config.home import Home
from symbolon_registry.contract.layout import REFERENCE
from symbolon_registry.engine.report import Strength
from symbolon_registry.engine.strength import strength_in, with_strength
from symbolon_registry.evidence.keys import PrivateKey
from symbolon_registry.evidence.releases import good_signatures, sign_release
from symbolon_registry.index.errors import ConcealedError, NoIndexError, OfflineError, VersionTakenError
from symbolon_registry.index.protocol import Publication
from symbolon_registry.index.records import YANK_REASON, Release, Signature, is_yank_reason
from symbolon_registry.ops.usage import in_words, known_users_of
from symbolon_registry.ops.validate import contracts_under, vet_folder
from symbolon_registry.project.folder import ProjectFolder
from symbolon_registry.project.leaks import refuse_secrets_in_folder, refuse_secrets_in_store
from symbolon_registry.resolve import Candidate, Indexes, Located, Pin, Resolver, Route, Source
from symbolon_registry.resolve.errors import PrivateAncestorError
from symbolon_registry.resolve.keyring import Keyring
from symbolon_registry.resolve.sources import among
from symbolon_registry.store.store import Origin
from symbolon_registry.support.errors import CancelledError, NotFoundError, SymbolonError, UsageError
from symbolon_registry.support.files import refuse_broken_link
from symbolon_registry.support.parallel import with_progress
from symbolon_registry.support.strict_json import NOT_IN_JSON


@dataclass
class ReleaseOutcome:
    """What became of one contract. `source` is the folder or the REF that named it."""

    source: str
    """The folder or the REF that named it."""
    status: Literal["published", "unchanged", "would_publish", "refused", "skipped"] = "skipped"
    """`unchanged`: the index has it already. `would_publish`: a dry run. `skipped`: it was not sent, since
    another was refused."""
    alias: Alias | None = None
    """What its manifest calls it. None if that cannot be read."""
    digest: Digest | None = None
    """Its digest. None if its files cannot be made into an archive."""
    index: str | None = None
    """The index that it goes to: its name, or else its URL or path. None if it was refused before that."""
    signers: list[KeyId] = field(default_factory=list)
    """The keys that signed the release."""
    strength: Strength | None = None
    """What `harden` found, which goes with the report. None if it is not measured."""
    can_harden: bool = field(default=False, metadata=NOT_IN_JSON)
    """`source` is a folder with a reference."""
    error: SymbolonError | None = None
    """Why it was refused, or why not all of its offers were copied."""
    offers: list[Alias] = field(default_factory=list)
    """With `push --with-offers`, the offers that were copied or brought up to date."""
    breaks: dict[Alias, list[str]] = field(default_factory=dict)
    """The earlier versions in use from which this is a breaking change, or may be, each with its users."""

    def refuse(self, error: SymbolonError) -> None:
        self.status, self.error = "refused", error


@dataclass(frozen=True)
class PublishResult:
    releases: list[ReleaseOutcome]
    """One for each contract."""

    @property
    def error(self) -> SymbolonError | None:
        return next((each.error for each in self.releases if each.error), None)


@dataclass(frozen=True)
class YankResult:
    alias: Alias
    """The release, or with `--for` the offer."""
    index: str
    """The index: its name, or else its URL or path."""
    yanked: str | None
    """The reason that was recorded. None after `--undo`."""
    users: list[str] = field(default_factory=list)
    """Who has reported that they pin this release."""


@dataclass(frozen=True)
class _PendingRelease:
    outcome: ReleaseOutcome
    admitted: Admitted
    route: Route
    signatures: Sequence[Signature]
    yanked: str | None = None
    leftovers: Sequence[str] = ()
    """What its author should hear of while the release is still new."""
    is_shared: bool = False
    """It is a copy of a release at an index other than `local`, so it has left its author's machine."""


def publish(
    resolver: Resolver,
    admission: Admission,
    home: Home,
    roots: Sequence[Path],
    index: str | None,
    *,
    dry_run: bool,
    with_ancestors: bool,
    allowed_secrets: Sequence[Path] = (),
) -> PublishResult:
    """Vet the contracts under `roots` and release them, signed if the user has a key."""
    publisher = _Publisher(
        resolver, admission, index, allowed_secrets, dry_run=dry_run, with_ancestors=with_ancestors
    )
    return publisher.publish(roots, home.key_file)


def push(
    project: ProjectFolder,
    admission: Admission,
    refs: Sequence[Ref],
    index: str | None,
    with_ancestors: bool,
    *,
    with_offers: bool = False,
    allowed_secrets: Sequence[Path] = (),
) -> PublishResult:
    """Copy releases to an index, with the signatures and the yank that each has at its own."""
    publisher = _Publisher(
        project.resolver, admission, index, allowed_secrets, dry_run=False, with_ancestors=with_ancestors
    )
    result = publisher.push(refs, project.pins(), project.copies())
    return publisher.push_offers() if with_offers else result


def yank(indexes: Indexes, alias: Alias, reason: str | None, index: str | None) -> YankResult:
    """Withdraw a version from new use, or with no reason restore it."""
    require_yank_reason(reason)
    route = indexes.routes.find(index) if index else indexes.routes.for_namespace(alias.namespace)
    indexes.open(route).yank(alias, reason)
    users = known_users_of(indexes, route, alias.id).get(alias.version, [])
    return YankResult(alias, route.name, reason, users)


def require_yank_reason(reason: str | None) -> None:
    if reason is not None and not is_yank_reason(reason):
        raise UsageError(f"the reason must be {YANK_REASON}", hint="say briefly why it is withdrawn")


class _Publisher:
    """One `publish` or `push`. After a refusal nothing more is written."""

    def __init__(
        self,
        resolver: Resolver,
        admission: Admission,
        index: str | None,
        allowed_secrets: Sequence[Path],
        *,
        dry_run: bool,
        with_ancestors: bool,
    ) -> None:
        self._resolver = resolver
        self._indexes = resolver.indexes
        self._observer = resolver.observer
        self._admission = admission
        self._target = resolver.routes.find(index) if index else None
        self._allowed_secrets = allowed_secrets
        self._dry_run = dry_run
        self._with_ancestors = with_ancestors
        self._queue: list[_PendingRelease] = []
        self._result = PublishResult([])

    def publish(self, roots: Sequence[Path], key_file: Path) -> PublishResult:
        folders = contracts_under(roots)
        refuse_broken_link(key_file)
        key = PrivateKey.read(key_file) if key_file.exists() else None
        if self._target:
            self._indexes.open(self._target).require_writable()
        vet = partial(vet_folder, self._admission.verdicts, fresh=False)
        results = with_progress(self._observer, "Vetting", vet, folders)
        archives = {result.path: Archive.from_folder(result.path) for result in results if result.report.ok}
        beside = among(archives.values())
        for result in results:
            outcome = ReleaseOutcome(str(result.path), alias=result.report.alias, digest=result.report.digest)
            self._result.releases.append(outcome)
            for warning in result.report.warnings:
                self._observer.warn(f"{outcome.alias or result.path}: {warning}")
            try:
                if error := result.error:
                    raise error
                self._queue_folder(
                    outcome, Candidate(archives[result.path], own=True, folder=result.path), beside, key
                )
            except SymbolonError as error:
                outcome.refuse(error)
        self._send()
        for pending in self._queue:
            if pending.outcome.status in ("published", "would_publish"):
                self._name_broken_users(pending)
        return self._result

    def _name_broken_users(self, pending: _PendingRelease) -> None:
        """Compare a new release with each earlier version that is in use, as `diff` does."""
        new = pending.admitted.alias
        for version, users in known_users_of(self._indexes, pending.route, new.id).items():
            if version < new.version and (effect := self._effect_on(new.id.at(version), pending)):
                pending.outcome.breaks[old := new.id.at(version)] = users
                self._observer.warn(f"{new} {effect} {old}, which is used by {in_words(users)}")

    def _effect_on(self, old: Alias, pending: _PendingRelease) -> str | None:
        from symbolon_registry.ops.diff import compare

        try:
            located = self._resolver.locate_release(self._resolver.releases.resolve(old, pending.route))
            engine = self._admission.verdicts.engine
            diff = compare(engine, self._admission.runnable(located), pending.admitted.candidate)
        except CancelledError:
            raise
        except SymbolonError as error:
            return f"could not be compared ({error.message}) with"
        if "breaking" in (diff.callers, diff.implementers):
            return "is a breaking change from"
        return "may be a breaking change from" if diff.error else None

    def push(self, refs: Sequence[Ref], pins: Sequence[Pin], copies: Sequence[Source]) -> PublishResult:
        for ref in refs:
            located = self._locate(ref, pins, copies)
            admitted, release = self._admission.admit(located), self._release_of(located)
            outcome = ReleaseOutcome(str(ref), alias=admitted.alias, digest=admitted.archive.digest)
            self._result.releases.append(outcome)
            outcome.strength = self._strength_of(located, release)
            signatures, yanked = (release.signatures, release.yanked) if release else ([], None)
            is_shared = release is not None and located.route != self._resolver.routes.local
            route = self._route(admitted.alias)
            self._queue.append(
                _PendingRelease(outcome, admitted, route, signatures, yanked, is_shared=is_shared)
            )
        return self._send()

    def push_offers(self) -> PublishResult:
        """Copy the offers for the releases that were pushed."""
        from symbolon_registry.offers.copying import copy_offers

        for pending in self._queue:
            if self._result.error:
                break
            try:
                with self._observer.task(f"Copying the offers for {pending.admitted.alias}"):
                    for alias in copy_offers(
                        self._resolver, pending.admitted.archive, pending.route, self._allowed_secrets
                    ):
                        pending.outcome.offers.append(alias)
            except SymbolonError as error:
                pending.outcome.error = error
        return self._result

    def _route(self, alias: Alias) -> Route:
        return self._target or self._resolver.routes.for_namespace(alias.namespace)

    def _goes_to_its_own_index(self, name: Alias | ContractId) -> bool:
        return self._target in (None, self._resolver.routes.for_namespace(name.namespace))

    def _queue_folder(
        self, outcome: ReleaseOutcome, own: Candidate, beside: Source, key: PrivateKey | None
    ) -> None:
        archive, alias = own.archive, own.archive.identity.alias
        route = self._route(alias)
        self._indexes.open(route).require_writable()

        def at_target(digest: Digest) -> Candidate | None:
            with suppress(NoIndexError):
                return self._indexes.source(route, alias.id)(digest)
            return None

        admitted = self._admission.admit_archive(own, alias, beside, at_target, dry_run=True)
        signatures = [sign_release(key, alias, archive.digest)] if key else []
        outcome.strength = self._admission.verdicts.strength(archive)
        outcome.can_harden = REFERENCE in archive.files
        leftovers = list(leftovers_in(archive))
        self._queue.append(_PendingRelease(outcome, admitted, route, signatures, leftovers=leftovers))

    def _locate(self, ref: Ref, pins: Sequence[Pin], copies: Sequence[Source]) -> Located:
        try:
            return self._resolver.locate(ref, pins, *copies)
        except NotFoundError as error:
            # Look in `local`: it may have been published there before its namespace was given an index.
            with suppress(NotFoundError):
                # An index that is missing may only be away, unless this push is about to make it.
                if isinstance(ref, Alias | ContractId) and (
                    not isinstance(error, NoIndexError) or self._goes_to_its_own_index(ref)
                ):
                    local = self._resolver.releases.resolve(ref, self._resolver.routes.local)
                    self._observer.warn(f"{local.alias} is taken from the `local` index")
                    return self._resolver.locate_release(local)
            raise error from None

    def _release_of(self, located: Located) -> Release | None:
        """Fetch the contract's record at its own index, so that its signatures and yank can be copied.

        Raises if that index cannot say: a copy without its yank would put a withdrawn version back in use.
        """
        if not located.resolution and self._goes_to_its_own_index(located.alias):
            return None  # What that index knows of it is there already.
        try:
            resolution = located.resolution or self._resolver.releases.resolve(located.alias)
        except NoIndexError:
            raise
        except NotFoundError:
            return None
        except OfflineError:
            resolution = None
        if not (resolution and resolution.release):
            cause = "--offline forbids asking its index"
            self._observer.warn(f"{located.alias} goes without any signatures or yank: {cause}")
            return None
        return resolution.release if resolution.digest == located.archive.digest else None

    def _strength_of(self, located: Located, release: Release | None) -> Strength | None:
        """What was measured here, or else what the contract's own index reports."""
        strength, digest = self._admission.verdicts.strength(located.archive), located.archive.digest
        if release and not strength:
            with suppress(SymbolonError):
                return strength_in(self._indexes.open(located.route).report(digest, located.alias.id))
        return strength

    def _send(self) -> PublishResult:
        # Parents first, so that one which is published too is no unpublished ancestor.
        queue = sorted(self._queue, key=lambda pending: len(pending.admitted.ancestors))
        batch = {(each.route, each.admitted.alias): each.admitted.archive.digest for each in queue}
        in_batch = {(route, digest) for (route, _), digest in batch.items()}

        def preflight(pending: _PendingRelease) -> bool:
            try:
                if batch[pending.route, pending.admitted.alias] != pending.admitted.archive.digest:
                    hint = "give each its own version"
                    raise UsageError(f"two different contracts are both {pending.admitted.alias}", hint=hint)
                return self._preflight(pending, in_batch)
            except SymbolonError as error:
                pending.outcome.refuse(error)
                return False

        is_new = with_progress(self._observer, "Checking the index", preflight, queue)
        with self._observer.task("Publishing", len(queue)) as advance:
            for pending, new in zip(queue, is_new, strict=True):
                if self._result.error:
                    break
                try:
                    if self._dry_run:
                        pending.outcome.status = "would_publish" if new else "unchanged"
                    else:
                        written = self._deliver(pending)
                        pending.outcome.status = "published" if written and new else "unchanged"
                except SymbolonError as error:
                    pending.outcome.refuse(error)
                advance(1)
        return self._result

    def _preflight(self, pending: _PendingRelease, in_batch: set[tuple[Route, Digest]]) -> bool:
        """Raise if the index would refuse the release, or it would expose an ancestor. True if it is new."""
        route, alias, digest = pending.route, pending.admitted.alias, pending.admitted.archive.digest
        index, bound = self._indexes.open(route), None
        pending.outcome.index = route.name
        index.require_writable()
        # A registry may tell only a writer that a repository is missing, and the write looks again.
        with suppress(NoIndexError, *(() if self._dry_run else (ConcealedError,))):
            bound = (releases := index.releases(alias.id)) and releases.get(alias.version)
        if bound and bound.digest != digest:
            is_usual = self._goes_to_its_own_index(alias)
            raise VersionTakenError(
                alias, index.url, published=bound.digest, offered=digest, resolves_here=is_usual
            )
        ancestors = (each.archive for each in pending.admitted.ancestors)
        unsent = [archive for archive in ancestors if (route, archive.digest) not in in_batch]
        exposed = self._indexes.lacking(route, alias.id, unsent)
        if exposed and not self._with_ancestors:
            private = [f"{archive.identity.alias} ({archive.digest.short})" for archive in exposed]
            message = f"{alias} would also publish ancestors that `{route.name}` lacks: {', '.join(private)}"
            raise PrivateAncestorError(message, ancestors=private)
        if not (bound or pending.is_shared):
            self._refuse_secrets(pending.admitted.candidate, exposed)
        signatures = [*pending.signatures, *(bound.signatures if bound else ())]
        pending.outcome.signers = list(good_signatures(alias, digest, signatures))
        self._check_keys_and_memory(pending)
        for leftover in () if bound else pending.leftovers:
            self._observer.warn(f"{alias}: {leftover}; a release can never change")
        return not bound

    def _refuse_secrets(self, contract: Candidate, ancestors: Sequence[Archive]) -> None:
        store, allowed = self._resolver.store, self._allowed_secrets
        if contract.folder:
            refuse_secrets_in_folder(contract.archive, contract.folder, allowed)
        else:
            refuse_secrets_in_store(store, contract.archive, contract.archive.identity.alias, allowed)
        for archive in ancestors:
            refuse_secrets_in_store(store, archive, f"the ancestor {archive.identity.alias}", allowed)

    def _check_keys_and_memory(self, pending: _PendingRelease) -> None:
        """Warn if readers will refuse the release. Raise if it would take the number of one that was lost."""
        route, alias, warn = pending.route, pending.admitted.alias, self._observer.warn
        if not Keyring(self._indexes, route).would_accept(pending.outcome.signers):
            warn(f"{alias} is not signed by a key in force at `{route.name}`, so `add` will refuse it")
        known = self._resolver.releases.memory.recall(route.url, alias)
        if known and known != (digest := pending.admitted.archive.digest):
            # An index that lacks the old archive too was started afresh, and its numbers are free.
            if (index := self._indexes.open(route)).has_archive(known, alias.id):
                raise VersionTakenError(
                    alias, index.url, published=known, offered=digest, resolves_here=False
                )
            warn(f"`{route.name}` once bound {alias} to {known}; whoever knew that will refuse this one")

    def _deliver(self, pending: _PendingRelease) -> bool:
        """Admit the contract and write the release. True if the index did not have it yet."""
        route, alias = pending.route, pending.admitted.alias
        ancestors = [ancestor.archive for ancestor in pending.admitted.ancestors]
        admitted = self._admission.admit_archive(pending.admitted.candidate, alias, among(ancestors))
        signatures = list(good_signatures(alias, admitted.archive.digest, pending.signatures).values())
        index = self._indexes.open(route)
        report = with_strength(admitted.report, pending.outcome.strength)
        is_new = index.publish(Publication(admitted.archive, ancestors, report, signatures))
        if pending.yanked is not None:
            self._observer.warn(f"{alias} is yanked, and so is its copy at `{route.name}`")
            index.yank(alias, pending.yanked)
        for archive in (admitted.archive, *ancestors):
            self._resolver.store.keep(archive, Origin(route.url, alias.id))
        self._resolver.releases.remember(route, alias, admitted.archive.digest)
        return is_new
