"""A worker process: it runs one task at a time, and dies with the process that started it."""

import faulthandler
import functools
import gc
import os
import pickle
import pkgutil
import queue
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

from needle.domain.job import Job
from needle.domain.model import UsageError
from needle.proof.view import View
from needle.source.mirror import Mirror
from needle.syntax.outline import Guard, Outlines
from needle.workers.ahead import Backlog, read_ahead

PARSE_SECONDS = 5.0


@dataclass(frozen=True)
class Task:
    """What a function that runs in the pool gets as its first argument."""

    mirror: Mirror
    outlines: Outlines
    guard: Guard
    job: Job
    backlog: Backlog = field(default_factory=Backlog)

    def view(self) -> View:
        return View(self.mirror, self.outlines)


class _Channel:
    def __init__(self, output: BinaryIO) -> None:
        self._output = output
        self._lock = threading.Lock()
        self._void = os.open(os.devnull, os.O_WRONLY)

    def send(self, kind: str, value: object) -> None:
        data = pickle.dumps((kind, value))
        with self._lock, suppress(BrokenPipeError):  # The server has gone, and the listener ends this process.
            self._output.write(data)
            self._output.flush()

    @contextmanager
    def parsing(self, path: str) -> Iterator[None]:
        """Name the file first, since a parser that hangs holds the interpreter and only a native timer ends it."""
        self.send("parsing", path)
        faulthandler.dump_traceback_later(PARSE_SECONDS, exit=True, file=self._void)
        try:
            yield
        finally:
            faulthandler.cancel_dump_traceback_later()
            self.send("parsing", None)


def _listen(source: BinaryIO, requests: "queue.SimpleQueue[Any]") -> None:
    try:
        while True:
            requests.put(pickle.load(source))
    finally:
        if sys.platform != "win32":
            os.killpg(0, signal.SIGKILL)
        os._exit(0)


def serve() -> None:
    # Children and stray prints must not touch the pipes.
    source, channel = os.fdopen(os.dup(0), "rb"), _Channel(os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    # NumPy would start a thread for each core, for linear algebra that is never used.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(source, requests), daemon=True).start()
    pkgutil.resolve_name("needle.workers.tasks")
    # Outlines are many small objects without cycles, which the default thresholds scan again and again.
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)
    job = Job(lambda message: channel.send("progress", message))
    task_for = functools.cache(
        lambda root: Task(Mirror(root, job.report), Outlines(channel.parsing), channel.parsing, job)
    )
    for root in map(Path, sys.argv[1:]):
        read_ahead(task_for(root).mirror, requests.empty)
    while True:
        function, arguments, update = requests.get()
        task = task_for(update.root)
        task.mirror.apply(update)
        task.backlog.changed.update(update.stamps)
        try:
            channel.send("result", pkgutil.resolve_name(function)(task, *arguments))
        except UsageError as error:
            channel.send("refused", str(error))
        except Exception as error:
            traceback.print_exc()
            channel.send("failed", f"{type(error).__name__}: {error}")
