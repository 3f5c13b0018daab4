"""The catalog: the files that search reads. They are derived from the releases, so they can be rebuilt.

    catalog/v1/contracts/<nn>.txt   64 pages of lines (see search.py); the hash of an id picks its page
    catalog/v1/head.json            the digest of each page
    catalog/v1/forks/<hex>.txt      the aliases of the releases that were forked from one digest

A publisher rewrites one page and the head. A reader asks for the head, and then only for the pages that it
does not have, so a search of an unchanged index is one request however large the index is.
"""

import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

from symbolon_registry.artifacts.names import Alias, ContractId, Digest
from symbolon_registry.index.catalog.search import damaged_catalog, line_of, listed_in, page_of
from symbolon_registry.index.errors import MalformedIndexError
from symbolon_registry.index.layout import CATALOG, Files, read_document
from symbolon_registry.index.protocol import Listed
from symbolon_registry.store.cache import Cache
from symbolon_registry.support.errors import InvalidFileError
from symbolon_registry.support.parallel import in_parallel
from symbolon_registry.support.strict_json import dump_json, parse_json

PAGES = tuple(f"{number:02}" for number in range(64))
HEAD = f"{CATALOG}head.json"
_FORKS = f"{CATALOG}forks/"

Value = TypeVar("Value")


class Catalog:
    def __init__(self, files: Files, cache: Cache | None) -> None:
        self._files = files
        self._cache = cache if files.remote else None
        self._pages: dict[str, tuple[Digest, bytes]] = {}

    def pages(self) -> list[bytes]:
        """Read every page. Only those that differ from the cached copies are fetched."""
        if (head := read_document(self._files, HEAD, self._parse_head)) is None:
            raise self._damage(HEAD, "missing")
        pages = {
            name: (digest, page)
            for name, digest in head.items()
            if (page := self._cached(name, digest)) is not None
        }
        lacking = [name for name in head if name not in pages]
        pages.update(zip(lacking, in_parallel(self._fetch, lacking), strict=True))
        self._pages = pages
        return [page for _, page in pages.values()]

    def forks(self, parent: Digest) -> list[Alias]:
        path = _forks_path(parent)

        def parse(content: bytes) -> list[Alias]:
            try:
                return sorted(map(Alias, content.decode().split()), key=Alias.order)
            except ValueError:
                raise self._damage(path, "malformed") from None

        return read_document(self._files, path, parse) or []

    def create(self) -> None:
        self._files.update(HEAD, lambda old: old or _head_of({}))

    def add_fork(self, parent: Digest, fork: Alias) -> None:
        self._files.update(_forks_path(parent), lambda old: page_of({*(old or b"").split(), fork.encode()}))

    def refresh(self, contract: ContractId, current: Callable[[], Listed | None]) -> None:
        """Rewrite the contract's line, and the head, from what `current` returns."""
        name, update = _page_name(contract), self._files.update
        path = _page_path(name)
        _write_until_stable(current, lambda listed: update(path, partial(_with_line, contract, listed)))
        _write_until_stable(
            lambda: self._files.read(path) or b"",
            lambda page: update(HEAD, partial(self._head_with, name, page)),
        )

    def snapshot(self) -> dict[str, bytes]:
        """The catalog's files as they are now, as far as they can be listed."""
        paths = [*map(_page_path, PAGES), HEAD, *(self._files.paths(_FORKS) or ())]
        return self._read_all(paths)

    def stale(self, snapshot: Mapping[str, bytes], derived: Mapping[str, bytes]) -> dict[str, bytes]:
        """Find the files that differ from the `derived` ones, and return what they should hold."""
        wanted = {**dict.fromkeys(snapshot, b""), **derived}
        found = {**snapshot, **self._read_all([path for path in wanted if path not in snapshot])}
        return {path: content for path, content in wanted.items() if found[path] != content}

    def repair(self, snapshot: Mapping[str, bytes], stale: Mapping[str, bytes]) -> None:
        """Write the `stale` files, keeping every line that a publisher has written since the snapshot."""
        for path in stale.keys() - {HEAD}:
            self._files.update(path, partial(_merged, snapshot.get(path, b""), stale[path]))
        if stale:
            _write_until_stable(self._current_head, lambda head: self._files.update(HEAD, lambda _: head))

    def _damage(self, path: str, state: str) -> MalformedIndexError:
        """Make the error. Behind a web host, only the owner knows the folder or bucket to repair."""
        url = self._files.url
        return damaged_catalog(f"{url}/{path} is {state}", "INDEX" if url.startswith("http") else url)

    def _parse_head(self, content: bytes) -> dict[str, Digest]:
        if (head := _head_in(content)) is None:
            raise self._damage(HEAD, "malformed")
        return head

    def _read_all(self, paths: Sequence[str]) -> dict[str, bytes]:
        for path in paths:
            self._files.forget(path)  # An audit is of the index, and a cached copy may have been cut.
        contents = in_parallel(self._files.read, paths)
        return {path: content or b"" for path, content in zip(paths, contents, strict=True)}

    def _current_head(self) -> bytes:
        return _head_for({name: self._files.read(_page_path(name)) or b"" for name in PAGES})

    def _head_with(self, name: str, page: bytes, old: bytes | None) -> bytes:
        if (head := _head_in(old or b"")) is None:
            return self._current_head()  # Starting afresh would hide every other page from search.
        others = {other: digest for other, digest in head.items() if other != name}
        return _head_of(others | ({name: Digest.of(page)} if page else {}))

    def _cached(self, name: str, digest: Digest) -> bytes | None:
        if (kept := self._pages.get(name)) and kept[0] == digest:
            return kept[1]
        return self._cache.read("catalog-pages", digest) if self._cache else None

    def _fetch(self, name: str) -> tuple[Digest, bytes]:
        if (page := self._files.read(_page_path(name))) is None:
            raise self._damage(_page_path(name), "missing")
        # Kept under its own digest, not the head's: a page that a CDN served stale is asked for again.
        digest = Digest.of(page)
        if self._cache:
            self._cache.write("catalog-pages", digest, page, durable=True)
        return digest, page


def derive(listed: Iterable[Listed], parents: Mapping[Alias, Digest | None]) -> dict[str, bytes]:
    """Build every file of a catalog, by path, with the head last."""
    lines, forks = defaultdict(list), defaultdict(list)
    for entry in listed:
        lines[_page_name(entry.alias.id)].append(line_of(entry))
    for alias, parent in parents.items():
        if parent:
            forks[_forks_path(parent)].append(alias.encode())
    pages = {name: page_of(lines[name]) for name in PAGES}
    return {
        **{path: page_of(aliases) for path, aliases in forks.items()},
        **{_page_path(name): page for name, page in pages.items()},
        HEAD: _head_for(pages),
    }


def listed_by(snapshot: Mapping[str, bytes], contract: ContractId) -> Listed | None:
    """What a catalog says of one contract, if its line is there and whole."""
    line = re.search(b"(?m)^(%s\t.*)\n" % contract.encode(), snapshot[_page_path(_page_name(contract))])
    with suppress(MalformedIndexError):
        return listed_in(line[1]) if line else None
    return None


def aliases_in(snapshot: Mapping[str, bytes]) -> set[Alias]:
    """The releases that a catalog names in whole lines: one version of each contract, and every fork."""
    aliases = set()
    for path, content in snapshot.items():
        for line in content.split(b"\n")[:-1] if path != HEAD else ():
            with suppress(MalformedIndexError, ValueError):
                aliases.add(Alias(line.decode()) if path.startswith(_FORKS) else listed_in(line).alias)
    return aliases


def is_fork_in(snapshot: Mapping[str, bytes], parent: Digest, alias: Alias) -> bool:
    return alias.encode() in snapshot.get(_forks_path(parent), b"").split()


def _write_until_stable(source: Callable[[], Value], write: Callable[[Value], None]) -> None:
    """Write what `source` returns, and again if it has changed meanwhile, so that no stale write is last."""
    written = source()
    write(written)
    while (now := source()) != written:
        write(written := now)


def _with_line(contract: ContractId, listed: Listed | None, page: bytes | None) -> bytes:
    start = f"{contract}\t".encode()
    others = [line for line in (page or b"").splitlines() if not line.startswith(start)]
    return page_of([*others, line_of(listed)] if listed else others)


def _merged(before: bytes, wanted: bytes, now: bytes | None) -> bytes:
    """The lines of `wanted`, overridden by those that are in the file `now` and were not `before`."""
    recent = set((now or b"").splitlines()) - set(before.splitlines())
    by_key = {line.partition(b"\t")[0]: line for line in (*wanted.splitlines(), *recent)}
    return page_of(by_key.values())


def _head_in(content: bytes) -> dict[str, Digest] | None:
    try:
        pages = parse_json(content, HEAD)["pages"]
        return {name: Digest(pages[name]) for name in PAGES if name in pages}
    except (InvalidFileError, KeyError, TypeError, ValueError):
        return None


def _head_for(pages: Mapping[str, bytes]) -> bytes:
    return _head_of({name: Digest.of(page) for name, page in pages.items() if page})


def _head_of(digests: Mapping[str, Digest]) -> bytes:
    return dump_json({"pages": dict(sorted(digests.items()))})


def _page_name(contract: ContractId) -> str:
    return PAGES[zlib.crc32(contract.encode()) % len(PAGES)]


def _page_path(name: str) -> str:
    return f"{CATALOG}contracts/{name}.txt"


def _forks_path(parent: Digest) -> str:
    return f"{_FORKS}{parent.hex}.txt"
