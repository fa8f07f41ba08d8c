"""Warm worker processes. Any one task can be ended without ending the rest."""

import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from needle.domain.job import Job
from needle.domain.model import UsageError
from needle.source.tree import Tree

DEADLINE_SECONDS = 120.0
MAX_BAD_FILES = 8
_TIDY_SECONDS = 8.0

# -P keeps the folder that Needle was started in, which may be the repository, off the import path.
_COMMAND = (sys.executable, "-P", "-c", "from needle.workers.process import serve; serve()")


class WorkerFailed(Exception):
    """A task gave no result; the message says why."""


class _Died(WorkerFailed):
    def __init__(self, parsing: str | None) -> None:
        super().__init__("the worker process died")
        self.parsing = parsing


class _Worker:
    def __init__(self) -> None:
        self.busy = False
        self.tidying = False
        self.ended = False
        self._marks: dict[Path, str] = {}
        self._messages: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        self._process = subprocess.Popen(
            _COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
        )
        threading.Thread(target=self._listen, args=(self._process.stdout,), daemon=True).start()

    def run(self, tree: Tree, function: str, arguments: tuple[object, ...], job: Job, deadline: float) -> Any:
        try:
            with job.stopping(self.end):
                self._send(tree, function, arguments)
                kind, value = self._await(job, deadline)
        except BaseException:
            self.end()
            raise
        if kind == "result":
            return value
        raise {"died": _Died, "refused": UsageError, "failed": WorkerFailed}[kind](value)

    def end(self) -> None:
        """End the process and all that it started."""
        if not self.ended:
            self.ended = True
            with contextlib.suppress(OSError):
                if sys.platform == "win32":
                    self._process.kill()
                else:
                    os.killpg(self._process.pid, signal.SIGKILL)

    def _send(self, tree: Tree, function: str, arguments: tuple[object, ...]) -> None:
        assert self._process.stdin
        update = tree.update_from(self._marks.get(tree.root, ""))
        self._marks[tree.root] = update.mark
        with contextlib.suppress(OSError, ValueError):  # The listener reports the death.
            self._process.stdin.write(pickle.dumps((function, arguments, update)))
            self._process.stdin.flush()

    def _await(self, job: Job, deadline: float) -> tuple[str, Any]:
        while True:
            try:
                kind, value = self._messages.get(timeout=max(deadline - time.monotonic(), 0))
            except queue.Empty:
                raise WorkerFailed("the worker ran out of time") from None
            if kind != "progress":
                return kind, value
            job.report(value)

    def _listen(self, output: IO[bytes]) -> None:
        parsing = None
        with output, contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                kind, value = pickle.load(output)
                if kind == "parsing":
                    parsing = value
                else:
                    self._messages.put((kind, value))
        self.end()
        # A file is blamed only for its own timeout or crash, not for a kill from outside.
        self._messages.put(("died", None if self._process.wait() in (-9, -15) else parsing))
        assert self._process.stdin
        with contextlib.suppress(OSError):
            self._process.stdin.close()


class Pool:
    """Starts workers as they are needed, and prefers the oldest, whose caches are warmest."""

    def __init__(self, size: int = 2) -> None:
        self._size = size
        self._workers: list[_Worker] = []
        self._freed = threading.Condition()
        self._waiting = 0
        self._closed = False

    def start(self) -> None:
        """Start the first worker ahead of its first task."""
        with self._freed:
            self._workers = self._workers or [_Worker()]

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
            except _Died as death:
                if not _blame(tree, death):
                    if retried:
                        raise
                    retried = True
        raise WorkerFailed(f"the parser failed on {MAX_BAD_FILES} files")

    def tidy(self, tree: Tree, function: str) -> Any:
        """Run a short background task on the first worker, once nobody else wants it."""
        with self._freed:
            self._freed.wait_for(lambda: self._closed or not (self._waiting or any(w.busy for w in self._workers[:1])))
            worker = self._free_worker()
            if worker is None or worker is not self._workers[0]:
                return True
            worker.busy = worker.tidying = True
        try:
            return worker.run(tree, function, (), Job(), time.monotonic() + _TIDY_SECONDS)
        except _Died as death:
            return _blame(tree, death)
        finally:
            self._release(worker)

    def close(self) -> None:
        with self._freed:
            self._closed = True
            for worker in self._workers:
                worker.end()
            self._freed.notify_all()

    @contextlib.contextmanager
    def _lease(self, job: Job, deadline: float) -> Iterator[_Worker]:
        with self._freed:
            self._waiting += 1
            try:
                while (worker := self._free_worker()) is None:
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

    def _free_worker(self) -> _Worker | None:
        if self._closed:
            raise WorkerFailed("Needle is shutting down")
        self._workers = [worker for worker in self._workers if not worker.ended]
        for worker in self._workers:
            if worker.tidying:  # It is free sooner than another is warm.
                return None
            if not worker.busy:
                return worker
        if len(self._workers) == self._size:
            return None
        self._workers.append(_Worker())
        return self._workers[-1]

    def _release(self, worker: _Worker) -> None:
        with self._freed:
            worker.busy = worker.tidying = False
            self._freed.notify_all()


def _blame(tree: Tree, death: _Died) -> bool:
    if death.parsing:
        tree.skip(death.parsing, "the parser did not finish it")
    return bool(death.parsing)
