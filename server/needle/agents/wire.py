"""Standard input and output for the MCP SDK, one message a line."""

import asyncio
import contextlib
import json
import os
import re
import threading
from typing import Any

import anyio
from mcp.types import INVALID_REQUEST

MAX_BYTES = 64 << 20

# Clients write a request's id either before its parameters or after them.
_ID = rb'"id"\s*:\s*(0|[1-9]\d{0,18}|"[\w.:-]*")\s*'
_LEADING_ID, _TRAILING_ID = re.compile(rb"\A\s*\{[^{]*?" + _ID + b","), re.compile(_ID + rb"[^{}]*\}\s*\Z")
_EDGE_BYTES = 300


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
                if len(line) > MAX_BYTES:
                    self._loop.call_soon_threadsafe(self._send, self._refusal(line))
                else:
                    self._loop.call_soon_threadsafe(self._lines.put_nowait, line.decode(errors="replace"))
        self.hang_up()

    def _refusal(self, start: bytes) -> str:
        """Skip the rest of a message that is too long. With its id, the client need not wait for a reply."""
        end = start[-_EDGE_BYTES:]
        while not end.endswith(b"\n") and (more := self._input.readline(1 << 20)):
            end = (end + more)[-_EDGE_BYTES:]
        found = _LEADING_ID.match(start[:_EDGE_BYTES]) or _TRAILING_ID.search(end)
        error = {"code": INVALID_REQUEST, "message": f"a message is limited to {MAX_BYTES >> 20} MiB: split the change"}
        return json.dumps({"jsonrpc": "2.0", "id": found and json.loads(found[1]), "error": error}) + "\n"
