"""The folders that checkouts are made in. Each serves one process at a time, and keeps a clean copy for the next."""

import contextlib
import itertools
import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from needle.changes.durable import locking
from needle.settings.folders import cache_folder
from needle.source.files import path_digest

# Present only while a slot is idle and clean. Its name carries the format's version.
SEAL = "sealed-2.json"
KEPT_SLOTS = 8
KEPT_SECONDS = 7 * 24 * 3600


@contextlib.contextmanager
def lease(root: Path) -> Iterator[Path]:
    """A slot for this repository that nobody else is using. Clears away what killed processes left."""
    folder = cache_folder("checkouts").resolve()
    _sweep(folder)
    for number in itertools.count():
        slot = folder / f"{path_digest(root)}-{number}"
        with locking(slot.with_suffix(".lock")) as free:
            if free:
                if not (slot / SEAL).exists():
                    remove(slot)
                slot.mkdir(exist_ok=True)
                try:
                    yield slot
                finally:
                    if not (slot / SEAL).exists():
                        remove(slot)
                return


def remove(path: Path) -> None:
    """Delete a file, a link or a folder, whatever modes a test left in it."""
    if not path.is_dir() or path.is_symlink():
        path.unlink(missing_ok=True)
        return
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():
        path.chmod(0o700)
        for folder, names, files in os.walk(path):
            for name in (*names, *files):
                if not os.path.islink(inner := os.path.join(folder, name)):
                    os.chmod(inner, 0o700)
        shutil.rmtree(path)


def _sweep(folder: Path) -> None:
    slots = sorted((slot for slot in folder.iterdir() if slot.suffix != ".lock"), key=_idle_seconds)
    for rank, slot in enumerate(slots):
        if rank >= KEPT_SLOTS or _idle_seconds(slot) > KEPT_SECONDS:
            with locking(slot.with_suffix(".lock")) as free, contextlib.suppress(OSError, RecursionError):
                if free:
                    (slot / SEAL).unlink(missing_ok=True)
                    remove(slot)


def _idle_seconds(slot: Path) -> float:
    try:
        return time.time() - (slot / SEAL).stat().st_mtime
    except OSError:
        return float("inf")
