"""Signs an administrator's rules about keys, and works out what a log's rules add up to."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Literal

from symbolon_registry.artifacts.names import KeyId
from symbolon_registry.evidence.keys import PrivateKey
from symbolon_registry.evidence.releases import good_signatures_of, sign_statement
from symbolon_registry.evidence.standing import KeyStanding
from symbolon_registry.index.key_records import KeyRule
from symbolon_registry.index.log.changes import ADD
from symbolon_registry.index.log.checkpoint import Checkpoint
from symbolon_registry.index.log.entries import LogEntry
from symbolon_registry.index.log.snapshot import LogSnapshot

RULE_TYPE = "application/vnd.symbolon.key-rule.v1"


def sign_rule(
    admin: PrivateKey, action: Literal["allow", "revoke"], key: KeyId, seen: Checkpoint, *, compromised: bool
) -> KeyRule:
    signature = sign_statement(admin, RULE_TYPE, _statement(action, key, compromised, seen.note))
    return KeyRule(action=action, key=key, compromised=compromised, checkpoint=seen.note, signature=signature)


def signer_of(rule: KeyRule) -> KeyId | None:
    """None if the signature does not hold."""
    statement = _statement(rule.action, rule.key, rule.compromised, rule.checkpoint)
    return next(iter(good_signatures_of(RULE_TYPE, statement, [rule.signature])), None)


def signed_rule_in(entry: LogEntry) -> tuple[KeyId, KeyRule] | None:
    """Return the rule that an entry adds, after its signer. A yank is no rule, and so undoes none."""
    with suppress(ValueError):
        if entry.action == ADD and (signer := signer_of(rule := KeyRule.model_validate(entry.data))):
            return signer, rule
    return None


def standing_after(
    entries: Iterable[LogEntry], admins: Collection[str], log: LogSnapshot, known_stolen: Iterable[str]
) -> KeyStanding:
    """Apply the rules that `admins` have signed, oldest first. A revoked administrator makes no more.

    A rule may have been signed for another log: it was copied from elsewhere, or this log was started anew.
    Such a rule allows nothing. It still revokes, and then cannot tell what the key had signed before.
    """
    allowed: list[tuple[str, str]] = []
    revoked: dict[str, int] = {}
    compromised = set(known_stolen)
    revoked_elsewhere: set[str] = set()
    for admin, rule in filter(None, map(signed_rule_in, entries)):
        if admin not in admins or admin in revoked or admin in revoked_elsewhere:
            continue
        size = _size_vouched_for(rule, log)
        if rule.action == "allow":
            allowed += [(admin, rule.key)] if size else []
        elif size:
            revoked[rule.key] = min(size, revoked.get(rule.key, size))
        else:
            revoked_elsewhere.add(rule.key)
        if rule.action == "revoke" and rule.compromised:
            compromised.add(rule.key)
    return KeyStanding(
        sorted({key for admin, key in allowed if admin not in compromised}),
        dict.fromkeys(revoked_elsewhere, 0) | revoked | dict.fromkeys(compromised, 0),
        sorted(compromised),
    )


def _size_vouched_for(rule: KeyRule, log: LogSnapshot) -> int | None:
    """How many of this log's entries the rule's signer had seen. None if they saw another history."""
    try:
        seen = Checkpoint.parse(rule.checkpoint)
    except ValueError:
        return None
    return seen.size if log.extends(seen) else None


def _statement(action: str, key: KeyId, compromised: bool, checkpoint: str) -> str:
    return f"{action} {key}{' compromised' if compromised else ''}\n{checkpoint}"
