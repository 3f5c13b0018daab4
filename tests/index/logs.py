"""Indexes as a release that keeps no log would have left them, and edits that bypass a log."""

import json
import re
import shutil

from symbolon_registry.artifacts.names import ContractId
from symbolon_registry.index import layout
from symbolon_registry.index.backends.file_index import FileIndex
from symbolon_registry.index.backends.folder import FolderFiles
from symbolon_registry.index.log.access import LogAccess
from symbolon_registry.index.protocol import Publication
from symbolon_registry.index.records import Release, Releases
from symbolon_registry.store.logs import LogMemory
from symbolon_registry.support.strict_json import dump_json
from tests.support import contract, write_files


def edit(path, change):
    change(document := json.loads(path.read_text()))
    path.write_bytes(dump_json(document))


def without_log(index, *users):
    """Make the folder `index` what release 0.2.0 would have written, and have `users` forget its log."""
    for folder in (index / "log", *(user.home / "logs" for user in users)):
        shutil.rmtree(folder, ignore_errors=True)
    for part in ("index", "offers", "evidence"):
        for path in (index / part).rglob("*.json"):
            path.write_bytes(re.sub(rb',\s*"logged": \d+', b"", path.read_bytes()))


def open_folder(path, home=None, warnings=None):
    """The index in a folder, as a reader who remembers its log in `home`, or else as a stranger."""
    memory = LogMemory(home, "index", "index") if home else None
    return FileIndex(
        FolderFiles(path), log=LogAccess(memory, warn=([] if warnings is None else warnings).append)
    )


def publish(index, alias="acme/words@1", signatures=(), **changes):
    index.publish(Publication(archive := contract(alias, **changes), [], {"ok": True}, signatures))
    return archive


def write_old_lists(path, contracts, versions):
    """Make an index of release 0.2.0 whose lists are long. All of their releases name one archive."""
    open_folder(path).create()
    record = Release.of(archive := contract())
    write_files(path, {layout.blob_path(archive.digest): archive.body})
    for number in range(contracts):
        name = ContractId(f"bulk/c{number}")
        releases = (record.model_copy(update={"version": each + 1}) for each in range(versions))
        write_files(path, {layout.releases_path(name): dump_json(Releases.of(name, releases))})
