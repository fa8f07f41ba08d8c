"""A host's SessionStart and Stop events. The host waits for each, so only a marker loads the engine."""

import os
from typing import Any

from needle.agents import marker

MAX_EVENT_BYTES = 16 << 20
# Set for a host whose markers `needle run` answers.
DRIVEN = "NEEDLE_RUN"


def respond(event: dict[str, Any], *, cache_only: bool) -> dict[str, Any]:
    """What to print for an event; an empty reply lets the host go on."""
    name, message = event.get("hook_event_name", "Stop"), event.get("last_assistant_message")
    if os.environ.get(DRIVEN):
        return {}
    if name == "SessionStart":
        return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": marker.LESSON}}
    if name not in ("Stop", "SubagentStop") or not isinstance(message, str) or not marker.is_marker(message):
        return {}
    from needle.agents.turn import Turn

    return Turn(event).reply(message, cache_only=cache_only)
