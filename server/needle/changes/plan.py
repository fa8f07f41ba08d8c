"""The commands that test a patch. The base's manifests choose them, so a patch cannot pick its own judge."""

import contextlib
import fnmatch
import functools
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from needle.changes.edited import holds_tests
from needle.changes.reach import Reach
from needle.domain.change import FileChange
from needle.runners.commands import Command, commands, family_of, suite
from needle.runners.layout import Layout, Target, inside
from needle.runners.results import Case
from needle.settings.project import PROJECT_FILE
from needle.source.files import Unreadable, as_typed, read_disk
from needle.syntax.origin import Origin, origin


class Plan:
    """A project made of the base and the files that the patch creates."""

    def __init__(self, root: Path, listed: Collection[str], files: Sequence[FileChange]) -> None:
        self._root = root
        self._files = {file.path: file for file in files}
        self._paths = {*listed, *self._files}
        if PROJECT_FILE in self._files and self._files[PROJECT_FILE].before is None:
            self._paths.remove(PROJECT_FILE)
        self._layout = Layout(self)
        self._matches: dict[str, list[str]] = {}
        self._probes: dict[str, bool] = {}
        self._texts: dict[str, str] = {}

    def text(self, path: str) -> str | None:
        if path not in self._texts and self.has(path):
            with contextlib.suppress(Unreadable):
                file = self._files.get(path)
                data = (file.before or file.after or b"") if file else read_disk(str(self._root / path))
                self._texts[path] = as_typed(data).decode(errors="replace")
        return self._texts.get(path)

    def has(self, path: str) -> bool:
        return path in self._paths

    def paths(self, pattern: str) -> list[str]:
        if pattern not in self._matches:
            self._matches[pattern] = sorted(filter(re.compile(fnmatch.translate(pattern)).match, self._paths))
        return self._matches[pattern]

    def exists(self, path: str) -> bool:
        if path not in self._probes:
            self._probes[path] = os.path.exists(f"{self._root}/{path}")
        return self._probes[path]

    def scripts(self) -> list[str]:
        """The changed files that the configured test command runs."""
        words = {posixpath.normpath(word) for word in " ".join(self._layout.manifest(PROJECT_FILE).options).split()}
        return [path for path in self._files if path in words or (path == "Makefile" and "make" in words)]

    def commands(self, targets: Collection[Target], *, patched: bool) -> list[Command]:
        """Less the targets that this side does not have."""
        whole = {target.path for target in targets if target.name is None}
        wanted = [target for target in dict.fromkeys(targets) if target.name is None or target.path not in whole]
        return commands(self._layout, [target for target in wanted if self._is_there(target.path, patched)])

    def second_wave(self, reach: Reach, *, patched: bool) -> list[Command]:
        """A helper among the dependents may hold tests after all, or be loaded by the runner's configuration."""
        if reach.tests is None or not all(map(holds_tests, reach.tests)) or self._layout.manifest(PROJECT_FILE).options:
            return [] if reach.tests == [] and not reach.tripwires else self.suite
        done = {target.path for target in reach.focused if target.name is None}
        rest = [Target(path) for path in reach.tests if path not in done]
        return self.commands(rest, patched=patched)

    def find(self, name: str, cwd: str, seen_root: Path) -> str | None:
        """The file that a runner means by a path, which may be relative to a folder that it does not name."""
        name = name.removeprefix(f"{seen_root}/")
        if exact := next(filter(self.has, (inside(cwd, name), name)), None):
            return exact
        ends = [path for path in self._by_name.get(posixpath.basename(name), ()) if path.endswith(f"/{name}")]
        return min(ends, key=lambda path: (not path.startswith(cwd), len(path), path), default=None)

    def target(self, runner: str, case: Case, cwd: str, seen_root: Path) -> Target | None:
        """What runs a case again, where that can be told."""
        names = [case.home]
        if runner in ("unittest", "django"):
            names = [case.home.replace(".", "/") + end for end in (".py", "/__init__.py")]
        elif runner == "go":
            module = re.search(r"^module\s+\"?([^\s\"]+)", self.text(inside(cwd, "go.mod")) or "", re.MULTILINE)
            package = inside(cwd, "." + case.home.removeprefix(module[1] if module else ""))
            tests = [path for path in self.paths("*_test.go") if (posixpath.dirname(path) or ".") == package]
            names = [
                path for path in tests if case.titles and f"func {case.titles[0]}(" in (self.text(path) or "")
            ] or tests
        elif runner == "cargo":  # In a workspace, the report does not say which crate the file is in.
            names = [case.home.partition(" (")[0]] if len(self.paths("*Cargo.toml")) == 1 else []
        if not (path := next(filter(None, (self.find(name, cwd, seen_root) for name in names if name)), None)):
            return None
        titles = case.titles[:1] if runner == "go" else case.titles
        return Target(path, titles[:-1], titles[-1] if titles else None)

    def _is_there(self, path: str, patched: bool) -> bool:
        file = self._files.get(path)
        return file is None or (file.after if patched else file.before) is not None

    @functools.cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self._paths:
            found[path.rpartition("/")[2]].append(path)
        return found

    @functools.cached_property
    def suite(self) -> list[Command]:
        """In a repository of several languages, the suites of those that the patch is written in."""
        every, runners = suite(self._layout), set[str]()
        for path in self._files:
            family = family_of(path)
            own = {command.runner for command in every if family and command.runner in family.runners}
            if not own and origin(path) is not Origin.PROSE:
                return every
            runners |= own
        return [command for command in every if command.runner in runners] or every
