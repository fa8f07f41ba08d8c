"""The real language server over stdio, driven by pytest-lsp's client."""

import asyncio
import contextlib

from lsprotocol import converters, types
from pytest_lsp import LanguageClient
from pytest_lsp.client import register_lsp_features

from tests.project import NEEDLE


def _converter():
    """Leaves custom results as dicts, and reads a code action that has a command as a code action."""
    converter = converters.get_converter()
    converter.register_structure_hook(
        types.Command | types.CodeAction,
        lambda data, _: converter.structure(
            data, types.Command if isinstance(data.get("command"), str) else types.CodeAction
        ),
    )
    return converter


class Editor(LanguageClient):
    async def call(self, method, **params):
        return await asyncio.wait_for(self.protocol.send_request_async(method, params), 240)

    async def need(self, name, route="locate.implementation", **more):
        return await self.call("needle/resolveNeed", route=route, subject={"name": name}, **more)

    async def status_where(self, condition):
        """The next `needle/statusChanged` that meets the condition."""
        while not condition(status := await asyncio.wait_for(self.statuses.get(), 60)):
            pass
        return status

    def open(self, file, text=None):
        text = file.read_bytes().decode() if text is None else text
        document = types.TextDocumentItem(uri=file.as_uri(), language_id="python", version=1, text=text)
        self.text_document_did_open(types.DidOpenTextDocumentParams(document))

    def type(self, file, line, character, text, version=2):
        position = types.Position(line, character)
        self.text_document_did_change(
            types.DidChangeTextDocumentParams(
                types.VersionedTextDocumentIdentifier(version=version, uri=file.as_uri()),
                [types.TextDocumentContentChangePartial(types.Range(position, position), text)],
            )
        )


@contextlib.asynccontextmanager
async def editor(*roots, encoding="utf-16", prepare=lambda client: None, **capabilities):
    """A started client. `prepare` registers its handlers; `capabilities` are fields of ClientCapabilities."""
    client = Editor(converter_factory=_converter)
    client.statuses = asyncio.Queue()
    register_lsp_features(client)
    client.feature("needle/statusChanged")(lambda params: client.statuses.put_nowait(params))
    prepare(client)
    await client.start_io(*NEEDLE, "lsp")
    try:
        general = types.GeneralClientCapabilities(position_encodings=[encoding])
        await client.initialize_session(
            types.InitializeParams(
                capabilities=types.ClientCapabilities(general=general, **capabilities),
                workspace_folders=[types.WorkspaceFolder(root.as_uri(), root.name) for root in roots],
            )
        )
        yield client
        await asyncio.wait_for(client.shutdown_session(), 20)
    finally:
        with contextlib.suppress(ProcessLookupError):
            client._server.kill()
        await asyncio.wait_for(client.stop(), 20)
