"""The repositories that one process serves, and the workers that they share."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Self

from needle.engine.crew import Crew
from needle.engine.repository import Repository
from needle.source.git import find_root
from needle.workers.pool import Pool


class Engine:
    """A `resident` engine watches its trees and warms its workers; a one-shot engine does neither.

    `on_change` is called, from any thread, when a repository's status has changed.
    """

    def __init__(
        self,
        *,
        resident: bool,
        pool: Pool | None = None,
        on_change: Callable[[Repository], None] = lambda repository: None,
    ) -> None:
        self.on_change = on_change
        self._resident = resident
        self._pool = pool or Pool()
        self._crew = Crew()
        self._by_folder: dict[Path, Repository] = {}
        self._lock = threading.Lock()

    def open(self, folder: Path) -> Repository:
        """The repository that holds a folder."""
        with self._lock:
            if folder not in self._by_folder:
                root, by_root = find_root(folder), {known.root: known for known in self._by_folder.values()}
                self._by_folder[folder] = by_root.get(root) or Repository(
                    root, self._pool, self._crew, resident=self._resident, on_change=lambda it: self.on_change(it)
                )
            return self._by_folder[folder]

    def release(self, folder: Path) -> None:
        with self._lock:
            repository = self._by_folder.pop(folder, None)
            if repository and repository not in self._by_folder.values():
                repository.close()

    def close(self) -> None:
        self._pool.close()
        self._crew.pool.close()
        for folder in list(self._by_folder):
            self.release(folder)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
