"""What entries do to a list. No I/O happens here, and every kind of list is treated alike.

A list is a set of items, each with a record. A record never changes, but for its yank and its signatures.
"""

import json
from collections.abc import Iterator, Mapping
from hashlib import sha256
from itertools import islice
from typing import Any, NamedTuple

Record = dict[str, Any]
Records = dict[str, Record]
"""By item, such as `acme/words@1`. A record is never edited in place, so a shallow copy is a safe one."""

ADD, SIGN, YANK, RESTORE = ACTIONS = "add", "sign", "yank", "restore"
_MOST_BYTES = 30_000


class ListChange(NamedTuple):
    action: str
    item: str
    data: Record
    """The record without its yank and signatures; a signature; the `reason` of a yank; or nothing."""


def as_logged(record: Record) -> Record:
    """Spell a record of a list as its entries would rebuild it."""
    logged = _fitting(_without(record, "yanked", "signatures"))
    if record.get("yanked") is not None:
        logged |= {"yanked": _fitting({"reason": record["yanked"]})["reason"]}
    if signatures := record.get("signatures"):
        logged |= {"signatures": list({encode(each): each for each in map(_fitting, signatures)}.values())}
    return logged


def encode(value: Any, *, sort: bool = False) -> bytes:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False, sort_keys=sort).encode()


def state_of(records: Mapping[str, Record]) -> str:
    """The hash by which an entry says what its list holds."""
    return sha256(encode(records, sort=True)).hexdigest()


def changes_between(old: Records, new: Records) -> Iterator[ListChange]:
    """What `new` has and `old` lacks. There is no change that takes an item or a signature away."""
    for item, record in new.items():
        if (before := old.get(item)) == record:
            continue
        if before is None or _core(before) != _core(record):
            yield ListChange(ADD, item, before := _core(record))
        known = before.get("signatures", ())
        yield from (
            ListChange(SIGN, item, each) for each in record.get("signatures", ()) if each not in known
        )
        if (reason := record.get("yanked")) != before.get("yanked"):
            yield (
                ListChange(RESTORE, item, {})
                if reason is None
                else ListChange(YANK, item, {"reason": reason})
            )


def apply(records: Records, change: ListChange) -> None:
    """Make one change in place. One that is there already, or whose item is not, does nothing."""
    action, item, data = change
    record = records.get(item)
    if action == ADD and (record is None or _core(record) != data):
        records[item] = data
    elif record is None:
        return
    elif action == SIGN and data not in record.get("signatures", ()):
        records[item] = record | {"signatures": [*record.get("signatures", ()), data]}
    elif action == YANK:
        records[item] = record | {"yanked": data.get("reason")}
    elif action == RESTORE:
        records[item] = _without(record, "yanked")


def reconciled(logged: Records, stored: Records, *, is_old_copy: bool) -> Records:
    """All that the log has, and on top of it what a writer that keeps no log has added to the stored list.

    Where the two disagree the log wins. A yank in an old copy of the list may have been undone since.
    """
    merged = dict(logged)
    for item, record in stored.items():
        if item not in logged:
            merged[item] = record
        elif record != logged[item] and _core(record) == _core(logged[item]):
            for change in changes_between({item: logged[item]}, {item: record}):
                if change.action == SIGN or (change.action == YANK and not is_old_copy):
                    apply(merged, change)
    return merged


def _core(record: Record) -> Record:
    return _without(record, "yanked", "signatures")


def _without(record: Record, *names: str) -> Record:
    return {name: value for name, value in record.items() if name not in names}


def _fitting(record: Record) -> Record:
    """Cut a record that no entry could hold, such as one with an endless title, down to its short members."""
    if len(encode(record)) <= _MOST_BYTES:
        return record
    cut = {name: value[:200] if isinstance(value, str) else value for name, value in record.items()}
    return dict(islice((member for member in cut.items() if len(encode(member)) <= 1400), 20))
