"""Numbers that change whenever a file's content may have. They are the same in every process."""

import os
import stat
import time

from xxhash import xxh3_64_intdigest as hash_bytes

SECOND = 1_000_000_000


def stamp_of(status: os.stat_result) -> int:
    """Without the inode, which a folder's listing does not give on Windows."""
    return hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def version_of(file: str) -> int | None:
    """None where there is no file or link. A second write in one tick leaves the times alone, so a new file is read."""
    try:
        status = os.lstat(file)
        version = stamp_of(status) ^ status.st_ino
        if not stat.S_ISREG(status.st_mode):
            return version if stat.S_ISLNK(status.st_mode) else None
        if time.time_ns() - status.st_ctime_ns > 2 * SECOND:
            return version
        with open(file, "rb") as source:
            return version ^ hash_bytes(source.read(1 << 24))
    except OSError:
        return None
