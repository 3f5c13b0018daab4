"""The routes that change the index: releases, offers, their yanks, evidence, rules about keys, and usage."""

from collections.abc import Awaitable, Callable
from functools import partial

from anyio import CapacityLimiter, to_thread
from starlette.requests import Request
from starlette.responses import Response

from symbolon_registry.artifacts.names import Alias, ContractId, Digest
from symbolon_registry.config.tokens import Token, TokenFile
from symbolon_registry.index.backends.file_index import FileIndex
from symbolon_registry.index.errors import ReadOnlyIndexError
from symbolon_registry.index.layout import MAX_ATTESTATION_BYTES
from symbolon_registry.index.records import YANK_REASON, is_yank_reason
from symbolon_registry.ops.offer_upload import accept_attestation
from symbolon_registry.ops.record_upload import accept_key_rule, accept_usage
from symbolon_registry.ops.upload import publisher_of
from symbolon_registry.server.quotas import RESERVE, Outcome, Quotas
from symbolon_registry.server.replies import ForbiddenError, error_reply, json_reply, needs_token
from symbolon_registry.server.uploads import UploadQueue, body_of
from symbolon_registry.server.vetter import Vetter
from symbolon_registry.support.errors import InvalidFileError, Problem
from symbolon_registry.support.files import MIB
from symbolon_registry.support.strict_json import parse_json

_SMALL_WRITES_AT_ONCE = 4
"""Writes that run no code wait for the index in threads of their own, which no reader needs."""

Handler = Callable[[Request], Awaitable[Response]]


class Writes:
    """The handlers of the writes, for requests whose token may write somewhere."""

    def __init__(self, index: FileIndex, vetter: Vetter, tokens: TokenFile) -> None:
        self._index = index
        self._vetter = vetter
        self._tokens = tokens
        self._quotas = Quotas(index)
        self._queue = UploadQueue()
        self._at_once = CapacityLimiter(_SMALL_WRITES_AT_ONCE)

    async def upload(self, request: Request) -> Response:
        """Vet and publish a release, answering 202 if that takes long."""
        alias, token = _permitted_alias(request), _token_of(request)
        accepted = await self._queued(
            request, lambda body: self._vetter.accept(self._index, alias, body, token)
        )
        if not accepted:
            return _still("vetting")
        status = 201 if accepted.is_new else 200
        return json_reply({"ok": True, "alias": alias, "digest": accepted.digest}, status)

    async def offer(self, request: Request) -> Response:
        """Test and list an offer, answering 202 if that takes long. The contract may be anyone's."""
        name, token, contract = _permitted_id(request), _token_of(request), _digest(request, "contract")
        accepted = await self._queued(
            request, lambda body: self._vetter.accept_offer(self._index, contract, name, body, token)
        )
        if not accepted:
            return _still("testing")
        return json_reply({"ok": True, "offer": accepted.offer}, 201 if accepted.is_new else 200)

    async def yank(self, request: Request) -> Response:
        alias, reason = _permitted_alias(request), await _reason_in(request)
        publisher = publisher_of(_token_of(request))
        await self._in_turn(
            request, len(reason or ""), partial(self._index.yank, alias, reason, publisher), RESERVE
        )
        return json_reply({"ok": True, "alias": alias, "yanked": reason})

    async def yank_offer(self, request: Request) -> Response:
        alias, reason = _permitted_alias(request), await _reason_in(request)
        offers = self._index.offers_for(_digest(request, "contract"))
        publisher = publisher_of(_token_of(request))
        await self._in_turn(
            request, len(reason or ""), partial(offers.yank, alias, reason, publisher), RESERVE
        )
        return json_reply({"ok": True, "alias": alias, "yanked": reason})

    async def attest(self, request: Request) -> Response:
        """Add to an offer's evidence. Any writer may, since its owner seldom finds its failures."""
        contract, implementation = _digest(request, "contract"), _digest(request, "implementation")
        offers, token = self._index.offers_for(contract), _token_of(request)
        with self._queue.room_for(request, MAX_ATTESTATION_BYTES, "the attestation"):
            body = await body_of(request, MAX_ATTESTATION_BYTES)
            accept = partial(accept_attestation, offers, contract, implementation, body, token)
            digest = await self._in_turn(request, len(body), accept)
        return json_reply({"ok": True, "digest": digest})

    async def start_log(self, request: Request) -> Response:
        """Give the index its log, so that an administrator has a checkpoint to sign a first rule with."""
        await self._in_turn(request, 0, self._index.start_log, RESERVE)
        return json_reply({"ok": True})

    async def add_key_rule(self, request: Request) -> Response:
        """Any writer may, since each reader decides for itself who the administrators are."""
        body = await body_of(request, MIB)
        await self._in_turn(
            request, len(body), partial(accept_key_rule, self._index, body, _token_of(request)), RESERVE
        )
        return json_reply({"ok": True})

    async def report_usage(self, request: Request) -> Response:
        body = await body_of(request, MIB)
        accept = partial(accept_usage, self._index, body, _token_of(request), self._tokens)
        await self._in_turn(request, len(body), accept)
        return json_reply({"ok": True})

    async def _queued(self, request: Request, accept: Callable[[bytes], Outcome]) -> Outcome | None:
        """Queue a write that runs code, against the token's quota. None if it takes long."""
        token = _token_of(request)
        return await self._queue.outcome(
            request, lambda body: self._quotas.charged(token, len(body), partial(accept, body))
        )

    async def _in_turn(
        self, request: Request, size: int, write: Callable[[], Outcome], reserve: int = 0
    ) -> Outcome:
        """Make a write that runs no code, against the token's quota."""
        charged = partial(self._quotas.charged, _token_of(request), size, write, reserve)
        return await to_thread.run_sync(charged, limiter=self._at_once)

    def close(self) -> None:
        """Stop vetting, since clients will ask again, but let a write to the index finish."""
        self._queue.close(self._vetter.close)


def guarded(writes: Writes | None, write: Callable[[Writes, Request], Awaitable[Response]]) -> Handler:
    """Make a route's handler of a method. It refuses if there are no `writes`, or no token that writes."""

    async def handle(request: Request) -> Response:
        if not writes:
            raise ReadOnlyIndexError("this server is read-only", hint="its operator must pass --tokens")
        if not request.scope["token"]:
            return error_reply(needs_token())
        if not _token_of(request).namespaces:
            hint = "ask the server's operator for a token with a namespace; for evidence, any one will do"
            raise ForbiddenError("this token may only read, since it has no namespace", hint=hint)
        return await write(writes, request)

    return handle


def _still(status: str) -> Response:
    return json_reply({"ok": True, "status": status}, 202, {"retry-after": "0"})


async def _reason_in(request: Request) -> str | None:
    """Return the reason for a yank, or None for the DELETE that undoes one."""
    if request.method == "DELETE":
        return None
    match parse_json(await body_of(request, MIB), "the request"):
        case {"reason": str(reason)} if is_yank_reason(reason):
            return reason
    raise InvalidFileError([Problem(f"`reason` must be {YANK_REASON}")])


def _token_of(request: Request) -> Token:
    token: Token = request.scope["token"]
    return token


def _digest(request: Request, parameter: str) -> Digest:
    return Digest.from_hex(request.path_params[parameter])


def _permitted_id(request: Request) -> ContractId:
    """Return the id in the request's path, or raise ForbiddenError if its token may not write there."""
    name = ContractId("{namespace}/{name}".format(**request.path_params))
    if not _token_of(request).may_write(name.namespace):
        raise ForbiddenError(f"this token may not write to the namespace `{name.namespace}`")
    return name


def _permitted_alias(request: Request) -> Alias:
    return Alias(f"{_permitted_id(request)}@{request.path_params['version']}")
