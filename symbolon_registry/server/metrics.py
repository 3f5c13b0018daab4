"""What `/metrics` shows. Every label comes from a fixed set, so none tells of a contract or a token."""

from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Scope

from symbolon_registry.index import layout

_METHODS = ("GET", "HEAD", "PUT", "DELETE")
_SECONDS = (0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10)


class Metrics:
    """Those of one replica, since its start."""

    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._requests = Counter(
            "symbolon_http_requests", "Requests answered.", ["route", "method", "status"], registry=registry
        )
        self._seconds = Histogram(
            "symbolon_http_request_duration_seconds",
            "Time taken to answer a request.",
            ["route", "method"],
            buckets=_SECONDS,
            registry=registry,
        )

    def count(self, scope: Scope, status: int, seconds: float) -> None:
        route, method = _route_of(scope), scope["method"] if scope["method"] in _METHODS else "other"
        self._requests.labels(route, method, status).inc()
        self._seconds.labels(route, method).observe(seconds)

    def page(self, request: Request) -> Response:
        headers = {"cache-control": "no-store", "content-type": CONTENT_TYPE_LATEST}
        return Response(generate_latest(self._registry), headers=headers)


def _route_of(scope: Scope) -> str:
    """Name a route by its pattern, and a file of the index by its top folder."""
    if route := scope.get("route"):
        return str(route.path)
    path = scope["path"][1:]
    return f"/{path.partition('/')[0]}" if layout.is_in_layout(path) else "other"
