"""Finds what an author probably did not mean to release: stray files, and the template's own words."""

import re
from collections.abc import Iterator

from symbolon_registry.artifacts.archive import Archive
from symbolon_registry.config.home import BUNDLED

_NAMES = {
    "an editor": r"~$|~\d+~$|^#.*#$|^~\$|\.(bak|old|save|sw[op]|tmp)$|___jb_(old|tmp)___$",
    "a merge or a patch": r"\.(orig|rej)$|[._](BACKUP|BASE|LOCAL|REMOTE)[._]\d+|~HEAD$|\.mine$",
    "a file manager": r"^(Thumbs\.db|desktop\.ini)$| (copy|- Copy)( \(?\d+\)?)?\.| \(\d+\)\.",
    "a file-syncing program": r"conflicted copy|\.sync-conflict-",
}
_CONFLICT_MARKERS = (rb"(?m)^<{7} ", rb"(?m)^={7}$", rb"(?m)^>{7} ")


def leftovers_in(archive: Archive) -> Iterator[str]:
    """Yield a sentence for each leftover, which names it."""
    yield from stray_files_in(archive)
    for manifest in sorted(BUNDLED.glob(f"scaffolds/*/{archive.kind.manifest}")):
        template, own = archive.kind.identity_in(manifest.read_bytes()), archive.identity
        if own.title == template.title:
            yield f'the title is still the template\'s, "{own.title}"'


def stray_files_in(archive: Archive) -> Iterator[str]:
    for path, content in archive.files.items():
        if origin := _origin_of(path):
            yield f"{path} looks like a leftover of {origin}"
        elif all(re.search(marker, content) for marker in _CONFLICT_MARKERS):
            yield f"{path} has merge conflict markers"


def without_stray_files(archive: Archive) -> Archive:
    """Leave out backups and the like, which may hold an earlier text of any file. Fixtures have any name."""
    stray = {path for path in archive.files if _origin_of(path) and not path.startswith("fixtures/")}
    return Archive.pack({path: content for path, content in archive.files.items() if path not in stray})


def _origin_of(path: str) -> str | None:
    """Say what leaves files of this name behind, if anything does."""
    name = path.rpartition("/")[2]
    return next((origin for origin, form in _NAMES.items() if re.search(form, name)), None)
