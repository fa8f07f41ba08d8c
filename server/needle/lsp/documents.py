"""Workspace folders and open documents, kept in step with the engine."""

import contextlib
import io
from collections.abc import Sequence
from typing import Any

from lsprotocol import types
from pygls.uris import to_fs_path
from pygls.workspace import TextDocument

from needle.domain.model import UsageError
from needle.lsp.server import NeedleServer, path_of


class Document(TextDocument):
    """Breaks lines where editors do: pygls also breaks them at form feeds and Unicode separators."""

    @property
    def lines(self) -> Sequence[str]:
        return io.StringIO(self.source, newline="").readlines()


def register(server: NeedleServer) -> None:
    def share(uri: str, text: str | None) -> None:
        for repository, path in server.holders(uri):
            repository.set_buffer(path, text)

    def follow_folders() -> None:
        uris = [folder.uri for folder in server.workspace.folders.values()]
        before, server.folders = server.folders, [path_of(uri, "uri") for uri in uris if to_fs_path(uri)]
        for folder in set(before) - set(server.folders):
            server.engine.release(folder)
        for folder in server.folders:
            with contextlib.suppress(UsageError):  # Reported to whoever asks about the folder.
                server.engine.open(folder)

    @server.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        server.options = params.initialization_options if isinstance(params.initialization_options, dict) else {}
        if not server.workspace.folders and (uri := server.workspace.root_uri):
            server.workspace.add_folder(types.WorkspaceFolder(uri=uri, name=""))
        follow_folders()

    @server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
    def change_folders(params: types.DidChangeWorkspaceFoldersParams) -> None:
        known = {repository for uri in server.workspace.text_documents for repository, _ in server.holders(uri)}
        follow_folders()
        for document in server.workspace.text_documents.values():
            for repository, path in server.holders(document.uri):
                if repository not in known:
                    repository.set_buffer(path, document.source)

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def did_open(params: types.DidOpenTextDocumentParams) -> None:
        server.workspace.get_text_document(params.text_document.uri).__class__ = Document
        share(params.text_document.uri, params.text_document.text)

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def did_change(params: types.DidChangeTextDocumentParams) -> None:
        share(params.text_document.uri, server.workspace.get_text_document(params.text_document.uri).source)

    def back_to_disk(params: Any) -> None:
        share(params.text_document.uri, None)

    for method in (types.TEXT_DOCUMENT_DID_SAVE, types.TEXT_DOCUMENT_DID_CLOSE):
        server.feature(method)(back_to_disk)
