"""Where a project keeps its manifests and environments, and the values that runners speak in."""

import functools
import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from needle.runners.manifest import Manifest, read_manifest


class Project(Protocol):
    """Read-only access by relative path. `exists` also sees what git ignores; in `paths`, `*` matches `/`."""

    def text(self, path: str) -> str | None: ...
    def has(self, path: str) -> bool: ...
    def paths(self, pattern: str) -> Sequence[str]: ...
    def exists(self, path: str) -> bool: ...


@dataclass(frozen=True)
class Target:
    """One test, or without a `name` all in a file. `scope` is its classes, modules or groups, outermost first.

    A `generated` test gets part of its name at run time, from a table or a macro. With `is_group`,
    the name is that of a `describe`.
    """

    path: str
    scope: tuple[str, ...] = ()
    name: str | None = None
    generated: bool = False
    is_group: bool = False


@dataclass(frozen=True)
class Launch:
    """One target in its runner's terms: `program` takes the `place` and the `test`, and `suite` runs everything."""

    runner: str
    cwd: str
    program: tuple[str, ...]
    suite: tuple[str, ...]
    place: str | None = None
    test: str | None = None
    suite_cwd: str | None = None


class Layout:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._manifests: dict[str, Manifest] = {}

    def manifest(self, path: str) -> Manifest:
        if path not in self._manifests:
            text = self.project.text(path)
            self._manifests[path] = Manifest() if text is None else read_manifest(path, text)
        return self._manifests[path]

    def above(self, path: str, *names: str) -> Iterator[str]:
        """The files with these names in the folders around a path, nearest first."""
        return filter(self.project.has, _around(path.rpartition("/")[0], names))

    def installed(self, path: str, cwd: str, *names: str) -> str | None:
        """The nearest such program, which git may ignore, as it is called from `cwd`."""
        found = next(filter(self.project.exists, _around(path.rpartition("/")[0], names)), None)
        return found and relative(found, cwd)


def folder(path: str) -> str:
    return posixpath.dirname(path) or "."


def inside(parent: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(parent, name))


@functools.lru_cache(maxsize=4096)
def relative(path: str, cwd: str) -> str:
    """A path as an argument, which no program can take for an option."""
    path = posixpath.relpath(f"/{path}", f"/{cwd}")
    return f"./{path}" if path.startswith(("-", "@")) else path


@functools.lru_cache(maxsize=4096)
def _around(parent: str, names: tuple[str, ...]) -> tuple[str, ...]:
    """These names in a folder and in each above it. The root is the empty string."""
    folders = [parent]
    while folders[-1]:
        folders.append(folders[-1].rpartition("/")[0])
    return tuple(posixpath.join(each, name) for each in folders for name in names)
