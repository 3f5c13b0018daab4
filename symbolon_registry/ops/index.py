"""`index add`, `list` and `remove`, and the `login` and `logout` that go with an index."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from symbolon_registry.artifacts.names import InvalidNameError, Namespace
from symbolon_registry.config.credentials import save_token
from symbolon_registry.config.editing import adding_index, edit_user_config, removing_index
from symbolon_registry.config.home import Home
from symbolon_registry.config.indexes import IndexName, KeyDemand, absolute
from symbolon_registry.config.settings import UserConfig
from symbolon_registry.config.urls import check_typed_url, folder_of, is_remote, scheme_of
from symbolon_registry.index.backends.source_tree import is_source_tree
from symbolon_registry.project.folder import ProjectFolder
from symbolon_registry.project.index_urls import url_for_project
from symbolon_registry.resolve import Indexes, Route
from symbolon_registry.resolve.errors import RoutingError
from symbolon_registry.resolve.routes import Scope
from symbolon_registry.support.errors import UsageError
from symbolon_registry.support.observer import Observer
from symbolon_registry.support.text import hide_passwords


@dataclass(frozen=True)
class ConfiguredIndex:
    name: str
    """What `--index` takes."""
    url: str
    """Where it is: a URL or a folder."""
    namespaces: list[str]
    """The namespaces that are looked up at it. `*` is all that no other index names."""
    source: Scope
    """Where it is configured."""
    keys: list[str]
    """The keys trusted to sign its releases. With none, and no `admins`, no signature is demanded."""
    admins: list[str]
    """The keys that are trusted to allow and revoke others."""
    log: bool
    """It is of a kind that keeps a log. An OCI registry and a source tree are not."""


@dataclass(frozen=True)
class IndexList:
    indexes: list[ConfiguredIndex]
    """In order of precedence."""


@dataclass(frozen=True)
class AddedIndex:
    index: ConfiguredIndex
    """The new entry."""
    file: Path
    """The project file or the config file that was written."""


@dataclass(frozen=True)
class RemovedIndex:
    name: str
    """The index's name."""
    file: Path
    """The project file or the config file that was written."""


@dataclass(frozen=True)
class Login:
    url: str
    """The address that the token was saved for."""


@dataclass(frozen=True)
class Logout:
    url: str
    """The index's address."""
    removed: bool
    """A token had been saved for it, and is now gone."""


def add(
    project: ProjectFolder,
    config: UserConfig,
    name: str,
    url: str,
    namespaces: Sequence[str],
    *,
    user: bool,
    admins: Sequence[str] = (),
) -> AddedIndex:
    """Add an index to the project file, or to the user's config if there is no project or with `user`."""
    in_project, observer = project.exists and not user, project.resolver.observer
    try:
        name, namespaces = IndexName(name), [Namespace(each) for each in namespaces or [name]]
    except InvalidNameError as error:
        raise UsageError(error.message, hint="run `symbolon index add --help`") from None
    check_typed_url(url)
    if (place := hide_passwords(absolute(url, Path.cwd()))) != absolute(url, Path.cwd()):
        observer.warn(f"the password is not saved with the URL; run `symbolon login {name}`")
    demand = _demand_for(admins, place)
    for other, entry in (project.indexes() if in_project else config.indexes).items():
        if other != name and (taken := set(entry.namespaces) & set(namespaces)):
            raise RoutingError(f"the namespace `{min(taken)}` already resolves at the index `{other}`")
    if in_project:
        project.edit(adding_index(name, url_for_project(url, project.root, observer), namespaces, demand))
    else:
        edit_user_config(config, adding_index(name, place, namespaces, demand))
    if "core" in namespaces:
        warn_of_hidden_bundled(observer, name)
    added = ConfiguredIndex(
        name,
        place,
        [*namespaces],
        "project" if in_project else "user",
        [],
        [*demand.admins],
        _keeps_a_log(place),
    )
    return AddedIndex(added, project.path if in_project else config.path)


def _demand_for(admins: Sequence[str], url: str) -> KeyDemand:
    """Each of `admins` is a key's id, or the path of its .pub file."""
    if not admins:
        return KeyDemand()
    from symbolon_registry.evidence.policy_file import key_named  # It loads pydantic and cryptography.

    if not _keeps_a_log(url):
        hint = "list the publishers in the index's `keys` instead"
        raise UsageError(f"{url} keeps no log, so administrators could not allow or revoke keys", hint=hint)
    return KeyDemand(admins=tuple(key_named(each, Path()) for each in admins))


def warn_of_hidden_bundled(observer: Observer, name: str) -> None:
    """Say what follows from giving the namespace `core` to the index `name`."""
    observer.warn(
        f"`core` now resolves at `{name}`, so a bundled contract is found only if that index has it too;"
        f" `symbolon index remove {name}` undoes this"
    )


def list_indexes(indexes: Indexes) -> IndexList:
    """List the indexes in order of precedence."""
    listed = []
    for route in indexes.routes.all:
        keys = sorted({key for demand in route.demands for key in demand.keys})
        listed.append(
            ConfiguredIndex(
                route.name,
                route.address,
                [*route.namespaces],
                route.source,
                keys,
                route.admins,
                _keeps_a_log(route.location),
            )
        )
    return IndexList(listed)


def _keeps_a_log(url: str) -> bool:
    return scheme_of(url) != "oci" if is_remote(url) else not is_source_tree(folder_of(url))


def remove(project: ProjectFolder, config: UserConfig, name: str) -> RemovedIndex:
    """Remove the project's index of that name, or else the user's."""
    if name in project.indexes():
        project.edit(removing_index(name))
        return RemovedIndex(name, project.path)
    edit_user_config(config, removing_index(name))
    return RemovedIndex(name, config.path)


def login(indexes: Indexes, home: Home, index: str, ask: Callable[[str], str]) -> Login:
    """Save the token that `ask` gives for the index's URL. It is not asked if the index takes none."""
    route = _remote(indexes, index)
    token = ask(route.address).strip()
    if token and scheme_of(route.location) == "s3" and ":" not in token:
        raise UsageError("a bucket takes two keys", hint="give them as access-key:secret")
    save_token(home.credentials_file, route.address, token)
    return Login(route.address)


def logout(indexes: Indexes, home: Home, index: str) -> Logout:
    address = _remote(indexes, index).address
    return Logout(address, save_token(home.credentials_file, address, None))


def _remote(indexes: Indexes, index: str) -> Route:
    route = indexes.routes.find(index)
    if not is_remote(route.location):
        hint = "only https://, oci:// and s3:// indexes take credentials"
        raise UsageError(f"the index `{route.name}` is a folder, which needs no login", hint=hint)
    return route
