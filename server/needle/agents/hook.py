"""A host's SessionStart and Stop events. Only a marker that can be answered loads the engine."""

import contextlib
import hashlib
import os
import threading
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from needle.agents import marker
from needle.settings.folders import cache_folder

if TYPE_CHECKING:
    from needle.agents.request import Request

NEEDS_PER_TURN = 16
# Below the timeout that `needle setup` writes, so that the model hears of a slow need.
DEADLINE_SECONDS = 100
# Set for a host whose markers `needle run` answers.
DRIVEN = "NEEDLE_RUN"
_KEPT_SECONDS = 24 * 3600
_MALFORMED = "malformed"


def respond(event: dict[str, Any], *, cache_only: bool) -> dict[str, Any]:
    """What to print for an event; an empty reply lets the host go on."""
    name, message = event.get("hook_event_name", "Stop"), event.get("last_assistant_message")
    if os.environ.get(DRIVEN):
        return {}
    if name == "SessionStart":
        return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": marker.LESSON}}
    if name not in ("Stop", "SubagentStop") or not isinstance(message, str) or not marker.is_marker(message):
        return {}
    turn = _Turn(event)
    if len(turn.said) >= NEEDS_PER_TURN:
        return {"systemMessage": f"Needle answers at most {NEEDS_PER_TURN} needs in one turn."}
    try:
        request = marker.parse(message)
        assert request
        reason = _answer(Path(event.get("cwd") or "."), request.replace(cache_only=cache_only))
        key = request.id + _digest(reason)
    except marker.Malformed as error:
        if turn.continued and not turn.said:  # The record of this turn is lost, so it may have been explained.
            return {}
        reason, key = error.explanation, _MALFORMED
    return {"decision": "block", "reason": reason} if turn.is_news(key) else {}


class _Turn:
    """What the model was told since its user last spoke. Each event is a new process, so this is on disk."""

    def __init__(self, event: dict[str, Any]) -> None:
        self.continued = bool(event.get("stop_hook_active"))
        self.said: list[str] = []
        self._name = _digest(ascii([event.get("session_id"), event.get("agent_id")]))
        with contextlib.suppress(OSError):
            if self.continued:
                self.said = (cache_folder("turns") / self._name).read_text("ascii", "replace").split()

    def is_news(self, key: str) -> bool:
        """Record a reply. Saying one twice, or one more without a record, could go on for ever."""
        if key in self.said:
            return False
        try:
            folder = cache_folder("turns")
            (folder / self._name).write_text(" ".join([*self.said, key]))
        except OSError:
            return not self.continued
        for file in folder.iterdir():
            with contextlib.suppress(OSError):
                if file.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    file.unlink()
        return True


def _answer(folder: Path, request: "Request") -> str:
    from needle.agents.request import GO_ON
    from needle.domain.job import Cancelled, Job
    from needle.engine.engine import Engine

    job = Job()
    deadline = threading.Timer(DEADLINE_SECONDS, job.cancel)
    deadline.start()
    try:
        with Engine(resident=False) as engine:
            repository = engine.open(folder)
            context = request.context(request.refusal() or repository.resolve(request, job))
            if repository.root == folder.resolve():
                return context
            return f"{context}\nPaths and commands start from {repository.root}"
    except Cancelled:
        return f"bypass: time ran out\n{GO_ON}"
    finally:
        deadline.cancel()


def _digest(text: str) -> str:
    return hashlib.sha256(ascii(text).encode()).hexdigest()[:16]
