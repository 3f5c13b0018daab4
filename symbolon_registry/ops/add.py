"""`add`: resolve, fetch and vet contracts, and then pin and install them."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import Any

from symbolon_registry.admission import Admission, Admitted
from symbolon_registry.artifacts.names import Alias, ContractId, Digest, Ref
from symbolon_registry.authoring.kinds import readable
from symbolon_registry.config.editing import adding_index
from symbolon_registry.config.indexes import Edit
from symbolon_registry.engine.grants import Access
from symbolon_registry.engine.implementation import Calling, check_positions, parse_implementation
from symbolon_registry.environments.interpreters import choose_python
from symbolon_registry.offers.used import UsedOffer, binding_of
from symbolon_registry.ops.index import warn_of_hidden_bundled
from symbolon_registry.ops.sync import vetted
from symbolon_registry.project import edits
from symbolon_registry.project.bindings import Binding
from symbolon_registry.project.consent import give_consent, grants_of
from symbolon_registry.project.editables import Editable
from symbolon_registry.project.folder import ProjectFolder
from symbolon_registry.project.index_urls import url_for_project
from symbolon_registry.project.logins import refuse_password, save_login, without_login
from symbolon_registry.project.sync import OBSTACLES, BlockedPin, Sync, SyncResult
from symbolon_registry.resolve import Pin, Resolution, Route, Source
from symbolon_registry.resolve.errors import RoutingError, WrongContractError
from symbolon_registry.resolve.resolver import read_contract
from symbolon_registry.resolve.routes import Routes
from symbolon_registry.support.errors import NotFoundError, UsageError
from symbolon_registry.support.hints import as_command
from symbolon_registry.support.parallel import with_progress


@dataclass(frozen=True, kw_only=True)
class AddResult(SyncResult):
    requires: dict[Alias, dict[str, list[str]]]
    """For each contract that was named, the lists of its manifest's `[requires]` that are not empty."""
    packages: dict[Alias, dict[str, str]]
    """For each of them that has any, the versions of the packages that it was vetted with."""
    used: list[UsedOffer] = field(default_factory=list)
    """The offers that were tested and pinned."""


def add(
    project: ProjectFolder,
    admission: Admission,
    refs: Sequence[Ref],
    *,
    index: str | None = None,
    implementation: str | None = None,
    keep: bool = False,
    digest: Digest | None = None,
    calling: Calling,
    access: Access,
    parts: Sequence[str] | None = None,
    use: str | None = None,
) -> AddResult:
    """Pin each contract in place of any other version of it, or with `keep` beside them.

    `index` is an index's name, URL or path. With a `digest`, a release that has any other is refused.
    `calling` and `access` are what the user typed for the binding, so to give them is to consent to it.
    `parts` are those of a document that the project relies on.
    `use` is the name of an offer, or `trusted`.
    """
    resolver, observer = project.resolver, project.resolver.observer
    for option, value in (
        ("--impl", implementation),
        ("--use", use),
        ("--digest", digest),
        ("--parts", parts),
    ):
        if value is not None and len(refs) != 1:
            raise UsageError(f"{option} goes with exactly one contract", hint="add them one at a time")
    if parts is not None and not parts:
        raise UsageError("--parts names no part", hint="give their names, as in --parts encode,frame")
    _check_use(project, use, implementation, [*calling.flags(), *access.flags()])
    binding = _asked_binding(implementation, calling, access, project.root)
    project.settings()  # A broken project file is reported before any index is asked.
    pins, copies = {pin.alias: pin for pin in project.pins()}, project.copies()
    route = _chosen_route(resolver.routes, index, refs[0]) if index else None
    resolutions = with_progress(observer, "Resolving", lambda ref: _resolve(project, ref, route, pins), refs)
    if digest:
        _require_digest(resolutions[0], digest)
    routes = {resolution.alias: resolution.route for resolution in resolutions}
    supplied: dict[Alias, Sequence[str]] = {}
    further_edits: list[Edit] = []
    before = resolver.routes  # A sync applies the edit more than once, and routes by its result in between.

    def edit(settings: Any) -> None:
        for alias, route in routes.items():
            _route_in(project, before, settings, alias, route)
            others = [old for old in edits.named(settings) if old.id == alias.id and old not in routes]
            for old in [] if keep else reversed(others):
                edits.replace_contract(settings, old, alias)
            edits.list_contract(settings, alias)
            edits.supply(settings, alias, supplied.get(alias, ()))
            if binding:
                edits.bind(settings, alias, binding)
            if parts:
                edits.use_parts(settings, alias, list(dict.fromkeys(parts)))
        for further_edit in further_edits:
            further_edit(settings)

    project.settings().edited(edit, project.cache)  # What would be refused need not be vetted first.
    admitted, blocked = _admit(project, admission, resolutions, copies)
    routes = {each.alias: routes[each.alias] for each in admitted}
    supplied |= {each.alias: admission.verdicts.packages.supplied_to(each.archive) for each in admitted}
    if parts and admitted[0].archive.kind.has_code:
        message = f"{admitted[0].alias} is an executable contract, which has no parts"
        raise UsageError(message, hint="leave out --parts; it is for a document")
    if binding and admitted[0].archive.kind.has_code:
        check_positions(Calling(binding.call), admitted[0].archive.files)
    if route:
        named = _named_at(project, route, admitted, parts)
        further_edits += (partial(_route_in, project, before, alias=alias, route=route) for alias in named)
    used = _tested_offers(project, admission, admitted, edit, use)
    further_edits += (binding_of(project, each) for each in used)
    chosen = {each.alias: each for each in admitted}
    changes = Sync(project, admission, edit, chosen, offers=[each.pin for each in used]).run()
    if binding and implementation:
        _keep_in_home(project, admitted[0].alias, binding, implementation)
    for alias in (alias for alias, route in routes.items() if route.url == resolver.routes.local.url):
        observer.warn(
            f"{alias} is pinned from the `local` index, which only this machine has;"
            " publish it to a shared index, or vendor it, before others sync"
        )
    core = resolver.routes.for_namespace("core")
    if before.for_namespace("core").is_bundled and not core.is_bundled:
        warn_of_hidden_bundled(observer, core.name)
    requires = {each.alias: readable(each.archive).about().requires for each in admitted}
    environments = {each.alias: each.report.get("environment") for each in admitted}
    packages = {alias: each["packages"] for alias, each in environments.items() if each}
    return AddResult(
        **vars(replace(changes, blocked=blocked)), requires=requires, packages=packages, used=used
    )


def _named_at(
    project: ProjectFolder, route: Route, admitted: Sequence[Admitted], parts: Sequence[str] | None
) -> list[Alias]:
    """List what these documents name at `route`, in namespaces that the project does not use yet."""
    if not (documents := [each.archive for each in admitted if not each.archive.kind.has_code]):
        return []
    from symbolon_registry.project.documents import found_only_at  # It loads the Markdown parser.

    in_use = {pin.alias.namespace for pin in project.pins()}
    named = found_only_at(project.resolver, route, documents, parts)
    return [alias for alias in named if alias.namespace not in in_use]


def _check_use(
    project: ProjectFolder,
    use: str | None,
    implementation: str | None,
    flags: Sequence[str],
) -> None:
    if use is None:
        return
    if implementation is not None:
        raise UsageError("--use and --impl do not go together", hint="a contract has one implementation")
    if flags:
        hint = "an offer is fetched code: it runs confined, as its own manifest says, and gets nothing more"
        raise UsageError(f"--use and {flags[0]} do not go together", hint=hint)
    from symbolon_registry.offers.adding import check_use

    check_use(project, use)


def _tested_offers(
    project: ProjectFolder,
    admission: Admission,
    admitted: Sequence[Admitted],
    edit: Edit,
    use: str | None,
) -> list[UsedOffer]:
    """Test the offers that the contracts will have once `edit` is made. Raises unless all of them pass."""
    planned, engine = project.settings().edited(edit, project.cache), admission.verdicts.engine
    if use is None and not planned.offers:
        return []
    from symbolon_registry.offers import adding  # It loads all that evidence needs.

    project.resolver.indexes.reroute(planned.indexes)  # The index that --index names may have the offer too.
    if use is None:
        return list(adding.inherited_offers(project, engine, admitted, planned))
    return [adding.named_offer(project, engine, admitted[0], use)]


def _admit(
    project: ProjectFolder, admission: Admission, resolutions: Sequence[Resolution], copies: Sequence[Source]
) -> tuple[list[Admitted], list[BlockedPin]]:
    """Admit those that can be vetted here, and list the others. Raises if there are only others."""

    def admit(resolution: Resolution) -> Admitted | BlockedPin:
        try:
            return admission.admit(project.resolver.locate_release(resolution, *copies), to_pin=True)
        except OBSTACLES as error:
            return BlockedPin(resolution.alias, error)

    outcomes = with_progress(project.resolver.observer, "Fetching and vetting", admit, resolutions)
    admitted = [each for each in outcomes if isinstance(each, Admitted)]
    blocked = [each for each in outcomes if isinstance(each, BlockedPin)]
    if blocked and not admitted:
        for each in blocked[1:]:
            project.resolver.observer.warn(each.error.message)
        raise blocked[0].error
    return admitted, blocked


def add_editable(
    project: ProjectFolder,
    admission: Admission,
    folders: Sequence[Path],
    *,
    implementation: str | None = None,
    keep: bool = False,
    calling: Calling,
    access: Access,
) -> AddResult:
    """Use each folder as it is, in place of any version of its contract, or with `keep` beside the others."""
    if implementation is not None and len(folders) != 1:
        raise UsageError("--impl goes with exactly one contract", hint="add them one at a time")
    binding = _asked_binding(implementation, calling, access, project.root)
    archives = {folder.resolve(): read_contract(folder) for folder in folders}
    drafts = {archive.identity.alias: folder for folder, archive in archives.items()}
    if len(drafts) < len(archives):
        raise UsageError("two of these folders hold the same version of one contract")

    supply = admission.verdicts.packages
    supplied = {alias: supply.supplied_to(archives[folder]) for alias, folder in drafts.items()}

    def edit(settings: Any) -> None:
        for alias, folder in drafts.items():
            others = [old for old in edits.named(settings) if old.id == alias.id and old not in drafts]
            for old in [] if keep else reversed(others):
                edits.replace_contract(settings, old, alias)
            edits.make_editable(settings, alias, Path(os.path.relpath(folder, project.root)).as_posix())
            edits.supply(settings, alias, supplied[alias])
            if binding:
                edits.bind(settings, alias, binding)

    project.settings().edited(edit, project.cache)  # What would be refused need not be vetted first.
    editables = [Editable(*each) for each in drafts.items()]
    with_progress(project.resolver.observer, "Vetting", partial(vetted, project, admission), editables)
    if binding and archives[editables[0].path].kind.has_code:
        check_positions(Calling(binding.call), archives[editables[0].path].files)
    changes = Sync(project, admission, edit).run()
    if binding and implementation:
        _keep_in_home(project, editables[0].alias, binding, implementation)
    requires = {each.identity.alias: readable(each).about().requires for each in archives.values()}
    return AddResult(**vars(changes), requires=requires, packages={})


def _asked_binding(
    implementation: str | None, calling: Calling, access: Access, root: Path
) -> Binding | None:
    if implementation is None and (flags := [*calling.flags(), *access.flags()]):
        raise UsageError(f"{flags[0]} goes with --impl", hint="name the implementation that it is for")
    return None if implementation is None else _binding(implementation, calling, access, root)


def _keep_in_home(project: ProjectFolder, alias: Alias, binding: Binding, typed: str) -> None:
    """Save what goes with a new binding and must not be committed: consent, and a service's password."""
    give_consent(project, alias, grants_of(binding, project.root))
    save_login(project, typed)


def _chosen_route(routes: Routes, index: str, ref: Ref) -> Route:
    """Find the index that `--index` means. A new one is named after the namespace, if that is free."""
    route = routes.find(index)
    if route.source != "argument":
        return route
    wanted = [ref.namespace] if isinstance(ref, Alias | ContractId) else []
    names = chain(wanted, ["team"], (f"team-{number}" for number in count(2)))
    taken = {each.name for each in routes.all}
    return replace(route, name=next(name for name in names if name not in taken))


def _require_digest(resolution: Resolution, digest: Digest) -> None:
    if resolution.digest != digest:
        raise WrongContractError(
            f"the index `{resolution.route.name}` binds {resolution.alias} to {resolution.digest},"
            f" not to {digest}",
            hint="nothing was added; if it is another index's contract, give that one's URL with --index",
        )


def _resolve(project: ProjectFolder, ref: Ref, route: Route | None, pins: Mapping[Alias, Pin]) -> Resolution:
    if isinstance(ref, Alias | ContractId):
        resolution = project.resolver.releases.resolve(ref, route)
        # Only for an id: to name a lower version is to ask for it.
        for pin in (each for each in pins.values() if each.alias.id == ref):
            if pin.index == resolution.route.name and pin.alias.version > resolution.alias.version:
                project.resolver.releases.require_listed(pin.alias, resolution.route)
    else:
        resolution = _published_as(project, ref, route)
    resolution.require_same_digest(pins.get(resolution.alias))
    resolution.require_not_yanked()
    return resolution


def _published_as(project: ProjectFolder, ref: Ref, route: Route | None) -> Resolution:
    """Find the release that a folder or a digest is. Only a release is pinned, since others must get it."""
    located = project.resolver.locate(ref, project.pins(), *project.copies())
    try:
        resolution = project.resolver.releases.resolve(located.alias, route)
    except NotFoundError as error:
        verb = "publish" if isinstance(ref, Path) else "push"
        target = ["--index", route.address if route.source == "argument" else route.name] if route else []
        draft = (
            f", or use it as it is with {as_command('add', '--editable', ref)}"
            if isinstance(ref, Path)
            else ""
        )
        raise NotFoundError(
            error.message, hint=f"run {as_command(verb, ref, *target)} first{draft}"
        ) from None
    if resolution.digest != located.archive.digest:
        raise WrongContractError(
            f"{ref} is {located.archive.digest}, but the index `{resolution.route.name}`"
            f" binds {located.alias} to {resolution.digest}",
            hint=f"add {located.alias} to get that one, or publish this one as a new version",
        )
    return resolution


def _route_in(project: ProjectFolder, routes: Routes, settings: Any, alias: Alias, route: Route) -> None:
    """Edit the project file to say where `alias` resolves, so that it does so for everyone."""
    usual = routes.for_namespace(alias.namespace)
    is_usual = usual.name == route.name
    is_claimed = usual.source != "built-in" and alias.namespace in usual.namespaces
    if not is_usual and (route.source == "built-in" or is_claimed):
        raise RoutingError(
            f"`{alias.namespace}` resolves at the index `{usual.name}`, not at {route.address}"
        )
    if table := settings.get("indexes", {}).get(route.name):
        if not {alias.namespace, "*" if is_usual else ""} & set(table.get("namespaces", [route.name])):
            adding_index(route.name, table["url"], [alias.namespace])(settings)
    elif route.source != "built-in":
        served = [name for name in route.namespaces if routes.for_namespace(name).name == route.name]
        namespaces = served if is_usual else [*served, alias.namespace]
        url = url_for_project(route.url, project.root, project.resolver.observer)
        adding_index(route.name, url, namespaces, next(iter(route.demands), None))(settings)


def _binding(spec: str, calling: Calling, access: Access, root: Path) -> Binding:
    """Rewrite an IMPL for the project file, whose paths start at the project and not the working folder."""

    def rebased(word: str) -> str:
        if not os.path.exists(word) or not Path(word).resolve().is_relative_to(root):
            return word
        return Path(os.path.relpath(word, root)).as_posix()

    is_in_file = re.search(r"\.(py|[mc]?[jt]s):", spec)
    file, colon, function = spec.rpartition(":") if is_in_file else (spec, "", "")
    # With --project, a path that is not here may be meant from there.
    implementation = parse_implementation(spec, Path.cwd() if os.path.exists(file) else root, calling.call)
    implementation.called_with(calling)
    words = [rebased(word) for word in implementation.command]
    one_word = without_login(f"{rebased(file)}{colon}{function}")
    refuse_password(words or [one_word])
    return Binding(
        words if len(words) > 1 else one_word,
        calling.call,
        dict(calling.raises),
        access.python and _python_for_project(access.python, root),
        access.allow_network,
        [_path_for_project(path, root) for path in access.allow_read],
        list(access.pass_env),
    )


def _python_for_project(typed: str, root: Path) -> str:
    """Keep a name as it is, unless a version manager's script is behind it, which a binding cannot run."""
    python = choose_python(typed, root)
    if os.path.isdir(typed):
        return _path_for_project(Path(typed), root)
    return (
        typed
        if os.sep not in typed and shutil.which(typed) == str(python)
        else _path_for_project(python, root)
    )


def _path_for_project(path: Path, root: Path) -> str:
    whole = Path(os.path.abspath(path))
    is_near = whole.is_relative_to(root) or not path.is_absolute()
    return Path(os.path.relpath(whole, root) if is_near else whole).as_posix()
