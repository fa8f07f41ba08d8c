"""Git, run so that nothing in the repository's own configuration is executed."""

import os
import subprocess
from pathlib import Path

from needle.domain.model import UsageError, printable

_INERT = ("-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}", "-c", "protocol.allow=never")
_KEPT = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH")


def git(folder: Path, *arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    """Run git in `folder`. Commands that compare the working tree (status, diff) run filters: avoid them."""
    environment = {key: value for key, value in os.environ.items() if not key.startswith("GIT_") or key in _KEPT}
    environment |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "LC_ALL": "C"}
    command = ["git", "-C", str(folder), *_INERT, *arguments]
    try:
        return subprocess.run(command, input=stdin, capture_output=True, env=environment, timeout=120)
    except FileNotFoundError:
        raise UsageError("git is not on PATH: install it, since Needle lists files with it") from None
    except subprocess.TimeoutExpired:
        raise UsageError(f"git did not finish within two minutes in {folder}") from None


def find_root(folder: Path) -> Path:
    """The working tree that holds `folder`, or the folder itself where git tracks none of it."""
    if not os.path.isdir(folder):
        raise UsageError(f"no such folder: {printable(str(folder)[:300])}")
    folder = folder.resolve()
    root = next((parent for parent in (folder, *folder.parents) if os.path.exists(parent / ".git")), folder)
    if root != folder and git(root, "check-ignore", "-q", str(folder)).returncode == 0:
        return folder
    return root


def git_folder(root: Path) -> Path:
    """Where this working tree's index is."""
    marker = root / ".git"
    if marker.is_file():
        return root / marker.read_text("utf-8", "replace").removeprefix("gitdir:").strip()
    return marker


def common_folder(root: Path) -> Path:
    """The git folder that all worktrees of the repository share."""
    folder = git_folder(root)
    pointer = folder / "commondir"
    return (folder / pointer.read_text("utf-8", "replace").strip()).resolve() if pointer.is_file() else folder
