"""Messages from standard input.

A message takes one hop between threads. The reader in pygls takes three, can block the exit, has no limit of size, and
leaves a request that it cannot decode unanswered.
"""

import asyncio
import contextlib
import json
import os
import re
import threading
from collections.abc import Iterator
from typing import BinaryIO

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from needle.domain.message import EDGE_BYTES, MAX_BYTES, TOO_LONG, excess, request_id
from needle.domain.model import printable
from needle.lsp.messages import tell
from needle.lsp.server import NeedleServer

_LENGTH = re.compile(rb"(?i)content-length: *(\d{1,18})\s*")
_CHUNK_BYTES = 1 << 16

# A message and the limit that it is past; of one that is too long, only the two ends.
_Received = tuple[bytes, str | None]


async def listen(server: NeedleServer) -> None:
    """Hand the messages to the server until the input ends."""
    loop, inbox = asyncio.get_running_loop(), asyncio.Queue[_Received | None]()

    def pump() -> None:
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            with contextlib.suppress(OSError):
                for received in _messages(os.fdopen(os.dup(0), "rb")):
                    loop.call_soon_threadsafe(inbox.put_nowait, received)
            loop.call_soon_threadsafe(inbox.put_nowait, None)

    threading.Thread(target=pump, daemon=True).start()
    while received := await inbox.get():
        body, limit = received
        if refusal := limit or _handle(server, body):
            _refuse(server, body, refusal)


def _messages(stream: BinaryIO) -> Iterator[_Received]:
    length = 0
    while header := stream.readline(_CHUNK_BYTES):
        if given := _LENGTH.fullmatch(header):
            length = int(given[1])
        elif length and header.isspace():
            if length <= MAX_BYTES:
                yield (body := stream.read(length)), excess(body)
            else:
                start = end = stream.read(EDGE_BYTES)
                length -= EDGE_BYTES
                while length and (more := stream.read(min(length, _CHUNK_BYTES))):
                    length, end = length - len(more), (end + more)[-EDGE_BYTES:]
                yield start + end, TOO_LONG
            length = 0


def _handle(server: NeedleServer, body: bytes) -> str | None:
    """Returns why the message could not be decoded."""
    try:
        message = json.loads(body, object_hook=server.protocol.structure_message)
    except (ValueError, RecursionError, JsonRpcException) as error:
        return f"a message could not be decoded: {printable(str(error)[:200])}"
    try:
        server.protocol.handle_message(message)
    except Exception as error:
        server.report_server_error(error, JsonRpcException)
    return None


def _refuse(server: NeedleServer, body: bytes, reason: str) -> None:
    if (waiting := request_id(body, body)) is None:
        tell(server, f"Needle: {reason}", types.MessageType.Error)
    else:
        server.protocol._send_response(waiting, error=types.ResponseError(types.ErrorCodes.InvalidRequest, reason))
