"""A digest of the files that a change does not touch. Its verdict holds while that stays the same."""

import contextlib
import os
import secrets
import stat
import threading
import time
from array import array
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from xxhash import xxh3_64_intdigest as hash_bytes

from needle.changes.durable import replace_file
from needle.changes.stamps import version_of
from needle.settings.folders import cache_folder
from needle.source.files import Unreadable, digest, path_digest, read_disk
from needle.source.tree import Tree

# Reading starts late, to run beside the tests and not beside the checkout.
_DELAY_SECONDS = 0.6


def surroundings(tree: Tree, touched: Collection[str]) -> Callable[[], str | None]:
    """Refresh the tree and start on the digest of this moment, in the background; the result waits for it.

    That gives None if a file was written before it could be read.
    """
    with tree.lock:
        started = time.time_ns()
        tree.refresh()
        stamps, listed, buffers = dict(tree.stamps), tree.tracker.paths, tree.buffers.keys()
        unstamped = ((listed - stamps.keys()) | (listed & buffers)).difference(touched)
        for path in (*buffers, *touched):
            stamps.pop(path, None)
    for path in unstamped:  # Links, files that needle.toml hides, and those under a buffer.
        if (version := version_of(os.path.join(tree.root, path))) is not None:
            stamps[path] = hash_bytes(os.fsencode(f"{path}\0{version}"))

    def read() -> str | None:
        wanted.wait(_DELAY_SECONDS)
        return _total(tree.root, stamps, started)

    def result() -> str | None:
        wanted.set()
        return reading.result()

    thread, wanted = ThreadPoolExecutor(1), threading.Event()
    reading = thread.submit(read)
    thread.shutdown(wait=False)
    return result


def _total(root: Path, stamps: dict[str, int], started: int) -> str | None:
    """The digest for each stamp is kept in the cache, so only files with a new stamp are read."""
    file = cache_folder("digests-1") / path_digest(root)
    numbers = array("Q")
    with contextlib.suppress(OSError, ValueError):
        numbers.frombytes(file.read_bytes())
    known = dict(zip(numbers[::2], numbers[1::2], strict=False))
    new = {stamp: _digest(root, path, started) for path, stamp in stamps.items() if stamp not in known}
    if read := {stamp: found for stamp, found in new.items() if found is not None}:
        known |= read
        numbers = array("Q", (each for stamp in stamps.values() if stamp in known for each in (stamp, known[stamp])))
        with contextlib.suppress(OSError):
            replace_file(file, numbers.tobytes(), 0o600, file.with_suffix(f".{secrets.token_hex(6)}"))
    return f"{sum(map(known.__getitem__, stamps.values())):x}" if len(read) == len(new) else None


def _digest(root: Path, path: str, started: int) -> int | None:
    """Of a file's name and what it held at `started`; None if it has been written since."""
    file = os.path.join(root, path)
    try:
        identity = _identity(file, os.lstat(file))
        if started < os.lstat(file).st_ctime_ns <= time.time_ns():
            return None
    except OSError:
        return 0 if "\ufffd" in path else None  # A name that is not UTF-8 cannot be opened as it is listed.
    return hash_bytes(os.fsencode(f"{path}\0{identity}"))


def _identity(file: str, status: os.stat_result) -> str:
    if stat.S_ISLNK(status.st_mode):
        return os.readlink(file)
    try:
        return f"{status.st_mode & stat.S_IXUSR} {digest(read_disk(file))}"
    except Unreadable:
        return f"{status.st_size} {status.st_mtime_ns}"
