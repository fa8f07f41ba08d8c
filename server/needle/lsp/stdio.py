"""Build the server and serve it on standard input and output."""

import asyncio
import logging
import sys

from pygls.io_ import StdoutWriter

from needle.engine.engine import Engine
from needle.lsp import actions, change_actions, changes, documents, failures, need_actions, needs, patches, status
from needle.lsp.server import NeedleServer
from needle.lsp.wire import listen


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
    server = create_server(engine)
    server.protocol.set_writer(StdoutWriter(sys.stdout.buffer))
    await listen(server)
