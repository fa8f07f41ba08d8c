"""The edits that are on disk but not in HEAD, as a change."""

import io
import os
from pathlib import Path

from needle.changes.limits import check_size
from needle.changes.paths import Content, read_content, with_executable
from needle.domain.change import FileChange, Files, Refused
from needle.source.git import git
from needle.source.listing import DEPENDENCY_FOLDERS, Listing

# In a row of `git status --porcelain=v2`: where the mode and the object before the edit stand, and the path.
_COLUMNS = {"1": (3, 6, 8), "u": (4, 8, 10)}


def uncommitted(root: Path) -> Files:
    """Links, and untracked files that cannot be read, stay as they are on both sides."""
    if not (root / ".git").exists():
        raise Refused(f"{root} is not a git repository, so it has no uncommitted edits: give a diff")
    files: list[FileChange] = []
    size = 0
    for prefix in Listing(root).repositories:
        committed = _committed(root / prefix)
        for name, (before, executable) in sorted(committed.items()):
            path = prefix + name
            try:
                now = read_content(root, path)
            except Refused:
                if before is None:
                    continue
                if os.path.islink(root / path) or os.path.isfile(root / path):
                    raise
                now = Content(None, 0o644)  # A folder has taken its place.
            mode = now.mode if before is None else with_executable(now.mode, executable)
            if (before, mode) != now:
                files.append(
                    FileChange(path=path, before=before, after=now.data, mode_before=mode, mode_after=now.mode)
                )
                check_size(len(files), size := size + len(now.data or b""))
    return tuple(files)


def _committed(folder: Path) -> dict[str, tuple[bytes | None, bool]]:
    """For each edited path, its bytes in HEAD and whether it is executable there."""
    options = ("--porcelain=v2", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=all")
    committed: dict[str, tuple[bytes | None, bool]] = {}
    objects = {}
    for row in _git(folder, *_without_filters(folder), "status", *options).decode(errors="replace").split("\0"):
        if row[:1] == "?" and not row.endswith("/") and DEPENDENCY_FOLDERS.isdisjoint(row[2:].split("/")):
            committed[row[2:]] = None, False
        elif row[:1] in _COLUMNS:
            mode, name, path = map(row.split(" ", _COLUMNS[row[0]][2]).__getitem__, _COLUMNS[row[0]])
            if mode == "000000":
                committed[path] = None, False
            elif mode.startswith("100"):
                objects[path] = name, mode == "100755"
    check_size(count := len(committed.keys() | objects.keys()))
    names = "".join(name + "\n" for name, _ in objects.values()).encode()
    sizes = _git(folder, "cat-file", "--batch-check=%(objectsize)", stdin=names).splitlines()
    check_size(count, sum(int(size) for size in sizes if size.isdigit()))
    batch = io.BytesIO(_git(folder, "cat-file", "--batch=%(objectsize)", stdin=names))
    for path, (_, executable) in objects.items():
        if not (size := batch.readline().strip()).isdigit():
            raise Refused(f"{path}: its committed version is not in this clone; fetch it, or give a diff")
        committed[path] = batch.read(int(size) + 1)[:-1], executable
    return committed


def _without_filters(folder: Path) -> list[str]:
    """`git status` runs the filters that the repository configures, so each is emptied first."""
    keys = git(folder, "config", "-z", "--name-only", "--get-regexp", r"^filter\.").stdout
    drivers = {key.rpartition(".")[0] for key in os.fsdecode(keys).split("\0")[:-1]}
    if any("=" in driver for driver in drivers):
        raise Refused("a git filter has = in its name and cannot be switched off: rename it, or give a diff")
    settings = (f"{driver}.{setting}" for driver in drivers for setting in ("clean=", "process=", "required=false"))
    return [word for setting in settings for word in ("-c", setting)]


def _git(folder: Path, *arguments: str, stdin: bytes = b"") -> bytes:
    done = git(folder, f"--work-tree={folder}", *arguments, stdin=stdin)
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise Refused(f"git cannot compare {folder} with HEAD: {reason}")
    return done.stdout
