"""The one `textDocument/codeAction` handler. Editors send it at each cursor move, so a provider only reads memory."""

from lsprotocol import types

from needle.lsp.server import NeedleServer


def register(server: NeedleServer) -> None:
    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION)
    def code_actions(params: types.CodeActionParams) -> list[types.CodeAction]:
        only = params.context.only
        return [
            action
            for repository, path in server.holders(params.text_document.uri)[:1]
            for provider in server.action_providers
            for action in provider(repository, path, params)
            if not only or any(not kind or f"{action.kind}.".startswith(f"{kind}.") for kind in only)
        ]
