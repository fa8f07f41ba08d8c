"""The one `textDocument/codeAction` handler. Editors send it at each cursor move, so a provider only reads memory."""

import functools
from collections.abc import Callable, Iterable

from lsprotocol import types

from needle.engine.repository import Repository
from needle.lsp.server import NeedleServer

Provider = Callable[[Repository, str, types.CodeActionParams], Iterable[types.CodeAction]]


@functools.cache
def providers(server: NeedleServer) -> list[Provider]:
    """Each feature appends its own. A provider gets the document's repository and its path there."""
    return []


def register(server: NeedleServer) -> None:
    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION)
    def code_actions(params: types.CodeActionParams) -> list[types.CodeAction]:
        only = params.context.only
        return [
            action
            for repository, path in server.holders(params.text_document.uri)[:1]
            for provider in providers(server)
            for action in provider(repository, path, params)
            if not only or any(not kind or f"{action.kind}.".startswith(f"{kind}.") for kind in only)
        ]
