"""What a resident server does between questions. No answer depends on it."""

import contextlib
import threading
import time
from collections.abc import Callable

from needle.domain.job import Cancelled, Job, WorkerFailed
from needle.domain.model import UsageError
from needle.engine.book import ProofBook
from needle.source.tree import Tree
from needle.workers.pool import Pool

_SETTLE_SECONDS = 0.15
# The next question meets the same trouble, and reports it.
_SETBACKS = (UsageError, WorkerFailed, Cancelled, ValueError)


class Upkeep:
    """After each burst of edits, finds which proofs went stale and warms a worker. Sleeps otherwise."""

    def __init__(self, tree: Tree, pool: Pool, book: ProofBook, on_change: Callable[[], None]) -> None:
        self._tree = tree
        self._pool = pool
        self._book = book
        self._on_change = on_change
        self._job = Job()
        self._asked = 0.0
        self._stirred = threading.Event()

    def start(self) -> None:
        self._stirred.set()
        for loop in (self._listen, self._work):
            threading.Thread(target=loop, daemon=True).start()

    def stir(self) -> None:
        self._stirred.set()

    def give_way(self) -> None:
        """A question is being answered, and more may follow."""
        self._asked = time.monotonic()

    def stop(self) -> None:
        self._job.cancelled.set()
        self._stirred.set()

    def _listen(self) -> None:
        while self._tree.tracker.wait():
            self.stir()
            time.sleep(_SETTLE_SECONDS)

    def _work(self) -> None:
        with contextlib.suppress(*_SETBACKS):
            self._tree.refresh()
        reviewed = None
        while self._stirred.wait() and not self._job.cancelled.wait(_SETTLE_SECONDS):
            self._stirred.clear()
            with contextlib.suppress(*_SETBACKS):
                self._tree.refresh()
                mark, before = self._tree.mark, self._book.counts()
                if reviewed != mark and self._book.review(self._job, self._is_unwanted):
                    reviewed = mark
                if before != self._book.counts():
                    self._on_change()
                while self._pool.tidy(self._tree, "needle.workers.tasks:warm") and not self._stirred.is_set():
                    pass
                if reviewed != mark:
                    self.stir()

    def _is_unwanted(self) -> bool:
        return time.monotonic() - self._asked > _SETTLE_SECONDS
