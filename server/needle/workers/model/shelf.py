"""The tools that only read. Their docstrings are what the model is told."""

import contextlib
import posixpath
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Literal

from pathspec import GitIgnoreSpec

from needle.domain.model import UsageError
from needle.domain.need import Need, Route
from needle.proof.render import render
from needle.settings.folders import config_file
from needle.source.files import Unreadable
from needle.workers.model.loop import MAX_RESULT, Tools
from needle.workers.model.privacy import is_withheld
from needle.workers.process import Task
from needle.workers.tasks import prove

MAX_ROWS = 60

_ROUTES = {"locate": Route.LOCATE, "trace": Route.TRACE, "tests": Route.TESTS}


class Shelf:
    """`look` gives the tree as it is now. Only its listed files exist here, so no link or ignored file does."""

    def __init__(self, look: Callable[[], Task], asked: str, root: str) -> None:
        self.seen: dict[str, bytes] = {}
        self._look = look
        self._asked = asked
        self._root = root

    def relative(self, path: str) -> str:
        return posixpath.normpath(path.removeprefix(f"{self._root}/"))

    def is_open(self, path: str) -> bool:
        return not is_withheld(path, self._asked)

    def content(self, path: str) -> bytes:
        if not self.is_open(path):
            raise UsageError(f"{path} is withheld")
        try:
            return self._look().mirror.read(path)
        except Unreadable as error:
            raise UsageError(f"{path}: {error}") from None

    def read(self, path: str, offset: int = 1, limit: int = 300) -> str:
        """Read a file, from the line `offset` on."""
        data = self.seen[self.relative(path)] = self.content(self.relative(path))
        lines, first = data.decode(errors="replace").removesuffix("\n").split("\n"), max(offset, 1)
        rows: list[str] = []
        room = MAX_RESULT - 100
        for number, line in enumerate(lines[first - 1 : first - 1 + max(limit, 1)], first):
            if (room := room - len(row := f"{number}| {line}") - 1) < 0 and rows:
                break
            rows.append(row)
        if (rest := first + len(rows)) <= len(lines):
            rows.append(f"[{len(lines)} lines in all: read on with offset {rest}]")
        return "\n".join(rows)

    def glob(self, pattern: str = "*") -> str:
        """List the files that match, such as src/**/*.py."""
        return _rows(iter(self._paths(self._look(), pattern)))

    def grep(self, pattern: str, path: str = "*") -> str:
        """Search for a regular expression, in the files or the folder that `path` matches."""
        try:
            expression = re.compile(pattern.encode(), re.MULTILINE)
        except re.error:
            expression = re.compile(re.escape(pattern.encode()))
        task = self._look()

        def matches() -> Iterator[str]:
            for name in self._paths(task, path):
                with contextlib.suppress(Unreadable):
                    if expression.search(data := task.mirror.read(name)):
                        lines = ((n, line) for n, line in enumerate(data.split(b"\n"), 1) if expression.search(line))
                        yield from (f"{name}:{n}: {line.decode(errors='replace').strip()[:200]}" for n, line in lines)

        return _rows(matches())

    def need(self, subject: str, route: Literal["locate", "trace", "tests"] = "locate") -> str:
        """Show where a name is implemented, how it flows, or its tests. Cheaper than grep and read."""
        need = Need.parse({"route": _ROUTES[route], "subject": {"name": subject}, "budget": 3000, "preferred": []})
        findings = {
            kind: finding.replace(
                claims=tuple(claim for claim in finding.claims if self.is_open(claim.quote.path)),
                leads=tuple(lead for lead in finding.leads if self.is_open(lead.quote.path)),
            )
            for kind, (finding, _) in zip(need.lookups, prove(self._look(), need.subject, need.lookups), strict=True)
        }
        return render(need, findings, [each.reason for each in findings.values() if each.reason]).context

    def _paths(self, task: Task, pattern: str) -> list[str]:
        pattern = self.relative(pattern)
        try:
            spec = GitIgnoreSpec.from_lines(["*" if pattern in (".", self._root) else pattern])
        except ValueError as error:
            raise UsageError(str(error)) from None
        return sorted(path for path in task.mirror.stamps if spec.match_file(path) and self.is_open(path))


class Skills:
    """The user's Markdown files beside `config.toml`: `skills/NAME.md` or `skills/NAME/SKILL.md`."""

    def __init__(self) -> None:
        folder = config_file().parent / "skills"
        self._files = {file.stem: file for file in folder.glob("*.md")}
        self._files |= {file.parent.name: file for file in folder.glob("*/SKILL.md")}
        self.tools: Tools = [self.load_skill] if self._files else []
        self.listing = f"\nSkills that you can load: {', '.join(sorted(self._files))}." if self._files else ""

    def load_skill(self, name: str) -> str:
        """Read the user's advice on a topic."""
        if name not in self._files:
            raise UsageError(f"there is no such skill.{self.listing}")
        return self._files[name].read_text("utf-8-sig", "replace")


def _rows(rows: Iterator[str]) -> str:
    shown = list(islice(rows, MAX_ROWS))
    more = [] if next(rows, None) is None else ["[there are more: narrow the search]"]
    return "\n".join([*shown, *more]) or "Nothing matches."
