"""Segments on disk, shared by every process. Each is named by its digest, so a damaged one is never used."""

import contextlib
import os
from collections.abc import Container, Iterator
from pathlib import Path

from needle.settings.folders import cache_folder
from needle.source.files import digest, path_digest
from needle.source.segment import FORMAT

SIZE_LIMIT = 1 << 30


class SegmentStore:
    """One tree's part of the store. A store that fails is skipped."""

    def __init__(self, root: Path) -> None:
        self._prefix = path_digest(root) + "-"

    def put(self, data: bytes) -> str:
        """Returns the segment's name."""
        name = self._prefix + digest(data)
        with contextlib.suppress(OSError):
            (_folder() / name).write_bytes(data)
        return name

    def others(self, known: Container[str]) -> Iterator[tuple[str, bytes]]:
        """The names and segments that are not yet known, in the same order for every process."""
        with contextlib.suppress(OSError):
            for file in sorted(_folder().glob(f"{self._prefix}*")):
                if file.name in known:
                    continue
                if file.name == self._prefix + digest(data := file.read_bytes()):
                    os.utime(file)
                    yield file.name, data
                else:
                    self.drop(file.name)

    def drop(self, name: str) -> None:
        with contextlib.suppress(OSError):
            (_folder() / name).unlink()

    def trim(self) -> None:
        """Past the limit, the segments of any tree that were longest unused go."""
        with contextlib.suppress(OSError):
            room = SIZE_LIMIT
            for entry in sorted(os.scandir(_folder()), key=lambda entry: -entry.stat().st_mtime):
                if (room := room - entry.stat().st_size) < 0:
                    self.drop(entry.name)


def _folder() -> Path:
    return cache_folder(f"words-{FORMAT}")
