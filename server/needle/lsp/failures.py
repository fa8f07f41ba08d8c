"""What an editor is told when any process stores a change: the new list, and failing tests as diagnostics."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Sequence

from lsprotocol import types

from needle.domain.change import ChangeSummary, TestResult
from needle.domain.model import printable
from needle.engine.repository import Repository
from needle.lsp.server import NeedleServer

Diagnostics = dict[str, list[types.Diagnostic]]


def register(server: NeedleServer) -> None:
    """Call it after the status has registered, since it listens to the same changes."""
    loop, also = asyncio.get_running_loop(), server.engine.on_change
    announced: dict[Repository, Sequence[ChangeSummary]] = {}
    published: dict[Repository, Diagnostics] = {}

    def changed(repository: Repository) -> None:
        also(repository)
        if repository.ledger.latest is not announced.get(repository, ()) and not loop.is_closed():
            loop.call_soon_threadsafe(announce, repository)

    def announce(repository: Repository) -> None:
        if (changes := repository.ledger.latest) is announced.get(repository, ()):
            return
        announced[repository] = changes
        wire = [change.to_wire() for change in changes]
        server.notify("needle/changesChanged", {"root": repository.root.as_uri(), "changes": wire})
        old, new = published.get(repository, {}), _diagnostics(changes)
        published[repository] = new
        for path in old | new:
            if old.get(path) != new.get(path):
                uri = (repository.root / path).as_uri()
                server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, new.get(path, [])))

    server.engine.on_change = changed


def _diagnostics(changes: Sequence[ChangeSummary]) -> Diagnostics:
    found = defaultdict(list)
    for change, test in _failures(changes):
        line = max((test.line or 1) - 1, 0) if test.path else 0
        lines = [f"{test.name} fails with change {change.change_id}", *test.message.splitlines()]
        found[test.path or change.changed_files[0].path].append(
            types.Diagnostic(
                types.Range(types.Position(line, 0), types.Position(line + 1, 0)),
                "\n".join(map(printable, lines)),
                severity=types.DiagnosticSeverity.Error,
                source="needle",
            )
        )
    return dict(found)


def _failures(newest_first: Sequence[ChangeSummary]) -> Iterator[tuple[ChangeSummary, TestResult]]:
    """A later verdict on the same files replaces an earlier attempt's."""
    judged: set[str] = set()
    for change in newest_first:
        if change.state == "pending" and judged.isdisjoint(change.paths):
            yield from ((change, test) for test in change.failures)
        if change.status:
            judged |= change.paths
