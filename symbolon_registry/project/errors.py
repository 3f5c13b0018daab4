"""What can be wrong with a project as a whole."""

from symbolon_registry.support.errors import NotFoundError, SymbolonError


class StaleLockfileError(SymbolonError):
    """The lockfile is missing, or does not pin what the project file asks for."""

    code = "stale_lockfile"
    hint = "run `symbolon sync` and commit symbolon.lock"


class LockConflictError(SymbolonError):
    """A lockfile gives one alias two digests."""

    code = "lock_conflict"
    hint = "find out which is right, remove the other from symbolon.lock, and run `symbolon sync`"


class NotPinnedError(NotFoundError):
    """The project does not pin a contract that was named."""

    code = "not_pinned"
    hint = "`symbolon list` shows the pins, and `symbolon add REF` makes one"
