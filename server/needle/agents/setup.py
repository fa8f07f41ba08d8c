"""Add Needle to a client's configuration, or take it out. No file is written unless all of them can be edited."""

import re
import shlex
from pathlib import Path
from typing import Any

from needle.agents.clients import Client
from needle.agents.configuration import Configuration
from needle.domain.model import UsageError

_HOOK_SECONDS = 120
_PROGRAM = r"(.*[/\\])?needle(\.exe)?"


def install(client: Client, program: Path, *, hooks: bool) -> list[Configuration]:
    """An entry that is there keeps what its user added; only its command is brought up to date."""
    servers = Configuration(client.servers)
    entry = servers.get(client.table, "needle")
    if "needle" not in servers.get(client.table):
        servers.put(client.table, "needle", value={"command": str(program), **client.options})
    elif not _is_ours(entry):
        raise UsageError(f"{servers.path} has another server named needle: rename it, then run this again")
    elif entry["command"] != str(program):
        servers.put(client.table, "needle", "command", value=str(program))
    if not hooks:
        return [servers]
    if client.hooks is None:
        raise UsageError("--hooks works with claude and codex only")
    settings, command = Configuration(client.hooks), f"{shlex.quote(program.as_posix())} hook"
    for event in ("SessionStart", "Stop"):
        groups = settings.get("hooks", event, kind=list)
        if not (found := _our_hooks(groups)):
            handler = {"type": "command", "command": command, "timeout": _HOOK_SECONDS}
            settings.put("hooks", event, len(groups), value={"hooks": [handler]})
        for (group, index), parts in found.items():
            if parts[0] != (current := command + parts["options"]):
                settings.put("hooks", event, group, "hooks", index, "command", value=current)
    return [servers, settings]


def remove(client: Client) -> list[Configuration]:
    servers = Configuration(client.servers)
    if _is_ours(servers.get(client.table, "needle")):
        servers.drop(client.table, "needle")
    if client.hooks is None:
        return [servers]
    settings = Configuration(client.hooks)
    for event in ("Stop", "SessionStart"):
        for group, index in reversed(_our_hooks(settings.get("hooks", event, kind=list))):
            alone = len(settings.get("hooks", event, kind=list)[group]["hooks"]) == 1
            settings.drop("hooks", event, group, *(() if alone else ("hooks", index)))
    return [servers, settings]


def _is_ours(entry: dict[str, Any]) -> bool:
    arguments = entry.get("args")
    return (
        bool(re.fullmatch(_PROGRAM, str(entry.get("command")))) and isinstance(arguments, list) and "mcp" in arguments
    )


def _our_hooks(groups: list[Any]) -> dict[tuple[int, int], re.Match[str]]:
    found = {}
    for number, group in enumerate(groups):
        handlers = group.get("hooks") if isinstance(group, dict) else None
        for index, handler in enumerate(handlers if isinstance(handlers, list) else ()):
            command = str(handler.get("command")) if isinstance(handler, dict) else ""
            if parts := re.fullmatch(rf"""{_PROGRAM}['"]? hook(?P<options>( --[\w-]+)*)""", command):
                found[number, index] = parts
    return found
