"""The middleware that identifies each request's token, adds security headers, and logs and counts it."""

import base64
import re
import time
from collections.abc import Callable
from contextlib import suppress

from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from symbolon_registry.config.tokens import PREFIX, Token, TokenFile
from symbolon_registry.server.rendering import STYLE_HASH, refusal
from symbolon_registry.server.replies import BackEndError, needs_token

_CONTENT_SECURITY_POLICY = (
    f"default-src 'none'; style-src 'self' '{STYLE_HASH}'; script-src 'self'; img-src 'self';"
    " form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _CONTENT_SECURITY_POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
]
_SECRET = re.compile(f"{PREFIX}[\\w-]+")

Count = Callable[[Scope, int, float], None]
"""Takes a request, the status of its answer, and the seconds that it took."""


class Gate:
    """Puts the token, or None, in `scope["token"]`. A private server needs one, but for `/health`."""

    def __init__(
        self,
        app: ASGIApp,
        tokens: TokenFile | None,
        count: Count | None,
        *,
        private: bool,
        log: Callable[[str], None],
    ) -> None:
        self._app = app
        self._tokens = tokens
        self._count = count
        self._private = private
        self._log = log

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status, fault = time.perf_counter(), 0, ""
        token = scope["token"] = self._token(scope)

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, message["headers"] = message["status"], [*message["headers"], *_HEADERS]
            await send(message)

        try:
            is_refused = self._private and not token and scope["path"] != "/health"
            app = refusal(Request(scope), needs_token()) if is_refused else self._app
            await app(scope, receive, send_with_headers)
        except Exception as error:
            fault = f" {type(error).__name__}: {error}"
            if not status:
                await refusal(Request(scope), BackEndError())(scope, receive, send_with_headers)
        if not fault and "fault" in scope:
            fault = f" {scope['fault']}"
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        who = f"{(scope.get('client') or '-')[0]} {token.id if token else '-'}"
        # The query is left out, since someone may well have put a token there.
        request = f"{scope['method']} {scope['path']:.500}"
        seconds = time.perf_counter() - started
        if self._count:
            self._count(scope, status, seconds)
        self._log(_SECRET.sub("[token]", f"{now} {who} {request} {status} {seconds * 1000:.1f}ms{fault}"))

    def _token(self, scope: Scope) -> Token | None:
        """Look up the request's token. A browser cannot send a bearer token, so Basic is accepted too."""
        value = next((value for name, value in scope["headers"] if name == b"authorization"), None)
        if value is None or self._tokens is None:
            return None
        scheme, _, secret = value.partition(b" ")
        with suppress(ValueError):
            if scheme.lower() == b"basic":
                user, _, password = base64.b64decode(secret).partition(b":")
                secret = password or user
            return self._tokens.find(secret.strip().decode())
        return None
