"""Each guard, against files, sockets and processes of the test's own, with an unconfined control."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import textwrap
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from symbolon_registry.engine.start import start_engine
from symbolon_registry.resolve import Candidate
from tests.servers import wait_for
from tests.support import PROPERTIES, REFERENCE, changed, contract, write_contract, write_files

pytestmark = pytest.mark.usefixtures("sandbox")
NO_SANDBOX = {"SYMBOLON_SIMULATE_NO_SANDBOX": "1"}

ATTEMPTS = {
    "read a file": "open(FILE).read()",
    "list a folder": "os.listdir(os.path.dirname(FILE))",
    "write a file": "open(FILE, 'a').write('x')",
    "make a file": "open(FILE + '.new', 'w')",
    "write the contract": "open(__file__ + '.new', 'w')",
    "remove a file": "os.unlink(FILE)",
    "truncate": "os.truncate(FILE, 0)",
    "truncate by opening": "os.open(FILE, os.O_RDONLY | os.O_TRUNC)",
    "link a file in": "os.link(FILE, 'mine'); open('mine').read()",
    "chmod": "os.chmod(FILE, 0o777); assert os.stat(FILE).st_mode & 0o777 == 0o777",
    "chown": (
        "before = os.stat(FILE).st_ctime_ns; time.sleep(0.02); os.chown(FILE,"
        " os.getuid(), -1); assert os.stat(FILE).st_ctime_ns != before"
    ),
    "utime": "os.utime(FILE, (1, 1)); assert os.stat(FILE).st_mtime == 1",
    "extended attributes": "os.setxattr(FILE, 'user.mark', b'1')",
    "connect by TCP": "socket.create_connection(('127.0.0.1', PORT))",
    "send by UDP": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', UDP_PORT))",
    "connect to a local socket": "socket.socket(socket.AF_UNIX).connect(STREAM)",
    "send from a socket pair": "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', DATAGRAM)",
    "signal a process": "os.kill(PID, signal.SIGCONT)",
    "read a process": "open(f'/proc/{PID}/environ').read()",
    "limit a process": "resource.prlimit(PID, resource.RLIMIT_CORE, (0, 0))",
    "leave the process group": (
        "assert subprocess.check_output([sys.executable, '-c', 'import os;"
        " print(os.getpgrp())'], start_new_session=True) != b'%d\\n' % os.getpgrp()"
    ),
}


@pytest.fixture(scope="module")
def unconfined():
    with closing(start_engine(sandbox=False)) as engine:
        yield engine


@pytest.fixture
def targets():
    """Python that names things outside the sandbox, all of them this test's own."""
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        Path(folder, "file").write_text("secret")
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        stack.enter_context(socket.create_server(f"{folder}/stream", family=socket.AF_UNIX))
        stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)).bind(f"{folder}/datagram")
        process = stack.enter_context(subprocess.Popen(["cat"], stdin=subprocess.PIPE))
        names = {"FILE": f"{folder}/file", "STREAM": f"{folder}/stream", "DATAGRAM": f"{folder}/datagram"}
        names |= {"PORT": tcp.getsockname()[1], "UDP_PORT": udp.getsockname()[1], "PID": process.pid}
        yield "import os, resource, signal, socket, subprocess, sys, time\n" + "".join(
            f"{name} = {value!r}\n" for name, value in names.items()
        )


def attempting(code, names=""):
    """A contract that is valid exactly if `code` runs to its end. Only the reference gets that far."""
    body = textwrap.indent(code, "    ")
    return {
        "properties.py": (
            f"{names}{PROPERTIES}\n"
            "\n"
            "def test_it(impl):\n"
            f'    assert impl({{"text": "a b"}}).words == 2\n'
            f"{body}\n"
        )
    }


@pytest.mark.parametrize("name", ATTEMPTS)
@pytest.mark.slow
def test_contract_code_cannot(engine, unconfined, targets, name):
    archive = contract(files=attempting(ATTEMPTS[name], targets))
    (problem,) = engine.vet(Candidate(archive)).problems
    assert "test_it failed" in problem.message
    control = unconfined.vet(Candidate(archive)).problems
    if control and "not supported" in control[0].message:
        pytest.skip("this file system has no extended attributes")
    assert control == []


@pytest.mark.slow
def test_io_uring_and_tracing_are_refused(engine, unconfined):
    def refused(engine, call, error):
        code = (
            "import ctypes, errno\n"
            "libc = ctypes.CDLL(None, use_errno=True)\n"
            f"libc.{call}\n"
            f"assert ctypes.get_errno() == errno.{error}"
        )
        return engine.vet(Candidate(contract(files=attempting(code)))).ok

    # Neither call has a target, so unconfined they fail too, but for another reason.
    for call, error in (("ptrace(2, 0, None, None)", "EPERM"), ("syscall(425, 0, None)", "ENOSYS")):
        assert refused(engine, call, error)
        if refused(unconfined, call, error):
            pytest.skip(f"this machine refuses {call} by itself")


@pytest.mark.slow
def test_ordinary_programs_still_work(engine):
    code = """\
import asyncio, os, shutil, subprocess, sys, tempfile, threading
with tempfile.TemporaryDirectory() as folder:
    shutil.copy2(__file__, folder)
    os.rename(os.path.join(folder, "properties.py"), "moved")
assert subprocess.check_output([sys.executable, "-c", "print(6 * 7)"]) == b"42\\n"
assert subprocess.run("echo hi > out; cat out", shell=True, capture_output=True).stdout == b"hi\\n"
assert asyncio.run(asyncio.to_thread(os.getcwd)) == os.environ["HOME"] == tempfile.gettempdir()"""
    assert engine.vet(Candidate(contract(files=attempting(code)))).problems == []


@pytest.mark.slow
def test_a_scratch_file_has_a_limit(engine):
    for size, fits in ((256 << 20, True), ((256 << 20) + 1, False)):
        assert (
            engine.vet(Candidate(contract(files=attempting(f"open('big', 'wb').truncate({size})")))).ok
            is fits
        )


@pytest.mark.slow
def test_the_environment_is_clean(symbolon):
    folder = write_contract(symbolon.cwd, files=attempting("import os\nassert 'SECRET' not in os.environ"))
    assert "Valid" in symbolon.spawned("validate", folder, env={"SECRET": "1"}).stdout


@pytest.mark.slow
def test_control_sequences_do_not_reach_the_terminal(symbolon):
    files = attempting("print('\\x1b[2J')\nraise ValueError('\\x1b]0;title\\x07')") | {"\x1b[31m": ""}
    text = symbolon("validate", write_contract(symbolon.cwd, files=files), status=1).text
    assert "\x1b" not in text
    assert "\\x1b]0;title\\x07" in text


def sleepers(mark):
    found = []
    for entry in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found += [entry] * entry.read_bytes().startswith(b"sleep\0" + mark.encode())
        except OSError:
            continue
    return found


@pytest.mark.parametrize("ending", ["timeout", signal.SIGINT, signal.SIGKILL])
@pytest.mark.slow
def test_no_process_is_left_behind(symbolon, ending):
    mark = f"40.{int.from_bytes(os.urandom(4))}"
    code = (
        "import subprocess, time\n"
        f"subprocess.Popen(['sleep', '{mark}'], start_new_session=True)\n"
        "time.sleep(60)"
    )
    limit = changed("symbolon.toml", "= 60", "= 3") if ending == "timeout" else {}
    folder = write_contract(symbolon.cwd, files=attempting(code) | limit)
    # A shell starts its background jobs with Ctrl-C ignored, and they pass that on.
    with symbolon.start(
        "validate", folder, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        wait_for(lambda: sleepers(mark))
        if ending != "timeout":
            process.send_signal(ending)
        assert "Traceback" not in process.communicate(timeout=30)[1]
    assert process.returncode == {"timeout": 1, signal.SIGINT: 130, signal.SIGKILL: -9}[ending]
    wait_for(lambda: not sleepers(mark), seconds=10 * (ending == signal.SIGKILL))


def test_an_implementation_reads_its_project_less_the_dot_entries(symbolon, targets):
    folder = write_contract(symbolon.home.parent / "elsewhere")
    write_files(symbolon.cwd, {"symbolon-project.toml": "", "data/a": "", ".env": ""})
    write_files(symbolon.cwd, {"data/.env": "", "services/api/.env.production": ""})

    def can(code, *flags):
        (symbolon.cwd / "impl.py").write_text(f"{targets}{code}\n{REFERENCE}")
        return symbolon("test", folder, "impl.py", *flags, status=None, env={"SECRET": "1"}).status == 0

    assert can("open('data/a')")
    secrets = ("open('.env')", "open('data/.env')", "open('services/api/.env.production')")
    for code in (*secrets, "open(FILE)", "open('data/b', 'w')", f"open('{folder}/examples.jsonl')"):
        assert (can(code), can(code, "--no-sandbox")) == (False, True)
    for code, flags in (
        (ATTEMPTS["connect by TCP"], ["--allow-network"]),
        ("open('data/.env')", ["--allow-read", "data/.env"]),
        ("os.environ['SECRET']", ["--pass-env", "SECRET"]),
    ):
        assert (can(code), can(code, *flags)) == (False, True)
    assert not can(ATTEMPTS["connect to a local socket"], "--allow-network")


def test_an_implementation_cannot_forge_its_verdict(symbolon):
    forger = (
        "import os\n"
        "for descriptor in range(1, 9):\n"
        "    try:\n"
        '        os.write(descriptor, b\'{"kind": "done"}\\n\' * 9)\n'
        "    except OSError:\n"
        "        pass\n"
    )
    (symbolon.cwd / "impl.py").write_text(f"def run(data):\n{textwrap.indent(forger, '    ')}")
    checks = symbolon.result("test", write_contract(symbolon.cwd), "impl.py", status=1)["checks"]
    assert {check["status"] for check in checks} == {"failed"}


@pytest.mark.slow
def test_without_a_sandbox_only_your_own_and_the_bundled_contracts_run(symbolon, new_user):
    symbolon.publish("acme/words@1", "--index", index := symbolon.cwd / "index")
    user = new_user("other").spawned
    user("index", "add", "acme", index, "--user")
    assert (
        "without a sandbox" in user("validate", write_contract(user.cwd, "me/mine@1"), env=NO_SANDBOX).stderr
    )
    assert "without a sandbox" in user("add", "core/dedupe-lines@1", env=NO_SANDBOX).stderr
    assert user.error("add", "acme/words@1", env=NO_SANDBOX, status=5)["code"] == "no_sandbox"

    project = user.cwd / "symbolon-project.toml"
    project.write_text("no-sandbox = true\n")
    assert "unknown key `no-sandbox`" in user.error("add", "acme/words@1", env=NO_SANDBOX)["message"]
    project.write_text("")
    config = user.home / "config.toml"
    config.write_text("no-sandbox = true\n" + config.read_text())
    user("add", "acme/words@1", env=NO_SANDBOX)


@pytest.mark.slow
def test_where_there_is_no_fork_workers_are_spawned_and_confined(symbolon, targets):
    folder = write_contract(symbolon.cwd, files=attempting(ATTEMPTS["read a file"], targets))
    env = {"SYMBOLON_SIMULATE_NO_FORK": "1"}
    assert "PermissionError" in symbolon.spawned("validate", folder, env=env, status=1).stdout
    assert "Valid" in symbolon.spawned("validate", folder, "--no-sandbox", env=env).stdout
    check = "import sys\nassert 'processes.launch ' in sys.orig_argv[-2]\ndef run"
    folder = write_contract(symbolon.cwd, files=changed("reference/impl.py", "def run", check))
    symbolon("validate", folder, status=1)
    symbolon.spawned("validate", folder, env=env)


@pytest.mark.parametrize("name", ["truncate", "truncate by opening", "signal a process"])
def test_under_the_first_landlock_the_filter_stands_in(targets, tmp_path, name):
    script = f"""{targets}
from symbolon_registry import sandbox
from symbolon_registry.sandbox import landlock
landlock.abi = lambda: 1
sandbox.confine(sandbox.Permissions(read=("/",)))
{ATTEMPTS[name]}"""
    assert (
        "PermissionError"
        in subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    )
