"""The real MCP server over stdio, driven by the official SDK's client."""

import contextlib
import os

from mcp import Client, StdioServerParameters

from tests.project import NEEDLE


class Agent(Client):
    async def call(self, tool, **arguments):
        result = await self.call_tool(tool, arguments)
        assert not result.is_error, result.content[0].text
        return result.structured_content

    async def refused(self, tool, **arguments):
        result = await self.call_tool(tool, arguments)
        assert result.is_error, result.structured_content
        return result.content[0].text

    async def need(self, name, route="locate.implementation", **more):
        return await self.call("need_context", route=route, subject={"name": name}, **more)


@contextlib.asynccontextmanager
async def agent(folder, *options, mode="auto"):
    server = StdioServerParameters(
        command=NEEDLE[0], args=[*NEEDLE[1:], "mcp", *options], cwd=folder, env={**os.environ}
    )
    async with Agent(server, mode=mode, read_timeout_seconds=240) as client:
        yield client
