"""The routes that people read: the catalog, a release, an offer, a file, and what is shown in their place."""

from collections.abc import Callable
from functools import partial

from anyio import CapacityLimiter, to_thread
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp

from symbolon_registry.artifacts.archive import Archive
from symbolon_registry.artifacts.names import Alias, ContractId, Digest, InvalidNameError
from symbolon_registry.index.backends.file_index import FileIndex
from symbolon_registry.index.site_releases import find_release
from symbolon_registry.ops.catalog_view import CatalogReader
from symbolon_registry.ops.offer_view import find_offer, offer_view
from symbolon_registry.ops.release_view import release_view
from symbolon_registry.server.page_cache import PageCache
from symbolon_registry.server.rendering import (
    CACHING,
    address_of,
    error_page,
    is_from_browser,
    offer_page,
    page,
    release_page,
    render,
    root_of,
)
from symbolon_registry.support.errors import NotFoundError
from symbolon_registry.support.text import as_text

MOST_SHOWN_BYTES = 200_000
_LONGEST_QUERY = 200
_PAGES_AT_ONCE = 4
"""Each holds whole archives in memory."""


class Pages:
    """The handlers of the pages. `writable` tells whether the server takes uploads now."""

    def __init__(self, index: FileIndex, writable: Callable[[], bool], *, private: bool) -> None:
        self._index = index
        self._reader = CatalogReader(index)
        self._writable = writable
        self._private = private
        self._at_once = CapacityLimiter(_PAGES_AT_ONCE)
        self._cache = PageCache(index.files, self._at_once)

    async def catalog(self, request: Request) -> Response:
        return await self._in_turn(partial(self._catalog, request))

    async def to_catalog(self, request: Request) -> Response:
        return RedirectResponse(f"./?{request.url.query}".removesuffix("?"))

    async def release(self, request: Request) -> ASGIApp:
        contract, version = _contract_and_version(request)

        def html(index: FileIndex) -> str:
            view = release_view(index, contract, version)
            return render(request, "release", view=view, private=self._private)

        return await self._cache.page(f"{contract} {version} {root_of(request)} {address_of(request)}", html)

    async def offer(self, request: Request) -> ASGIApp:
        contract, alias = _contract_and_offer(request)

        def html(index: FileIndex) -> str:
            return render(request, "offer", view=offer_view(index, contract, alias), private=self._private)

        return await self._cache.page(f"{contract} {alias} {root_of(request)} {address_of(request)}", html)

    async def offer_file(self, request: Request) -> Response:
        return await self._in_turn(partial(self._offer_file, request))

    async def file(self, request: Request) -> Response:
        return await self._in_turn(partial(self._file, request))

    async def not_found(self, request: Request, error: NotFoundError) -> Response:
        return await self._in_turn(partial(self._not_found, request, error))

    async def _in_turn(self, make: Callable[[], Response]) -> Response:
        return await to_thread.run_sync(make, limiter=self._at_once)

    def _catalog(self, request: Request) -> Response:
        query = request.query_params.get("q", "").strip()[:_LONGEST_QUERY]
        asked = request.query_params.get("page", "1")
        number = max(int(asked), 1) if asked.isdecimal() and len(asked) < 7 else 1
        view = self._reader.view(query, number)
        return page(request, "catalog", query=query, number=number, view=view, writable=self._writable())

    def _file(self, request: Request) -> Response:
        found = find_release(self._index, *_contract_and_version(request))
        if request.path_params["path"] not in found.archive.files:
            raise NotFoundError(f"{found.alias} has no such file.", release=found.alias)
        return _file_reply(request, found.archive, found.alias, release_page(found.alias))

    def _offer_file(self, request: Request) -> Response:
        contract, alias = _contract_and_offer(request)
        _, archive = find_offer(self._index, contract, alias)
        if request.path_params["path"] not in archive.files:
            raise NotFoundError(f"{alias} has no such file.")
        return _file_reply(request, archive, alias, offer_page(alias, contract))

    def _not_found(self, request: Request, error: NotFoundError) -> Response:
        """Offer the release that the address came closest to, or else contracts with a name like it."""
        release = error.details.get("release")
        asked = request.scope["path"].removeprefix("/contracts/")[:_LONGEST_QUERY]
        listed = [] if release else self._reader.suggestions_for(asked)
        return error_page(request, error, release=release, listed=listed)


def _file_reply(request: Request, archive: Archive, alias: Alias, its_page: str) -> Response:
    """A browser gets a page around the file, unless it asks for `?raw`. A program gets the bytes."""
    content = archive.files[path := request.path_params["path"]]
    if is_from_browser(request) and "raw" not in request.query_params:
        file = {"path": path, "size": len(content), "text": as_text(content[:MOST_SHOWN_BYTES])}
        is_cut = len(content) > MOST_SHOWN_BYTES
        reply = page(request, "file", alias=alias, back=its_page, is_cut=is_cut, **file)
    else:
        reply = Response(content, headers={"cache-control": CACHING}, media_type="text/plain")
    reply.headers["vary"] = "accept"
    return reply


def _contract_and_offer(request: Request) -> tuple[Digest, Alias]:
    try:
        alias = Alias("{namespace}/{name}@{version}".format(**request.path_params))
        return Digest.from_hex(request.path_params["contract"]), alias
    except InvalidNameError:
        raise NotFoundError("That is not the address of an offer.") from None


def _contract_and_version(request: Request) -> tuple[ContractId, int | None]:
    try:
        contract = ContractId("{namespace}/{name}".format(**request.path_params))
        version = request.path_params.get("version")
        return contract, None if version is None else contract.at(version).version
    except InvalidNameError:
        raise NotFoundError("That is not the address of a release.") from None
