"""One changed file, with its edits to tests told from the rest."""

import posixpath
import re
from collections.abc import Sequence

from needle.changes.dependents import SETUP
from needle.changes.stretches import Stretch, stretches, undone
from needle.domain.change import FileChange
from needle.runners.commands import family_of
from needle.source.files import Unreadable, as_typed, digest
from needle.syntax.facts import Definition, Kind
from needle.syntax.languages import language_of
from needle.syntax.origin import Origin, origin
from needle.syntax.tripwires import trap_calls, trap_loading
from needle.workers.process import Task

_EXAMPLE = re.compile(rb"\s*(//[/!].*assert|>>> )")


class EditedFile:
    def __init__(self, task: Task, file: FileChange, scripts: Sequence[str]) -> None:
        self.file, self.path, self._task = file, file.path, task
        self.language = language_of(file.path, file.after or b"")
        self.is_test = is_test_material(file.path) or file.path in scripts
        before, self.after = (as_typed(side or b"") if self.language else b"" for side in (file.before, file.after))
        self._old, self._new = before.splitlines(keepends=True), self.after.splitlines(keepends=True)
        try:
            was, self.definitions = self._definitions(before), self._definitions(self.after)
        except Unreadable:
            self.language, was, self.definitions = None, (), ()
        self._old_tests, self._new_tests = _rows_in_tests(was), _rows_in_tests(self.definitions)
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
        sides = (self._old, stretch.old, self._old_tests), (self._new, stretch.new, self._new_tests)
        around = [row in tests for lines, rows, tests in sides for row in rows if lines[row].strip()]
        return bool(around) and all(around)


def holds_tests(path: str) -> bool:
    """Whether a runner can be given this file, as it cannot a helper or a fixture."""
    is_named = (family := family_of(path)) is not None and family.holds_tests(path)
    is_helper = re.search(r"(^|/)_*(fixtures?|support|mocks?|testdata)_*/|(^|/)(helpers?|utils?|setup)\.\w+$", path)
    return is_named and not is_helper and origin(path) is Origin.TEST


def is_test_material(path: str) -> bool:
    in_tests = origin(posixpath.join(posixpath.dirname(path), "any.js")) is Origin.TEST and not language_of(path)
    return in_tests or origin(path) is Origin.TEST or bool(SETUP.search(path)) or path.endswith(".snap")


def _rows_in_tests(definitions: Sequence[Definition]) -> set[int]:
    return {row for each in definitions if each.in_test for row in range(each.first - 1, each.last)}
