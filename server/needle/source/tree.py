"""The working tree, brought up to date at the moment of each question."""

import functools
import os
import stat
import threading
import time
from array import array
from collections import deque
from collections.abc import Callable, Iterable
from pathlib import Path

from xxhash import xxh3_64_intdigest as hash_bytes

from needle.settings.project import PROJECT_FILE, read_project
from needle.source.files import Files, Unreadable, Update, as_typed, read_disk
from needle.source.tracker import open_tracker

BUCKETS = 256
_BUCKET_DIGITS = 16

# A second write within one tick of a file system's clock leaves the times as they were.
_COARSEST_TICK_NS = 2_000_000_000
_FINE_TICK_NS = 50_000_000


class Tree(Files):
    """Stamps every file, and sums the stamps in buckets.

    The sums are the tree's `mark`. Any process can compare a stored mark with its own and learn which
    few files may differ, so no proof needs a copy of the file list.
    """

    def __init__(self, root: Path, *, resident: bool) -> None:
        super().__init__(root)
        self.lock = threading.RLock()
        self.tracker = open_tracker(root, resident=resident)
        self._sums = array("Q", bytes(8 * BUCKETS))
        self._history: deque[tuple[str, set[str]]] = deque(maxlen=256)
        self._pending: set[str] = set()
        self._unsaved: dict[str, bytes | None] = {}
        self._unlisted: set[str] = set()
        self._skipped: dict[str, str] = {}
        self._wanted: Callable[[str], bool] | None = None

    def is_unchanged(self, mark: str, quoted: Iterable[str]) -> bool:
        """Whether the tree is certainly still at `mark`. Never blocks."""
        if not self.lock.acquire(blocking=False):
            return False
        try:
            if mark != self.mark or self._pending or self._unsaved or not self.tracker.is_quiet():
                return False
            now = time.time_ns()
            return all(self._stamp(path, now) == self.stamps.get(path) for path in quoted)
        finally:
            self.lock.release()

    def refresh(self, quoted: Iterable[str] = ()) -> None:
        """See every write that has finished. Files in `quoted` are looked at even without an event."""
        with self.lock:
            if not self.tracker.is_quiet():
                self._pending |= self.tracker.touched()
            self._take_buffers()
            if self._wanted is None or PROJECT_FILE in self._pending:
                self._pending.add(PROJECT_FILE)
                self._wanted = read_project(self.root).path_filter()
                self._pending |= self.tracker.paths | self.stamps.keys() | self.buffers.keys()
            if paths := self._pending.union(quoted):
                self._restamp(paths, self._wanted)
            self._pending = set()

    def set_buffer(self, path: str, text: str | None) -> None:
        """Lay an editor's text over a file, or take it away. Never blocks."""
        data = None if text is None else text.encode(errors="replace")
        try:
            saved = as_typed(read_disk(self._prefix + path)).decode(errors="replace").encode()
        except Unreadable:
            saved = None
        # A buffer without edits must not hide a later write to the disk.
        self._unsaved[path] = None if data is None or as_typed(data) == saved else data

    def unsaved(self) -> dict[str, bytes]:
        """The buffers that differ from the disk."""
        merged = self.buffers | self._unsaved.copy()
        return {path: data for path, data in merged.items() if data is not None}

    def skip(self, path: str, reason: str) -> None:
        """Keep a file from the parser until it changes."""
        with self.lock:
            self._skipped[path] = reason

    def changed_since(self, mark: str, known: Iterable[str] = ()) -> set[str]:
        """The paths that may differ from the state `mark`. Of those that have gone, at least the `known` ones."""
        with self.lock:
            if (changed := self._logged_since(mark)) is not None:
                return changed
            digits = (slice(bucket * _BUCKET_DIGITS, (bucket + 1) * _BUCKET_DIGITS) for bucket in range(BUCKETS))
            differs = [mark[part] != self.mark[part] for part in digits]
            return {path for path in (*self.stamps, *known) if differs[hash_bytes(path.encode()) % BUCKETS]}

    def update_from(self, mark: str) -> Update:
        """What a worker's copy lacks."""
        with self.lock:
            changed = self._logged_since(mark) if mark else None
            stamps = {path: self.stamps.get(path) for path in (self.stamps if changed is None else changed)}
            buffers = {path: data for path, data in self.buffers.items() if path in stamps}
            return Update(self.root, self.mark, changed is None, stamps, buffers, dict(self._skipped))

    def _logged_since(self, mark: str) -> set[str] | None:
        changed: set[str] = set()
        if mark == self.mark:
            return changed
        for earlier, paths in reversed(self._history):
            changed |= paths
            if earlier == mark:
                return changed
        return None

    def _take_buffers(self) -> None:
        while self._unsaved:
            path, data = self._unsaved.popitem()
            self._pending.add(path)
            if data is None:
                self.buffers.pop(path, None)
            else:
                self.buffers[path] = data
        unlisted = {path for path in self.buffers if path not in self.tracker.paths and self.tracker.admits(path)}
        self._pending |= unlisted ^ self._unlisted
        self._unlisted = unlisted

    def _restamp(self, paths: set[str], wanted: Callable[[str], bool]) -> None:
        @functools.cache
        def is_inside(folder: str) -> bool:
            return not folder or (is_inside(folder.rpartition("/")[0]) and not os.path.islink(self._prefix + folder))

        now, listed, changed = time.time_ns(), self.tracker.paths, set()
        for path in paths:
            present = (path in listed or path in self._unlisted) and wanted(path) and is_inside(path.rpartition("/")[0])
            old, new = self.stamps.get(path), self._stamp(path, now) if present else None
            if new != old:
                changed.add(path)
                self._sums[hash_bytes(path.encode()) % BUCKETS] ^= (old or 0) ^ (new or 0)
                if new is None:
                    del self.stamps[path]
                else:
                    self.stamps[path] = new
        for path in changed.intersection(self._skipped):
            del self._skipped[path]
        if changed and self.mark:
            self._history.append((self.mark, changed))
        if changed or not self.mark:
            self.mark = self._sums.tobytes().hex()

    def _stamp(self, path: str, now: int) -> int | None:
        """Git's rule: size, times and inode, and the content too where those are too recent to trust."""
        if path in self.buffers:
            return hash_bytes(path.encode() + b"\0" + self.buffers[path])
        try:
            status = os.lstat(self._prefix + path)
        except OSError:
            # A name that is not UTF-8 stays listed, to be reported as unread.
            return hash_bytes(path.encode()) if "\ufffd" in path else None
        if not stat.S_ISREG(status.st_mode):
            return None
        changed = status.st_ctime_ns if os.name == "posix" else status.st_mtime_ns
        facts = f"{path}\0{status.st_size} {status.st_mtime_ns} {changed} {status.st_ino}".encode()
        if now - changed < (_FINE_TICK_NS if changed % 10_000_000 else _COARSEST_TICK_NS):
            try:
                facts += b"\0" + read_disk(self._prefix + path)
            except Unreadable:
                facts += b"%d" % now
        return hash_bytes(facts)
