"""Where each agent keeps its user's configuration, and what Needle's entries there look like."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import platformdirs

CLIENTS = ("claude", "codex", "cursor", "vscode")

# Codex hides the environment from its servers; without these, Needle would not find the editor's stores.
_SHARED = ["NEEDLE_DATA_DIR", "NEEDLE_CONFIG", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"]


@dataclass(frozen=True)
class Client:
    """`servers` is the file and `table` the key in it; `options` stand beside `command` in the entry."""

    servers: Path
    table: str
    options: dict[str, Any] = field(default_factory=lambda: {"type": "stdio", "args": ["mcp"]})
    hooks: Path | None = None
    hook_advice: str = ""


def client(name: str) -> Client:
    home = Path.home()
    match name:
        case "claude":
            moved = _moved("CLAUDE_CONFIG_DIR")
            settings = (moved or home / ".claude") / "settings.json"
            return Client((moved or home) / ".claude.json", "mcpServers", hooks=settings)
        case "codex":
            folder = _moved("CODEX_HOME") or home / ".codex"
            # Codex starts a turn without a server that is slow to start, unless it is required.
            options = {"args": ["mcp"], "required": True, "tool_timeout_sec": 1800, "env_vars": _SHARED}
            advice = "Codex skips new hooks until you trust them: type /hooks there."
            return Client(folder / "config.toml", "mcp_servers", options, folder / "hooks.json", advice)
        case "cursor":
            options = {"type": "stdio", "args": ["mcp", "-C", "${workspaceFolder}"]}
            return Client(home / ".cursor" / "mcp.json", "mcpServers", options)
    profile = platformdirs.user_config_path("Code", appauthor=False, roaming=True) / "User"
    return Client(profile / "mcp.json", "servers")


def _moved(variable: str) -> Path | None:
    return Path(folder).expanduser() if (folder := os.environ.get(variable)) else None
