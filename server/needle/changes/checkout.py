"""A disposable copy of the working tree, in which a patch is written and tested."""

import contextlib
import json
import os
import re
import shutil
import stat
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from needle.changes.slots import SEAL, lease, remove
from needle.domain.change import FileChange
from needle.domain.job import Job
from needle.domain.model import UsageError, printable
from needle.runners.sandbox import Sandbox
from needle.source.files import Unreadable, digest, read_disk
from needle.source.listing import Listing, folders_of

# All else that git ignores stays out, because that is where secrets are kept.
_WANTED = re.compile(
    r"node_modules|vendor|.+\.egg-info|(?P<environment>\.?venv.*|\.?env)"
    r"|(?P<built>.+(\.(so|pyd|dylib|node|mo|pb\.go)|_pb2(_grpc)?\.py)|_?version\.py|Cargo\.lock)"
)
_PROGRAMS = "/Scripts" if os.name == "nt" else "/bin"
_SECOND = 1_000_000_000


@contextlib.contextmanager
def checkout(root: Path, job: Job, base: Sequence[FileChange] = (), *, isolated: bool = True) -> Iterator["Checkout"]:
    """The tree as it is on disk, but with the `before` side of `base`. Pass `isolated=False` only on a grant."""
    try:
        with lease(root) as slot:
            made = Checkout(root, slot, [file.reversed() for file in base], isolated, job)
            try:
                yield made
            finally:
                with contextlib.suppress(OSError, RecursionError):  # A slot without its seal is deleted.
                    made.seal()
    except OSError as error:
        raise UsageError(printable(f"the checkout failed: {error}")) from None


class Checkout:
    """`folder` holds the files, and `sandbox` runs commands on them. Links in `folder` can lead anywhere."""

    def __init__(self, root: Path, slot: Path, base: Sequence[FileChange], isolated: bool, job: Job) -> None:
        self.root, self.folder, self._slot = root, slot / "tree", slot
        self._source, self._target = os.path.join(root, ""), os.path.join(self.folder, "")
        # For each path: the version that it was copied from, the time that the copy was given, and the copy's stamp.
        self._copies: dict[str, tuple[str, int, str]] = {}
        try:
            self._copies = json.loads((slot / SEAL).read_bytes())
            (slot / SEAL).unlink()
        except (OSError, ValueError):
            remove(slot)
        for folder in (self.folder, slot / "caches"):
            folder.mkdir(parents=True, exist_ok=True)
        self._base = {file.path: file for file in base if not self._is_on_disk(file)}
        paths, lent = self._list()
        self.sandbox = Sandbox(root, self.folder, slot / "caches", slot / "scratch", lent, isolated)
        self._folders = {""}
        for path in self._copies.keys() - paths:
            del self._copies[path]
        self._restore(paths, job)

    def put(self, files: Sequence[FileChange]) -> None:
        """Write the `after` side of the files."""
        remove(self.sandbox.scratch)
        for file in sorted(files, key=lambda file: file.after is not None):
            self._write(file, self._next_time(file.path))

    def reset(self) -> None:
        """Undo all that was put, edited or left by a command."""
        remove(self.sandbox.scratch)
        self._restore(set(self._copies), Job())

    def differences(self) -> dict[str, bytes | None]:
        """What was written or deleted (None), less what git ignores. Refuses links and other special files."""
        found = dict(self._walk())
        written = {path for path, stamp in found.items() if path not in self._copies or stamp != self._copies[path][2]}
        new = {path for path in written if path not in self._copies and not found[path].startswith("folder")}
        new.difference_update(self.sandbox.lent)
        contents: dict[str, bytes | None] = dict.fromkeys(self._copies.keys() - found.keys())
        for path in sorted((written & self._copies.keys()) | (Listing(self.root).unignored(new) if new else set())):
            try:
                if found[path] == "folder":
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

    def _list(self) -> tuple[set[str], list[str]]:
        paths, lent, real = Listing(self.root).paths, [], {""}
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
            return read_disk(self._source + file.path) == file.after
        except Unreadable:
            return False

    def _restore(self, paths: set[str], job: Job) -> None:
        """Make the folder hold these paths of the base, and nothing else."""
        wanted, intact, self._folders = folders_of(paths), set(), {""}
        for path, stamp in self._walk():
            if stamp == "folder" and path in wanted:
                self._folders.add(path)
            elif path in self._copies and stamp == self._copies[path][2]:
                intact.add(path)
            else:
                remove(self.folder / path)
        for path in sorted(paths):
            version = self._version(path)
            known, given, _ = self._copies.get(path, ("", 0, ""))
            if version != known or path not in intact:
                job.check()
                self._copy(path, version, given if version == known else self._next_time(path), path in intact)

    def _version(self, path: str) -> str | None:
        """Changes whenever the base's content may have. None where the base has no file or link."""
        if file := self._base.get(path):
            return None if file.after is None else f"{digest(file.after)} {file.mode_after}"
        try:
            status = os.lstat(self._source + path)
            if stat.S_ISREG(status.st_mode) and time.time_ns() - status.st_ctime_ns < 2 * _SECOND:
                with open(self._source + path, "rb") as source:  # A second write in one tick leaves the times alone.
                    return f"{_stamp(status)} {digest(source.read(1 << 24))}"
        except OSError:
            return None
        return _stamp(status) if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode) else None

    def _copy(self, path: str, version: str | None, given: int, present: bool) -> None:
        source, target = self._source + path, self._target + path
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
                shutil.copy(source, target, follow_symlinks=False)
            except (FileNotFoundError, PermissionError):  # It has just gone, or the user's tests cannot read it either.
                return
            if not os.path.islink(target):
                os.utime(target, ns=(given, given))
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

    def _walk(self) -> Iterator[tuple[str, str]]:
        """Each path in the folder with its stamp. A folder comes before what is in it, and may be removed then."""
        folders = [""]
        while folders:
            folder = folders.pop()
            with contextlib.suppress(FileNotFoundError), os.scandir(self._target + folder) as entries:
                for entry in list(entries):
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(f"{folder}{entry.name}/")
                        yield folder + entry.name, "folder"
                    else:
                        yield folder + entry.name, _stamp(entry.stat(follow_symlinks=False))


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
