"""A worker's copy of the tree, which makes searching it cheap."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from cachetools import LRUCache

from needle.domain.proof import Words
from needle.source.files import Files, Unreadable, Update, digest
from needle.source.index import FEW_FILES, WordIndex
from needle.source.words import matcher

MAX_KEPT_BYTES = 48 << 20


class Mirror(Files):
    """Keeps the texts last read, and searches only those files that the word index cannot rule out."""

    def __init__(self, root: Path, report: Callable[[str], None] = lambda message: None) -> None:
        super().__init__(root)
        self.skipped: dict[str, str] = {}
        self.index = WordIndex(root, self.stamps, super().read, report)
        self._texts: LRUCache[str, bytes] = LRUCache(MAX_KEPT_BYTES, lambda data: len(data) + 200)
        self._digests: dict[str, str] = {}

    def apply(self, update: Update) -> None:
        stamps = update.stamps
        if update.whole:
            stamps = dict.fromkeys(self.stamps) | stamps
        for path, stamp in stamps.items():
            if stamp == (old := self.stamps.get(path)):
                continue
            if old is not None:
                self._forget(path)
            if stamp is not None:
                self.stamps[path] = stamp
                self.index.waiting.add(path)
                if path in update.buffers:
                    self.buffers[path] = update.buffers[path]
        self.mark, self.skipped = update.mark, update.skipped
        if len(stamps) > FEW_FILES:
            self.index.load()

    def read(self, path: str) -> bytes:
        if (data := self._texts.get(path)) is None:
            data = self._texts[path] = super().read(path)
            self._digests.pop(path, None)
        return data

    def digest(self, path: str) -> str:
        """The digest of what `read` last gave."""
        if path not in self._digests:
            self._digests[path] = digest(self.read(path))
        return self._digests[path]

    def search(self, words: Words, accept: Callable[[str], bool]) -> list[str]:
        """The accepted files that hold the words, and those that cannot be read, in order of path."""
        return list(self.holders(words, accept))

    def holders(
        self, words: Words, accept: Callable[[str], bool], order: Callable[[str], Any] | None = None
    ) -> Iterator[str]:
        """The same files by `order` and then by path, each read only when the one before it has been taken."""
        paths, matches = sorted(self.index.candidates(words, accept)), matcher(words)
        for path in sorted(paths, key=order) if order else paths:
            try:
                if matches(self.read(path)):
                    yield path
            except Unreadable:
                yield path

    def _forget(self, path: str) -> None:
        for table in (self.stamps, self.buffers, self._digests, self._texts):
            table.pop(path, None)
        self.index.forget(path)
