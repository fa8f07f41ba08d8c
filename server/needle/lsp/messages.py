"""Telling and asking the person at the editor. Text from a repository stays text."""

import asyncio
from collections.abc import Mapping
from typing import TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from needle.domain.model import printable
from needle.lsp.server import NeedleServer

T = TypeVar("T")


def tell(server: NeedleServer, text: str, kind: types.MessageType = types.MessageType.Info) -> None:
    server.window_show_message(types.ShowMessageParams(kind, _plain(text)))


async def ask(
    server: NeedleServer, text: str, choices: Mapping[str, T], kind: types.MessageType = types.MessageType.Info
) -> T | None:
    """The value of the button that was pressed."""
    buttons = {_plain(title): value for title, value in choices.items()}
    question = types.ShowMessageRequestParams(kind, _plain(text), list(map(types.MessageActionItem, buttons)))
    try:
        # Shielded, because pygls cannot take a late answer to a request that was cancelled.
        pressed = await asyncio.shield(server.window_show_message_request_async(question))
    except JsonRpcException:
        return None
    return buttons.get(pressed.title) if pressed else None


def _plain(text: str) -> str:
    """VS Code turns `[label](target)` in a message into a link, which may run a command."""
    return printable(text).replace("](", "]\u200b(")
