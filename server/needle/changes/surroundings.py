"""A digest of the files that a change does not touch. Its verdict holds while that stays the same."""

import os
import stat
import threading
import time
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor

from xxhash import xxh3_128

from needle.source.files import MAX_FILE_BYTES, Unreadable, digest, read_disk
from needle.source.tree import Tree

# Reading starts late, to run beside the tests and not beside the checkout.
_DELAY_SECONDS = 0.6


def surroundings(tree: Tree, touched: Collection[str]) -> Callable[[], str | None]:
    """Start on the digest of this moment, in the background; the result waits for it.

    That gives None if a file was written before it could be read.
    """
    with tree.lock:
        started = time.time_ns()
        tree.refresh()
        paths, present = tree.tracker.paths.difference(touched), tree.stamps.keys() - tree.buffers.keys()

    def read_all() -> str | None:
        wanted.wait(_DELAY_SECONDS)
        total, prefix = xxh3_128(), os.path.join(tree.root, "")
        for path in sorted(paths):
            try:
                status = os.lstat(prefix + path)
                total.update(os.fsencode(f"{path}\0{_identity(prefix + path, status)}\0"))
                if started < os.lstat(prefix + path).st_ctime_ns <= time.time_ns():
                    return None
            except OSError:
                if path in present and "\ufffd" not in path:
                    return None
        return total.hexdigest()

    def result() -> str | None:
        wanted.set()
        return reading.result()

    thread, wanted = ThreadPoolExecutor(1), threading.Event()
    reading = thread.submit(read_all)
    thread.shutdown(wait=False)
    return result


def _identity(file: str, status: os.stat_result) -> str:
    if stat.S_ISLNK(status.st_mode):
        return os.readlink(file)
    try:
        if stat.S_ISREG(status.st_mode) and status.st_size <= MAX_FILE_BYTES:
            return f"{status.st_mode & stat.S_IXUSR} {digest(read_disk(file))}"
    except Unreadable:
        pass
    return f"{status.st_size} {status.st_mtime_ns}"
