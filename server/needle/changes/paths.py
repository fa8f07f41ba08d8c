"""The files that a change may touch, and what they hold now."""

import os
import stat
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from needle.changes.limits import MAX_FOLDERS, MAX_PATH_LENGTH
from needle.domain.change import AllowedPath, Refused
from needle.source.files import Unreadable, read_disk


class Content(NamedTuple):
    data: bytes | None
    mode: int


def refusal(path: str, reason: str) -> Refused:
    return Refused(f"{path[:300]}: {reason}")


def admit_path(root: Path, name: str, allowed: Sequence[AllowedPath] = ()) -> str:
    """The path from the root, in its one spelling."""
    name = name.removeprefix(root.as_posix() + "/")
    if len(name) > MAX_PATH_LENGTH or name.count("/") > MAX_FOLDERS:
        raise refusal(name, f"a path is limited to {MAX_PATH_LENGTH:,} characters and {MAX_FOLDERS} folders")
    parts = [part for part in name.split("/") if part not in ("", ".")]
    if name.startswith("/") or os.path.splitdrive(name)[0] or ".." in parts:
        raise refusal(name, "it is outside the repository")
    if not parts or "\\" in name or any(char < " " or "\ud800" <= char <= "\udfff" for char in name):
        raise refusal(repr(name), "give a UTF-8 file name without control characters, and with / between folders")
    if any(_is_git(part) for part in parts):
        raise refusal(name, "nothing in .git may be changed")
    path = "/".join(parts)
    if allowed and not any(rule.admits(path) for rule in allowed):
        raise refusal(path, "it is outside allowedPaths")
    return path


def _is_git(name: str) -> bool:
    """Also by the spellings that macOS and Windows take for the same folder."""
    return "".join(filter(str.isprintable, name)).partition(":")[0].rstrip(". ").casefold() in (".git", "git~1")


def read_content(root: Path, path: str) -> Content:
    """Follows no link, so that nothing outside the root is read or, later, written."""
    place, parts = root, path.split("/")
    try:
        for depth, part in enumerate(parts, 1):
            mode = os.lstat(place := place / part).st_mode
            name = "it" if depth == len(parts) else "/".join(parts[:depth])
            if stat.S_ISLNK(mode):
                raise refusal(path, f"{name} is a symbolic link")
            if depth < len(parts) and not stat.S_ISDIR(mode):
                raise refusal(path, f"{name} is not a folder")
        if not stat.S_ISREG(mode):
            raise refusal(path, "it is not a regular file")
        return Content(read_disk(str(place)), stat.S_IMODE(mode))
    except FileNotFoundError:
        return Content(None, 0o666 & ~_UMASK)
    except (OSError, Unreadable) as error:
        raise refusal(path, getattr(error, "strerror", None) or str(error)) from None


def with_executable(mode: int, executable: bool) -> int:
    if executable == bool(mode & stat.S_IXUSR):
        return mode
    return mode | (mode & 0o444) >> 2 if executable else mode & ~0o111


# Reading the mask means setting it; the strict value harms no file that another thread makes meanwhile.
_UMASK = os.umask(0o077)
os.umask(_UMASK)
