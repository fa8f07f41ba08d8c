"""Change events that the kernel has queued before the write returns. Linux only."""

import os
import re
import select
import sys
import threading
from dataclasses import dataclass, field
from pathlib import Path

# File systems on which every write passes through this kernel.
_LOCAL = {"ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs", "tmpfs", "ramfs", "overlay"}


@dataclass
class Events:
    files: set[str] = field(default_factory=set)
    folders: set[str] = field(default_factory=set)
    lost: bool = False


def sends_events(root: Path, mounts: str) -> bool:
    """Whether the mount that holds `root`, and every mount inside it, is local. `mounts` is in fstab format."""
    kinds = {}
    for line in mounts.splitlines():
        _, point, kind, *_ = line.split(" ")
        kinds[Path(re.sub(r"\\(\d{3})", lambda match: chr(int(match[1], 8)), point))] = kind
    holder = next((folder for folder in (root, *root.parents) if folder in kinds), root)
    return {kinds.get(holder), *(kind for point, kind in kinds.items() if point.is_relative_to(root))} <= _LOCAL


class Watcher:
    """One inotify descriptor over a set of folders."""

    @classmethod
    def open(cls, root: Path) -> "Watcher | None":
        """None where events cannot be trusted, which leaves the sweep."""
        if sys.platform != "linux" or os.environ.get("NEEDLE_FRESHNESS") == "sweep":
            return None
        try:
            return cls(root) if sends_events(root, os.fsdecode(Path("/proc/self/mounts").read_bytes())) else None
        except OSError:
            return None

    def __init__(self, root: Path) -> None:
        from inotify_simple import INotify, flags

        self._root = os.path.join(root, "")
        self._inotify = INotify(nonblocking=True)
        self._bell = os.eventfd(0)
        self._waiting = threading.Lock()
        self._closing = False
        self._poll = select.poll()
        self._poll.register(self._inotify, select.POLLIN)
        self._folders: dict[int, str] = {}
        self._flags = flags
        self._mask = int(
            flags.MODIFY | flags.ATTRIB | flags.CLOSE_WRITE | flags.CREATE | flags.DELETE | flags.MOVED_FROM
            | flags.MOVED_TO | flags.MOVE_SELF | flags.DELETE_SELF | flags.ONLYDIR | flags.DONT_FOLLOW
        )  # fmt: skip

    def add(self, folder: str) -> None:
        """Raises OSError when the folder is gone or the user's watch limit is reached."""
        descriptor = self._inotify.add_watch((self._root + folder).rstrip("/") or "/", self._mask)
        self._folders[descriptor] = folder and folder + "/"

    def forget(self, prefix: str) -> None:
        """Stop listening below a folder, whose watches would follow it to where it has moved."""
        self._folders = {key: folder for key, folder in self._folders.items() if not folder.startswith(prefix)}

    def is_quiet(self) -> bool:
        return not self._poll.poll(0)

    def wait(self) -> bool:
        """Block until there are events, leaving them queued; False once closed."""
        with self._waiting:
            if not self._closing:
                poll = select.poll()
                for descriptor in (self._inotify, self._bell):
                    poll.register(descriptor, select.POLLIN)
                poll.poll()
            return not self._closing

    def drain(self) -> Events:
        events = Events()
        for event in self._inotify.read(timeout=0):
            folder = self._folders.get(event.wd)
            if event.mask & (self._flags.Q_OVERFLOW | self._flags.UNMOUNT) or (folder == "" and not event.name):
                events.lost = True
            elif folder is not None and event.name:
                (events.folders if event.mask & self._flags.ISDIR else events.files).add(folder + event.name)
        return events

    def close(self) -> None:
        """The waiter leaves first, or it would go on polling a number that another file may get."""
        if not self._closing:
            self._closing = True
            os.eventfd_write(self._bell, 1)
            with self._waiting:
                self._inotify.close()
                os.close(self._bell)
