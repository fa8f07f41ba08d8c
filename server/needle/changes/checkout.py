"""A disposable copy of the working tree, in which a patch is written and tested."""

import contextlib
import json
import os
import re
import shutil
import stat
import time
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from xxhash import xxh3_64_intdigest as hash_bytes

from needle.changes.slots import SEAL, lease, remove
from needle.domain.change import FileChange
from needle.domain.job import Job
from needle.domain.model import UsageError, printable
from needle.runners.sandbox import Sandbox
from needle.source.files import Unreadable, read_disk
from needle.source.listing import Listing, folders_of

# All else that git ignores stays out, because that is where secrets are kept.
_WANTED = re.compile(
    r"node_modules|vendor|.+\.egg-info|(?P<environment>\.?venv.*|\.?env)"
    r"|(?P<built>.+(\.(so|pyd|dylib|node|mo|pb\.go)|_pb2(_grpc)?\.py)|_?version\.py|Cargo\.lock)"
)
_PROGRAMS = "/Scripts" if os.name == "nt" else "/bin"
_FOLDER = -1  # No hash is -1.
_SECOND = 1_000_000_000


@contextlib.contextmanager
def checkout(
    root: Path, job: Job, base: Sequence[FileChange] = (), *, isolated: bool = True, listed: Collection[str] = ()
) -> Iterator["Checkout"]:
    """The tree as it is on disk, but with the `before` side of `base`. Pass `isolated=False` only on a grant.

    A caller that has just `listed` the tree saves doing that again.
    """
    try:
        with lease(root) as slot:
            made = Checkout(root, slot, listed or Listing(root).paths, base, isolated, job)
            try:
                yield made
            finally:
                with contextlib.suppress(OSError, RecursionError):  # A slot without its seal is deleted.
                    made.seal()
    except OSError as error:
        raise UsageError(printable(f"the checkout failed: {error}")) from None


class Checkout:
    """`folder` holds the files, and `sandbox` runs commands on them. Links in `folder` can lead anywhere."""

    def __init__(
        self, root: Path, slot: Path, listed: Collection[str], base: Sequence[FileChange], isolated: bool, job: Job
    ) -> None:
        self.root, self.folder, self._slot = root, slot / "tree", slot
        self._source, self._target = os.path.join(root, ""), os.path.join(self.folder, "")
        # For each path: the version that it was copied from, the time that the copy was given, and the copy's stamp.
        self._copies: dict[str, tuple[int, int, int]] = {}
        try:
            self._copies = json.loads((slot / SEAL).read_bytes())
            (slot / SEAL).unlink()
        except (OSError, ValueError):
            remove(slot)
        for folder in (self.folder, slot / "caches"):
            folder.mkdir(parents=True, exist_ok=True)
        self._base = {file.path: file.reversed() for file in base if not self._is_on_disk(file)}
        paths, lent = self._list(listed)
        self.sandbox = Sandbox(root, self.folder, slot / "caches", slot / "scratch", lent, isolated)
        self._folders = {""}
        for path in self._copies.keys() - paths:
            del self._copies[path]
        intact = self._scrub(paths)
        for path in sorted(paths):
            version = self._version(path)
            if path not in intact or version != self._copies[path][0]:
                job.check()
                self._copy(path, version, path in intact)

    def put(self, files: Sequence[FileChange]) -> None:
        """Write the `after` side of the files."""
        remove(self.sandbox.scratch)
        for file in sorted(files, key=lambda file: file.after is not None):
            self._write(file, self._next_time(file.path))

    def reset(self) -> None:
        """Undo all that was put, edited or left by a command."""
        remove(self.sandbox.scratch)
        for path in self._copies.keys() - self._scrub(self._copies):
            self._copy(path, self._version(path), present=False)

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
        (self._slot / SEAL).write_text(json.dumps(self._copies))

    def _list(self, listed: Collection[str]) -> tuple[set[str], list[str]]:
        paths, lent, real = set(listed), [], {""}
        for folder in sorted(folders_of(paths)):
            if folder and (folder.rpartition("/")[0] not in real or os.path.islink(self._source + folder)):
                continue
            real.add(folder)
            with contextlib.suppress(OSError):
                for name in os.listdir(self._source + folder):
                    if wanted := _WANTED.fullmatch(name):
                        path = f"{folder}/{name}" if folder else name
                        if wanted["built"]:
                            paths.add(path)
                        elif os.path.isdir(self._source + path + (_PROGRAMS if wanted["environment"] else "")):
                            lent.append(path)
        paths = {path for path in paths if path.rpartition("/")[0] in real}.difference(lent) | self._base.keys()
        return paths, sorted(set(lent) - folders_of(paths))

    def _is_on_disk(self, file: FileChange) -> bool:
        try:
            return read_disk(self._source + file.path) == file.before
        except Unreadable:
            return False

    def _scrub(self, paths: Collection[str]) -> set[str]:
        """Remove all but the untouched copies of these paths, and return those."""
        wanted, intact, self._folders = folders_of(paths), set(), {""}
        for path, stamp in self._walk():
            if stamp == _FOLDER and path in wanted:
                self._folders.add(path)
            elif path in self._copies and stamp == self._copies[path][2]:
                intact.add(path)
            else:
                remove(self.folder / path)
        return intact

    def _version(self, path: str) -> int | None:
        """Changes whenever the base's content may have. None where the base has no file or link."""
        if file := self._base.get(path):
            return None if file.after is None else hash_bytes(file.after, file.mode_after)
        try:
            status = os.lstat(self._source + path)
            if stat.S_ISREG(status.st_mode) and time.time_ns() - status.st_ctime_ns < 2 * _SECOND:
                with open(self._source + path, "rb") as source:  # A second write in one tick leaves the times alone.
                    return _stamp(status) ^ hash_bytes(source.read(1 << 24))
        except OSError:
            return None
        return _stamp(status) if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode) else None

    def _copy(self, path: str, version: int | None, present: bool) -> None:
        source, target = self._source + path, self._target + path
        known = self._copies.get(path)
        given = known[1] if known and known[0] == version else self._next_time(path)
        self._copies.pop(path, None)
        if present:
            os.unlink(target)
        if version is None:
            return
        if path in self._base:
            self._write(self._base[path], given)
        else:
            if (folder := path.rpartition("/")[0]) not in self._folders:
                os.makedirs(self._target + folder, exist_ok=True)
                self._folders.add(folder)
            try:
                _duplicate(source, target, given)
            except (FileNotFoundError, PermissionError):  # It has just gone, or the user's tests cannot read it either.
                return
        self._copies[path] = version, given, _stamp(os.lstat(target))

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
        return max(time.time_ns(), (last // _SECOND + 1) * _SECOND)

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
                        yield folder + entry.name, _stamp(status)


def _stamp(status: os.stat_result) -> int:
    return hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino))


def _duplicate(source: str, target: str, given: int) -> None:
    """Fewer system calls than `shutil.copy` makes: they are most of the cost of a first checkout."""
    if stat.S_ISLNK(mode := os.lstat(source).st_mode):
        os.symlink(os.readlink(source), target)
        return
    with open(source, "rb", buffering=0) as old, open(target, "xb") as new:
        shutil.copyfileobj(old, new)
    os.chmod(target, mode & 0o777)
    os.utime(target, ns=(given, given))
