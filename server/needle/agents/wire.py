"""Standard input and output for the MCP SDK, one message a line."""

import asyncio
import contextlib
import json
import os
import threading
from typing import Any

import anyio
from mcp.types import INVALID_REQUEST

from needle.domain.message import EDGE_BYTES, MAX_BYTES, excess, request_id


class Wire(anyio.AsyncFile[str]):
    """Both streams, with one hop between threads for a call.

    The SDK's own take three, and their blocked read outlasts a signal. Children and stray prints get neither stream.
    """

    def __init__(self) -> None:
        super().__init__(os.fdopen(os.dup(1), "w", encoding="utf-8", newline="\n"))
        self._input = os.fdopen(os.dup(0), "rb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._loop = asyncio.get_running_loop()
        self._lines: asyncio.Queue[str] = asyncio.Queue()
        threading.Thread(target=self._pump, daemon=True).start()

    def hang_up(self) -> None:
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self._lines.put_nowait, "")

    async def readline(self) -> str:
        return await self._lines.get()

    async def write(self, text: Any) -> int:
        self._send(text)
        return len(text)

    async def flush(self) -> None:
        """`write` has done it."""

    def _send(self, text: str) -> None:
        try:
            self.wrapped.write(text)
            self.wrapped.flush()
        except OSError:
            self.hang_up()

    def _pump(self) -> None:
        with contextlib.suppress(OSError, RuntimeError):
            while line := self._input.readline(MAX_BYTES + 1):
                if limit := excess(line):
                    self._loop.call_soon_threadsafe(self._send, self._refusal(line, limit))
                else:
                    self._loop.call_soon_threadsafe(self._lines.put_nowait, line.decode(errors="replace"))
        self.hang_up()

    def _refusal(self, start: bytes, limit: str) -> str:
        """Skip the rest of the message. With its id, the client need not wait for a reply."""
        end = start[-EDGE_BYTES:]
        while not end.endswith(b"\n") and (more := self._input.readline(1 << 20)):
            end = (end + more)[-EDGE_BYTES:]
        error = {"code": INVALID_REQUEST, "message": limit}
        return json.dumps({"jsonrpc": "2.0", "id": request_id(start, end), "error": error}) + "\n"
