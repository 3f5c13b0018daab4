"""The log before an outside verifier, and under two servers that share a bucket and are killed."""

import os
import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import pytest

from symbolon_registry.artifacts.names import Alias
from symbolon_registry.index import layout
from symbolon_registry.index.backends.file_index import FileIndex
from symbolon_registry.index.backends.s3.files import BucketFiles
from symbolon_registry.index.http.uploads import Upload
from tests import servers
from tests.index.logs import open_folder, publish, write_old_lists
from tests.support import contract, flip_a_bit, write_files

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def go_verifies(program, tmp_path_factory):
    """Built against Debian's golang-golang-x-mod-dev, which lies in the system's GOPATH."""
    folder = tmp_path_factory.mktemp("go")
    env = os.environ | {"GO111MODULE": "off", "GOPATH": "/usr/share/gocode", "GOCACHE": str(folder / "cache")}
    source = Path(__file__).with_name("verify_log.go")
    subprocess.run([program("go"), "build", "-o", folder / "verify", source], env=env, check=True)
    return lambda *arguments: (
        subprocess.run([folder / "verify", *arguments], capture_output=True, text=True).stdout
    )


def test_go_accepts_the_checkpoint_and_proves_every_entry_from_our_tiles(go_verifies, symbolon):
    write_old_lists(root := symbolon.cwd / "index", 10, 51)
    older = []
    for version in range(1, 5):  # The log passes 512 entries.
        publish(open_folder(root), f"acme/words@{version}")
        older.append(shutil.copy(root / layout.CHECKPOINT, symbolon.cwd / f"seen-{version}"))
    key = symbolon.result("index", "log", root, "--checkpoint")["verifier_key"]
    assert go_verifies(root / "log", key, *older) == "verified 515\n"
    flip_a_bit(root / "log/tile/entries/001")
    assert go_verifies(root / "log", key).startswith("refused")


def test_full_tiles_are_read_from_a_host_that_compresses_them(symbolon, program, tmp_path):
    write_old_lists(root := tmp_path / "index", 10, 60)
    publish(open_folder(root))
    with servers.nginx(program("nginx"), tmp_path / "nginx", root) as url:
        for _ in range(2):
            assert len(symbolon.result("index", "log", url)["entries"]) == 602
    assert (tmp_path / "nginx/access.log").read_text().count("/log/tile/entries/000 ") == 1


def test_two_replicas_with_eight_writers_and_kills_lose_nothing(
    go_verifies, symbolon, new_user, bucket, sandbox
):
    tokens = symbolon.cwd / "tokens"
    secrets = [
        symbolon.result("token", "create", "--tokens", tokens, "--namespace", "acme", "--name", f"w{number}")[
            "token"
        ]
        for number in range(8)
    ]
    operators, confirmed, stop = [new_user("first"), new_user("second")], [], threading.Event()

    def put(number, route, **body):
        """Repeat a write at one replica after the other, until one confirms it."""
        headers = {"authorization": f"Bearer {secrets[number]}"}
        for turn in range(number, number + 2000):
            url = f"{replicas[turn % 2].url}/{route}"
            with suppress(httpx.TransportError):
                if (status := client.put(url, headers=headers, **body).status_code) in (200, 201):
                    return
                assert status in (202, 429, 503)
            assert not stop.wait(0.1)
        pytest.fail("no replica took the write")

    def write(number):
        route = layout.release_route(alias := Alias(f"acme/words@{number + 1}"))
        put(number, route, content=Upload(contract(alias), [], [], None).encode())
        for turn in range(6):
            put(number, f"{route}/yank", json={"reason": f"{number} {turn}"})
            confirmed.append((f"w{number}", f"{number} {turn}"))

    with ExitStack() as stack:
        client = stack.enter_context(httpx.Client(trust_env=False, timeout=120))

        def start(operator):
            return stack.enter_context(servers.symbolon_server(operator, bucket, "--tokens", tokens))

        replicas = [start(operator) for operator in operators]
        pool = stack.enter_context(ThreadPoolExecutor(8))
        stack.callback(stop.set)
        writers = [pool.submit(write, number) for number in range(8)]
        for kill, after in enumerate((4, 14, 24, 34)):
            servers.wait_for(
                lambda after=after: len(confirmed) >= after or all(each.done() for each in writers), 240
            )
            replicas[kill % 2].kill()
            replicas[kill % 2] = start(operators[kill % 2])
            symbolon("index", "log", bucket)  # Each look holds the log to the one before.
        for writer in writers:
            writer.result()
        log = symbolon.result("index", "log", replicas[0].url)
    yanks = [(each["name"], each["reason"]) for each in log["entries"] if each["action"] == "yank"]
    assert (sorted(yanks), len(yanks)) == (sorted(confirmed), 48)
    assert len({each["key"] for each in log["entries"]}) == 2
    index = FileIndex(BucketFiles(bucket, None, offline=False))
    assert [each.yanked for each in index.releases(Alias("acme/words@1").id).releases] == [
        f"{n} 5" for n in range(8)
    ]
    assert (index.check().problems, index.check().entries) == ([], 57)
    write_files(
        symbolon.cwd / "copy", {path: index.files.read(path) for path in index.files.paths(layout.LOG)}
    )
    assert go_verifies(symbolon.cwd / "copy/log", log["verifier_key"]) == "verified 57\n"
