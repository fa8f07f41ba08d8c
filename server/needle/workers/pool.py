"""Warm worker processes. Any one task can be ended without ending the rest."""

import contextlib
import os
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from needle.domain.job import Job, WorkerFailed
from needle.source.tree import Tree
from needle.workers.handle import Died, Worker

DEADLINE_SECONDS = 120.0
MAX_BAD_FILES = 8
_TIDY_SECONDS = 8.0
# About what it costs to start a worker.
_PATIENCE_SECONDS = 0.3
_RETIRE_SECONDS = 20.0


class Pool:
    """Prefers the oldest worker, whose caches are warmest. Others start when it stays busy, and end when idle."""

    def __init__(self, size: int = 2) -> None:
        self._size = size
        self._workers: list[Worker] = []
        self._freed = threading.Condition()
        self._waiting = 0
        self._tidying = False
        self._closed = False

    def start(self, *folders: Path) -> None:
        """Start the first worker ahead of its first task. Until then, it reads the folders that are repositories."""
        with self._freed:
            if not (self._workers or self._closed):
                self._workers = [Worker(*(folder.resolve() for folder in folders if os.path.exists(folder / ".git")))]

    def run(self, tree: Tree, function: str, *arguments: object, job: Job, seconds: float = DEADLINE_SECONDS) -> Any:
        """Call `module:function` with a `Task` over the tree as last refreshed, then the arguments.

        A worker that dies is replaced and the task is tried once more. If it died in the parser, that
        file is skipped from then on.
        """
        deadline, retried = time.monotonic() + seconds, False
        for _ in range(MAX_BAD_FILES):
            try:
                with self._lease(job, deadline) as worker:
                    return worker.run(tree, function, arguments, job, deadline)
            except Died as death:
                if not _blame(tree, death):
                    if retried:
                        raise
                    retried = True
        raise WorkerFailed(f"the parser failed on {MAX_BAD_FILES} files")

    def tidy(self, tree: Tree, function: str) -> Any:
        """Run a short background task on the first worker, once nobody else wants it."""
        with self._freed:
            self._freed.wait_for(lambda: self._closed or not (self._waiting or any(w.busy for w in self._workers[:1])))
            worker = self._free_worker(eager=False)
            if worker is None:
                return True
            worker.busy = self._tidying = True
        try:
            return worker.run(tree, function, (), Job(), time.monotonic() + _TIDY_SECONDS)
        except Died as death:
            return _blame(tree, death)
        finally:
            self._tidying = False
            self._release(worker)

    def close(self) -> None:
        with self._freed:
            self._closed = True
            for worker in self._workers:
                worker.end()
            self._freed.notify_all()

    @contextlib.contextmanager
    def _lease(self, job: Job, deadline: float) -> Iterator[Worker]:
        patient_until = time.monotonic() + _PATIENCE_SECONDS
        with self._freed:
            self._waiting += 1
            try:
                while (worker := self._free_worker(eager=time.monotonic() > patient_until)) is None:
                    job.check()
                    if time.monotonic() > deadline:
                        raise WorkerFailed("no worker came free in time")
                    self._freed.wait(0.1)
            finally:
                self._waiting -= 1
                self._freed.notify_all()
            worker.busy = True
        try:
            yield worker
        finally:
            self._release(worker)

    def _free_worker(self, *, eager: bool) -> Worker | None:
        if self._closed:
            raise WorkerFailed("Needle is shutting down")
        self._workers = [worker for worker in self._workers if not worker.ended]
        # The first is soon free of background work, sooner than another is warm.
        for worker in self._workers if eager or not self._tidying else self._workers[:1]:
            if not worker.busy:
                return worker
        if len(self._workers) >= (self._size if eager else 1):
            return None
        self._workers.append(Worker())
        return self._workers[-1]

    def _release(self, worker: Worker) -> None:
        with self._freed:
            worker.busy = False
            self._freed.notify_all()
            if worker.retirement:
                worker.retirement.cancel()
            if worker in self._workers[1:]:
                worker.retirement = threading.Timer(_RETIRE_SECONDS, self._retire, (worker,))
                worker.retirement.daemon = True
                worker.retirement.start()

    def _retire(self, worker: Worker) -> None:
        with self._freed:
            if not worker.busy and worker in self._workers[1:]:
                worker.end()


def _blame(tree: Tree, death: Died) -> bool:
    if death.parsing:
        tree.skip(death.parsing, "the parser did not finish it")
    return bool(death.parsing)
