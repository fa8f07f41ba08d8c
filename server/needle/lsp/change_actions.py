"""Code actions for changes, and their commands. No action carries an edit: an editor may apply half of one."""

import contextlib
from collections.abc import Awaitable, Callable, Iterator

from lsprotocol import types

from needle.domain.change import ChangeRequest, ChangeSummary, Refused, Verdict
from needle.domain.model import UsageError, printable
from needle.engine.repository import Repository
from needle.lsp import changes
from needle.lsp.messages import tell
from needle.lsp.previews import show_change
from needle.lsp.server import NeedleServer, Params

_UNSAVED = "Unsaved edits"
_CHANGES_OFFERED = 5


class Target(Params):
    """Without an id, a command is about the newest pending change."""

    change_id: str | None = None
    digest: str | None = None
    override: bool = False


Command = Callable[[Repository, Target], Awaitable[object]]


def register(server: NeedleServer) -> None:
    server.action_providers.append(lambda repository, path, params: _actions(server, repository, path))

    def command(name: str) -> Callable[[Command], None]:
        def add(handler: Command) -> None:
            @server.action(f"needle.change.{name}", Target)
            async def execute(target: Target) -> object:
                return await handler(changes.holder(server, target.root, target.change_id), target)

        return add

    @command("verifyUnsaved")
    async def verify_unsaved(repository: Repository, target: Target) -> object:
        earlier = [change for change in _pending(repository) if change.from_buffers and change.task == _UNSAVED]
        change = await changes.prepare(server, repository, ChangeRequest(task=_UNSAVED, from_buffers=True))
        for outdated in earlier:
            with contextlib.suppress(UsageError):
                await changes.discard(server, repository, outdated.change_id)
        return await verify_and_show(server, repository, change.id)

    @command("verify")
    async def verify(repository: Repository, target: Target) -> object:
        return await verify_and_show(server, repository, _chosen(repository, target).change_id)

    @command("preview")
    async def preview(repository: Repository, target: Target) -> None:
        await show_change(server, repository, _chosen(repository, target).change_id)

    @command("apply")
    async def apply(repository: Repository, target: Target) -> object:
        change = _chosen(repository, target)
        if (digest := target.digest or change.shown) is None:
            raise Refused(f"change {change.change_id} has not been previewed: preview it first")
        await changes.apply(server, repository, change.change_id, digest, override=target.override)
        tell(server, f"Needle: applied change {change.change_id} to the files on disk.")
        return {"applied": True, "changeId": change.change_id}

    @command("discard")
    async def discard(repository: Repository, target: Target) -> object:
        await changes.discard(server, repository, _chosen(repository, target).change_id)
        return {"discarded": True}

    @command("undo")
    async def undo(repository: Repository, target: Target) -> object:
        change = await changes.undo(server, repository, target.change_id)
        tell(server, f"Needle: took change {change.id} back.")
        return {"undone": True, "changeId": change.id}


async def verify_and_show(server: NeedleServer, repository: Repository, change_id: str) -> object:
    report = (await changes.verify(server, repository, change_id)).report()
    kind = types.MessageType.Info if report.status == Verdict.VERIFIED else types.MessageType.Warning
    tell(server, f"Needle: {report.status}. {' '.join(report.findings[:1])}", kind)
    if report.status != Verdict.REJECTED:
        await show_change(server, repository, change_id)
    return report.to_wire()


def _actions(server: NeedleServer, repository: Repository, path: str) -> Iterator[types.CodeAction]:
    def action(title: str, name: str, **target: object) -> types.CodeAction:
        arguments = [{"root": repository.root.as_uri(), **target}]
        command = types.Command(title=title, command=f"needle.change.{name}", arguments=arguments)
        return types.CodeAction(title, kind=types.CodeActionKind.QuickFix, command=command)

    if path in repository.tree.unsaved():
        yield action("Verify unsaved edits", "verifyUnsaved")
    for change in [change for change in _pending(repository) if path in change.paths][:_CHANGES_OFFERED]:
        name, label = change.change_id, f"change: {printable(change.title or change.change_id)}"
        yield action(f"Preview {change.status or 'unverified'} {label}", "preview", changeId=name)
        if change.status in (None, Verdict.INCONCLUSIVE, Verdict.REPAIRABLE):
            yield action(f"Verify {label}", "verify", changeId=name)
        if change.shown and not server.options.get("previewsChanges"):
            if change.status == Verdict.VERIFIED:
                yield action(f"Apply verified {label}", "apply", changeId=name, digest=change.shown)
            elif change.status == Verdict.INCONCLUSIVE:
                title = f"Override and apply inconclusive {label}"
                yield action(title, "apply", changeId=name, digest=change.shown, override=True)
        yield action(f"Discard {label}", "discard", changeId=name)


def _pending(repository: Repository) -> list[ChangeSummary]:
    return [change for change in repository.ledger.current() if change.state == "pending"]


def _chosen(repository: Repository, target: Target) -> ChangeSummary:
    named = [change for change in repository.ledger.current() if change.change_id == target.change_id]
    if not (found := named if target.change_id else _pending(repository)):
        raise UsageError("changeId: there is no such change; `needle change list` shows the ids")
    return found[0]
