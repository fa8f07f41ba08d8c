"""What models spent and hits avoided in one repository: by this process, and by all of them."""

import contextlib
import threading
from collections.abc import Callable
from pathlib import Path

from needle.domain.usage import Accounts, Run, Usage
from needle.settings.folders import cache_folder
from needle.source.files import path_digest

RUNS_KEPT = 20


class Accountant:
    """The totals on disk are disposable, like proofs: a file that cannot be read or written is skipped."""

    def __init__(self, root: Path, on_change: Callable[[], None]) -> None:
        self._root = root
        self._on_change = on_change
        self._spent: Usage | None = None
        self._runs: dict[str, Run] = {}
        self._avoided: dict[Usage, int] = {}
        self._saved: dict[Usage, int] = {}
        self._lock = threading.Lock()

    def own(self) -> Accounts:
        with self._lock:
            runs = tuple(reversed(self._runs.values()))
            return Accounts(spent=self._spent or Usage(), avoided=_total(self._avoided, {}), runs=runs)

    def update(self, run: Run, more: Usage | None = None) -> Run:
        """Record a run's state, and what it has spent since the last call."""
        with self._lock:
            if more:
                run, self._spent = run.replace(usage=run.usage + more), (self._spent or Usage()) + more
            self._runs = dict(list((self._runs | {run.id: run}).items())[-RUNS_KEPT:])
        if run.state != "running":
            self._store(run)
        self._on_change()
        return run

    def avoid(self, usage: Usage) -> None:
        """Only counts, since it is on the path of a hit."""
        with self._lock:
            self._avoided[usage] = self._avoided.get(usage, 0) + 1

    def totals(self) -> Accounts:
        self.save()
        return self._stored()

    def save(self) -> None:
        if self._avoided != self._saved:
            self._store()

    def _stored(self) -> Accounts:
        try:
            return Accounts.model_validate_json(self._file().read_bytes())
        except (OSError, ValueError):
            return Accounts()

    def _store(self, *runs: Run) -> None:
        from filelock import FileLock

        with self._lock:
            avoided, self._saved = _total(self._avoided, self._saved), dict(self._avoided)
        with contextlib.suppress(OSError), FileLock(self._file().with_suffix(".lock"), timeout=2):
            known = self._stored()
            spent = sum((run.usage for run in runs), known.spent)
            updated = Accounts(spent=spent, avoided=known.avoided + avoided, runs=(*runs, *known.runs)[:RUNS_KEPT])
            (draft := self._file().with_suffix(".new")).write_text(updated.model_dump_json(), "utf-8")
            draft.replace(self._file())

    def _file(self) -> Path:
        return cache_folder("usage-1") / f"{path_digest(self._root)}.json"


def _total(counts: dict[Usage, int], less: dict[Usage, int]) -> Usage:
    return sum((usage * (count - less.get(usage, 0)) for usage, count in counts.items()), Usage())
