"""A disposable copy of the working tree, in which a patch is written and tested."""

import contextlib
import os
import shutil
import stat
import time
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from pydantic_core import from_json, to_json
from xxhash import xxh3_64_intdigest as hash_bytes

from needle.changes.selection import select
from needle.changes.slots import SEAL, lease, remove
from needle.changes.stamps import SECOND, stamp_of, version_of
from needle.domain.change import FileChange
from needle.domain.job import Job
from needle.domain.model import UsageError, printable
from needle.runners.sandbox import Sandbox
from needle.source.files import Unreadable, read_disk
from needle.source.listing import Listing, folders_of

_FOLDER = -1  # No hash is -1.


@contextlib.contextmanager
def checkout(
    root: Path,
    job: Job,
    base: Sequence[FileChange] = (),
    *,
    isolated: bool = True,
    editable: bool = True,
    listed: Collection[str] = (),
) -> Iterator["Checkout"]:
    """The tree as it is on disk, but with the `before` side of `base`. Pass `isolated=False` only on a grant.

    Unless it is `editable`, only `put` is sure to change it. A caller that has just `listed` the tree saves doing that.
    """
    try:
        with lease(root) as slot:
            paths, lent = select(root, listed or Listing(root).paths)
            others = {file.path: file.reversed() for file in base if not _is_on_disk(root, file)}
            paths |= others.keys()
            folders = folders_of(paths)
            sandbox = Sandbox(root, slot, sorted(lent - folders), isolated, editable)
            made = Checkout(sandbox, others, paths, folders, job)
            try:
                yield made
            finally:
                with contextlib.suppress(OSError, RecursionError):  # A slot without its seal is deleted.
                    made.seal()
    except (OSError, RecursionError) as error:  # The latter is for folders nested too deeply.
        raise UsageError(printable(f"the checkout failed: {error}")) from None


class Checkout:
    """`folder` holds the files, and `sandbox` runs commands on them. Links in `folder` can lead anywhere.

    Each use starts by looking at every file of the kept copy, so it relies on nothing that the last one did.
    """

    def __init__(
        self, sandbox: Sandbox, base: dict[str, FileChange], paths: set[str], folders: set[str], job: Job
    ) -> None:
        self.sandbox, self.root, self.folder = sandbox, sandbox.root, sandbox.copy
        self._source, self._target = os.path.join(self.root, ""), os.path.join(self.folder, "")
        self._base, self._seal = base, sandbox.slot / SEAL
        self._put: set[str] = set()
        # For each path: the version that it was copied from, the time that the copy was given, and the copy's stamp.
        self._copies: dict[str, tuple[int, int, int]] = {}
        try:
            self._copies = from_json(self._seal.read_bytes(), cache_strings=False)
            self._seal.unlink()
        except (OSError, ValueError):
            remove(sandbox.slot)
        for folder in (self.folder, sandbox.caches):
            folder.mkdir(parents=True, exist_ok=True)
        for path in self._copies.keys() - paths:
            del self._copies[path]
        intact = self._scrub(folders)
        for path in sorted(paths):
            version = self._version(path)
            if path not in intact or version != self._copies[path][0]:
                job.check()
                self._copy(path, version, path in intact)

    def put(self, files: Sequence[FileChange]) -> None:
        """Write the `after` side of the files."""
        remove(self.sandbox.scratch)
        for file in sorted(files, key=lambda file: file.after is not None):
            self._put.add(file.path)
            self._write(file, self._next_time(file.path))

    def reset(self) -> None:
        """Undo all that was put, edited or left by a command. Where commands cannot write, that is what was put."""
        if self.sandbox.forgets and self._put.isdisjoint(self._folders):
            written = {self._outermost_new(path) for path in self._put}
            for path in written:
                remove(self.folder / path)
            lost = written & self._copies.keys()
        else:
            lost = self._copies.keys() - self._scrub(folders_of(self._copies))
        for path in lost:
            self._copy(path, self._version(path), present=False)
        self._put = set()
        remove(self.sandbox.scratch)

    def differences(self) -> dict[str, bytes | None]:
        """What was written or deleted (None), less what git ignores. Refuses links and other special files."""
        found = dict(self._walk())
        written = {path for path, stamp in found.items() if path not in self._copies or stamp != self._copies[path][2]}
        new = {path for path in written if path not in self._copies and found[path] != _FOLDER}
        new.difference_update(self.sandbox.lent)
        contents: dict[str, bytes | None] = dict.fromkeys(self._copies.keys() - found.keys())
        for path in sorted((written & self._copies.keys()) | (Listing(self.root).unignored(new) if new else set())):
            try:
                if found[path] == _FOLDER:
                    contents[path] = None
                elif stat.S_ISREG(os.lstat(self._target + path).st_mode):
                    contents[path] = read_disk(self._target + path)
                else:
                    raise Unreadable("it is a link or a special file, and a change holds only text files")
            except Unreadable as error:
                raise UsageError(f"{printable(path)}: {error}") from None
        return contents

    def seal(self) -> None:
        self.reset()
        self._seal.write_bytes(to_json(self._copies))

    def _scrub(self, wanted: set[str]) -> set[str]:
        """Remove all but these folders and the untouched copies, and return the latter."""
        intact, self._folders = set(), {""}
        for path, stamp in self._walk():
            if stamp == _FOLDER and path in wanted:
                self._folders.add(path)
            elif path in self._copies and stamp == self._copies[path][2]:
                intact.add(path)
            else:
                remove(self.folder / path)
        return intact

    def _outermost_new(self, path: str) -> str:
        """The path, or the outermost folder above it that the base lacks."""
        folder = path.rpartition("/")[0]
        return path if folder in self._folders else self._outermost_new(folder)

    def _version(self, path: str) -> int | None:
        if file := self._base.get(path):
            return None if file.after is None else hash_bytes(file.after, file.mode_after)
        return version_of(self._source + path)

    def _copy(self, path: str, version: int | None, present: bool) -> None:
        source, target = self._source + path, self._target + path
        known = self._copies.get(path)
        given = known[1] if known and known[0] == version else self._next_time(path)
        self._copies.pop(path, None)
        if present:
            os.unlink(target)
        if version is None:
            return
        is_in_new_folder = (folder := path.rpartition("/")[0]) not in self._folders
        if is_in_new_folder:
            self._folders |= folders_of([path])
        if path in self._base:
            self._write(self._base[path], given)
        else:
            if is_in_new_folder:
                os.makedirs(self._target + folder, exist_ok=True)
            try:
                _duplicate(source, target, given)
            except (FileNotFoundError, PermissionError):  # It has just gone, or the user's tests cannot read it either.
                return
        self._copies[path] = version, given, stamp_of(os.lstat(target))

    def _write(self, file: FileChange, given: int) -> None:
        target = self.folder / file.path
        for folder in reversed(Path(file.path).parents[:-1]):
            if os.path.islink(place := self.folder / folder) or not place.is_dir():
                if file.after is None:
                    return
                remove(place)
                place.mkdir()
        remove(target)
        if file.after is not None:
            target.write_bytes(file.after)
            target.chmod(file.mode_after & 0o777)
            os.utime(target, ns=(given, given))

    def _next_time(self, path: str) -> int:
        """Build caches go by time: cargo needs one after its last build, and Python one in another second."""
        last = self._copies[path][1] if path in self._copies else 0
        return max(time.time_ns(), (last // SECOND + 1) * SECOND)

    def _walk(self) -> Iterator[tuple[str, int]]:
        """Each path in the folder with its stamp. A folder comes before what is in it, and may be removed then."""
        folders = [""]
        while folders:
            folder = folders.pop()
            with contextlib.suppress(FileNotFoundError), os.scandir(self._target + folder) as entries:
                for entry in list(entries):
                    status = entry.stat(follow_symlinks=False)
                    if stat.S_ISDIR(status.st_mode) and status.st_mode & 0o700 == 0o700:
                        folders.append(f"{folder}{entry.name}/")
                        yield folder + entry.name, _FOLDER
                    else:
                        yield folder + entry.name, stamp_of(status)


def _is_on_disk(root: Path, file: FileChange) -> bool:
    try:
        return read_disk(str(root / file.path)) == file.before
    except Unreadable:
        return False


def _duplicate(source: str, target: str, given: int) -> None:
    """Fewer system calls than `shutil.copy` makes: they are most of the cost of a first checkout."""
    if stat.S_ISLNK(mode := os.lstat(source).st_mode):
        os.symlink(os.readlink(source), target)
        return
    with open(source, "rb", buffering=0) as old, open(target, "xb") as new:
        shutil.copyfileobj(old, new)
    os.chmod(target, mode & 0o777)
    os.utime(target, ns=(given, given))
