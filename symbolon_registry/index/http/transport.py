"""Requests to a server that is not trusted: every wait, reply and repetition has a limit."""

import base64
import os
import random
import ssl
import threading
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from functools import partial
from http.cookiejar import CookieJar, DefaultCookiePolicy

import httpx

from symbolon_registry import __version__
from symbolon_registry.config.urls import is_loopback, without_secrets
from symbolon_registry.index.errors import (
    AuthenticationError,
    MalformedIndexError,
    OfflineError,
    UnreachableError,
)
from symbolon_registry.index.http.environment import (
    CA_VARIABLES,
    Variable,
    certificates_in,
    first_set,
    proxy_for,
)
from symbolon_registry.index.layout import MAX_DOCUMENT_BYTES, require_within
from symbolon_registry.support.files import MIB
from symbolon_registry.support.observer import Observer
from symbolon_registry.support.waiting import Wait

ATTEMPTS = 4
TIMEOUT = httpx.Timeout(30, connect=10, pool=None)
MOST_SECONDS_A_REPLY = 900
MOST_SECONDS_A_PAUSE = 30
_MOST_REDIRECTS = 10
_TRANSIENT = (408, 429, 500, 502, 503, 504)


@dataclass(frozen=True)
class HttpReply:
    url: str
    """What was asked for, fit to show."""
    status: int
    headers: httpx.Headers
    body: bytes
    index_url: str
    """The index for whose sake it was asked."""

    @property
    def is_transient(self) -> bool:
        """Whether the same request may well succeed later."""
        return self.status in _TRANSIENT

    @property
    def status_line(self) -> str:
        return f"{self.status} {httpx.codes.get_reason_phrase(self.status)}".strip()

    def pause(self, attempt: int) -> float:
        """How long to wait before asking again."""
        asked = self.headers.get("retry-after", "")
        with suppress(ValueError, OverflowError):
            seconds = (
                int(asked) if asked.isdecimal() else parsedate_to_datetime(asked).timestamp() - time.time()
            )
            return min(max(seconds, 0.1), MOST_SECONDS_A_PAUSE)
        return _backoff(attempt)

    def failure(self) -> AuthenticationError | UnreachableError:
        said = f"{self.url} answered {self.status_line}"
        if self.status in (401, 403):
            return AuthenticationError.at(self.index_url, said)
        return UnreachableError(said)


def authorization_for(token: str, index_url: str) -> str:
    """`user:password` is for basic authentication, and anything else is a bearer token."""
    if ":" in token:
        return f"Basic {base64.b64encode(token.encode(errors='replace')).decode()}"
    if not (token.isascii() and token.isprintable()):
        raise AuthenticationError.at(index_url, "the token holds characters that no token has")
    return f"Bearer {token}"


class Transport:
    def __init__(self, index_url: str, *, offline: bool, observer: Observer) -> None:
        self.index_url = index_url
        self.offline = offline
        self.observer = observer
        self._clients: dict[Variable | None, httpx.Client] = {}
        self._lock = threading.Lock()

    def request(
        self,
        method: str,
        url: str,
        *,
        authorization: str | None = None,
        headers: Mapping[str, str] | None = None,
        content: bytes | None = None,
        limit: int = MAX_DOCUMENT_BYTES,
    ) -> HttpReply:
        """Send a request, and repeat it after passing trouble. The last reply is returned, of any status."""
        shown = without_secrets(url)
        if self.offline:
            raise OfflineError(f"{shown} is needed, and --offline forbids the network")
        host = "/".join(shown.split("/")[:3])
        wait = Wait(host)
        for attempt in range(1, ATTEMPTS + 1):
            try:
                # A progress bar is closed here, since a stopped request's thread is left behind.
                with ExitStack() as bars:
                    details = (authorization, dict(headers or {}), content, limit, bars)
                    reply = wait.call(partial(self._follow, method, url, *details))
            except (httpx.HTTPError, httpx.InvalidURL, zlib.error) as error:
                is_certificate = _is_about_a_certificate(error)
                if attempt == ATTEMPTS or is_certificate:
                    hint = _certificate_hint() if is_certificate else None
                    cause = " ".join([str(error) or type(error).__name__, *getattr(error, "__notes__", ())])
                    raise UnreachableError(f"{shown} could not be read: {cause}", hint=hint) from None
                wait.sleep(_backoff(attempt))
                continue
            if not reply.is_transient or attempt == ATTEMPTS:
                break
            wait.what = f"{host}, which answered {reply.status_line}"
            wait.sleep(reply.pause(attempt))
        return reply

    def close(self) -> None:
        with self._lock:
            for client in self._clients.values():
                client.close()

    def _follow(
        self,
        method: str,
        url: str,
        authorization: str | None,
        headers: dict[str, str],
        content: bytes | None,
        limit: int,
        bars: ExitStack,
    ) -> HttpReply:
        """Make one attempt. httpx would follow redirects itself, but reads their bodies without a limit."""
        target = first = httpx.URL(url)
        shown = without_secrets(url)
        for _ in range(_MOST_REDIRECTS):
            secret = {}
            if authorization and self._may_send_token(first, target):
                secret["authorization"] = authorization
            with self._send(method, target, headers | secret, content) as response:
                if not response.has_redirect_location:
                    body = self._read(response, limit, shown, bars)
                    return HttpReply(shown, response.status_code, response.headers, body, self.index_url)
                target = target.join(response.headers["location"])
        raise MalformedIndexError(f"{shown} redirects more than {_MOST_REDIRECTS} times")

    @contextmanager
    def _send(
        self, method: str, url: httpx.URL, headers: dict[str, str], content: bytes | None
    ) -> Iterator[httpx.Response]:
        """Send one request, through its proxy if it has one. A failure then names that setting."""
        proxy = proxy_for(url.scheme, url.host, url.port)
        with self._lock:
            if proxy not in self._clients:
                self._clients[proxy] = _open_client(proxy)
        try:
            with self._clients[proxy].stream(method, url, headers=headers, content=content) as response:
                if response.status_code == 407:
                    raise httpx.ProxyError("407 Proxy Authentication Required")
                yield response
        except httpx.TransportError as error:
            if proxy:
                error.add_note(f"(through the proxy in {proxy.name})")
            raise

    def _may_send_token(self, first: httpx.URL, target: httpx.URL) -> bool:
        if not same_origin(first, target):
            return False
        if not (is_private := target.scheme == "https" or is_loopback(target.host)):
            self.observer.warn(
                f"no token is sent to {target.host}, since http:// is not encrypted; use https://"
            )
        return is_private

    def _read(self, response: httpx.Response, limit: int, shown: str, bars: ExitStack) -> bytes:
        if response.request.method == "HEAD" or response.status_code == 304:
            return response.read()
        stated = response.headers.get("content-length", "")
        size = int(stated) if stated.isdecimal() else 0
        require_within(size, limit, shown)
        is_gzip = response.headers.get("content-encoding", "").lower() in ("gzip", "x-gzip")
        inflater, body = zlib.decompressobj(wbits=31), bytearray()
        deadline = time.monotonic() + MOST_SECONDS_A_REPLY
        label = f"Downloading {shown[-40:]}"
        advance = bars.enter_context(self.observer.task(label, size)) if size > MIB else None
        for chunk in response.iter_raw():
            body += inflater.decompress(chunk, limit + 1 - len(body)) if is_gzip else chunk
            require_within(max(len(body), response.num_bytes_downloaded), limit, shown)
            if time.monotonic() > deadline:
                raise UnreachableError(f"{shown} took more than {MOST_SECONDS_A_REPLY} s to answer")
            if advance:
                advance(len(chunk))
        if is_gzip and not inflater.eof:
            raise zlib.error("the compressed reply was cut short")
        return bytes(body)


def same_origin(one: httpx.URL, other: httpx.URL) -> bool:
    return (one.scheme, one.host, one.port) == (other.scheme, other.host, other.port)


def _open_client(proxy: Variable | None) -> httpx.Client:
    certificates = _trusted_certificates()
    try:
        return httpx.Client(
            headers={"user-agent": f"symbolon/{__version__}", "accept-encoding": "gzip"},
            # No cookie is kept. Harbor takes a client with one for a browser, and refuses its writes.
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
            timeout=TIMEOUT,
            verify=certificates,
            proxy=proxy.value if proxy else None,
            trust_env=False,
        )
    except (ImportError, ValueError, httpx.InvalidURL) as error:
        if not proxy:
            raise
        if isinstance(error, ImportError):
            hint = "run `pip install 'httpx[socks]'`, or add this host to NO_PROXY"
            raise proxy.unusable("it names a SOCKS proxy, which needs the package socksio", hint) from None
        raise proxy.unusable("it is not an http://, https:// or socks5:// URL") from None


def _trusted_certificates() -> ssl.SSLContext:
    if not (variable := first_set(*CA_VARIABLES)):
        return httpx.create_ssl_context()
    try:
        if os.path.isdir(variable.value):
            return ssl.create_default_context(cadata=certificates_in(variable))
        return ssl.create_default_context(cafile=variable.value)
    except ssl.SSLError:
        raise variable.unusable(f"{variable.value} holds no valid certificate in PEM form") from None
    except OSError as error:
        raise variable.unusable(f"{variable.value}: {error.strerror}") from None


def _is_about_a_certificate(error: BaseException | None) -> bool:
    """httpx wraps the error of `ssl` in two of its own."""
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None


def _certificate_hint() -> str:
    hint = "if your company has its own CA, set SSL_CERT_FILE to a file that holds it"
    variable = first_set(*CA_VARIABLES)
    return f"only the authorities in {variable.name} are trusted; {hint}" if variable else hint


def _backoff(attempt: int) -> float:
    return random.uniform(0.5, 1) * min(0.2 * 2.0**attempt, 5)
