"""The requests that take a change from prepared to applied."""

import asyncio

from needle.domain.change import Change, ChangeRequest, ChangeSummary, Preview, Report
from needle.engine.repository import Repository
from needle.lsp.approval import asker
from needle.lsp.server import NeedleServer, Params


class PrepareParams(ChangeRequest, Params):
    pass


class ChangeParams(Params):
    change_id: str


class ApplyParams(ChangeParams):
    digest: str
    override: bool = False


class UndoParams(Params):
    change_id: str | None = None


def register(server: NeedleServer) -> None:
    @server.request("needle/prepareChange", PrepareParams)
    async def prepare_change(params: PrepareParams) -> ChangeSummary:
        return (await prepare(server, server.repository(params.root), params)).summary()

    @server.request("needle/verifyChange", ChangeParams)
    async def verify_change(params: ChangeParams) -> Report:
        return (await verify(server, holder(server, params.root, params.change_id), params.change_id)).report()

    @server.request("needle/previewChange", ChangeParams)
    async def preview_change(params: ChangeParams) -> Preview:
        repository = holder(server, params.root, params.change_id)
        return await server.run("Previewing the change", lambda job: repository.changes.preview(params.change_id))

    @server.request("needle/applyChange", ApplyParams)
    async def apply_change(params: ApplyParams) -> object:
        repository = holder(server, params.root, params.change_id)
        change = await apply(server, repository, params.change_id, params.digest, override=params.override)
        return {"applied": True, "changeId": change.id}

    @server.request("needle/undoChange", UndoParams)
    async def undo_change(params: UndoParams) -> object:
        change = await undo(server, holder(server, params.root, params.change_id), params.change_id)
        return {"undone": True, "changeId": change.id}

    @server.request("needle/discardChange", ChangeParams)
    async def discard_change(params: ChangeParams) -> object:
        await discard(server, holder(server, params.root, params.change_id), params.change_id)
        return {"discarded": True}

    @server.request("needle/listChanges", Params)
    async def list_changes(params: Params) -> object:
        repository = server.repository(params.root)
        summaries = await server.run("Listing changes", lambda job: repository.changes.list())
        return {"changes": [summary.to_wire() for summary in summaries]}


def holder(server: NeedleServer, root: str | None, change_id: str | None) -> Repository:
    """Without a root, an id is enough to find the workspace folder."""
    if root is None and len(server.folders) > 1:
        for repository in (server.engine.open(folder) for folder in server.folders if folder.is_dir()):
            if any(change.change_id == change_id for change in repository.ledger.current()):
                return repository
    return server.repository(root)


async def prepare(server: NeedleServer, repository: Repository, request: ChangeRequest) -> Change:
    return await server.run("Preparing the change", lambda job: repository.changes.prepare(request, job))


async def verify(server: NeedleServer, repository: Repository, change_id: str) -> Change:
    loop = asyncio.get_running_loop()
    return await server.run(
        "Verifying the change", lambda job: repository.changes.verify(change_id, job, asker(server, loop, job))
    )


async def apply(server: NeedleServer, repository: Repository, change_id: str, digest: str, *, override: bool) -> Change:
    loop = asyncio.get_running_loop()
    return await server.run(
        "Applying the change",
        lambda job: repository.changes.apply(change_id, digest, job, override=override, ask=asker(server, loop, job)),
    )


async def undo(server: NeedleServer, repository: Repository, change_id: str | None) -> Change:
    return await server.run("Undoing the change", lambda job: repository.changes.undo(change_id))


async def discard(server: NeedleServer, repository: Repository, change_id: str) -> None:
    await server.run("Discarding the change", lambda job: repository.changes.discard(change_id))
