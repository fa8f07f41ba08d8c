"""One agent's calls: convert in, call the engine once, convert out."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from needle.agents import replies
from needle.agents.conversation import Conversation
from needle.agents.request import Request
from needle.agents.scope import Scope
from needle.domain.change import ChangeRequest
from needle.domain.job import Job
from needle.domain.model import Model, UsageError, printable
from needle.engine.repository import Repository

Arguments = dict[str, Any]
# Runs blocking work off the loop, with the progress and the cancellation of the call.
Run = Callable[[Callable[[Job], Any]], Awaitable[Any]]


class _Verify(Model):
    change_id: str


class Connection:
    def __init__(self, scope: Scope, *, cache_only: bool) -> None:
        self.scope = scope
        self._cache_only = cache_only
        self._conversation = Conversation()
        self._prepared_in: dict[str, Repository] = {}

    async def need_context(self, arguments: Arguments, run: Run) -> Arguments:
        repository = self.scope.open(arguments.get("root"))
        request = Request.parse(_with_relative_path(arguments, repository.root))
        if self._cache_only:
            request = request.replace(cache_only=True)
        entry = self._conversation.enter(repository.root, request)
        answer = (
            request.refusal() or repository.recall(request) or await run(lambda job: repository.resolve(request, job))
        )
        entry.missing = answer.missing
        # Paths start from the root, so an agent that works below it is told where that is.
        above = {} if repository.root == self.scope.folder else {"root": printable(str(repository.root))}
        return above | replies.answered(request, entry, answer)

    async def prepare_change(self, arguments: Arguments, run: Run) -> Arguments:
        request = ChangeRequest.parse(_without_empty_forms(arguments))
        if self._cache_only and request.diff is None and request.edits is None:
            raise UsageError("diff: this server is cache-only and asks no model; give a diff or edits")
        repository = self.scope.open(arguments.get("root"))
        change = await run(lambda job: repository.changes.prepare(request, job))
        self._prepared_in[change.id] = repository
        return replies.prepared(change, repository.root)

    async def verify_change(self, arguments: Arguments, run: Run) -> Arguments:
        change_id = _Verify.parse(arguments).change_id
        repository = self._prepared_in.get(change_id) or self.scope.open(arguments.get("root"))
        return replies.verified(await run(lambda job: repository.changes.verify(change_id, job)), repository.root)


def _without_empty_forms(arguments: Arguments) -> Arguments:
    """Models fill in what they do not use with an empty value."""
    return {key: value for key, value in arguments.items() if value not in (None, "", [])}


def _with_relative_path(arguments: Arguments, root: Path) -> Arguments:
    """Agents' other tools take absolute paths, so they send those."""
    subject = arguments.get("subject")
    if isinstance(subject, dict) and isinstance(path := subject.get("path"), str) and Path(path).is_relative_to(root):
        return arguments | {"subject": {**subject, "path": Path(path).relative_to(root).as_posix()}}
    return arguments
