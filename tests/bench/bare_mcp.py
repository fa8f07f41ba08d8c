"""The floor for MCP timings: an SDK server whose one tool returns the reply that it was started with."""

import json
import sys

from mcp.server.mcpserver import MCPServer
from mcp.types import CallToolResult

server = MCPServer("bare", log_level="ERROR")
reply = CallToolResult.model_validate(json.loads(sys.argv[1]))


@server.tool()
async def need_context(route: str, subject: dict[str, str]) -> CallToolResult:
    return reply


server.run()
