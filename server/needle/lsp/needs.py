"""`needle/resolveNeed`."""

from lsprotocol import types
from pydantic import NonNegativeInt
from pygls.uris import to_fs_path

from needle.domain.answer import Answer
from needle.domain.job import Job
from needle.domain.model import Model, UsageError
from needle.domain.need import Need, Subject
from needle.engine.repository import Repository
from needle.lsp.documents import Document
from needle.lsp.server import NeedleServer, Params
from needle.source.files import Unreadable


class DocumentId(Model):
    uri: str


class Position(Model):
    line: NonNegativeInt
    character: NonNegativeInt = 0


class NeedParams(Need, Params):
    """A need whose subject may be given by a cursor."""

    subject: Subject | None = None  # type: ignore[assignment]
    text_document: DocumentId | None = None
    position: Position | None = None


def register(server: NeedleServer) -> None:
    @server.request("needle/resolveNeed", NeedParams)
    async def resolve_need(params: NeedParams) -> Answer:
        return (await resolve(server, params))[1]


async def resolve(server: NeedleServer, params: NeedParams) -> tuple[Repository, Answer]:
    holders = server.holders(params.text_document.uri) if params.text_document else []
    repository = holders[0][0] if holders and not (params.root and params.subject) else server.repository(params.root)
    if params.subject is None:
        if not (params.text_document and params.position):
            raise UsageError("subject: give a subject, or a textDocument and a position")
        if not holders:
            where = to_fs_path(params.text_document.uri) or params.text_document.uri
            raise UsageError(f"textDocument: {where[:300]!r} is in no workspace folder")
        path, position = holders[0][1], params.position
        params = params.replace(
            subject=await server.run("Needle", lambda job: _subject_at(server, repository, path, position, job))
        )
    need = params
    return repository, repository.recall(need) or await server.run("Needle", lambda job: repository.resolve(need, job))


def _subject_at(server: NeedleServer, repository: Repository, path: str, position: Position, job: Job) -> Subject:
    repository.tree.refresh()
    try:
        text = repository.tree.read(path).decode(errors="replace")
    except Unreadable as error:
        raise UsageError(f"textDocument: {path!r} cannot be read: {error}") from None
    document = Document("file:///", text, position_codec=server.workspace.position_codec)
    column = document.position_from_client_units(types.Position(position.line, position.character)).character
    return repository.subject_at(path, position.line + 1, column, job)
