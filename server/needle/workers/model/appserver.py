"""A client of `codex app-server`: JSON-RPC, one message a line."""

import contextlib
import itertools
import json
import queue
import shutil
import subprocess
import threading
from collections import deque
from collections.abc import Sequence
from typing import Any, Self

from needle import __version__
from needle.workers.model.chat import Json, Unavailable

_REPLY_SECONDS = 60


class Refused(Unavailable):
    """Codex answered a request with an error."""


class AppServer:
    """Call it from one thread; `post` and `close` are safe from any. Raises `Unavailable` once Codex has ended."""

    def __init__(self, command: str = "codex", config: Sequence[str] = (), environment: Json | None = None) -> None:
        """`config` holds `key=value` overrides of Codex's own configuration."""
        # Otherwise Codex retries a dead provider without end.
        overrides = ("features.unbounded_connection_retries=false", *config)
        # On Windows npm installs a batch file, which only a search finds by its bare name.
        argv = [
            shutil.which(command) or command,
            "app-server",
            *(word for override in overrides for word in ("-c", override)),
        ]
        try:
            self._process = subprocess.Popen(
                argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment
            )
        except OSError as error:
            raise Unavailable(f"cannot start {command}: {error.strerror}") from None
        self._ids = itertools.count(1)
        self._inbox: queue.SimpleQueue[Json | None] = queue.SimpleQueue()
        self._held: deque[Json] = deque()
        threading.Thread(target=self._listen, daemon=True).start()
        try:
            client = {"name": "needle", "version": __version__}
            self.request("initialize", clientInfo=client, capabilities={"experimentalApi": True})
            self._send(method="initialized")
        except BaseException:
            self.close()
            raise

    def start_thread(self, **params: object) -> str:
        return str(self.request("thread/start", **params)["thread"]["id"])

    def start_turn(self, thread: str, text: str, **params: object) -> str:
        return str(self.request("turn/start", threadId=thread, input=_input(text), **params)["turn"]["id"])

    def steer(self, thread: str, turn: str, text: str) -> bool:
        """Add to a running turn; False if it is too late."""
        try:
            self.request("turn/steer", threadId=thread, expectedTurnId=turn, input=_input(text))
        except Refused:
            return False
        return True

    def request(self, method: str, **params: object) -> Any:
        self._send(id=(number := next(self._ids)), method=method, params=params)
        while "method" in (message := self._receive(_REPLY_SECONDS)) or message.get("id") != number:
            self._held.append(message)
        if "error" in message:
            raise Refused(f"Codex refused {method}: {message['error'].get('message')}")
        return message["result"]

    def event(self) -> Json:
        """The next `{method, params}`. One with an `id` is a request, which waits for `respond` or `decline`."""
        while "method" not in (message := self._held.popleft() if self._held else self._receive(None)):
            pass
        return message

    def post(self, method: str, params: object) -> None:
        """Queue an event of the caller's own, which wakes `event`."""
        self._inbox.put({"method": method, "params": params})

    def respond(self, request: Json, **result: object) -> None:
        self._send(id=request["id"], result=result)

    def decline(self, request: Json) -> None:
        self._send(id=request["id"], error={"code": -32601, "message": "Needle does not answer this request"})

    def close(self) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError):
            self._process.stdin.close()
        self._process.terminate()
        try:
            self._process.wait(1)
        except subprocess.TimeoutExpired:
            self._process.kill()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _send(self, **message: object) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError, ValueError):  # The listener reports the end.
            self._process.stdin.write(json.dumps(message).encode() + b"\n")
            self._process.stdin.flush()

    def _receive(self, seconds: float | None) -> Json:
        try:
            message = self._inbox.get(timeout=seconds)
        except queue.Empty:
            raise Unavailable("Codex does not answer") from None
        if message is None:
            self._inbox.put(None)
            raise Unavailable("Codex has ended: check that `codex app-server` starts")
        return message

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as output:
            for line in output:
                with contextlib.suppress(ValueError):
                    self._inbox.put(json.loads(line))
        self._inbox.put(None)


def _input(text: str) -> list[Json]:
    return [{"type": "text", "text": text}]
