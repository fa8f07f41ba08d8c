"""The life of a change: prepared, verified, previewed, then applied or discarded."""

import contextlib
import secrets
import time
from collections.abc import Callable, Iterator

from needle.changes import admission, conflicts
from needle.changes.buffers import Buffers
from needle.changes.durable import storing
from needle.changes.journal import Journal
from needle.changes.preview import preview_of
from needle.changes.store import ChangeStore
from needle.changes.surroundings import surroundings
from needle.changes.trust import is_granted
from needle.changes.uncommitted import uncommitted
from needle.domain.change import (
    Change,
    ChangeRequest,
    ChangeSummary,
    Files,
    Intent,
    Permission,
    Preview,
    Refused,
    Verdict,
    Verification,
)
from needle.domain.goal import Goal
from needle.domain.job import Job
from needle.engine.author import Author
from needle.engine.ladder import Ladder
from needle.engine.ledger import Ledger
from needle.source.listing import folders_of
from needle.source.tree import Tree
from needle.workers.pool import Pool

Ask = Callable[[Permission], bool] | None


class Changes:
    """Every call may block. `ask` puts to a person what the repository's trust does not cover."""

    def __init__(self, tree: Tree, pool: Pool, ledger: Ledger, ladder: Ladder) -> None:
        self._author = Author(ladder, self._claim_repair)
        self._tree = tree
        self._pool = pool
        self._ledger = ledger
        with storing():
            self._store = ChangeStore(ledger.folder)
        self.buffers = Buffers(tree, ledger.folder.with_suffix(".buffers"))
        self._journal = Journal(tree.root, ledger.journal, self._store)

    def prepare(self, request: ChangeRequest, job: Job) -> Change:
        root, allowed = self._tree.root, request.allowed_paths
        with storing():
            if request.diff is not None:
                files = admission.from_diff(root, request.diff, allowed)
            elif request.edits is not None:
                files = admission.from_edits(root, request.edits, allowed)
            elif request.from_buffers:
                files = admission.from_buffers(root, conflicts.project_buffers(self._tree), allowed)
            else:
                return self.add(request, self._author.write(request, job), written_by_model=True)
        return self.add(request, files, from_buffers=request.from_buffers)

    def add(self, intent: Intent, files: Files, **origin: object) -> Change:
        """Store admitted files as a new change."""
        intent = Intent.model_validate({name: getattr(intent, name) for name in Intent.model_fields})
        change = Change(id=secrets.token_hex(6), intent=intent, files=files, created=time.time()).replace(**origin)
        with self._writing():
            self._store.put(change)
        return change

    def verify(self, change_id: str, job: Job, ask: Ask = None) -> Change:
        change = self._unapplied(change_id)
        conflicts.check_disk(self._tree, change)
        return self._record(change, self._author.judge(change, lambda it: self._tested(it, job, ask), job))

    def verify_uncommitted(self, intent: Intent, job: Job) -> Verification:
        """The edits are in the working tree already, so nothing is stored."""
        if files := uncommitted(self._tree.root):
            self._pool.start()
            self._tree.refresh()
            return self._check(intent, files, job)
        return Verification(status=Verdict.INCONCLUSIVE, findings=("There are no uncommitted edits to verify.",))

    def preview(self, change_id: str) -> Preview:
        with storing():
            return preview_of(self.get(change_id))

    def mark_shown(self, change_id: str, digest: str) -> None:
        with self._writing():
            self._store.put(self.get(change_id).replace(shown=digest))

    def apply(self, change_id: str, digest: str, job: Job, *, override: bool = False, ask: Ask = None) -> Change:
        """Unless the verdict is for the other files as they are now, the tests run again first."""
        for verified in (False, True):
            with self._writing():
                change = self._unapplied(change_id)
                conflicts.check_apply(self._tree, self.buffers, change, digest, override=override)
                if (verified and override) or self._has_current_verdict(change):
                    job.check()
                    emptied = folders_of(file.path for file in change.files if file.after is None)
                    self._store.trim()
                    applied = change.replace(state="applied", applied=time.time())
                    return self._journal.commit(applied, change.files, emptied)
            if not verified:
                job.report("Verifying against the files as they are now")
                self._record(change, self._tested(change, job, ask))  # With no model, so it stays the patch previewed.
        raise Refused("other files changed while the tests ran: apply again once they are still")

    def undo(self, change_id: str | None = None) -> Change:
        """Take back a change, by default the one last applied."""
        with self._writing():
            applied = {each.applied or 0: each.change_id for each in self.list() if each.state == "applied"}
            if change_id is None and not applied:
                raise Refused("no change has been applied here, so there is none to undo")
            change = self.get(applied[max(applied)] if change_id is None else change_id)
            conflicts.check_undo(self._tree, self.buffers, change)
            files = [file.reversed() for file in change.files]
            return self._journal.commit(change.replace(state="undone"), files, change.made_folders)

    def discard(self, change_id: str) -> None:
        with self._writing():
            self._store.delete(change_id)

    def get(self, change_id: str) -> Change:
        return self._store.get(change_id)

    def list(self) -> list[ChangeSummary]:
        return self._store.summaries()

    def recover(self) -> None:
        """Close an apply that was cut short."""
        with self._writing():
            pass

    def _claim_repair(self, change_id: str) -> bool:
        """True for one caller only, in whichever process."""
        with self._writing():
            stored = self.get(change_id)
            self._store.put(stored.replace(repair_attempted=True))
        return not stored.repair_attempted

    def _tested(self, change: Change, job: Job, ask: Ask) -> Change:
        """With a new verdict, and the surroundings that it holds for. No lock is held while tests run."""
        self._pool.start()
        around = surroundings(self._tree, change.summary().paths)
        found = self._check(change.intent, change.files, job, ask, change.goal)
        attempts = change.verification_attempts + 1
        return change.replace(verification=found, verification_attempts=attempts, surroundings=around())

    def _check(self, intent: Intent, files: Files, job: Job, ask: Ask = None, goal: Goal | None = None) -> Verification:
        """Run the tests, if that is trusted or approved."""
        from needle.changes.verification import verify

        def permit(permission: Permission) -> bool:
            return is_granted(self._tree.root, permission) or (ask is not None and ask(permission))

        return verify(self._tree, self._pool, files, intent, permit, job, goal)

    def _record(self, change: Change, judged: Change) -> Change:
        """Store what has become of a change, with what other processes have noted on it meanwhile."""
        with self._writing():
            stored = self._unapplied(change.id)
            if stored.files != change.files:
                raise Refused(f"change {change.id} was rewritten while its tests ran: verify it again")
            is_spent = stored.repair_attempted or judged.repair_attempted
            self._store.put(judged := judged.replace(shown=stored.shown, repair_attempted=is_spent))
        return judged

    def _has_current_verdict(self, change: Change) -> bool:
        known = change.surroundings
        return known is not None and known == surroundings(self._tree, change.summary().paths)()

    def _unapplied(self, change_id: str) -> Change:
        if (change := self.get(change_id)).state == "applied":
            raise Refused(f"change {change.id} is applied already")
        return change

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            with self._store.locked():
                self._journal.recover()
                yield
        finally:
            self._ledger.reload()
