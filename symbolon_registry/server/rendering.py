"""Fills the pages' templates. Every link is relative, so the server works under any path of a proxy."""

import base64
import hashlib
import shlex
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from symbolon_registry import __version__
from symbolon_registry.artifacts.names import Alias, Digest
from symbolon_registry.contract.values import show
from symbolon_registry.server.document_html import DocumentHtml
from symbolon_registry.server.prose import (
    LONGEST_PROSE,
    literal,
    message,
    prose,
    spans,
    summary,
    with_controls_shown,
)
from symbolon_registry.server.replies import error_reply, headers_of, status_of
from symbolon_registry.support.errors import SymbolonError
from symbolon_registry.support.text import plural

CACHING = "private, no-cache"
STATIC = Path(__file__).with_name("static")

# A private server's static files need a token too, so the page that asks for one carries its style inside.
_STYLE = Markup((STATIC / "site.css").read_text(encoding="utf-8"))
STYLE_HASH = f"sha256-{base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()}"


def release_page(alias: Alias) -> str:
    return f"contracts/{alias.id}/{alias.version}"


def offer_page(offer: Alias, contract: Digest) -> str:
    return f"offered/{contract.hex}/{offer.id}/{offer.version}"


_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals |= {"version": __version__, "style": _STYLE, "query": "", "longest_prose": LONGEST_PROSE}
_TEMPLATES.globals["document_html"] = DocumentHtml
_TEMPLATES.filters |= {
    "prose": prose,
    "spans": spans,
    "literal": literal,
    "message": message,
    "summary": summary,
    "json": show,
    "path": quote,
    "shell": shlex.quote,
    "plural": plural,
    "page": release_page,
    "offer_page": offer_page,
}


def render(request: Request, template: str, **values: Any) -> str:
    """Fill a template. Its `root` is the relative path to the front page, and `address` that page's URL."""
    html = _TEMPLATES.get_template(f"{template}.html").render(
        values, root=root_of(request), address=address_of(request)
    )
    return with_controls_shown(html)


def page(request: Request, template: str, **values: Any) -> Response:
    return HTMLResponse(render(request, template, **values), headers={"cache-control": CACHING})


def error_page(request: Request, error: SymbolonError, **values: Any) -> Response:
    status = status_of(error)
    template = {401: "locked", 404: "not_found"}.get(status, "unavailable")
    html = render(request, template, error=error, **values)
    return HTMLResponse(html, status, {"cache-control": "no-store", **headers_of(status)})


def refusal(request: Request, error: SymbolonError) -> Response:
    """Answer a request that reached no route: with a page in a browser, and otherwise with JSON."""
    return error_page(request, error) if is_from_browser(request) else error_reply(error)


def is_from_browser(request: Request) -> bool:
    return "text/html" in request.headers.get("accept", "")


def root_of(request: Request) -> str:
    depth: int = request.scope["raw_path"].count(b"/") - 1
    return "../" * depth or "./"


def address_of(request: Request) -> str:
    """Return the server's URL as this client reached it, as far as the proxy's headers tell."""
    prefix = quote(request.headers.get("x-forwarded-prefix", "").strip("/"), safe="/%")
    return f"{request.base_url}{prefix}".rstrip("/")
