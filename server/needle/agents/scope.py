"""The repositories that an agent may ask about. Hosts run read-only tools unasked, so this is not left to the model."""

import os
from pathlib import Path

from needle.domain.model import UsageError, printable
from needle.engine.engine import Engine
from needle.engine.repository import Repository
from needle.source.git import common_folder, find_root


def is_home(root: Path) -> bool:
    """A host with no project open works in the home folder, or above it, which is not one to search."""
    return Path.home().resolve().is_relative_to(root) and not (root / ".git").exists()


class Scope:
    """The repository that holds `folder`, its worktrees and what is inside it; where there is none, any worktree."""

    def __init__(self, engine: Engine, folder: Path) -> None:
        self.folder = Path(os.path.realpath(folder))
        self._engine = engine
        self._main: Repository | None = None

    def open(self, root: object = None) -> Repository:
        if root in (None, ""):
            self._main = self._main or self._open_main()
            return self._main
        if not isinstance(root, str):
            raise UsageError("root: give the path of a git worktree")
        served, other = self._served(), find_root(self.folder / root)
        if served is None:
            if not (other / ".git").exists():
                raise UsageError("root: give the absolute path of a git worktree")
        elif not other.is_relative_to(served) and common_folder(other) != common_folder(served):
            raise UsageError(f"root: give a worktree of {printable(str(served))}, or a folder in it")
        return self._engine.open(other)

    def _open_main(self) -> Repository:
        if (served := self._served()) is None:
            where = printable(str(self.folder))
            raise UsageError(f"root: Needle was started in {where}; give the absolute path of the repository")
        return self._engine.open(served)

    def _served(self) -> Path | None:
        return root if self.folder.is_dir() and not is_home(root := find_root(self.folder)) else None
