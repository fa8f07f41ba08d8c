"""A checkout in which a model writes. The docstrings of the tools are what it is told."""

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from needle.changes.admission import from_contents, from_edits
from needle.changes.checkout import Checkout, checkout
from needle.changes.endings import keep_form
from needle.changes.paths import admit_path, read_content
from needle.changes.stamps import stamp_of
from needle.changes.trust import grant_of
from needle.domain.change import Edit, FileChange, Files, Intent, Refused
from needle.domain.model import UsageError
from needle.runners.process import Completed, Limits
from needle.runners.sandbox import sandbox_fault
from needle.source.files import as_typed
from needle.source.mirror import Mirror
from needle.source.tree import Tree
from needle.workers.model.loop import MAX_RESULT, Halted, Tools
from needle.workers.model.session import Session
from needle.workers.model.shelf import Shelf
from needle.workers.process import Task

COMMAND_SECONDS = 120


@contextlib.contextmanager
def workshop(
    task: Task, session: Session, intent: Intent, is_protected: Callable[[str], bool] = lambda path: False
) -> Iterator["Workshop"]:
    stamps = {path: _stamp(task, path) for path in task.mirror.stamps}
    with checkout(task.mirror.root, task.job) as copy:
        yield Workshop(task, session, intent, is_protected, copy, stamps)


class Workshop:
    """Whatever a command does in the checkout, only what `patch` admits leaves it."""

    def __init__(
        self,
        task: Task,
        session: Session,
        intent: Intent,
        is_protected: Callable[[str], bool],
        copy: Checkout,
        stamps: dict[str, int | None],
    ) -> None:
        self._task, self._session, self._copy, self._stamps = task, session, copy, stamps
        self._allowed, self._is_protected = intent.allowed_paths, is_protected
        self._tree, self._mirror = Tree(copy.folder, resident=False), Mirror(copy.folder)
        # A model's own commands never run without a sandbox, whatever the grant.
        self.can_run = grant_of(copy.root) is not None and sandbox_fault() is None
        named = [each.path for each in intent.allowed_paths]
        self.shelf = Shelf(self._look, " ".join([intent.task, *named]), str(copy.root))
        self._kept: Files = ()
        self.restore(())

    @property
    def tools(self) -> Tools:
        shelf = self.shelf
        return [shelf.read, self.write, self.edit, shelf.glob, shelf.grep, shelf.need, *[self.bash] * self.can_run]

    def write(self, path: str, content: str) -> str:
        """Create a file, or replace one that you have read."""
        old, mode = read_content(self._copy.folder, path := self._writable(path))
        if old is not None:
            self._check_read(path, old)
        new = keep_form(old or b"", as_typed(content.encode()))
        return self._put(
            FileChange(path=path, before=old, after=new, mode_after=0o755 if old is None and new[:2] == b"#!" else mode)
        )

    def edit(self, path: str, old: str, new: str) -> str:
        """Replace the one exact occurrence of `old` in a file that you have read. Leave out the line numbers."""
        if (data := read_content(self._copy.folder, path := self._writable(path)).data) is not None:
            self._check_read(path, data)
        return self._put(*from_edits(self._copy.folder, [Edit(path=path, old=old, new=new)]))

    def bash(self, command: str) -> str:
        """Run a shell command at the repository's root, with no network."""
        return self.run(["bash", "-c", command])

    def run(self, argv: Sequence[str], cwd: str = ".") -> str:
        seconds = round(min(COMMAND_SECONDS, self._session.seconds_left), 1)
        limits = Limits(seconds=seconds, silence=seconds, kept_bytes=MAX_RESULT - 200)
        return outcome_of(self._copy.sandbox.run(argv, self._task.job, cwd=cwd, limits=limits))

    def patch(self) -> tuple[Files, list[str]]:
        """What has changed and may, and a line for each path that is left out."""
        files, refusals = list(self._kept), []
        for path, data in self._copy.differences().items():
            if data is None and not self.shelf.is_open(path):
                continue
            if _stamp(self._task, path) != self._stamps.get(path):
                raise Halted(f"{path} changed in the working tree while the model worked: try again")
            try:
                if data != read_content(self._copy.root, path).data:
                    (file,) = from_contents(self._copy.root, {self._writable(path): data})
                    files.append(file.replace(mode_after=read_content(self._copy.folder, path).mode))
            except UsageError as error:
                refusals.append(f"Left out of the patch: {error}")
        return tuple(sorted(files, key=lambda file: file.path)), refusals[:10]

    def restore(self, files: Files) -> None:
        """Make the checkout the base with these files, less all that is withheld."""
        self._copy.reset()
        self._copy.put(files)
        self._kept = tuple(file for file in files if not self.shelf.is_open(file.path))
        for folder, _, names in os.walk(self._copy.folder):
            prefix = os.path.join(folder, "")[len(str(self._copy.folder)) + 1 :].replace(os.sep, "/")
            for name in names:
                if not self.shelf.is_open(prefix + name):
                    os.unlink(os.path.join(folder, name))

    def _look(self) -> Task:
        self._tree.refresh()
        self._mirror.apply(self._tree.update_from(self._mirror.mark))
        return replace(self._task, mirror=self._mirror)

    def _writable(self, path: str) -> str:
        path = admit_path(self._copy.root, self.shelf.relative(path), self._allowed)
        if not self.shelf.is_open(path):
            raise Refused(f"{path} is withheld")
        if self._is_protected(path):
            raise Refused(f"{path} belongs to the tests or the spec, which cannot be changed")
        return admit_path(self._copy.folder, path, ())

    def _check_read(self, path: str, data: bytes) -> None:
        if path not in self.shelf.seen:
            raise Refused(f"read {path} before you change it")
        if self.shelf.seen[path] != as_typed(data):
            raise Refused(f"{path} has changed since you read it: read it again")

    def _put(self, file: FileChange) -> str:
        self._copy.put([file])
        self.shelf.seen[file.path] = as_typed(file.after or b"")
        return f"Wrote {file.path}."


def outcome_of(done: Completed) -> str:
    return f"{done.output.rstrip()}\n[{done.stopped or f'exit status {done.status}'}]".lstrip("\n")


def _stamp(task: Task, path: str) -> int | None:
    with contextlib.suppress(OSError):
        return stamp_of(os.lstat(task.mirror.root / path))
    return None
