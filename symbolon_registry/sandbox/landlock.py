"""Limits which files a process may open. The constants are those of <linux/landlock.h>; see landlock(7)."""

import os
import stat
import struct
from contextlib import suppress

from symbolon_registry.sandbox import kernel
from symbolon_registry.sandbox.permissions import Permissions

# The first ABI with each feature. Below it, the seccomp filter stands in.
ABI_TRUNCATE = 3
ABI_SCOPES = 6

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = 1
_RULE_PATH_BENEATH = 1
_SCOPE_ABSTRACT_UNIX_SOCKET, _SCOPE_SIGNAL = 1 << 0, 1 << 1

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1 << 0, 1 << 1, 1 << 2, 1 << 3
_MAKE_CHAR, _MAKE_BLOCK, _TRUNCATE, _IOCTL_DEV = 1 << 6, 1 << 11, 1 << 14, 1 << 15
_READ = _EXECUTE | _READ_FILE | _READ_DIR
_WRITE = ~(_MAKE_CHAR | _MAKE_BLOCK | _IOCTL_DEV)
_ON_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_RIGHTS_IN_ABI = {1: 13, 2: 14, 3: 15, 4: 15, 5: 16}

# A runtime such as .NET finds its stack and its use of memory there. The rest of /proc/self stays closed,
# since it also tells of the machine's mounts and connections.
_OWN_ENTRIES = ("maps", "stat", "statm", "status")


def abi() -> int:
    """Return the version of Landlock in this kernel. Raise OSError where there is none."""
    return kernel.call("syscall", _CREATE_RULESET, None, 0, _ASK_VERSION)


def restrict(permissions: Permissions, version: int) -> None:
    """Deny this thread and its descendants every file that `permissions` do not name."""
    handled = (1 << _RIGHTS_IN_ABI[min(version, max(_RIGHTS_IN_ABI))]) - 1
    scoped = _SCOPE_ABSTRACT_UNIX_SOCKET | _SCOPE_SIGNAL if version >= ABI_SCOPES else 0
    # An older kernel accepts the longer structure as long as the members that it lacks are zero.
    attributes = struct.pack("QQQ", handled, 0, scoped)
    ruleset = kernel.call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)
    try:
        grants = {_READ_DIR: permissions.browse, _READ: permissions.read, _WRITE: permissions.write}
        for rights, paths in grants.items():
            for path in paths:
                _allow(ruleset, path, rights & handled)
        for name in _OWN_ENTRIES:
            _allow_own_entry(ruleset, name)
        kernel.call("syscall", _RESTRICT_SELF, ruleset, 0)
    finally:
        os.close(ruleset)


def _allow_own_entry(ruleset: int, name: str) -> None:
    """Let this process read one of its files in /proc. The rule outlasts `exec`, but gives a child none."""
    path = f"/proc/self/{name}"
    with suppress(OSError):
        # Left open for good: once the kernel forgets an entry, it makes a new one that no rule names.
        os.set_inheritable(os.open(path, os.O_PATH), True)
    _allow(ruleset, path, _READ_FILE)


def _allow(ruleset: int, path: str, rights: int) -> None:
    """Add a rule that grants `rights` on `path` and on all that is below it."""
    try:
        target = os.open(path, os.O_PATH)
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return  # What this user cannot reach needs no rule.
    try:
        if not stat.S_ISDIR(os.fstat(target).st_mode):
            rights &= _ON_FILES
        if rights:
            rule = struct.pack("=Qi", rights, target)
            kernel.call("syscall", _ADD_RULE, ruleset, _RULE_PATH_BENEATH, rule, 0)
    finally:
        os.close(target)
