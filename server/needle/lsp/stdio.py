"""Build the server and serve it on standard input and output."""

import asyncio
import json
import logging
import os
import re
import sys
import threading

from lsprotocol import types
from pygls.io_ import StdoutWriter, run_async

from needle.engine.engine import Engine
from needle.lsp import actions, change_actions, changes, documents, failures, need_actions, needs, patches, status
from needle.lsp.server import NeedleServer

MAX_MESSAGE_BYTES = 64 << 20
_CHUNK_BYTES = 1 << 16
_ID = re.compile(rb'"id":\s*(0|[1-9]\d{0,18}|"[\w-]*")')


class _Input(asyncio.StreamReader):
    """Answers a message past the limit at once, and passes over it without keeping it."""

    def __init__(self, server: NeedleServer) -> None:
        super().__init__()
        self._server = server

    async def readexactly(self, n: int) -> bytes:
        if n <= MAX_MESSAGE_BYTES:
            return await super().readexactly(n)
        text = f"Needle skipped a message that is larger than the limit of {MAX_MESSAGE_BYTES >> 20} MiB"
        head = await super().readexactly(_CHUNK_BYTES)
        if request := _ID.search(head.partition(b'"params"')[0]):
            error = types.ResponseError(types.ErrorCodes.InvalidRequest, text)
            self._server.protocol._send_response(json.loads(request[1]), error=error)
        else:
            self._server.window_show_message(types.ShowMessageParams(types.MessageType.Error, text))
        n -= len(head)
        while n:
            n -= len(await super().readexactly(min(n, _CHUNK_BYTES)))
        return b'{"jsonrpc": "2.0", "method": "$/skipped"}'


def create_server(engine: Engine) -> NeedleServer:
    server = NeedleServer(engine)
    for feature in (documents, needs, status, actions, changes, change_actions, patches, failures, need_actions):
        feature.register(server)
    return server


def serve(engine: Engine) -> None:
    # pygls logs a traceback for every error response, bad parameters included.
    logging.getLogger("pygls").setLevel(logging.CRITICAL)
    asyncio.run(_serve(engine))


async def _serve(engine: Engine) -> None:
    server, loop = create_server(engine), asyncio.get_running_loop()
    reader = _Input(server)

    # One hop between threads for a message, where pygls's own reader takes three and can block the exit.
    def pump() -> None:
        while data := os.read(0, _CHUNK_BYTES):
            loop.call_soon_threadsafe(reader.feed_data, data)
        if not loop.is_closed():
            loop.call_soon_threadsafe(reader.feed_eof)

    threading.Thread(target=pump, daemon=True).start()
    server.protocol.set_writer(StdoutWriter(sys.stdout.buffer))
    try:
        await run_async(threading.Event(), reader, server.protocol, error_handler=server.report_server_error)
    except asyncio.IncompleteReadError:
        return
