"""Starting and stopping the server."""

import os
import signal
import socket
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import uvicorn

from symbolon_registry.config.tokens import TokenFile
from symbolon_registry.config.urls import is_loopback
from symbolon_registry.index.backends.file_index import FileIndex
from symbolon_registry.index.backends.served import ServedIndex
from symbolon_registry.index.errors import DamagedLogError
from symbolon_registry.server.app import make_app
from symbolon_registry.server.vetter import Vetter
from symbolon_registry.server.writes import Writes
from symbolon_registry.session import Session
from symbolon_registry.support.errors import SymbolonError, UsageError
from symbolon_registry.support.hints import as_command
from symbolon_registry.support.waiting import Wait, announcing_waits

_SECONDS_TO_DRAIN = 10


def serve(
    session: Session,
    name: str,
    address: tuple[str, int],
    token_file: Path | None,
    *,
    private: bool,
    allow_packages: bool = False,
    log: Callable[[str], None],
) -> None:
    """Serve until SIGTERM or Ctrl-C."""
    index, warn = session.indexes.open(session.indexes.routes.find(name)), session.observer.warn
    if not isinstance(index, FileIndex) or isinstance(index, ServedIndex):
        hint = "`symbolon publish PATH --index FOLDER` makes one"
        raise UsageError(f"{index.url} is not a folder index or a bucket, so it cannot be served", hint=hint)
    tokens = TokenFile(token_file, warn) if token_file else None
    with ExitStack() as stack:
        vetter = Vetter(session, allow_packages=allow_packages) if tokens else None
        writes = stack.enter_context(closing(Writes(index, vetter, tokens))) if vetter and tokens else None
        listener = stack.enter_context(_listen(*address))
        if tokens:
            session.indexes.sign_logs_as_server()
            index.create()
        else:
            index.require_index()
        # A log that has lost entries would fail every write, so its operator is told now.
        with suppress(DamagedLogError):
            index.log.open()
        if token_file and not token_file.exists():
            warn(
                f"{token_file} does not exist, so the server is read-only"
                f" until {as_command('token', 'create', '--tokens', token_file)} makes it"
            )
        if tokens and not is_loopback(address[0]):
            warn("clients send tokens only over HTTPS, so put a proxy that speaks it in front")
        host = f"[{address[0]}]" if ":" in address[0] else address[0]
        mode = "" if tokens else " (read-only)"
        log(f"Serving {index.url} at http://{host}:{listener.getsockname()[1]}{mode}")
        config = uvicorn.Config(
            make_app(index, writes, tokens, private=private, log=log),
            lifespan="off",
            ws="none",
            log_level="error",
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=_SECONDS_TO_DRAIN,
        )
        _run(uvicorn.Server(config), listener)
    log("Stopped")


def _run(server: uvicorn.Server, listener: socket.socket) -> None:
    """Return once SIGTERM has drained the server, or at once on Ctrl-C, which abandons it.

    It gets a thread of its own, since on the main one uvicorn would take over Ctrl-C and drain for that too.
    """
    signal.signal(signal.SIGTERM, server.handle_exit)
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:  # A script's background job may still be sent one.
        signal.signal(signal.SIGINT, server.handle_exit)
    with suppress(KeyboardInterrupt), announcing_waits(lambda message: None):
        Wait("a signal").call(lambda: server.run([listener]))


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise SymbolonError(
            f"cannot listen on {host}:{port}: {cause}", hint="choose another --host or --port"
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
