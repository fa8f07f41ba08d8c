"""The model workers of one process. They have their own pool, so that no syntax answer waits for a model."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from needle.domain.job import Job
from needle.workers.pool import Pool

_FIRST_REST_SECONDS, _LONGEST_REST_SECONDS = 5, 300


class Crew:
    def __init__(self) -> None:
        self.pool = Pool(size=32)
        self._busy = 0
        self._freed = threading.Condition()
        self._failures: dict[str, tuple[int, float]] = {}

    @contextmanager
    def seat(self, bound: int, job: Job, *, wait: bool) -> Iterator[bool]:
        """Whether the caller is one of at most `bound` that run a model."""
        with self._freed:
            job.wait_for(self._freed, lambda: not (wait and 0 < bound <= self._busy))
            seated = self._busy < bound
            self._busy += seated
        try:
            yield seated
        finally:
            with self._freed:
                self._busy -= seated
                self._freed.notify()

    def rest_left(self, model: str) -> float:
        return max(self._failures.get(model, (0, 0))[1] - time.monotonic(), 0)

    def note(self, model: str, *, failed: bool) -> None:
        """From its second failure in a row, a model is passed over for a time that doubles."""
        count = self._failures.pop(model, (0, 0))[0] + 1
        if failed:
            rest = min(_FIRST_REST_SECONDS << (count - 2), _LONGEST_REST_SECONDS) if count > 1 else 0
            self._failures[model] = count, time.monotonic() + rest
