"""Between folders on disk and the files that a digest covers: reading, writing and hashing them."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from symbolon_registry.artifacts import paths
from symbolon_registry.artifacts.kinds import CONTRACT, Kind, kind_among
from symbolon_registry.artifacts.names import Digest
from symbolon_registry.support.errors import InvalidFileError, LimitError, NotFoundError, Problem
from symbolon_registry.support.files import MIB
from symbolon_registry.support.hints import as_command


@dataclass(frozen=True)
class FolderContent:
    """A folder's files by path, with CR LF turned into LF."""

    files: dict[str, bytes]
    undefined: list[Problem]
    """Entries for which the format gives no digest, or an ambiguous one. They are not among `files`."""
    altered: list[str]
    """Binary files that the change of line endings damaged."""

    def problems(self) -> list[Problem]:
        """Everything that keeps this folder from being packed."""
        altered = map(paths.altered_binary, self.altered)
        return [*self.undefined, *altered, *paths.portability_problems(self.files)]


def read_folder(folder: Path, kind: Kind = CONTRACT) -> FolderContent:
    """Read every file that the digest covers. Faulty entries are listed, and only a limit raises."""
    if not folder.is_dir():
        state = "is not a folder" if folder.exists() else "does not exist"
        raise NotFoundError(f"{folder} {state}", hint=f"name the folder that holds {kind.manifest}")
    listing = FolderContent({}, [], [])
    room = paths.MAX_BYTES
    for count, (path, entry) in enumerate(_entries(folder), 1):
        if count > paths.MAX_FILES:
            raise LimitError(f"{folder} holds more than the limit of {paths.MAX_FILES:,} files")
        if fault := _entry_fault(path, entry):
            listing.undefined.append(Problem(fault, path))
            continue
        with open(entry.path, "rb") as file:
            # The limit is on the content with LF endings, which may be half as long as the file.
            content = file.read(min(entry.stat().st_size, 2 * room) + 1)
        if paths.would_be_altered(content):
            listing.altered.append(path)
        listing.files[path] = content.replace(b"\r\n", b"\n")
        if (room := room - len(listing.files[path])) < 0:
            raise LimitError(f"{folder} is larger than the limit of {paths.MAX_BYTES // MIB} MiB")
    return listing


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write `files` so that `read_folder` gives them back unchanged."""
    for parent in sorted({"", *(path.rpartition("/")[0] for path in files)}):
        os.makedirs(place_in(folder, parent), exist_ok=True)
    for path, content in files.items():
        # The digest takes one CR from each CR LF, so one is put back.
        place_in(folder, path).write_bytes(content.replace(b"\r\n", b"\r\r\n"))


def place_in(folder: Path, path: str) -> Path:
    """Where an archive's `path` lies under `folder`. Its name on disk is UTF-8 whatever the locale."""
    return folder / os.fsdecode(path.encode())


def frame(files: Mapping[str, bytes], kind: Kind | None = None) -> bytes:
    """Join the files into an archive's bytes, without checking them. Their manifest gives the kind."""
    parts = [(kind or kind_among(files) or CONTRACT).header]
    for path in sorted(files):
        parts += [b"%s\n%d\n" % (path.encode(), len(files[path])), files[path], b"\n"]
    return b"".join(parts)


def digest_folder(folder: Path, kind: Kind | None = None) -> Digest:
    """Hash a folder, which need not be valid or portable. Only an ambiguous one, as with a link, fails."""
    listing = read_folder(folder, kind or CONTRACT)
    if listing.undefined:
        raise InvalidFileError(listing.undefined, hint=f"remove or rename it in {folder}")
    return Digest.of(frame(listing.files, kind))


def find_contracts(root: Path) -> list[Path]:
    """Find the folders of contracts and documents at or below `root`, with versions in numeric order."""
    found = []
    for folder, names, files in os.walk(root):
        here = Path(folder)
        if kind_among(files) or (files and here.parent.name == "versions" and here.name.isdecimal()):
            found.append(here)
            names.clear()
        kept = (name for name in names if not paths.is_skipped(name, folder=True))
        names[:] = sorted(kept, key=lambda name: name.zfill(20) if name.isdecimal() else name)
    return found


def is_bare_markdown(path: Path) -> bool:
    """Whether this is a Markdown file, or a folder with an index.md and no manifest in or below it."""
    if path.is_dir():
        return (path / "index.md").is_file() and not find_contracts(path)
    return path.is_file() and path.suffix.lower() in (".md", ".markdown")


def refuse_bare_markdown(path: Path) -> None:
    if is_bare_markdown(path):
        hint = f"run {as_command('init', 'ID', '--from', path)} to make a document of it"
        raise NotFoundError(f"{path} is bare Markdown, with no manifest to name it", hint=hint)


def _entries(folder: Path) -> Iterator[tuple[str, os.DirEntry[str]]]:
    pending = [("", str(folder))]
    while pending:
        prefix, location = pending.pop()
        with os.scandir(location) as entries:
            for entry in entries:
                is_folder = entry.is_dir(follow_symlinks=False)
                if paths.is_skipped(entry.name, folder=is_folder):
                    continue
                # A name is UTF-8 whatever the locale, or the digest would depend on that.
                path = prefix + os.fsencode(entry.name).decode(errors="surrogateescape")
                if is_folder:
                    pending.append((f"{path}/", entry.path))
                else:
                    yield path, entry


def _entry_fault(path: str, entry: os.DirEntry[str]) -> str | None:
    if entry.is_symlink():
        return "symlinks are not allowed; put a copy of the file in its place"
    if not entry.is_file():
        return "only regular files and folders are allowed"
    if "\n" in path:
        return "the name holds a newline, which would let two folders share a digest"
    if any("\ud800" <= character <= "\udfff" for character in path):
        return "the name is not UTF-8"
    return None
