"""Needs for an editor with no Needle client: code actions and commands that end in `window/showDocument`."""

from collections.abc import Iterator

import xxhash
from lsprotocol import types

from needle.domain.answer import Answer, ResolutionKind
from needle.domain.need import Route, Subject, SubjectKind
from needle.engine.repository import Repository
from needle.lsp.messages import ask, tell
from needle.lsp.needs import NeedParams, resolve
from needle.lsp.pages import show_file, write_page
from needle.lsp.server import NeedleServer

_COMMANDS = {
    "needle.need.locate": (Route.LOCATE, "Locate implementation"),
    "needle.need.trace": (Route.TRACE, "Trace flow"),
    "needle.need.tests": (Route.TESTS, "Find focused tests"),
}


class _Question(NeedParams):
    """The command names the route."""

    route: Route = Route.LOCATE


def register(server: NeedleServer) -> None:
    server.action_providers.append(_actions)

    def add(name: str, route: Route) -> None:
        @server.action(name, _Question)
        async def execute(params: _Question) -> Answer:
            return await _ask_and_show(server, params.replace(route=route))

    for name, (route, _) in _COMMANDS.items():
        add(name, route)


def _actions(repository: Repository, path: str, params: types.CodeActionParams) -> Iterator[types.CodeAction]:
    """Offered only when asked for: they apply to every name, so every line would get a light bulb."""
    if params.context.trigger_kind == types.CodeActionTriggerKind.Automatic:
        return
    cursor = {"textDocument": params.text_document, "position": params.range.start}
    for name, (_, title) in _COMMANDS.items():
        yield types.CodeAction(title, kind="source.needle", command=types.Command(title, name, arguments=[cursor]))


async def _ask_and_show(server: NeedleServer, params: NeedParams) -> Answer:
    """A location is jumped to. Any other answer opens as a page, whose `path:line` headings editors can follow."""
    repository, answer = await resolve(server, params)
    if answer.resolution.kind is ResolutionKind.AMBIGUOUS and (subject := await _pick(server, answer)):
        repository, answer = await resolve(server, params.replace(subject=subject))
    if params.route is Route.LOCATE and answer.status != "bypass" and answer.evidence:
        primary = answer.evidence[0]
        await show_file(server, repository.root / primary.path, primary.lines[0])
    elif answer.evidence or answer.leads:
        name = f"answer-{xxhash.xxh3_64_hexdigest(answer.context.encode())}.txt"
        await show_file(server, write_page(name, f"{answer.context}\n"))
    else:
        tell(server, f"Needle: {answer.resolution.reason}", types.MessageType.Warning)
    return answer


async def _pick(server: NeedleServer, answer: Answer) -> Subject | None:
    leads = {f"{lead.symbol} ({lead.path}:{lead.lines[0]})": lead for lead in answer.leads}
    if not (lead := await ask(server, f"Which {answer.subject.name}?", leads)):
        return None
    name = lead.symbol if answer.subject.kind is SubjectKind.SYMBOL else answer.subject.name
    return answer.subject.replace(name=name, path=lead.path)
