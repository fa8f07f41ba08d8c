"""Everything that Needle does for one working tree."""

import logging
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from needle.domain.answer import Answer
from needle.domain.job import Job
from needle.domain.model import UsageError, printable
from needle.domain.need import Need, Subject
from needle.domain.status import Status
from needle.engine.accounts import Accountant
from needle.engine.book import ProofBook
from needle.engine.catalog import Catalog
from needle.engine.crew import Crew
from needle.engine.ledger import Ledger
from needle.engine.resolver import Resolver
from needle.engine.tally import Tally
from needle.engine.upkeep import Upkeep
from needle.source.tree import Tree
from needle.workers.pool import Pool

if TYPE_CHECKING:
    from needle.engine.changes import Changes
    from needle.engine.explorer import Explorer
    from needle.engine.ladder import Ladder


class Repository:
    """Safe to call from many threads. Methods that take a `Job` may block; the others are quick."""

    def __init__(
        self, root: Path, pool: Pool, crew: Crew, *, resident: bool, on_change: Callable[["Repository"], None]
    ) -> None:
        self.root = root
        self.tree = Tree(root, resident=resident)
        self.notify: Callable[[], None] = lambda: on_change(self)
        self._pool = pool
        self._crew = crew
        self._book = ProofBook(self.tree, pool)
        self._tally = Tally(self.notify, Accountant(root, self.notify))
        self._resolver = Resolver(self.tree, pool, self._book, self._tally, self._explorer)
        self._upkeep = Upkeep(self.tree, pool, self._book, self.notify)
        self.proofs = Catalog(self.tree, self._book, self._tally)
        self.ledger = Ledger(root, self.notify)
        if self.ledger.is_interrupted():
            try:
                self.changes.recover()
            except UsageError as error:
                logging.getLogger("needle").warning("needle: an interrupted apply is still open: %s", error)
        if resident:
            self._upkeep.start()
            self.ledger.start()

    @cached_property
    def changes(self) -> "Changes":
        from needle.engine.changes import Changes

        return Changes(self.tree, self._pool, self.ledger, self.ladder)

    @cached_property
    def ladder(self) -> "Ladder":
        from needle.engine.ladder import Ladder

        return Ladder(self.tree, self._crew, self._tally.accountant)

    def _explorer(self) -> "Explorer":
        from needle.engine.explorer import Explorer

        return Explorer(self.tree, self._pool, self._book, self.ladder)

    def recall(self, need: Need) -> Answer | None:
        """The answer, if it can be had without blocking; otherwise call `resolve`."""
        started = time.perf_counter()
        answer = self._resolver.recall(need)
        return answer and self._tally.record(answer, started)

    def resolve(self, need: Need, job: Job) -> Answer:
        started = time.perf_counter()
        if not self.root.is_dir():
            raise UsageError(f"no such folder: {printable(str(self.root))}")
        self._upkeep.give_way()
        answer = self._resolver.resolve(need, job)
        if answer.worker_spawned:
            self._upkeep.stir()
        return self._tally.record(answer, started)

    def subject_at(self, path: str, line: int, column: int, job: Job) -> Subject:
        """What a cursor points at; `line` is 1-based and `column` counts code points from 0."""
        self.tree.refresh()
        if path not in self.tree.stamps:
            raise UsageError(f"textDocument: {printable(path)} is ignored, or no file of this repository")
        subject: Subject | None = self._pool.run(
            self.tree, "needle.workers.tasks:subject_at", path, line, column, job=job
        )
        if subject is None:
            raise UsageError("position: there is no name under the cursor; move it onto one, or give a subject")
        return subject

    def set_buffer(self, path: str, text: str | None) -> None:
        """An editor's text for a file; None once it is saved or closed."""
        had_edits = bool(self.tree.unsaved())
        self.tree.set_buffer(path, text)
        self._upkeep.stir()
        if had_edits or self.tree.unsaved():
            self.ledger.soon(lambda: self.changes.buffers.publish())

    def status(self) -> Status:
        counts, (fresh, stale) = self._tally.counts, self._book.counts()
        pending = [change.status for change in self.ledger.current() if change.state == "pending"]
        return Status(
            root=str(self.root),
            freshness=self.tree.tracker.name,
            hits=counts["hits"],
            misses=counts["misses"],
            bypasses=counts["bypasses"],
            worker_runs=counts["worker_runs"],
            workers_running=counts["workers_running"],
            fresh_proofs=fresh,
            stale_proofs=stale,
            pending_changes=len(pending),
            verified_changes=sum(status == "verified" for status in pending),
            last=self._tally.last,
            roles=self.ladder.duties(),
            usage=self._tally.accountant.own(),
        )

    def close(self) -> None:
        self._upkeep.stop()
        self.ledger.stop()
        if self.tree.unsaved():
            self.changes.buffers.publish(closing=True)
        self.tree.tracker.close()
        self._tally.save(self._book.store)
