"""The markers of one turn of a host: each is answered, but never so that the turn could go on for ever."""

import contextlib
import threading
import time
from pathlib import Path
from typing import Any

from needle.agents import marker
from needle.agents.request import GO_ON, Request
from needle.agents.scope import is_home
from needle.domain.job import Cancelled, Job
from needle.engine.engine import Engine
from needle.settings.folders import cache_folder
from needle.source.files import digest
from needle.source.git import find_root

NEEDS_PER_TURN = 16
# Below the timeout that `needle setup` writes, so that the model hears of a slow need.
DEADLINE_SECONDS = 100
_KEPT_SECONDS = 24 * 3600
_MALFORMED = "malformed"


class Turn:
    """What the model was told since its user last spoke. Each event is a new process, so this is on disk."""

    def __init__(self, event: dict[str, Any]) -> None:
        self._folder = Path(event.get("cwd") or ".")
        self._continued = bool(event.get("stop_hook_active"))
        self._name = digest(ascii([event.get("session_id"), event.get("agent_id")]).encode())
        self._said: list[str] = []
        with contextlib.suppress(OSError):
            if self._continued:
                self._said = (cache_folder("turns") / self._name).read_text("ascii", "replace").split()

    def reply(self, message: str, *, cache_only: bool) -> dict[str, Any]:
        if len(self._said) >= NEEDS_PER_TURN:
            return {"systemMessage": f"Needle answers at most {NEEDS_PER_TURN} needs in one turn."}
        try:
            request = marker.parse(message)
            reason = _answer(self._folder, request.replace(cache_only=cache_only))
            key = request.id + digest(ascii(reason).encode())
        except marker.Malformed as error:
            if self._continued and not self._said:  # The record of this turn is lost, so it may have been explained.
                return {}
            reason, key = error.explanation, _MALFORMED
        return {"decision": "block", "reason": reason} if self._is_news(key) else {}

    def _is_news(self, key: str) -> bool:
        """Record a reply. Saying one twice, or one more without a record, could go on for ever."""
        if key in self._said:
            return False
        try:
            folder = cache_folder("turns")
            (folder / self._name).write_text(" ".join([*self._said, key]))
        except OSError:
            return not self._continued
        for file in folder.iterdir():
            with contextlib.suppress(OSError):
                if file.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    file.unlink()
        return True


def _answer(folder: Path, request: Request) -> str:
    if is_home(root := find_root(folder)):
        return f"bypass: the home folder is not searched\n{GO_ON}"
    job = Job()
    deadline = threading.Timer(DEADLINE_SECONDS, job.cancel)
    deadline.start()
    try:
        with Engine(resident=False) as engine:
            context = request.context(request.refusal() or engine.open(root).resolve(request, job))
    except Cancelled:
        return f"bypass: time ran out\n{GO_ON}"
    finally:
        deadline.cancel()
    return context if root == folder.resolve() else f"{context}\nPaths and commands start from {root}"
