"""What this process has answered for one repository."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from needle.domain.answer import Answer
from needle.domain.status import LastNeed
from needle.engine.accounts import Accountant
from needle.proof.store import ProofStore


class Tally:
    """`on_change` is called, from any thread, after each change of a count."""

    def __init__(self, on_change: Callable[[], None], accountant: Accountant) -> None:
        self.accountant = accountant
        self.counts: Counter[str] = Counter()
        self._saved: Counter[str] = Counter()
        self._last: tuple[Answer, float] | None = None
        self._on_change = on_change

    @property
    def last(self) -> LastNeed | None:
        if self._last is None:
            return None
        answer, seconds = self._last
        return LastNeed(subject=answer.subject, kind=answer.resolution.kind, milliseconds=round(seconds * 1000, 2))

    def record(self, answer: Answer, started: float) -> Answer:
        self._last = answer, time.perf_counter() - started
        self.counts["hits" if answer.cache_hit else "misses"] += 1
        self.counts["bypasses"] += answer.status == "bypass"
        self._on_change()
        return answer

    @contextmanager
    def worker_running(self) -> Iterator[None]:
        self.counts["worker_runs"] += 1
        self.counts["workers_running"] += 1
        self._on_change()
        try:
            yield
        finally:
            self.counts["workers_running"] -= 1
            self._on_change()

    def save(self, store: ProofStore) -> None:
        """Add to the totals of all processes; kept off the path of a hit."""
        self.accountant.save()
        for name in ("hits", "misses"):
            if more := self.counts[name] - self._saved[name]:
                store.count(name, more)
                self._saved[name] += more
