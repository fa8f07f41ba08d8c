"""The word index of one tree."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from needle.domain.proof import Words
from needle.source.files import Unreadable
from needle.source.segment import MAX_ROWS, Segment, groups
from needle.source.segment_store import SegmentStore

# So few files are not worth a segment.
FEW_FILES = 32
# So many are indexed before they are searched, since they would not stay in memory for the next search.
MANY_FILES = 5000
# After reading so many for want of an index, making one would have been no slower.
_SCANNED_FILES = 30_000
# A question that arrives while a segment is made in idle time waits for it.
_SEGMENT_BYTES = 8 << 20
_MAX_THREADS = 4


class WordIndex:
    """Narrows a search to candidates; the matcher still decides, so an answer never depends on the index.

    A row stands for the file that has its stamp, so a segment is never wrong: its rows only fall out of use.
    """

    def __init__(
        self, root: Path, stamps: Mapping[str, int], read: Callable[[str], bytes], report: Callable[[str], None]
    ) -> None:
        self.waiting: set[str] = set()
        self._unreadable: set[str] = set()
        self._scanned = 0
        self._stamps = stamps
        self._read = read
        self._report = report
        self._store = SegmentStore(root)
        self._segments: dict[str, tuple[Segment, list[str]]] = {}
        # One word is often sought among several kinds of file in a row.
        self._last: tuple[Words, set[str]] | None = None

    def candidates(self, words: Words, accept: Callable[[str], bool]) -> set[str]:
        """The accepted files that may hold the words, or cannot be read."""
        unindexed = set(filter(accept, self.waiting))
        self._scanned += len(unindexed)
        if len(unindexed) > (FEW_FILES if self._scanned > _SCANNED_FILES else MANY_FILES):
            self._index_all(deque(unindexed))
            unindexed = set(filter(accept, self.waiting))  # The files of segments that were given up.
        if self._last is None or self._last[0] != words:
            wanted = groups(words)
            named = {paths[row] for segment, paths in self._segments.values() for row in segment.rows(wanted)}
            self._last = words, named
        return unindexed.union(filter(accept, self._stamps.keys() & (self._last[1] | self._unreadable)))

    def forget(self, path: str) -> None:
        self.waiting.discard(path)
        self._unreadable.discard(path)

    def load(self) -> None:
        """Take up the segments that other processes have stored."""
        by_stamp: dict[int, str] = {}
        for name, data in self._store.others(self._segments) if len(self.waiting) > FEW_FILES else ():
            if not by_stamp:
                self._prune()
                by_stamp = {self._stamps[path]: path for path in self.waiting}
            segment = Segment(data)
            paths = [by_stamp.get(stamp, "") for stamp in segment.stamps]
            if _is_spent(self.waiting.intersection(paths), paths):
                self._store.drop(name)
            else:
                self._hold(name, segment, paths)

    def index_some(self) -> bool:
        """Make one segment, if that is worth it; returns whether it was."""
        self.load()
        if len(self.waiting) <= FEW_FILES:
            return False
        self._keep(*self._segment(deque(self.waiting)))
        if len(self.waiting) <= FEW_FILES:
            self._prune()
        return True

    def _index_all(self, queue: deque[str]) -> None:
        """Reading and NumPy both let other threads run."""
        from concurrent.futures import ThreadPoolExecutor

        count = min(os.cpu_count() or 1, _MAX_THREADS)
        with ThreadPoolExecutor(count) as threads:
            while queue:
                self._report(f"Indexing words for this and later questions: {len(queue):,} files to go")
                for data, paths in list(threads.map(self._segment, [queue] * 4 * count)):
                    self._keep(data, paths)
        self._prune()

    def _segment(self, queue: deque[str]) -> tuple[bytes, list[str]]:
        """For as many files of the queue as fit, and their paths. Many threads may share the queue."""
        from needle.source.indexing import segment_of

        paths: list[str] = []

        def files() -> Iterator[tuple[int, bytes]]:
            size = 0
            while len(paths) < MAX_ROWS and size < _SEGMENT_BYTES:
                try:
                    path = queue.popleft()
                    data = self._read(path)
                except IndexError:
                    return
                except Unreadable:
                    self._unreadable.add(path)
                else:
                    paths.append(path)
                    size += len(data)
                    yield self._stamps[path], data

        return segment_of(files()), paths

    def _keep(self, data: bytes, paths: list[str]) -> None:
        self.waiting -= self._unreadable
        if paths:
            self._hold(self._store.put(data), Segment(data), paths)

    def _hold(self, name: str, segment: Segment, paths: list[str]) -> None:
        self._segments[name], self._last = (segment, paths), None
        self.waiting.difference_update(paths)

    def _prune(self) -> None:
        self._scanned = 0
        for name, (segment, paths) in list(self._segments.items()):
            live = {path for path, stamp in zip(paths, segment.stamps, strict=True) if self._stamps.get(path) == stamp}
            if _is_spent(live, paths):
                del self._segments[name]
                self._store.drop(name)
                self.waiting |= live
        self._store.trim()


def _is_spent(live: set[str], rows: list[str]) -> bool:
    return len(live) * 2 < len(rows)
