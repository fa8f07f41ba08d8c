"""A worker's copy of the tree, which makes searching it cheap."""

import time
from collections.abc import Callable
from pathlib import Path

from needle.domain.proof import Words
from needle.source.files import Files, Unreadable, Update, digest
from needle.source.words import WordIndex, matcher

MAX_KEPT_BYTES = 64 << 20


class Mirror(Files):
    """Searches by reading files until idle time has indexed them."""

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self.skipped: dict[str, str] = {}
        self._texts: dict[str, bytes] = {}
        self._kept_bytes = 0
        self._digests: dict[str, str] = {}
        self._index = WordIndex()
        self._unindexed: set[str] = set()
        self._unreadable: set[str] = set()

    def apply(self, update: Update) -> None:
        stamps = update.stamps
        if update.whole:
            stamps = dict.fromkeys(self.stamps) | stamps
        for path, stamp in stamps.items():
            if stamp == self.stamps.get(path):
                continue
            self._forget(path)
            if stamp is not None:
                self.stamps[path] = stamp
                self._unindexed.add(path)
                if path in update.buffers:
                    self.buffers[path] = update.buffers[path]
        self.mark, self.skipped = update.mark, update.skipped
        if self._index.is_mostly_dead:
            self._index, self._unindexed = WordIndex(), set(self.stamps)

    def read(self, path: str) -> bytes:
        if (data := self._texts.get(path)) is None:
            data = super().read(path)
            self._digests.pop(path, None)
            while self._texts and self._kept_bytes + len(data) > MAX_KEPT_BYTES:
                # The newest goes, so that scanning a larger tree does not push out all that is kept.
                self._kept_bytes -= len(self._texts.popitem()[1])
            self._texts[path] = data
            self._kept_bytes += len(data)
        return data

    def digest(self, path: str) -> str:
        """The digest of what `read` last gave."""
        if path not in self._digests:
            self._digests[path] = digest(self.read(path))
        return self._digests[path]

    def search(self, words: Words, accept: Callable[[str], bool]) -> list[str]:
        """The accepted files that hold the words, and those that cannot be read, in order of path."""
        matches, found = matcher(words), []
        for path in filter(accept, {*self._index.candidates(words), *self._unindexed, *self._unreadable}):
            try:
                if matches(self.read(path)):
                    found.append(path)
            except Unreadable:
                found.append(path)
        return sorted(found)

    def index_some(self, until: float) -> bool:
        """Index files until the monotonic clock reaches `until`; returns whether any are left."""
        while self._unindexed and time.monotonic() < until:
            batch, size = {}, 0
            while self._unindexed and size < 200_000:
                path = self._unindexed.pop()
                try:
                    batch[path] = self._texts.get(path) or super().read(path)
                    size += len(batch[path]) + 1000
                except Unreadable:
                    self._unreadable.add(path)
            self._index.add(batch)
        return bool(self._unindexed)

    def _forget(self, path: str) -> None:
        self._kept_bytes -= len(self._texts.pop(path, b""))
        for table in (self.stamps, self.buffers, self._digests):
            table.pop(path, None)
        self._index.remove(path)
        self._unindexed.discard(path)
        self._unreadable.discard(path)
