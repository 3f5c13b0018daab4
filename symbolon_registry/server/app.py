"""Puts the server's routes together into one ASGI application."""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from urllib.parse import quote

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from symbolon_registry.config.tokens import TokenFile
from symbolon_registry.index.backends.file_index import FileIndex
from symbolon_registry.index.layout import INFO, KEYS_ROUTE, LOG_ROUTE, MARKER, SERVER_FORMAT, USAGE_ROUTE
from symbolon_registry.server.gate import Gate
from symbolon_registry.server.pages import Pages
from symbolon_registry.server.reads import Reads
from symbolon_registry.server.rendering import STATIC, error_page
from symbolon_registry.server.replies import BackEndError, error_reply, is_internal, json_reply, without_place
from symbolon_registry.server.writes import Writes, guarded
from symbolon_registry.support.errors import NotFoundError, SymbolonError

_RELEASE = "{namespace}/{name}/{version}"
_OFFER = "/api/v1/offers/{contract}/{namespace}/{name}"


def make_app(
    index: FileIndex,
    writes: Writes | None,
    tokens: TokenFile | None,
    *,
    private: bool,
    log: Callable[[str], None],
) -> ASGIApp:
    """Build the application. A request passes `Gate`, then `Reads`, and then reaches the other routes."""

    def writable() -> bool:
        return bool(tokens and tokens.exists())

    def health(request: Request) -> Response:
        if not index.files.exists(MARKER):
            raise SymbolonError(f"{index.url} has no {MARKER}")
        return json_reply({"ok": True})

    async def info(request: Request) -> Response:
        return json_reply(
            {"format": SERVER_FORMAT, "writable": writable(), "offers": True, "keys": True, "usage": True}
        )

    pages = Pages(index, writable, private=private)
    routes = [
        Route("/", pages.catalog),
        Route("/contracts", pages.to_catalog),
        Route("/contracts/{namespace}/{name}", pages.release),
        Route(f"/contracts/{_RELEASE}", pages.release),
        Route(f"/contracts/{_RELEASE}/files/{{path:path}}", pages.file),
        Route(f"/offered/{{contract}}/{_RELEASE}", pages.offer),
        Route(f"/offered/{{contract}}/{_RELEASE}/files/{{path:path}}", pages.offer_file),
        Mount("/static", StaticFiles(directory=STATIC)),
        Route("/health", health),
        Route(f"/{INFO}", info),
        Route(f"/{LOG_ROUTE}", guarded(writes, Writes.start_log), methods=["PUT"]),
        Route(f"/{KEYS_ROUTE}", guarded(writes, Writes.add_key_rule), methods=["PUT"]),
        Route(f"/{USAGE_ROUTE}", guarded(writes, Writes.report_usage), methods=["PUT"]),
        Route(f"/api/v1/releases/{_RELEASE}", guarded(writes, Writes.upload), methods=["PUT"]),
        Route(f"/api/v1/releases/{_RELEASE}/yank", guarded(writes, Writes.yank), methods=["PUT", "DELETE"]),
        Route(_OFFER, guarded(writes, Writes.offer), methods=["PUT"]),
        Route(f"{_OFFER}/{{version}}/yank", guarded(writes, Writes.yank_offer), methods=["PUT", "DELETE"]),
        Route(
            "/api/v1/evidence/{contract}/{implementation}", guarded(writes, Writes.attest), methods=["PUT"]
        ),
    ]
    count = None
    if find_spec("prometheus_client"):  # All else is served without it.
        from symbolon_registry.server.metrics import Metrics

        metrics = Metrics()
        routes.append(Route("/metrics", metrics.page))
        count = metrics.count
    rest = Starlette(
        routes=routes,
        middleware=[Middleware(GZipMiddleware, compresslevel=5)],
        exception_handlers=dict.fromkeys((SymbolonError, 404, 405), partial(_on_error, pages, index.url)),
    )
    rest.router.redirect_slashes = False  # Its redirect is absolute, and so loses a proxy's prefix.
    return Gate(Reads(index.files, rest, private=private), tokens, count, private=private, log=log)


async def _on_error(pages: Pages, index_url: str, request: Request, error: Exception) -> Response:
    """Answer with JSON on the routes for programs, else with a page. Only the log is told our own faults."""
    path = request.scope["path"]
    is_page = not path.startswith(("/api/", "/health"))
    if not isinstance(error, SymbolonError):
        if path.startswith(("/contracts/", "/offered/")) and path.endswith("/"):
            return RedirectResponse(f"../{quote(path.split('/')[-2])}")
        missing = "no page" if is_page and request.method == "GET" else f"nothing to {request.method}"
        error = NotFoundError(f"There is {missing} at this address.")
    if is_page and isinstance(error, NotFoundError):
        return await pages.not_found(request, error)
    if is_page or is_internal(error, index_url):
        request.scope["fault"], error = error.message, BackEndError()
    return error_page(request, error) if is_page else error_reply(without_place(error, index_url))
