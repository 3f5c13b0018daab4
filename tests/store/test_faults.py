"""A kill and a full disk at each write of a command, in turn."""

import errno
import itertools
import os
import shutil
import signal
import traceback
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support import contract, snapshot, write_contract

pytestmark = pytest.mark.slow

WRITES = {os: ("fsync", "link", "mkdir", "rename", "replace", "rmdir", "unlink"), Path: ("write_bytes",)}
PARENT = contract()
FORK = contract("acme/fork@1", parent=PARENT.digest)


@contextmanager
def failing_write(step, fail):
    """Call `fail` in place of the write number `step`. Yields a list that is empty until then."""
    numbers, met = itertools.count(), []

    def failing(call):
        def write(*given, **more):
            is_idle = call.__name__ == "mkdir" and os.path.isdir(given[0])
            if not is_idle and next(numbers) == step:
                met.append(step)
                fail()
            return call(*given, **more)

        return write

    with pytest.MonkeyPatch.context() as patch:
        for owner, names in WRITES.items():
            for name in names:
                patch.setattr(owner, name, failing(getattr(owner, name)))
        yield met


def with_a_full_disk(user, arguments, step):
    """Run a command whose write number `step` fails. Returns whether it got that far, and if it succeeded."""

    def fail():
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with failing_write(step, fail) as met:
        outcome = user(*arguments, status=None)
    assert outcome.status == 0 or "No space left" in outcome.stderr, outcome.stderr
    return bool(met), outcome.status == 0


def with_a_kill(user, arguments, step):
    """Like `with_a_full_disk`, but in a child process that is killed at that write."""
    if (pid := os.fork()) == 0:
        try:
            with failing_write(step, lambda: os.kill(os.getpid(), signal.SIGKILL)):
                user(*arguments)
            os._exit(0)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return status != 0, status == 0


FAULTS = {"kill": with_a_kill, "full disk": with_a_full_disk}


def lasting(root):
    """All that a user could notice. Temporary files, locks, caches and times are left out.

    So is the log, whose hashes cover times. `history` reads that.
    """
    return {
        path: b"".join(
            line
            for line in content.splitlines()
            if not line.strip().startswith((b'"admitted"', b'"published"'))
        )
        for path, content in snapshot(root).items()
        if not any(part in path for part in (".tmp", "/cache/", "home/projects/", "/log/", "home/logs/"))
        and not path.endswith(("/lock", "index.lock"))
    }


def history(user):
    """What the log of the `local` index says was done."""
    return [(each["action"], each["item"]) for each in user.result("index", "log", "local")["entries"]]


def prepare(user, command):
    """Everything is vetted already, so that the command under test starts no worker."""
    user.publish("acme/kept@1"), user.publish(), user("add", "acme/kept")
    folder = write_contract(user.cwd, "acme/fork@1", parent=PARENT.digest)
    if command == "publish":
        user("validate", folder)
        return "publish", folder
    user("publish", folder)
    if command == "gc":
        return "store", "gc"
    if command == "sync":
        user("add", "acme/fork")
        (user.cwd / ".symbolon/contracts/acme/fork/versions/1/schema.py").write_text("mine")
        shutil.rmtree(user.cwd / ".symbolon/contracts/acme/kept")
    shutil.rmtree(user.home / "store")
    return ("sync", "--locked") if command == "sync" else ("add", "acme/fork")


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("command", ["add", "sync", "publish", "gc"])
def test_nothing_is_lost_nothing_half_written_is_trusted_and_the_rerun_succeeds(
    new_user, tmp_path, command, fault
):
    user, root = new_user("user"), tmp_path / "user"
    arguments = (*prepare(user, command), "--jobs", 1)
    saved = shutil.copytree(root, tmp_path / "saved")
    user(*arguments)
    expected = lasting(root), history(user)
    for step in itertools.count():
        shutil.rmtree(root)
        shutil.copytree(saved, root)
        met, acknowledged = FAULTS[fault](user, arguments, step)
        if not met:
            break
        if not acknowledged:
            user("store", "verify")
            assert "acme/kept@1" in user.pins()
            problems = user.result("index", "check", "local", status=None)["problems"]
            # The next write finishes what is left of this one.
            assert all(each["file"].startswith(("catalog/", "log/commit")) for each in problems)
            user(*arguments)
        assert (lasting(root), history(user)) == expected, f"after a {fault} at write {step}"
    assert step > 5
