"""The list of a repository's changes, kept in step with what any process stores."""

import contextlib
import os
import queue
import threading
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from needle.domain.model import UsageError
from needle.settings.folders import data_folder
from needle.source.files import path_digest
from needle.source.watcher import Watcher

if TYPE_CHECKING:
    from needle.domain.change import ChangeSummary

_POLL_SECONDS = 1.0


class Ledger:
    """Imports nothing of the changes layer until there is a change. `latest` is replaced, never altered."""

    def __init__(self, root: Path, on_change: Callable[[], None]) -> None:
        self.latest: tuple[ChangeSummary, ...] = ()
        self._root = root
        self._on_change = on_change
        self._seen: int | None = None
        self._watcher: Watcher | None = None
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        self._chores: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()

    @cached_property
    def folder(self) -> Path:
        return data_folder("changes") / path_digest(self._root)

    @property
    def journal(self) -> Path:
        return self.folder / "journal"

    def is_interrupted(self) -> bool:
        """Whether an apply was begun and not closed."""
        try:
            return self.journal.exists()
        except OSError:
            return False

    def current(self) -> "tuple[ChangeSummary, ...]":
        """Costs one `stat` while nothing has changed."""
        if self._stamp() != self._seen:
            self.reload()
        return self.latest

    def reload(self) -> None:
        with self._lock:
            self._seen, before = self._stamp(), self.latest
            found: tuple[ChangeSummary, ...] = ()
            if self._seen is not None and any(self.folder.glob("*.change")):
                from needle.changes.store import ChangeStore

                found = tuple(ChangeStore(self.folder).summaries())
            if found != before:
                self.latest = found
                # Under the lock, so that a request which stored a change ends only after the news has gone out.
                self._on_change()

    def start(self) -> None:
        for loop in (self._listen, self._work):
            threading.Thread(target=loop, daemon=True).start()

    def soon(self, chore: Callable[[], None]) -> None:
        """Do it in the background. Of the chores that wait, only the last is done."""
        self._chores.put(chore)

    def stop(self) -> None:
        self._stopped.set()
        self._chores.put(None)
        if self._watcher:
            self._watcher.close()

    def _stamp(self) -> int | None:
        try:
            return os.stat(self.folder).st_mtime_ns
        except OSError:
            return None

    def _work(self) -> None:
        while chore := self._chores.get():
            if self._chores.empty():
                with contextlib.suppress(UsageError):
                    chore()

    def _listen(self) -> None:
        with contextlib.suppress(OSError, ValueError):  # The latter is a read of a watcher just closed.
            self.folder.mkdir(mode=0o700, exist_ok=True)
            if watcher := Watcher.open(self.folder):
                with contextlib.closing(watcher):
                    watcher.add("")
                    self._watcher = watcher
                    self.reload()
                    while not self._stopped.is_set() and watcher.wait() and not watcher.drain().lost:
                        self.reload()
        while not self._stopped.is_set():
            self.reload()
            self._stopped.wait(_POLL_SECONDS)
