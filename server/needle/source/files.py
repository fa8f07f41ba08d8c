"""The files of a tree at one moment, with unsaved buffers over the disk."""

import codecs
import os
from dataclasses import dataclass
from pathlib import Path

from xxhash import xxh3_64_hexdigest

MAX_FILE_BYTES = 32 << 20

# A file can turn into a link or a FIFO after it was listed.
_READ_FLAGS = sum(getattr(os, flag, 0) for flag in ("O_RDONLY", "O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))


class Unreadable(Exception):
    """A listed file cannot be used; the message says why."""


def digest(data: bytes) -> str:
    return xxh3_64_hexdigest(data)


def path_digest(path: Path) -> str:
    """The name under which a store keeps what belongs to a folder. Stored changes are found by it."""
    return digest(os.fsencode(path))


def as_typed(data: bytes) -> bytes:
    """A file's text without the byte-order mark and the line endings that it was saved with."""
    data = data.removeprefix(codecs.BOM_UTF8)
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def read_disk(path: str) -> bytes:
    try:
        with open(os.open(path, _READ_FLAGS), "rb", buffering=0) as file:
            if os.fstat(file.fileno()).st_size > MAX_FILE_BYTES:
                raise Unreadable(f"it is larger than {MAX_FILE_BYTES >> 20} MiB")
            return file.readall() or b""
    except OSError as error:
        raise Unreadable(error.strerror or "it cannot be opened") from None


@dataclass(frozen=True)
class Update:
    """What brings a copy of a tree to the state `mark`; a stamp of None is a file that has gone."""

    root: Path
    mark: str
    whole: bool
    stamps: dict[str, int | None]
    buffers: dict[str, bytes]
    skipped: dict[str, str]


class Files:
    """Regular files by path. A file's stamp changes whenever its content may have."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.mark = ""
        self.stamps: dict[str, int] = {}
        self.buffers: dict[str, bytes] = {}
        self._prefix = os.path.join(root, "")

    def read(self, path: str) -> bytes:
        """A listed file's text, with LF line endings; a binary file has none."""
        if path not in self.stamps:
            raise Unreadable("it is not a file of this repository")
        buffer = self.buffers.get(path)
        data = as_typed(read_disk(self._prefix + path) if buffer is None else buffer)
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise Unreadable("it is UTF-16; save it as UTF-8")
        return b"" if data.count(b"\0", 0, 8000) > 2 else data
