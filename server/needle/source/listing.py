"""Which files belong to a working tree, by git's rules whether or not it is a repository."""

import os
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from needle.domain.model import UsageError
from needle.source.git import common_folder, git, git_folder

MAX_FILES = 1_000_000

# Left out unless git tracks them.
DEPENDENCY_FOLDERS = frozenset(
    {"node_modules", ".venv", "venv", "site-packages", "__pycache__", ".tox", ".nox", ".hg", ".svn"}
)


class Listing:
    """The tracked and the untracked, unignored paths of a tree, its submodules and its nested clones."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.repositories = [""]
        self.left_out: list[str] = []
        self.paths = self._list("")
        if len(self.paths) > MAX_FILES:
            raise UsageError(f"{root} has more than {MAX_FILES:,} files, which is the most that Needle lists")

    def unignored(self, paths: Iterable[str]) -> set[str]:
        """Those of the untracked files and folders that git would not ignore."""
        by_repository, left_out = defaultdict(set), tuple(self.left_out)
        for path in paths:
            parts = path.split("/")
            if DEPENDENCY_FOLDERS.isdisjoint(parts) and ".git" not in parts and not path.startswith(left_out):
                prefix = max((prefix for prefix in self.repositories if path.startswith(prefix)), key=len)
                by_repository[prefix].add("./" + path.removeprefix(prefix))
        kept = set()
        for prefix, names in by_repository.items():
            ignored = self._git(prefix, "check-ignore", "--no-index", "--stdin", "-z", stdin="\0".join(names))
            kept |= {prefix + name[2:] for name in names.difference(ignored)}
        return kept

    def _list(self, prefix: str) -> set[str]:
        excludes = [f"--exclude={name}" for name in DEPENDENCY_FOLDERS]
        paths, nested = set(), []
        for entry in self._git(prefix, "ls-files", "-z", "-co", "--stage", "-t", "--exclude-standard", *excludes):
            path = entry[2:] if entry[0] == "?" else entry[entry.index("\t") + 1 :]
            if path.endswith("/") or (entry[0] != "?" and entry.startswith("160000", 2)):
                nested.append(path.rstrip("/") + "/")
            else:
                paths.add(path)
        own = frozenset(paths) if nested else paths
        for folder in nested:
            inner = self._list(prefix + folder) if self._is_own_repository(self.root / prefix / folder) else None
            # One that shares most of its paths with the outer tree is a second clone of it.
            if inner is None or len(inner & own) * 2 > max(len(inner), len(own)):
                self.left_out.append(prefix + folder)
            else:
                self.repositories.append(prefix + folder)
                paths.update(folder + path for path in inner)
        return paths

    @staticmethod
    def _is_own_repository(folder: Path) -> bool:
        """False for a submodule that is not checked out, and for a linked worktree."""
        return (folder / ".git").exists() and not folder.is_symlink() and common_folder(folder) == git_folder(folder)

    def _git(self, prefix: str, *arguments: str, stdin: str = "") -> list[str]:
        folder = self.root / prefix
        data = os.fsencode(stdin)
        done = git(folder, f"--work-tree={folder}", *arguments, stdin=data) if (folder / ".git").exists() else None
        if done is None or done.returncode > 1:
            # An empty repository elsewhere lends its ignore rules to a folder that git cannot open.
            with tempfile.TemporaryDirectory() as scratch:
                for name in ("objects", "refs"):
                    Path(scratch, name).mkdir()
                Path(scratch, "HEAD").write_text("ref: refs/heads/main\n")
                done = git(folder, f"--git-dir={scratch}", f"--work-tree={folder}", *arguments, stdin=data)
        if done.returncode > 1:
            raise UsageError(f"cannot list {folder}: {done.stderr.decode(errors='replace').strip().splitlines()[0]}")
        return done.stdout.decode(errors="replace").split("\0")[:-1]


def rule_files(root: Path, repositories: Iterable[str]) -> list[str]:
    """The files outside the tree that decide what is listed in the repositories at these prefixes."""
    files = []
    for prefix in repositories:
        folder = root / prefix
        files += [git_folder(folder) / "index", common_folder(folder) / "info/exclude"]
        if not prefix:
            config = Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"))
            named = os.fsdecode(git(root, "config", "--path", "core.excludesFile").stdout).strip()
            files.append(root / named if named else config / "git/ignore")
    return list(map(str, files))


def folders_of(paths: Iterable[str]) -> set[str]:
    """Every folder above the paths; the root is the empty string."""
    folders = {""}
    for folder in {path.rpartition("/")[0] for path in paths}:
        while folder not in folders:
            folders.add(folder)
            folder = folder.rpartition("/")[0]
    return folders
