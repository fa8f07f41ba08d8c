"""The server's end of one worker process."""

import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import IO, Any

from needle.domain.job import Job, WorkerFailed
from needle.domain.model import UsageError
from needle.source.tree import Tree

# -P keeps the folder that Needle was started in, which may be the repository, off the import path.
_COMMAND = (sys.executable, "-P", "-c", "from needle.workers.process import serve; serve()")


class Died(WorkerFailed):
    def __init__(self, parsing: str | None) -> None:
        super().__init__("the worker process died")
        self.parsing = parsing


class Worker:
    def __init__(self, *likely_roots: Path) -> None:
        self.busy = False
        self.retirement: threading.Timer | None = None
        self.ended = False
        self._marks: dict[Path, str] = {}
        self._messages: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        self._process = subprocess.Popen(
            [*_COMMAND, *likely_roots], stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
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
        raise {"died": Died, "refused": UsageError, "failed": WorkerFailed}[kind](value)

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
