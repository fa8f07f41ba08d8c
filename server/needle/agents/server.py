"""The MCP server, on standard input and output."""

import asyncio
import contextlib
import itertools
import json
import signal
from collections.abc import Callable
from typing import Any

import anyio
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from needle import __version__
from needle.agents import replies
from needle.agents.connection import Connection
from needle.agents.tools import INSTRUCTIONS, TOOLS
from needle.agents.wire import Wire
from needle.domain.job import Job, WorkerFailed
from needle.domain.model import UsageError, printable
from needle.engine.threads import run_job

_NAMES = [tool.name for tool in TOOLS]
# Reading the repository would compete with the handshake for the interpreter.
_OPEN_AFTER_SECONDS = 0.1
# Hosts give up on a call that stays silent.
_HEARTBEAT_SECONDS = 10


def create_server(connection: Connection) -> Server[Any]:
    async def list_tools(context: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=TOOLS)

    async def call_tool(context: ServerRequestContext[Any], call: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            if call.name not in _NAMES:
                raise UsageError(f"there is no tool {call.name[:80]!r}; the tools are {', '.join(_NAMES)}")
            reply = await getattr(connection, call.name)(call.arguments or {}, lambda work: _run(context, work))
        except (UsageError, WorkerFailed, OSError) as error:
            return types.CallToolResult(content=[types.TextContent(text=replies.refused(error))], is_error=True)
        # A host shows its model either the text or the structure, so each of them has to be complete.
        text = reply.get("context") or json.dumps(reply, ensure_ascii=False, separators=(",", ":"))
        return types.CallToolResult(content=[types.TextContent(text=text)], structured_content=reply)

    return Server(
        "needle", version=__version__, instructions=INSTRUCTIONS, on_list_tools=list_tools, on_call_tool=call_tool
    )


def serve(connection: Connection) -> None:
    asyncio.run(_serve(connection))


async def _serve(connection: Connection) -> None:
    def open_early() -> None:
        with contextlib.suppress(UsageError, OSError):  # The first call reports it.
            connection.scope.open()

    server, loop, wire = create_server(connection), asyncio.get_running_loop(), Wire()
    loop.call_later(_OPEN_AFTER_SECONDS, loop.run_in_executor, None, open_early)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: wire.hang_up())
    async with stdio_server(wire, wire) as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


async def _run(context: ServerRequestContext[Any], work: Callable[[Job], Any]) -> Any:
    messages: asyncio.Queue[str] = asyncio.Queue()

    async def report() -> None:
        message = "Working"
        for count in itertools.count(1):
            with anyio.move_on_after(_HEARTBEAT_SECONDS):
                message = printable(await messages.get())
            await context.session.report_progress(count, message=message)

    reporting = asyncio.ensure_future(report())
    try:
        return await run_job(work, messages.put_nowait)
    finally:
        reporting.cancel()
