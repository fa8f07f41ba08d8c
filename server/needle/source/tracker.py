"""Two ways to learn which files may have changed, behind one interface."""

import errno
import os
import posixpath
from collections.abc import Iterable
from pathlib import Path

from needle.source.listing import Listing, folders_of
from needle.source.watcher import Watcher

_RULES = (".gitignore", ".gitmodules", ".git")


class Sweep:
    """Lists the tree at every question."""

    name = "sweep"

    def __init__(self, root: Path) -> None:
        self.root = root
        self.paths: set[str] = set()

    def is_quiet(self) -> bool:
        """Whether it is certain, at almost no cost, that nothing has changed."""
        return False

    def touched(self) -> set[str]:
        """Bring `paths` up to date, and return every path that may have come, gone or changed."""
        before, self.paths = self.paths, Listing(self.root).paths
        return before | self.paths

    def admits(self, path: str) -> bool:
        """Whether a file that is not on disk yet would be listed."""
        return bool(Listing(self.root).unignored([path]))

    def wait(self) -> bool:
        """Block until something may have changed; False where that cannot be known."""
        return False

    def close(self) -> None:
        pass


class Watch(Sweep):
    """Drains the kernel's events at every question, and sweeps when they may be incomplete."""

    name = "watch"

    def __init__(self, root: Path, watcher: Watcher) -> None:
        super().__init__(root)
        self._watcher = watcher
        self._listing: Listing | None = None
        self._folders: set[str] = set()
        self._ignored: set[str] = set()
        self._rule_files: list[str] = []
        self._rules: list[object] = []

    def is_quiet(self) -> bool:
        return self._listing is not None and self._watcher.is_quiet() and self._rules == self._read_rules()

    def touched(self) -> set[str]:
        if self.name == Sweep.name:
            return super().touched()
        # Taken away until the end, so that an error on the way makes the next call start afresh.
        listing, self._listing = self._listing, None
        before = self.paths
        try:
            touched = None if listing is None else self._follow(listing)
            if listing is None or touched is None:
                listing = self._start()
                touched = before | self.paths
        except OSError:  # The watch limit is reached.
            self.name = Sweep.name
            self._watcher.close()
            return before | super().touched()
        self._listing = listing
        return touched

    def wait(self) -> bool:
        return self._watcher.wait()

    def close(self) -> None:
        self._watcher.close()

    def _start(self) -> Listing:
        self._watcher.drain()
        self._watcher.forget("")
        self._rules = self._read_rules()
        listing = Listing(self.root)
        if (rule_files := listing.rule_files()) != self._rule_files:
            self._rule_files = rule_files
            self._rules = self._read_rules()
        self.paths, self._folders, self._ignored = set(listing.paths), set(), set()
        self._explore(listing, folders_of(self.paths))
        return listing

    def _follow(self, listing: Listing) -> set[str] | None:
        """Apply the queued events; None where they change the rules of listing."""
        events = self._watcher.drain()
        if events.lost or any(posixpath.basename(path) in _RULES for path in events.files | events.folders):
            return None
        touched = set()
        if moved := tuple(folder + "/" for folder in events.folders & self._folders):
            for prefix in moved:
                self._watcher.forget(prefix)
            self._folders = {folder for folder in self._folders if not (folder + "/").startswith(moved)}
            touched = {path for path in self.paths if path.startswith(moved)}
        self._ignored -= events.folders
        touched |= events.files & self.paths
        unknown = {path for path in events.files - self.paths - self._ignored if os.path.lexists(self.root / path)}
        files, folders = self._sort(listing, unknown | events.folders)
        # A folder that git ignores is still watched while it holds tracked files.
        touched |= files | self._explore(listing, folders | (folders_of(touched) - self._folders))
        if any(os.path.lexists(self.root / folder / ".git") for folder in self._fresh_folders(events.folders)):
            return None
        if (rules := self._read_rules()) != self._rules:
            self._rules = rules
            if any(os.path.lexists(self.root / path) for path in Listing(self.root).paths ^ self.paths):
                return None
        return touched

    def _fresh_folders(self, folders: set[str]) -> list[str]:
        prefixes = tuple(folder + "/" for folder in folders & self._folders)
        return [folder for folder in self._folders if (folder + "/").startswith(prefixes)] if prefixes else []

    def _explore(self, listing: Listing, folders: set[str]) -> set[str]:
        """Watch folders, then look inside them, so that nothing falls between. Returns the new files."""
        found: set[str] = set()
        while folders:
            self._folders |= folders
            entries = [path for folder in folders for path in self._enter(listing, folder)]
            files, folders = self._sort(listing, set(entries) - self.paths - self._folders)
            found |= files
        return found

    def _enter(self, listing: Listing, folder: str) -> Iterable[str]:
        prefix = folder and folder + "/"
        try:
            self._watcher.add(folder)
            names = os.listdir(f"{self.root}/{folder}")
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.ENOMEM):
                raise
            return ()
        return () if ".git" in names and prefix not in listing.repositories else [prefix + name for name in names]

    def _sort(self, listing: Listing, unknown: set[str]) -> tuple[set[str], set[str]]:
        """Ask git about new paths; list and return the files, and return the folders."""
        unknown = {path for path in unknown if not _is_behind_link(self.root, path)}
        kept = listing.unignored(unknown)
        folders = {path for path in kept if os.path.isdir(self.root / path) and not os.path.islink(self.root / path)}
        files = {os.fsencode(path).decode(errors="replace") for path in kept - folders}
        self._ignored |= {path for path in unknown - kept if os.path.isfile(self.root / path)}
        self.paths |= files
        return files, folders

    def _read_rules(self) -> list[object]:
        return [_identity(str(self.root))[:1], *map(_identity, self._rule_files)]


def _identity(path: str) -> tuple[int, ...]:
    try:
        status = os.stat(path)
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_ctime_ns


def _is_behind_link(root: Path, path: str) -> bool:
    folder = os.path.dirname(os.path.join(root, path))
    return os.path.realpath(folder) != folder


def open_tracker(root: Path, *, resident: bool) -> Sweep:
    watcher = Watcher.open(root) if resident else None
    return Watch(root, watcher) if watcher else Sweep(root)
