"""One agent's calls: convert in, call the engine once, convert out."""

import os
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from needle.agents import replies
from needle.agents.ledger import Ledger
from needle.agents.request import Request
from needle.domain.change import ChangeRequest
from needle.domain.job import Job
from needle.domain.model import Model, UsageError, printable
from needle.engine.engine import Engine
from needle.engine.repository import Repository
from needle.source.git import common_folder, find_root

Arguments = dict[str, Any]
# Runs blocking work off the loop, with the progress and the cancellation of the call.
Run = Callable[[Callable[[Job], Any]], Awaitable[Any]]


class _Verify(Model):
    change_id: str


class Connection:
    def __init__(self, engine: Engine, folder: Path, *, cache_only: bool) -> None:
        self._engine = engine
        self._folder = Path(os.path.realpath(folder))
        self._cache_only = cache_only
        self._ledger = Ledger()
        self._main: Repository | None = None
        self._prepared_in: dict[str, Repository] = {}

    async def need_context(self, arguments: Arguments, run: Run) -> Arguments:
        repository = self.open(arguments.get("root"))
        request = Request.parse(_with_relative_path(arguments, repository.root))
        if self._cache_only:
            request = request.replace(cache_only=True)
        entry = self._ledger.enter(repository.root, request)
        answer = (
            request.refusal() or repository.recall(request) or await run(lambda job: repository.resolve(request, job))
        )
        entry.missing = answer.missing
        # Paths start from the root, so an agent that works below it is told where that is.
        above = {} if repository.root == self._folder else {"root": printable(str(repository.root))}
        return above | replies.answered(request, entry, answer)

    async def prepare_change(self, arguments: Arguments, run: Run) -> Arguments:
        request = ChangeRequest.parse(_without_empty_forms(arguments))
        if self._cache_only and request.diff is None and request.edits is None:
            raise UsageError("diff: this server is cache-only and asks no model; give a diff or edits")
        repository = self.open(arguments.get("root"))
        change = await run(lambda job: repository.changes.prepare(request, job))
        self._prepared_in[change.id] = repository
        return replies.prepared(change, repository.root)

    async def verify_change(self, arguments: Arguments, run: Run) -> Arguments:
        change_id = _Verify.parse(arguments).change_id
        repository = self._prepared_in.get(change_id) or self.open(arguments.get("root"))
        return replies.verified(await run(lambda job: repository.changes.verify(change_id, job)), repository.root)

    def open(self, root: object = None) -> Repository:
        """Hosts run read-only tools unasked, so `root` does not reach past the repository that they chose."""
        if root in (None, ""):
            if self._main is None:
                if (served := self._served()) is None:
                    where = printable(str(self._folder))
                    raise UsageError(f"root: Needle was started in {where}; give the absolute path of the repository")
                self._main = self._engine.open(served)
            return self._main
        if not isinstance(root, str):
            raise UsageError("root: give the path of a git worktree")
        served, other = self._served(), find_root(self._folder / root)
        if served is None:
            if not (other / ".git").exists():
                raise UsageError("root: give the absolute path of a git worktree")
        elif not other.is_relative_to(served) and common_folder(other) != common_folder(served):
            raise UsageError(f"root: give a worktree of {printable(str(served))}, or a folder in it")
        return self._engine.open(other)

    def _served(self) -> Path | None:
        """A host with no project open starts its servers in the home folder, which is not one to search."""
        if not self._folder.is_dir():
            return None
        root = find_root(self._folder)
        return None if Path.home().resolve().is_relative_to(root) and not (root / ".git").exists() else root


def _without_empty_forms(arguments: Arguments) -> Arguments:
    """Models fill in what they do not use with an empty value."""
    return {key: value for key, value in arguments.items() if value not in (None, "", [])}


def _with_relative_path(arguments: Arguments, root: Path) -> Arguments:
    """Agents' other tools take absolute paths, so they send those."""
    subject = arguments.get("subject")
    if isinstance(subject, dict) and isinstance(path := subject.get("path"), str) and Path(path).is_relative_to(root):
        return arguments | {"subject": {**subject, "path": Path(path).relative_to(root).as_posix()}}
    return arguments
