"""Proofs on disk, shared by every Needle process. A store that fails is rebuilt or skipped."""

import contextlib
import functools
import importlib.util
import os
import sqlite3
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import diskcache
from pydantic import ValidationError

from needle.domain.need import Obligation, Subject
from needle.domain.proof import Proof
from needle.settings.folders import cache_folder
from needle.source.files import digest, path_digest
from needle.source.git import common_folder

FORMAT = 1
SIZE_LIMIT = 256 << 20
VERSIONS_KEPT = 4

T = TypeVar("T")
Key = tuple[Subject, Obligation]


class _PlainDisk(diskcache.Disk):  # type: ignore[misc]
    """Keeps values in their rows, and reads no row that is marked as a pickle or a file."""

    def get(self, key: object, raw: bool) -> object:
        return key if raw else ""

    def store(self, value: object, read: bool, key: object = None) -> tuple[int, int, None, object]:
        return 0, diskcache.core.MODE_RAW, None, value

    def fetch(self, mode: int, filename: str, value: object, read: bool) -> object:
        return value if mode == diskcache.core.MODE_RAW else None

    def remove(self, file_path: str) -> None:
        pass


@functools.cache
def code_version() -> str:
    """A digest of the code, the queries and the grammars that make proofs."""
    content = []
    for layer in ("domain", "source", "syntax", "proof", "runners", "workers"):
        for folder, folders, names in os.walk(Path(__file__).parents[1] / layer):
            folders[:] = sorted(set(folders) - {"__pycache__"})
            content += [Path(folder, name).read_bytes() for name in sorted(names)]
    parser = importlib.util.find_spec("tree_sitter")
    installed = os.listdir(Path(parser.origin).parents[1]) if parser and parser.origin else []
    content += sorted(name.encode() for name in installed if name.startswith("tree_sitter"))
    return digest(b"\0".join(content))


class ProofStore:
    """One repository's part of the store; its worktrees share it."""

    def __init__(self, root: Path) -> None:
        self.folder: Path | None = None
        self._repository = path_digest(common_folder(root))
        self._prefix = f"{self._repository}/{code_version()}/"
        self._cache: Any = None
        self._lock = threading.RLock()
        self._use(lambda cache: None, None)
        self._epoch_file = f"{self.folder}/{self._repository}.epoch"

    def get(self, key: Key) -> Iterator[Proof]:
        return self._read(self._name(key))

    def has(self, key: Key) -> bool:
        return self._use(lambda cache: self._name(key) in cache, False)

    def put(self, proof: Proof) -> None:
        name = self._name((proof.subject, proof.obligation))

        def put(cache: Any) -> None:
            with cache.transact():
                others = [line for line in _lines(cache.get(name)) if not line.startswith(f'{{"id":"{proof.id}"')]
                cache.set(name, "\n".join([proof.model_dump_json(), *others][:VERSIONS_KEPT]))

        self._use(put, None)

    def all(self) -> Iterator[tuple[Proof, ...]]:
        """The versions under each key."""
        return filter(None, (tuple(self._read(name)) for name in self._names()))

    def __len__(self) -> int:
        return len(self._names())

    def delete(self, key: Key) -> None:
        self._use(lambda cache: cache.delete(self._name(key)), None)
        self._use(lambda cache: Path(self._epoch_file).write_bytes(os.urandom(8)), None)

    def epoch(self) -> int:
        """Changes when any process deletes a proof, so that the others forget their copies."""
        try:
            return os.stat(self._epoch_file).st_mtime_ns
        except OSError:
            return 0

    def count(self, counter: str, more: int) -> int:
        """Add to one of this repository's counters, and return it."""
        return self._use(lambda cache: int(cache.incr(f"{self._repository}#{counter}", more)), 0)

    def size(self) -> int:
        return self._use(lambda cache: int(cache.volume()), 0)

    def _name(self, key: Key) -> str:
        return f"{self._prefix}{digest(key[0].model_dump_json().encode())}/{key[1]}"

    def _names(self) -> list[str]:
        return self._use(lambda cache: [name for name in cache.iterkeys() if str(name).startswith(self._prefix)], [])

    def _read(self, name: str) -> Iterator[Proof]:
        return _parse(self._use(lambda cache: cache.get(name), None))

    def _use(self, action: Callable[[Any], T], otherwise: T) -> T:
        with self._lock:
            for _ in range(2):
                try:
                    if self._cache is None:
                        self.folder = cache_folder(f"proofs-{FORMAT}")
                        self._cache = diskcache.Cache(self.folder, timeout=1, disk=_PlainDisk, size_limit=SIZE_LIMIT)
                    return action(self._cache)
                except (OSError, TypeError, sqlite3.OperationalError, diskcache.Timeout):
                    break
                except sqlite3.DatabaseError:
                    self._discard()
            return otherwise

    def _discard(self) -> None:
        self._cache = None
        for file in self.folder.glob("cache.db*") if self.folder and os.access(self.folder, os.W_OK) else ():
            file.unlink(missing_ok=True)


def _lines(row: object) -> list[str]:
    """A row has the latest proofs for its key, a line each and newest first, so that an earlier branch hits again."""
    return row.split("\n") if isinstance(row, str) else []


def _parse(row: object) -> Iterator[Proof]:
    for line in _lines(row):
        with contextlib.suppress(ValidationError):
            yield Proof.model_validate_json(line)
