"""What a patch touches and which tests can see it. This runs in a worker, since it parses."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from needle.changes.dependents import SETUP, dependent_tests
from needle.changes.edited import EditedFile, holds_tests, is_test_material
from needle.domain.change import FileChange
from needle.domain.need import Obligation, Subject
from needle.domain.proof import Words
from needle.runners.layout import Target
from needle.runners.naming import target_of
from needle.source.files import Unreadable
from needle.syntax.facts import Definition, Kind
from needle.syntax.origin import Origin, origin
from needle.workers.process import Task
from needle.workers.syntax.propose import propose
from needle.workers.syntax.queries import CODE

_FOCUSED_SYMBOLS = 5
_MANUAL = re.compile(r"\.(md|markdown|rst|adoc)$|^docs?/|^(readme|licen[cs]e|authors|change(s|log)|news)\b", re.I)


@dataclass
class Reach:
    """`tests` is None where reach is unknown, and `tripwires` where no run can show that the patch was run.

    `old_tests` is the patch without its edits to tests and their set-up, if it makes any. With
    `edits_setup`, those edits can affect tests in other files.
    """

    focused: list[Target] = field(default_factory=list)
    tests: list[str] | None = None
    tripwires: list[FileChange] | None = None
    old_tests: list[FileChange] | None = None
    edits_setup: bool = False
    symbols: list[str] = field(default_factory=list)

    @property
    def unreached(self) -> str:
        return f"No test reaches the change{' to ' * bool(self.symbols)}{', '.join(self.symbols[:5])}."


def study(task: Task, files: Sequence[FileChange], request: str, scripts: Sequence[str]) -> Reach:
    """`request` may name tests. `scripts` are the files that a configured test command names."""
    edits = [EditedFile(task, file, scripts) for file in files if not _is_manual(task, file.path)]
    subjects = [edit for edit in edits if edit.edits_code] or edits
    touched = [each for edit in subjects for each in edit.touched()]
    reach = Reach(symbols=list(dict.fromkeys(each.qualified for each in touched)))
    reach.tests = dependent_tests(task.mirror, [edit.path for edit in edits])
    in_tests = [edit for edit in edits if edit.is_test or edit.test_stretches]
    reach.focused = [Target(edit.path) for edit in in_tests if holds_tests(edit.path) or not edit.is_test]
    reach.focused += _named(task, request)
    found = [target for each in touched[:_FOCUSED_SYMBOLS] if not each.in_test for target in _focused(task, each)]
    reach.focused += found or [target for edit in subjects[:_FOCUSED_SYMBOLS] for target in _beside(task, edit.path)]
    if any(edit.file.before is not None or SETUP.search(edit.path) for edit in in_tests):
        undone = {edit.path: edit.without_test_edits() for edit in in_tests}
        reach.old_tests = [undone.get(file.path, file) for file in files]
        # In Go and Rust, test files share their helpers without importing them.
        reach.edits_setup = any(not holds_tests(path) or path.endswith((".go", ".rs")) for path in undone)
    reach.tripwires = [file for edit in subjects if (file := edit.trapped(calls=True))]
    if not reach.tripwires and not (touched and all(_is_unused(task, each) for each in touched)):
        reach.tripwires = [file for edit in subjects if (file := edit.trapped(calls=False))]
        if not reach.tripwires and any(edit.file.after is not None for edit in subjects):
            reach.tests = reach.tripwires = None
    return reach


def _is_manual(task: Task, path: str) -> bool:
    """Whether it is documentation that no code names."""
    if origin(path) is not Origin.PROSE or not _MANUAL.search(path) or is_test_material(path):
        return False
    return not _mentioning(task, posixpath.basename(path), CODE)


def _is_unused(task: Task, definition: Definition) -> bool:
    if definition.kind is not Kind.VARIABLE or definition.scope:
        return False
    files = _mentioning(task, definition.name, tuple(Origin))
    return files == [definition.path] and task.mirror.read(files[0]).count(definition.name.encode()) == 1


def _mentioning(task: Task, word: str, among: Sequence[Origin]) -> list[str]:
    return task.mirror.search(Words(spellings=(word,)), lambda path: origin(path) in among)


def _focused(task: Task, definition: Definition) -> Iterator[Target]:
    subject = Subject(name=definition.qualified[:1000], path=definition.path)
    for pick in propose(task.view(), subject, Obligation.TESTS).picks:
        if pick.test:
            yield from (target for test, target in _tests_in(task, pick.path) if test.first <= pick.line <= test.last)


def _beside(task: Task, path: str) -> list[Target]:
    """The tests that are named for a file, or are in it or in its package."""
    stem, suffix = posixpath.splitext(posixpath.basename(path))
    if suffix in (".go", ".rs"):
        return [Target(path)]
    named = re.compile(rf"(^|/)(test[_-]?)?{re.escape(stem)}([._-](test|spec))?{re.escape(suffix)}$")
    return [Target(file) for file in sorted(task.mirror.stamps) if named.search(file) and holds_tests(file)][:3]


def _named(task: Task, request: str) -> Iterator[Target]:
    for name in sorted(set(re.findall(r"\b(?:test_|[tT]est[A-Z])\w+", request)))[:100]:
        for path in _mentioning(task, name, CODE):
            yield from (target for test, target in _tests_in(task, path) if test.name == name)


def _tests_in(task: Task, path: str) -> list[tuple[Definition, Target]]:
    try:
        outline = task.view().outline(path)
        tests = (each for each in outline.definitions if each.kind is Kind.TEST)
        return [(test, target) for test in tests if (target := target_of(outline, test))]
    except Unreadable:
        return []
