"""The code actions that ask a model for a patch. They are offered only where one is configured."""

import re
from collections.abc import Iterator

from lsprotocol import types

from needle.domain.change import ChangeRequest, Words
from needle.domain.model import Model, UsageError
from needle.engine.repository import Repository
from needle.lsp import changes
from needle.lsp.change_actions import verify_and_show
from needle.lsp.needs import Position
from needle.lsp.server import NeedleServer
from needle.source.files import Unreadable

_DIAGNOSTICS_OFFERED = 3


class Range(Model):
    start: Position
    end: Position


class Selection(Model):
    uri: str
    range: Range
    diagnostic: Words | None = None
    task: Words | None = None


def register(server: NeedleServer) -> None:
    server.action_providers.append(_actions)

    async def execute(selection: Selection) -> object:
        if not (holders := server.holders(selection.uri)):
            raise UsageError("uri: the file is in no workspace folder")
        repository, path = holders[0]
        task = await server.run("Reading the selection", lambda job: _task(repository, path, selection))
        change = await changes.prepare(server, repository, ChangeRequest.parse({"task": task}))
        return await verify_and_show(server, repository, change.id)

    for name in ("needle.fixWithPatch", "needle.changeThis"):
        server.action(name, Selection)(execute)


def _actions(repository: Repository, path: str, params: types.CodeActionParams) -> Iterator[types.CodeAction]:
    def command(title: str, name: str, where: types.Range, **more: str) -> types.Command:
        return types.Command(title, name, arguments=[{"uri": params.text_document.uri, "range": where, **more}])

    diagnostics, is_selected = params.context.diagnostics, params.range.start != params.range.end
    if not (diagnostics or is_selected) or "implementer" not in repository.ladder.duties():
        return
    for each in diagnostics[:_DIAGNOSTICS_OFFERED]:
        title = "Fix with a verified patch" + f": {each.message.partition(chr(10))[0][:60]}" * (len(diagnostics) > 1)
        fix = command(title, "needle.fixWithPatch", each.range, diagnostic=each.message[:4000])
        yield types.CodeAction(title, kind=types.CodeActionKind.QuickFix, diagnostics=[each], command=fix)
    if is_selected:
        change = command("Change this…", "needle.changeThis", params.range)
        yield types.CodeAction(change.title, kind=types.CodeActionKind.RefactorRewrite, command=change)


def _task(repository: Repository, path: str, selection: Selection) -> str:
    """A client that cannot ask for words gives them in a TODO comment inside the selection."""
    repository.tree.refresh()
    if path in repository.tree.unsaved():
        raise UsageError(f"save {path} first: a model patches the files on disk")
    start, end = selection.range.start, selection.range.end
    first, last = start.line + 1, max(end.line + (end.character > 0), start.line + 1)
    try:
        lines = repository.tree.read(path).decode(errors="replace").split("\n")[first - 1 : last]
    except Unreadable as error:
        raise UsageError(f"{path}: {error}") from None
    note = re.search(r"\b(?:TODO|FIXME)\b:?(.+)", "\n".join(lines))
    wish = f"Fix this problem: {selection.diagnostic}" if selection.diagnostic else selection.task or (note and note[1])
    if not wish:
        raise UsageError("task: say what to change, or select a TODO comment that says it along with the code")
    return f"{wish.strip()}\nIt is in {path}, lines {first} to {last}."
