"""Codex as a provider. Its own tools are off and each call of ours pauses its turn, so our loop stays in charge."""

import contextlib
import json
import os
import tempfile
from collections.abc import Sequence

from needle.settings.user import ModelSettings
from needle.workers.model.appserver import AppServer
from needle.workers.model.chat import Call, Json, Message, Reply, Unavailable, api_key

_FEATURES_OFF = (
    *("shell_tool", "unified_exec", "apps", "plugins", "hooks", "multi_agent", "goals", "memories"),
    *("view_image", "image_generation", "browser_use", "computer_use", "sleep_tool", "tool_suggest"),
)
_CONFIG = (
    *(f"features.{feature}=false" for feature in _FEATURES_OFF),
    "analytics.enabled=false",
    'web_search="disabled"',
    "project_doc_max_bytes=0",
    "skills.include_instructions=false",
    "include_environment_context=false",
    "include_permissions_instructions=false",
    "tools.experimental_request_user_input.enabled=false",
)


class Codex:
    """Codex keeps and compacts the history itself, so it is sent only what follows its last message."""

    def __init__(self, model: ModelSettings) -> None:
        self._model = model
        self._folder = tempfile.TemporaryDirectory(prefix="needle-codex-", ignore_cleanup_errors=True)
        config, environment = list(_CONFIG), dict(os.environ)
        if model.base_url:
            # Another server needs no login, so it gets nothing from the user's Codex folder.
            environment["CODEX_HOME"] = self._folder.name
            table = {"name": "needle", "base_url": model.base_url, "wire_api": "responses"}
            table |= {"env_key": str(model.api_key_env)} if api_key(model) else {}
            config += [f"model_providers.needle.{key}={json.dumps(value)}" for key, value in table.items()]
            config += ['model_provider="needle"', "model_providers.needle.request_max_retries=2"]
            config += ["model_providers.needle.stream_max_retries=1"]
        self._server = AppServer(model.command, config, environment)
        self._thread = self._turn = ""
        self._waiting: Json | None = None
        self._totals: dict[str, tuple[int, int]] = {}
        self._reported = 0, 0

    def complete(self, messages: Sequence[Message], tools: Sequence[Json], schema: Json | None) -> Reply:
        last = max((index for index, message in enumerate(messages) if message.role == "assistant"), default=0)
        if not last:
            self._interrupt()
            self._thread = self._start_thread(messages[0].text, tools)
        news = "\n\n".join(message.text for message in messages[last + 1 :])
        if self._waiting:
            self._server.respond(self._waiting, success=True, contentItems=[{"type": "inputText", "text": news}])
        else:
            self._turn = self._server.start_turn(self._thread, news, outputSchema=schema)
        text = self._follow()
        if not self._waiting:
            return Reply(text, (), *self._unreported())
        params = self._waiting["params"]
        arguments = params["arguments"] if isinstance(params["arguments"], dict) else None
        return Reply(text, (Call(params["callId"], params["tool"], arguments),), *self._unreported())

    def close(self) -> tuple[int, int]:
        with self._folder, self._server, contextlib.suppress(Unavailable):
            self._interrupt()
        return self._unreported()

    def _start_thread(self, instructions: str, tools: Sequence[Json]) -> str:
        servers = self._server.request("config/read")["config"].get("mcp_servers") or ()
        return self._server.start_thread(
            model=self._model.model,
            cwd=self._folder.name,
            ephemeral=True,
            environments=[],
            approvalPolicy="never",
            sandbox="read-only",
            baseInstructions=instructions,
            config={"mcp_servers": {name: {"enabled": False} for name in servers}},
            dynamicTools=[
                {
                    "type": "function",
                    "name": it["name"],
                    "description": it["description"],
                    "inputSchema": it["parameters"],
                }
                for it in tools
            ],
        )

    def _follow(self) -> str:
        """Read on until a tool is called or the turn ends; returns what was said."""
        text, self._waiting = "", None
        while True:
            event = self._server.event()
            method, params = event["method"], event.get("params") or {}
            if method == "item/tool/call":
                self._waiting = event
                return text
            if "id" in event:
                self._server.decline(event)
            elif method == "thread/tokenUsage/updated":
                total = params["tokenUsage"]["total"]
                self._totals[params["threadId"]] = total["inputTokens"], total["outputTokens"]
            elif method == "item/completed" and params["item"]["type"] == "agentMessage":
                text = params["item"]["text"]
            elif method == "turn/completed":
                if error := params["turn"].get("error"):
                    raise Unavailable(f"Codex failed: {error['message'][:200]}")
                return text

    def _interrupt(self) -> None:
        """Codex reports a request's tokens only once its calls have ended."""
        if self._waiting:
            self._server.request("turn/interrupt", threadId=self._thread, turnId=self._turn)
        while self._waiting:
            self._follow()

    def _unreported(self) -> tuple[int, int]:
        before, totals = self._reported, self._totals.values()
        self._reported = sum(read for read, _ in totals), sum(written for _, written in totals)
        return self._reported[0] - before[0], self._reported[1] - before[1]
