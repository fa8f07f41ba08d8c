"""Two ways to learn which files may have changed, behind one interface."""

import errno
import functools
import os
import posixpath
from collections.abc import Callable, Iterable
from pathlib import Path

from needle.source.listing import Listing, folders_of, rule_files
from needle.source.watcher import Watcher

_RULES = (".gitignore", ".gitmodules", ".git")


class Sweep:
    """Lists the tree at every question. `admits` says whether a file that is not on disk would be listed."""

    name = "sweep"

    def __init__(self, root: Path) -> None:
        self.root = root
        self.paths: set[str] = set()
        self.admits: Callable[[str], bool] = lambda path: False

    def is_quiet(self) -> bool:
        """Whether it is certain, at almost no cost, that nothing has changed."""
        return False

    def touched(self) -> set[str]:
        """Bring `paths` up to date, and return every path that may have come, gone or changed."""
        before, self.paths = self.paths, self._list().paths
        return before | self.paths

    def wait(self) -> bool:
        """Block until something may have changed; False where that cannot be known."""
        return False

    def close(self) -> None:
        pass

    def _list(self) -> Listing:
        listing = Listing(self.root)
        self.admits = functools.cache(lambda path: bool(listing.unignored([path])))
        return listing


class Watch(Sweep):
    """Drains the kernel's events at every question, and sweeps when they may be incomplete."""

    name = "watch"

    def __init__(self, root: Path, watcher: Watcher) -> None:
        super().__init__(root)
        self._watcher = watcher
        self._listing: Listing | None = None
        self._folders: set[str] = set()
        self._ignored: set[str] = set()
        self._rules: dict[str, tuple[int, ...]] = {}
        self._inode: tuple[int, ...] = ()

    def is_quiet(self) -> bool:
        if self.name != Watch.name or self._listing is None:
            return False
        return self._watcher.is_quiet() and self._rules == _identities(self._rules)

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
            self.close()
            return before | super().touched()
        self._listing = listing
        return touched

    def wait(self) -> bool:
        return self._watcher.wait()

    def close(self) -> None:
        self.name = Sweep.name
        self._watcher.close()

    def _start(self) -> Listing:
        self._watcher.drain()
        self._watcher.forget("")
        # The rules are read before the listing, so that a change between the two is seen next time.
        rules = _identities(rule_files(self.root, [""]))
        listing = self._list()
        self._rules = _identities(rule_files(self.root, listing.repositories[1:])) | rules
        self._inode = _identity(str(self.root))[:1]
        self.paths, self._folders, self._ignored = set(listing.paths), set(), set()
        self._explore(listing, folders_of(self.paths))
        return listing

    def _follow(self, listing: Listing) -> set[str] | None:
        """Apply the queued events; None where they change the rules of listing."""
        events = self._watcher.drain()
        if events.lost or any(posixpath.basename(path) in _RULES for path in events.files | events.folders):
            return None
        touched = events.files & self.paths
        if moved := tuple(folder + "/" for folder in events.folders & self._folders):
            for prefix in moved:
                self._watcher.forget(prefix)
            self._folders = {folder for folder in self._folders if not (folder + "/").startswith(moved)}
            touched |= {path for path in self.paths if path.startswith(moved)}
        unknown = (events.files - self.paths - self._ignored) | events.folders
        files, folders = self._sort(listing, {path for path in unknown if os.path.lexists(self.root / path)})
        # A folder that git ignores is still watched while it has tracked files.
        found, has_repository = self._explore(listing, folders | (folders_of(touched) - self._folders))
        return None if has_repository or not self._same_rules() else touched | files | found

    def _same_rules(self) -> bool:
        """Git writes its index often, and seldom so that other files are listed."""
        before, self._rules = self._rules, _identities(self._rules)
        changed = [path for path in before if before[path] != self._rules[path]]
        if self._inode != _identity(str(self.root))[:1] or any(not path.endswith("index") for path in changed):
            return False
        return not changed or Listing(self.root).paths == self.paths

    def _explore(self, listing: Listing, folders: set[str]) -> tuple[set[str], bool]:
        """Watch folders, then look inside them, so that nothing falls between.

        Returns the new files, and whether there was a repository among the folders.
        """
        found: set[str] = set()
        has_repository = False
        while folders:
            self._folders |= folders
            unknown = set()
            for folder in folders:
                for entry in self._enter(folder):
                    has_repository |= entry.name == ".git"
                    path = f"{folder}/{entry.name}" if folder else entry.name
                    if path not in (self._folders if entry.is_dir(follow_symlinks=False) else self.paths):
                        unknown.add(path)
            files, folders = self._sort(listing, unknown)
            found |= files
        return found, has_repository

    def _enter(self, folder: str) -> list[os.DirEntry[str]]:
        try:
            self._watcher.add(folder)
            return list(os.scandir(f"{self.root}/{folder}"))
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.ENOMEM):
                raise
            return []

    def _sort(self, listing: Listing, unknown: set[str]) -> tuple[set[str], set[str]]:
        """Ask git about new paths; list and return the files, and return the folders."""
        unknown = {path for path in unknown if not _is_behind_link(self.root, path)}
        folders = {path for path in unknown if os.path.isdir(self.root / path) and not os.path.islink(self.root / path)}
        kept = listing.unignored(unknown)
        files = {os.fsencode(path).decode(errors="replace") for path in kept - folders}
        self._ignored |= unknown - kept - folders
        self.paths |= files
        return files, folders & kept


def _identities(paths: Iterable[str]) -> dict[str, tuple[int, ...]]:
    return {path: _identity(path) for path in paths}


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
