"""What a patch touches and which tests can see it. This runs in a worker, since it parses."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from needle.changes.dependents import SETUP, dependent_tests
from needle.changes.stretches import Stretch, stretches, undone
from needle.domain.change import FileChange
from needle.domain.need import Obligation, Subject
from needle.domain.proof import Words
from needle.runners.commands import FAMILIES
from needle.runners.layout import Target
from needle.runners.naming import target_of
from needle.source.files import Unreadable, as_typed, digest
from needle.syntax.facts import Definition, Kind
from needle.syntax.languages import language_of
from needle.syntax.origin import Origin, origin
from needle.syntax.tripwires import trap_calls, trap_loading
from needle.workers.process import Task
from needle.workers.syntax.propose import propose

_FOCUSED_SYMBOLS = 5
_CODE = (Origin.SOURCE, Origin.TEST, Origin.SIDE)
_MANUAL = re.compile(r"\.(md|markdown|rst|adoc)$|^docs?/|^(readme|licen[cs]e|authors|change(s|log)|news)\b", re.I)
_EXAMPLE = re.compile(rb"\s*(//[/!].*assert|>>> )")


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


class _Edit:
    """One changed file, with its edits to tests told from the rest."""

    def __init__(self, task: Task, file: FileChange, scripts: Sequence[str]) -> None:
        self.file, self.path, self._task = file, file.path, task
        self.language = language_of(file.path, file.after or b"")
        self.is_test = _is_test_material(file.path) or file.path in scripts
        before, self.after = (as_typed(side or b"") if self.language else b"" for side in (file.before, file.after))
        self._old, self._new = before.splitlines(keepends=True), self.after.splitlines(keepends=True)
        try:
            self._was, self.definitions = self._definitions(before), self._definitions(self.after)
        except Unreadable:
            self.language, self._was, self.definitions = None, (), ()
        self._stretches = stretches(self._old, self._new) if self.language else []
        self.test_stretches = [stretch for stretch in self._stretches if self.is_test or self._edits_test(stretch)]

    @property
    def edits_code(self) -> bool:
        return not self.is_test and (not self._stretches or self._stretches != self.test_stretches)

    def without_test_edits(self) -> FileChange:
        if self.is_test:
            return self.file.reversed()
        if self.test_stretches and self.file.after is not None:
            return self.file.replace(after=undone(self._old, self._new, self.test_stretches))
        return self.file

    def rows(self) -> list[int]:
        """The rows of the new side that hold its edits to code, or failing those its edits to tests."""
        rows, in_tests = set(), set(self.test_stretches)
        for stretch in [stretch for stretch in self._stretches if stretch not in in_tests] or self._stretches:
            rows |= {row for row in stretch.new if self._new[row].strip()}
            if not stretch.new and self._old[stretch.old.start][:1] in b" \t":
                rows.add(stretch.new.start - 1)
        return sorted(rows)

    def touched(self) -> list[Definition]:
        """The innermost named things that hold the edits."""
        named = [each for each in self.definitions if not each.is_local and each.kind is not Kind.FIELD]
        by_row = {row: each for each in named for row in range(each.first - 1, each.last)}
        return list(dict.fromkeys(by_row[row] for row in self.rows() if row in by_row))

    def trapped(self, *, calls: bool) -> FileChange | None:
        if not self.language or self.file.after is None:
            return None
        with self._task.outlines.guard(self.path):
            data = (
                trap_calls(self.language, self.after, self.rows()) if calls else trap_loading(self.language, self.after)
            )
        return self.file.replace(after=data) if data else None

    def _definitions(self, data: bytes) -> tuple[Definition, ...]:
        return self._task.outlines.get(self.path, digest(data), data).definitions if data else ()

    def _edits_test(self, stretch: Stretch) -> bool:
        if any(_EXAMPLE.match(self._old[row]) for row in stretch.old):
            return all(self._old[row].lstrip().startswith((b"//", b">>>")) for row in stretch.old)
        for lines, rows, definitions in (
            (self._old, stretch.old, self._was),
            (self._new, stretch.new, self.definitions),
        ):
            spans = [range(each.first - 1, each.last) for each in definitions if each.in_test]
            if any(lines[row].strip() and not any(row in span for span in spans) for row in rows):
                return False
        return any(
            line.strip()
            for line in (
                *self._old[stretch.old.start : stretch.old.stop],
                *self._new[stretch.new.start : stretch.new.stop],
            )
        )


def study(task: Task, files: Sequence[FileChange], request: str, scripts: Sequence[str]) -> Reach:
    """`request` may name tests. `scripts` are the files that a configured test command names."""
    edits = [_Edit(task, file, scripts) for file in files if not _is_manual(task, file.path)]
    subjects = [edit for edit in edits if edit.edits_code] or edits
    touched = [each for edit in subjects for each in edit.touched()]
    reach = Reach(symbols=[each.qualified for each in touched])
    reach.tests = dependent_tests(task.mirror, [edit.path for edit in edits])
    reach.focused = [
        Target(edit.path) for edit in edits if holds_tests(edit.path) or (edit.test_stretches and not edit.is_test)
    ]
    reach.focused += _named(task, request)
    found = [target for each in touched[:_FOCUSED_SYMBOLS] if not each.in_test for target in _focused(task, each)]
    reach.focused += found or [target for edit in subjects[:_FOCUSED_SYMBOLS] for target in _beside(task, edit.path)]
    if any(
        edit.test_stretches or edit.is_test for edit in edits if edit.file.before is not None or SETUP.search(edit.path)
    ):
        by_path = {edit.path: edit.without_test_edits() for edit in edits}
        reach.old_tests = [by_path.get(file.path, file) for file in files]
        reach.edits_setup = any(
            (edit.is_test or edit.test_stretches) and (not holds_tests(edit.path) or edit.path.endswith((".go", ".rs")))
            for edit in edits
        )
    reach.tripwires = [file for edit in subjects if (file := edit.trapped(calls=True))]
    if not reach.tripwires and not (touched and all(_is_unused(task, each) for each in touched)):
        reach.tripwires = [file for edit in subjects if (file := edit.trapped(calls=False))]
        if not reach.tripwires and any(edit.file.after is not None for edit in subjects):
            reach.tests = reach.tripwires = None
    return reach


def holds_tests(path: str) -> bool:
    """Whether a runner can be given this file, as it cannot a helper or a fixture."""
    is_named = any(re.search(family.files, path) and re.search(family.tests, path) for family in FAMILIES)
    is_helper = re.search(r"(^|/)_*(fixtures?|support|helpers?|utils?|mocks?|testdata)_*[/.]", path)
    return is_named and not is_helper and origin(path) is Origin.TEST


def _is_test_material(path: str) -> bool:
    in_tests = origin(posixpath.join(posixpath.dirname(path), "any.js")) is Origin.TEST and not language_of(path)
    return in_tests or origin(path) is Origin.TEST or bool(SETUP.search(path)) or path.endswith(".snap")


def _is_manual(task: Task, path: str) -> bool:
    """Whether it is documentation that no code names."""
    if origin(path) is not Origin.PROSE or not _MANUAL.search(path) or _is_test_material(path):
        return False
    return not _mentioning(task, posixpath.basename(path), _CODE)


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
        for path in _mentioning(task, name, _CODE):
            yield from (target for test, target in _tests_in(task, path) if test.name == name)


def _tests_in(task: Task, path: str) -> list[tuple[Definition, Target]]:
    try:
        outline = task.view().outline(path)
        tests = (each for each in outline.definitions if each.kind is Kind.TEST)
        return [(test, target) for test in tests if (target := target_of(outline, test))]
    except Unreadable:
        return []
