"""The calls of the OCI distribution API that an index needs, with its two ways to authenticate."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode, urljoin

import httpx

from symbolon_registry.artifacts.archive import MAX_ARCHIVE_BYTES
from symbolon_registry.artifacts.names import Digest
from symbolon_registry.config.urls import is_loopback
from symbolon_registry.index.backends.oci.auth import parse_challenges, scope_for, token_url
from symbolon_registry.index.errors import (
    AuthenticationError,
    ConcealedError,
    MalformedIndexError,
    RefusedError,
    blaming_the_index,
)
from symbolon_registry.index.http.transport import HttpReply, Transport, authorization_for, same_origin
from symbolon_registry.index.layout import require_within
from symbolon_registry.support.errors import LimitError, SymbolonError
from symbolon_registry.support.files import MIB
from symbolon_registry.support.strict_json import parse_json
from symbolon_registry.support.text import shorten, value_at
from symbolon_registry.support.waiting import Wait

MANIFEST_TYPE = "application/vnd.oci.image.manifest.v1+json"
IMAGE_INDEX_TYPE = "application/vnd.oci.image.index.v1+json"
_OTHER_MANIFEST_TYPES = (
    IMAGE_INDEX_TYPE,
    "application/vnd.docker.distribution.manifest.v2+json",
    "application/vnd.docker.distribution.manifest.list.v2+json",
)
DOCKER_HUB_HOSTS = ("registry-1.docker.io", "docker.io", "index.docker.io", "registry.hub.docker.com")
"""The first serves its API."""
PAGE_SIZE = 100
MOST_PAGES = 10_000
MAX_MANIFEST_BYTES = 4 * MIB
MAX_REFERRERS_BYTES = 128 * MIB
_BLOB_UNSEEN = re.compile("BLOB_UNKNOWN|DIGEST_INVALID")
"""A registry may not see a blob for a moment, while another client uploads the same one."""
_PAUSES = (0.1, 0.3, 1)
_DENIED = (401, 403)
_CONCEALABLE = re.compile("/tags/list|/manifests/")


class OciClient:
    """`token` is `user:password`, or a bearer token that the registry takes as it is."""

    def __init__(self, host: str, token: str | None, transport: Transport) -> None:
        host = DOCKER_HUB_HOSTS[0] if host.lower() in DOCKER_HUB_HOSTS else host
        scheme = "http" if is_loopback(httpx.URL(f"https://{host}").host) else "https"
        self._base = f"{scheme}://{host}/v2/"
        self._login = authorization_for(token, transport.index_url) if token else None
        self._transport = transport
        self._authorizations: dict[str, str | None] = {}
        """By scope."""
        self._written: set[str] = set()

    def expect_writes(self, repository: str) -> None:
        """Read with the right to push too. A registry may tell only a writer that a repository is missing."""
        self._written.add(repository)

    def tags(self, repository: str) -> list[str]:
        return self._listing(repository, "/tags/list", "tags")

    def repositories(self) -> list[str]:
        return self._listing("_catalog", "", "repositories")

    def referrers(self, repository: str, subject: Digest) -> list[Any] | None:
        """The descriptors of the manifests that have this subject. None without the referrers API.

        The spec asks for 404 from a registry that lacks it. Some give another error, or their home page.
        """
        descriptors: list[Any] | None = None
        size = 0
        for reply in self._pages(repository, f"/referrers/{subject}"):
            require_within(size := size + len(reply.body), MAX_REFERRERS_BYTES, "the list of referrers")
            if (listed := _referrers_in(reply)) is not None:
                descriptors = descriptors or []
                descriptors += listed
            elif descriptors is None and not reply.is_transient:
                return None
            elif reply.status != 200:
                raise _failure(reply)
            else:
                raise MalformedIndexError(f"{reply.url} is not a list of referrers")
        return descriptors

    def manifest(self, repository: str, tag: str) -> Any:
        reply = self._get_manifest(repository, tag)
        return _json_in(reply) if _is_there(reply) else None

    def manifest_bytes(self, repository: str, reference: str) -> bytes | None:
        reply = self._get_manifest(repository, reference)
        return reply.body if _is_there(reply) else None

    def put_manifest(self, repository: str, tag: str, manifest: Mapping[str, Any]) -> bool:
        """Returns whether the registry says that it lists the manifest among its subject's referrers."""
        content, headers = encoded(manifest), {"content-type": manifest.get("mediaType", MANIFEST_TYPE)}
        wait = Wait(self._base)
        for pause in (*_PAUSES, None):
            reply = self._ask("PUT", repository, f"/manifests/{tag}", headers=headers, content=content)
            if pause is None or reply.status != 400 or not _BLOB_UNSEEN.search(_words_in(reply)):
                break
            wait.sleep(pause)
        _require_done(reply)
        return "oci-subject" in reply.headers

    def blob(self, repository: str, digest: Digest, limit: int = MAX_ARCHIVE_BYTES) -> bytes | None:
        reply = self._ask("GET", repository, f"/blobs/{digest}", limit=limit)
        return reply.body if _is_there(reply) else None

    def has_blob(self, repository: str, digest: Digest) -> bool:
        return _is_there(self._ask("HEAD", repository, f"/blobs/{digest}", limit=MAX_ARCHIVE_BYTES))

    def put_blob(self, repository: str, content: bytes) -> None:
        if self.has_blob(repository, digest := Digest.of(content)):
            return
        _require_done(started := self._ask("POST", repository, "/blobs/uploads/"))
        place = urljoin(started.url + "/", started.headers.get("location", ""))
        place += f"{'&' if '?' in place else '?'}{urlencode({'digest': digest})}"
        headers = {"content-type": "application/octet-stream"}
        reply = self._ask("PUT", repository, "", url=place, headers=headers, content=content)
        # A repeat of an upload that landed is refused, since its session has ended.
        if reply.status != 201 and not self.has_blob(repository, digest):
            raise _failure(reply, writing=True)

    def close(self) -> None:
        self._transport.close()

    def _get_manifest(self, repository: str, reference: str) -> HttpReply:
        # A registry says that a manifest of any other type is not there, and its tag would seem free.
        headers = {"accept": ", ".join([MANIFEST_TYPE, *_OTHER_MANIFEST_TYPES])}
        route = f"/manifests/{reference}"
        return self._ask("GET", repository, route, headers=headers, limit=MAX_MANIFEST_BYTES)

    def _listing(self, repository: str, route: str, member: str) -> list[str]:
        """A registry need not link to the next page, so after a full one we ask for what follows it."""
        found: dict[str, None] = {}
        query: dict[str, object] = {"n": PAGE_SIZE}
        for _ in range(MOST_PAGES):
            known = len(found)
            for reply in self._pages(repository, f"{route}?{urlencode(query)}"):
                if reply.status == 404 and member == "tags" and not found:
                    return []
                found |= dict.fromkeys(names := _names_in(reply, member))
            if len(names) != PAGE_SIZE or len(found) == known:
                return list(found)
            query["last"] = names[-1]
        raise self._too_many_pages(repository)

    def _pages(self, repository: str, route: str) -> Iterator[HttpReply]:
        url = f"{self._base}{repository}{route}"
        for _ in range(MOST_PAGES):
            yield (reply := self._ask("GET", repository, "", url=url))
            if not (link := re.search(r'<([^>]*)>[^<]*;\s*rel="?next', reply.headers.get("link", ""))):
                return
            url = urljoin(url, link[1])
        raise self._too_many_pages(repository)

    def _too_many_pages(self, repository: str) -> LimitError:
        return LimitError(f"{self._base}{repository} lists more than the limit of {MOST_PAGES:,} pages")

    def _ask(self, method: str, repository: str, route: str, *, url: str = "", **details: Any) -> HttpReply:
        """Send a request, authenticating if the registry asks. Another host gets no credentials."""
        url = url or f"{self._base}{repository}{route}"
        try:
            is_own = same_origin(httpx.URL(url), httpx.URL(self._base))
        except httpx.InvalidURL:
            raise MalformedIndexError(f"{self._base} pointed to a malformed URL") from None
        if not is_own:
            return self._transport.request(method, url, **details)
        is_write = method in ("POST", "PUT") or repository in self._written
        scope = scope_for(repository, push=is_write)
        if is_write and scope not in self._authorizations:
            # GHCR and GCR answer a write that has a token for reading with 403, and no challenge.
            probe = self._transport.request("GET", self._base)
            self._authorizations[scope] = self._answer(probe, scope, probed=True)
        reply = self._transport.request(method, url, authorization=self._authorizations.get(scope), **details)
        if answer := self._answer(reply, scope):
            self._authorizations[scope] = answer
            reply = self._transport.request(method, url, authorization=answer, **details)
        was_issued = self._authorizations.get(scope) not in (None, self._login)
        if reply.status in _DENIED and was_issued and not is_write and _CONCEALABLE.search(url):
            raise self._concealed(reply)
        return reply

    def _concealed(self, reply: HttpReply) -> ConcealedError:
        return ConcealedError.at(self._transport.index_url, _failure(reply).message)

    def _answer(self, reply: HttpReply, scope: str, *, probed: bool = False) -> str | None:
        """The authorization that a 401 calls for, good for `scope`. None for any other reply."""
        if reply.status != 401:
            return None
        challenge = parse_challenges(reply.headers.get("www-authenticate", "")).get("bearer", {})
        if "realm" not in challenge or (self._login or "").startswith("Bearer"):
            return self._login
        # The challenge to a probe is about no repository. GHCR puts a made-up scope in it.
        asked = [] if probed else challenge.get("scope", "").split()
        url = token_url(challenge, [*asked, scope])
        issued = self._transport.request("GET", url, authorization=self._login)
        if issued.status == 403 and not self._login and scope.endswith(":pull"):
            raise self._concealed(issued)
        if issued.status != 200:
            raise _failure(issued)
        document = _json_in(issued)
        token = value_at(document, ["token"]) or value_at(document, ["access_token"])
        if not (isinstance(token, str) and token.isascii() and token.isprintable()):
            raise MalformedIndexError(f"{issued.url} gave no token")
        return f"Bearer {token}"


def encoded(manifest: Mapping[str, Any]) -> bytes:
    """The bytes that are sent. The digests of the subjects in every registry depend on this spelling."""
    return json.dumps(manifest).encode()


def _names_in(reply: HttpReply, member: str) -> list[str]:
    if reply.status != 200:
        raise _failure(reply)
    names = (document.get(member) or []) if isinstance(document := _json_in(reply), dict) else None
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise MalformedIndexError(f"{reply.url} is not a list of {member}")
    return names


def _referrers_in(reply: HttpReply) -> list[Any] | None:
    with suppress(MalformedIndexError):
        if reply.status == 200 and isinstance(page := _json_in(reply), dict):
            return listed if isinstance(listed := page.get("manifests") or [], list) else None
    return None


def _is_there(reply: HttpReply) -> bool:
    if reply.status not in (200, 404):
        raise _failure(reply)
    return reply.status == 200


def _require_done(reply: HttpReply) -> None:
    if reply.status not in (200, 201, 202):
        raise _failure(reply, writing=True)


def _failure(reply: HttpReply, *, writing: bool = False) -> SymbolonError:
    """The error for a reply, with the registry's own words. A definite no to a write is a refusal."""
    failure = reply.failure()
    message = f"{failure.message}: {shorten(words, 500)}" if (words := _words_in(reply)) else failure.message
    is_refusal = writing and 400 <= reply.status < 500 and not reply.is_transient
    if is_refusal and not isinstance(failure, AuthenticationError):
        return RefusedError(message)
    return type(failure)(message, hint=failure.hint)


def _words_in(reply: HttpReply) -> str:
    """What the registry says went wrong: the spec's list of errors, a token service's text, or plain text."""
    with suppress(MalformedIndexError):
        match _json_in(reply):
            case {"errors": list(errors)}:
                members = ("code", "message", "detail")
                texts = ([value_at(error, [member]) for member in members] for error in errors)
                return "; ".join(": ".join(one for one in each if one and type(one) is str) for each in texts)
            case {"details": str(text)} | {"error_description": str(text)} | {"message": str(text)}:
                return text
    is_text = reply.headers.get("content-type", "").startswith("text/plain")
    return " ".join(reply.body.decode(errors="replace").split()) if is_text else ""


def _json_in(reply: HttpReply) -> Any:
    with blaming_the_index():
        return parse_json(reply.body, reply.url)
