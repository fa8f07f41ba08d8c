"""Build the server and serve it on standard input and output."""

import asyncio
import logging
import os
import sys
import threading

from pygls.io_ import StdoutWriter, run_async

from needle.engine.engine import Engine
from needle.lsp import actions, change_actions, changes, documents, failures, need_actions, needs, patches, status
from needle.lsp.server import NeedleServer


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
    server, reader, loop = create_server(engine), asyncio.StreamReader(), asyncio.get_running_loop()

    # One hop between threads for a message, where pygls's own reader takes three and can block the exit.
    def pump() -> None:
        while data := os.read(0, 1 << 16):
            loop.call_soon_threadsafe(reader.feed_data, data)
        if not loop.is_closed():
            loop.call_soon_threadsafe(reader.feed_eof)

    threading.Thread(target=pump, daemon=True).start()
    server.protocol.set_writer(StdoutWriter(sys.stdout.buffer))
    try:
        await run_async(threading.Event(), reader, server.protocol, error_handler=server.report_server_error)
    except asyncio.IncompleteReadError:
        return
