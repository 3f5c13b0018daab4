"""A fake for callers in any language, in the two forms that an implementation has: JSON Lines and HTTP."""

import json
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from symbolon_registry.support.errors import SymbolonError
from symbolon_registry.support.files import MIB
from symbolon_registry.support.strict_json import loads
from symbolon_registry.testing import Fake, UnexpectedCall

MAX_BODY_BYTES = 16 * MIB


def reply_to(fake: Fake, line: bytes) -> str:
    """Answer one JSON Lines request."""
    status, body = _answer(fake, line)
    return json.dumps({"output": body} if status == HTTPStatus.OK else body)


def _answer(fake: Fake, request: bytes) -> tuple[HTTPStatus, Any]:
    """Only the contract's refusal is a 422. A call that the fake cannot answer must not pass for one."""
    try:
        try:
            value = loads(request.decode("utf-8-sig"))
        except ValueError as error:
            raise UnexpectedCall(f"the request is not strict JSON: {error}") from None
        return HTTPStatus.OK, fake(value)
    except (UnexpectedCall, SymbolonError) as error:
        return HTTPStatus.INTERNAL_SERVER_ERROR, _described(error)
    except Exception as error:
        return HTTPStatus.UNPROCESSABLE_ENTITY, _described(error)
    finally:
        fake.calls.clear()


def _described(error: Exception) -> dict[str, Any]:
    kind = UnexpectedCall if isinstance(error, UnexpectedCall) else type(error)
    return {"error": {"type": kind.__name__, "message": str(error)}}


class FakeServer(ThreadingHTTPServer):
    """Listens on loopback from the moment that it is made. Port 0 takes any that is free."""

    request_queue_size = 128

    def __init__(self, fake: Fake, port: int) -> None:
        self.fake = fake
        try:
            super().__init__(("127.0.0.1", port), _FakeHandler)
        except OSError as error:
            hint = "choose another with --port; 0 takes any that is free"
            raise SymbolonError(f"cannot listen on port {port}: {error.strerror}", hint=hint) from None

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_port}"

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Print no traceback when a client hangs up."""


class _FakeHandler(BaseHTTPRequestHandler):
    server: FakeServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        try:
            status, body = _answer(self.server.fake, self._read_body())
        except ValueError:
            message = f"the body must be well framed, and within the limit of {MAX_BODY_BYTES // MIB} MiB"
            status, body = HTTPStatus.REQUEST_ENTITY_TOO_LARGE, _described(UnexpectedCall(message))
            self.close_connection = True
        self._send(status, body)

    def send_error(self, code: int, message: str | None = None, explain: str | None = None) -> None:
        """Answer in JSON what the base class refuses: a malformed request, or any method but POST."""
        status = HTTPStatus(code)
        if status == HTTPStatus.NOT_IMPLEMENTED:
            status = HTTPStatus.METHOD_NOT_ALLOWED
            message = f"a fake takes no {self.command}; POST an input as JSON, to any path"
        self.close_connection = True  # The request's body has not been read.
        self._send(status, _described(UnexpectedCall(message or status.phrase)))

    def _send(self, status: HTTPStatus, body: Any) -> None:
        content = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Allow", "POST")
        if self.close_connection:
            self.send_header("Connection", "close")
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    def log_message(self, format: str, *args: Any) -> None:
        """The base class would print a line for each request."""

    def _read_body(self) -> bytes:
        """Read a body of a stated length or, as Node's client sends it, in chunks."""
        if self.headers.get("Transfer-Encoding", "").lower() != "chunked":
            return self._read(int(self.headers.get("Content-Length", 0)), MAX_BODY_BYTES)
        body = bytearray()
        while size := int(self.rfile.readline(100).partition(b";")[0], 16):
            body += self._read(size, MAX_BODY_BYTES - len(body))
            self.rfile.readline(2)
        self.rfile.readline(2)
        return bytes(body)

    def _read(self, size: int, room: int) -> bytes:
        if not 0 <= size <= room:
            raise ValueError("the size is out of range")
        return self.rfile.read(size)
