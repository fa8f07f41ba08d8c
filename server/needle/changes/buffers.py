"""Digests of an editor's unsaved buffers, by which another process learns that a file has edits."""

import contextlib
import secrets
import threading
from collections.abc import Iterator
from pathlib import Path

import filelock

from needle.changes.durable import locking, read_record, write_record
from needle.domain.model import Model, UsageError
from needle.source.files import as_typed, digest
from needle.source.tree import Tree


class _Unsaved(Model):
    digests: dict[str, str]


class Buffers:
    """A server's record counts while it holds the lock beside it, so a killed editor blocks nothing."""

    def __init__(self, tree: Tree, folder: Path) -> None:
        self._tree = tree
        self._file = folder / f"{secrets.token_hex(6)}.unsaved"
        self._lock = filelock.FileLock(self._file.with_suffix(".lock"), thread_local=False)
        self._turn = threading.Lock()
        self._closed = False

    def publish(self, *, closing: bool = False) -> None:
        with self._turn, contextlib.suppress(OSError):
            self._closed |= closing
            if not self._closed and (digests := self._own()):
                self._file.parent.mkdir(mode=0o700, exist_ok=True)
                if not self._lock.is_locked:
                    self._lock.acquire()
                write_record(self._file, _Unsaved(digests=digests))
            elif self._lock.is_locked:
                _remove(self._file)
                self._lock.release()

    def everywhere(self) -> Iterator[tuple[str, str]]:
        """The path and digest of each unsaved buffer, in this process and the others."""
        yield from self._own().items()
        for file in set(self._file.parent.glob("*.unsaved")) - {self._file}:
            with locking(file.with_suffix(".lock")) as is_abandoned, contextlib.suppress(OSError, UsageError):
                if is_abandoned:
                    _remove(file)
                else:
                    yield from read_record(file, _Unsaved).digests.items()

    def _own(self) -> dict[str, str]:
        return {path: digest(as_typed(data)) for path, data in self._tree.unsaved().items()}


def _remove(file: Path) -> None:
    for each in (file, file.with_suffix(".lock")):
        with contextlib.suppress(OSError):
            each.unlink()
