"""Serves the tools over standard input and output. Each call has a session, and a thread, of its own."""

import inspect
import json
import os
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any, get_type_hints

import anyio
import anyio.to_thread
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from symbolon_registry import __version__
from symbolon_registry.mcp.answers import answer_schema, short_answer
from symbolon_registry.mcp.progress import CallObserver, report_until_cancelled
from symbolon_registry.mcp.tools import TOOLS, Tool
from symbolon_registry.session import Session
from symbolon_registry.support.errors import (
    FileSystemError,
    InvalidFileError,
    SymbolonError,
    UsageError,
    did_you_mean,
)
from symbolon_registry.support.models import checked
from symbolon_registry.support.observer import Observer
from symbolon_registry.support.waiting import Stopped, stop_signals

_INSTRUCTIONS = (
    "A contract says checkably what a capability does. Read it with `doc`, write the implementation,"
    " and run `test` or `build` until `ok` is true. Paths are relative to the project."
)


class ToolServer:
    def __init__(self, new_session: Callable[[Observer], Session], *, allow_write: bool) -> None:
        self._new_session = new_session
        self._tools = {name: tool for name, tool in TOOLS.items() if allow_write or not tool.writes}

    async def list_tools(self, context: object, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_listing(name, tool) for name, tool in self._tools.items()])

    async def call_tool(
        self, context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        self._require_tool(params.name)
        stop, observer = threading.Event(), CallObserver()
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(report_until_cancelled, context.session.report_progress, observer)
                answer = await anyio.to_thread.run_sync(
                    self._answer, params, observer, stop, abandon_on_cancel=True
                )
                tasks.cancel_scope.cancel()
        finally:
            stop.set()  # If the call was cancelled, its thread now gives up, and closes its session.
        text = types.TextContent(type="text", text=json.dumps(answer, ensure_ascii=False))
        return types.CallToolResult(content=[text], structured_content=answer, is_error=not answer["ok"])

    def _require_tool(self, name: str) -> None:
        """By the protocol, an unknown tool is an error of the request, and bad arguments one of the tool."""
        if name not in self._tools:
            near = did_you_mean(name, self._tools)
            hint = "start `symbolon mcp` with --allow-write" if name in TOOLS else near
            raise MCPError(types.INVALID_PARAMS, f"there is no tool `{name}`" + (f"; {hint}" if hint else ""))

    def _answer(
        self, params: types.CallToolRequestParams, observer: CallObserver, stop: threading.Event
    ) -> dict[str, Any]:
        stop_signals.set((stop,))
        result, error = None, None
        try:
            call = self._parse(params.name, params.arguments or {})
            with suppress(Stopped), closing(self._new_session(observer)) as session:
                result = call.run(session)
                error = getattr(result, "unfinished" if call.only_informs else "error", None)
        except SymbolonError as failure:
            error = failure
        except OSError as failure:
            error = FileSystemError.of(failure)
        return short_answer(result, error, list(observer.warnings))

    def _parse(self, name: str, arguments: dict[str, Any]) -> Tool:
        try:
            return checked(self._tools[name], arguments, name)
        except InvalidFileError as error:
            raise UsageError(error.message, hint="the tool's input schema lists its arguments") from None


def serve(session: Session, new_session: Callable[[Observer], Session], *, allow_write: bool) -> None:
    """Serve in the project of `session` until the client closes standard input."""
    os.chdir(session.project.shareable_root())
    tools = ToolServer(new_session, allow_write=allow_write)
    server: Server[Any] = Server(
        "symbolon",
        version=__version__,
        instructions=_INSTRUCTIONS,
        on_list_tools=tools.list_tools,
        on_call_tool=tools.call_tool,
    )

    async def run() -> None:
        async with stdio_server() as (requests, replies):
            await server.run(requests, replies, server.create_initialization_options())

    anyio.run(run)


def _listing(name: str, tool: type[Tool]) -> types.Tool:
    return types.Tool(
        name=name,
        description=inspect.getdoc(tool),
        input_schema=tool.model_json_schema(),
        output_schema=answer_schema(get_type_hints(tool.run)["return"]),
        annotations=types.ToolAnnotations(read_only_hint=not tool.writes),
    )
