"""The handle by which a caller follows and cancels slow work."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Cancelled(Exception):
    """The caller no longer wants the result."""


class WorkerFailed(Exception):
    """A task gave no result; the message says why."""


class Job:
    """Progress flows out of a job and cancellation flows in, from any thread."""

    def __init__(self, on_progress: Callable[[str], None] = lambda message: None) -> None:
        self.report = on_progress
        self.cancelled = threading.Event()
        self._stoppers: list[Callable[[], None]] = []

    def cancel(self) -> None:
        self.cancelled.set()
        for stop in list(self._stoppers):
            stop()

    def check(self) -> None:
        if self.cancelled.is_set():
            raise Cancelled

    def wait_for(self, condition: threading.Condition, is_ready: Callable[[], bool]) -> None:
        """`Condition.wait_for`, which a cancel also ends."""
        while not condition.wait_for(is_ready, 0.1):
            self.check()

    @contextmanager
    def stopping(self, stop: Callable[[], None]) -> Iterator[None]:
        """Call `stop` if the job is cancelled inside the block, which then raises `Cancelled`."""
        self._stoppers.append(stop)
        try:
            self.check()
            yield
            self.check()
        finally:
            self._stoppers.remove(stop)
