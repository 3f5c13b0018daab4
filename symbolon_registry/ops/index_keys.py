"""`index allow-key` and `index revoke-key`: an administrator says whose signatures count at an index."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from symbolon_registry.artifacts.names import KeyId
from symbolon_registry.config.home import Home
from symbolon_registry.config.indexes import KeyDemand
from symbolon_registry.evidence.key_rules import sign_rule
from symbolon_registry.evidence.keys import PrivateKey
from symbolon_registry.evidence.policy_file import key_named
from symbolon_registry.index.errors import MalformedIndexError
from symbolon_registry.resolve import Indexes, Route
from symbolon_registry.resolve.keyring import Keyring
from symbolon_registry.support.errors import SymbolonError


class KeyRuleError(SymbolonError):
    """A rule about a key would count for nothing."""

    code = "void_key_rule"


@dataclass(frozen=True)
class KeyChange:
    index: str
    """The index: its name, or else its URL or path."""
    key: KeyId
    """The key that was allowed or revoked."""
    admin: KeyId
    """Your key, which signed that. It counts for readers who name this key with `--admin`."""
    compromised: bool
    """What the key signed before its revocation no longer counts either."""


def change_key(
    indexes: Indexes,
    home: Home,
    index: str,
    action: Literal["allow", "revoke"],
    key: str,
    *,
    compromised: bool = False,
) -> KeyChange:
    """Sign a rule with the user's key, and log it. `key` is an id, or the path of a .pub file."""
    route, subject, admin = indexes.routes.find(index), key_named(key, Path()), PrivateKey.read(home.key_file)
    opened = indexes.open_logged(route)
    opened.require_writable()
    if action == "revoke":
        opened.require_index()  # A mistyped path must not pass for a revocation.
    opened.start_log()
    _refuse_void_rule(Keyring(indexes, route), route, admin.public.id, action, subject)
    if not (log := opened.log.open()):
        raise MalformedIndexError(f"{opened.url} shows no log")
    opened.add_key_rule(sign_rule(admin, action, subject, log.checkpoint, compromised=compromised))
    Keyring(indexes, route).accepts([])  # So that this machine knows of the rule even when it is offline.
    return KeyChange(route.name, subject, admin.public.id, compromised)


def _refuse_void_rule(keyring: Keyring, route: Route, admin: KeyId, action: str, key: KeyId) -> None:
    """Raise if a reader with the user's own settings would ignore the rule."""
    if route.admins and admin not in route.admins:
        hint = "ask one of them; `symbolon index list --json` shows their keys"
        raise KeyRuleError(f"your key, {admin}, is not among the `admins` of `{route.name}`", hint=hint)
    revoked = keyring.standing(KeyDemand(admins=tuple(route.admins or [admin]))).revoked
    if admin in revoked:
        raise KeyRuleError(f"your key is revoked at `{route.name}`", hint="ask another administrator")
    if action == "allow" and key in revoked:
        hint = "its holder can make a new one with `symbolon keygen`"
        raise KeyRuleError(f"{key} is revoked at `{route.name}`, and that is final", hint=hint)
