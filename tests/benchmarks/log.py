"""What the log costs at 100,000 entries, beside a `symbolon` that keeps none, such as release 0.2.0.

python -m tests.benchmarks.log FOLDER build          once; it makes the indexes
python -m tests.benchmarks.log FOLDER use OTHER      `add` at most 1.15 times, `publish` at most 1.3 times
python -m tests.benchmarks.log FOLDER check          four times the entries: time is linear, memory flat
"""

import os
import shutil
import subprocess
import sys
import time
from itertools import count
from pathlib import Path

from symbolon_registry.index import layout
from symbolon_registry.index.backends.folder import FolderFiles
from symbolon_registry.index.backends.s3.files import BucketFiles
from symbolon_registry.index.log.tiles import paths_of_log
from symbolon_registry.index.records import Release, Releases, Signature
from symbolon_registry.support.parallel import in_parallel
from symbolon_registry.support.strict_json import dump_json
from tests import servers
from tests.benchmarks.measuring import compare, program, remove, run, scratch
from tests.index.logs import open_folder
from tests.support import contract, write_contract, write_files

SIZES = SMALL, LARGE = 25_000, 100_000
ENTRIES_A_CONTRACT = 10
ROUNDS = 7


def build(folder):
    """Each contract has one release, with nine signatures. `old` is the large index without its log."""
    signatures = [
        Signature(public_key=f"{each:044}", sig=f"{each:088}") for each in range(ENTRIES_A_CONTRACT - 1)
    ]
    for size in SIZES:
        (index := open_folder(root := folder / str(size))).create()
        for number in range(size // ENTRIES_A_CONTRACT):
            archive = contract(f"acme/c{number}@1")
            listed = Releases.of(archive.identity.alias.id, [Release.of(archive).signed(signatures)])
            files = {
                layout.blob_path(archive.digest): archive.body,
                layout.releases_path(listed.id): dump_json(listed),
            }
            write_files(root, files)
        started = time.perf_counter()
        index.log_writer.start()
        print(f"entering {size:,} entries: {time.perf_counter() - started:.1f} s", flush=True)
        assert not index.check(repair=True).problems  # It makes the catalog.
    shutil.copytree(root, folder / "old", ignore=shutil.ignore_patterns("log"))


def use(folder, other):
    """Contracts are vetted beforehand, since a vetting would hide the log's share."""
    tools = {"symbolon": folder / str(LARGE), other: folder / "old"}
    with scratch() as here, servers.nginx(program("nginx"), here / "nginx", folder) as url:
        homes = {tool: {"SYMBOLON_HOME": str(here / f"home-{index.name}")} for tool, index in tools.items()}

        def add(tool, place):
            """As a machine that has never seen the index."""
            home = Path(homes[tool]["SYMBOLON_HOME"])
            remove(
                "symbolon-project.toml",
                "symbolon.lock",
                ".symbolon",
                home / "logs",
                home / "cache/index-files",
                home / "cache/log-tiles",
            )
            remove(home / "aliases", home / "store")
            Path("symbolon-project.toml").write_text(f'indexes.acme.url = "{place}/{tools[tool].name}"\n')
            return run(tool, "add", "acme/c77", **homes[tool])

        for label, place in (("a folder", folder), ("nginx", url)):
            for tool in tools:
                add(tool, place)
            compare(
                f"add from {label}", ROUNDS, *(lambda tool=tool, at=place: add(tool, at) for tool in tools)
            )
        numbers = count(time.time_ns())

        def publish(tool, place):
            path = write_contract(here, f"acme/new{next(numbers)}@1")
            run(tool, "validate", path, **homes[tool])
            return run(tool, "publish", path, "--index", f"{place}/{tools[tool].name}", **homes[tool])

        with servers.minio(program("minio"), here / "minio") as endpoint:
            os.environ |= servers.s3_environment(endpoint)
            for index in tools.values():
                upload(index, f"s3://{servers.BUCKET}/{index.name}")
            for label, place in (("a folder", folder), ("MinIO", f"s3://{servers.BUCKET}")):
                for tool in tools:
                    publish(tool, place)
                measures = (lambda tool=tool, at=place: publish(tool, at) for tool in tools)
                compare(f"publish to {label}", ROUNDS, *measures)


def upload(index, url):
    """Copy to a bucket all that publishing a new contract can read."""
    source, bucket = FolderFiles(index), BucketFiles(url, None, offline=False)
    paths = [layout.MARKER, *source.paths(layout.CATALOG), *paths_of_log(source)]
    in_parallel(lambda path: bucket.update(path, lambda _: source.read(path)), paths)


def check(folder):
    with scratch():
        for size in SIZES:
            started = time.perf_counter()
            process = subprocess.Popen([program("symbolon"), "index", "check", "--quiet", folder / str(size)])
            _, status, usage = os.wait4(process.pid, 0)
            assert status == 0
            seconds, memory = time.perf_counter() - started, usage.ru_maxrss / 1024
            print(f"check of {size:,} entries: {seconds:.1f} s, {memory:.0f} MiB", flush=True)


if __name__ == "__main__":
    {"build": build, "use": use, "check": check}[sys.argv[2]](Path(sys.argv[1]).absolute(), *sys.argv[3:])
