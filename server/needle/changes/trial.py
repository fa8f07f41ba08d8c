"""Test runs on one state of a checkout after another, with each test under a name that is the same in all."""

import dataclasses
import os
import re
import shlex
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from needle.changes.checkout import Checkout
from needle.changes.plan import Plan
from needle.changes.slots import remove
from needle.domain.change import FileChange, TestOutcome, TestResult
from needle.domain.job import Job
from needle.domain.model import UsageError
from needle.runners.commands import Command
from needle.runners.failure import Failure, summarize
from needle.runners.layout import Target
from needle.runners.process import Limits
from needle.runners.reporters import REPORTERS, Run, run_tests, runner_of, warm_up
from needle.runners.results import Case
from needle.source.files import digest

BASE: Sequence[FileChange] = ()
TIME_VARIABLE = "NEEDLE_TEST_SECONDS"
# An overlay refuses to rename a folder. A command that meets this runs again, on the copy itself.
_EXDEV = re.compile(r"EXDEV|[cC]ross-device link")


class Stopped(Exception):
    """A command was ended before it had finished; the message says which and why."""


@dataclass(frozen=True)
class Seen:
    """One case in one run."""

    case: Case
    run: Run

    @property
    def outcome(self) -> TestOutcome:
        return self.case.outcome

    @property
    def is_fault(self) -> bool:
        """Whether it stands for something that did not load, build or finish, and not for a test."""
        return not self.case.titles and self.run.runner in REPORTERS


Key = tuple[str, ...]
Results = dict[Key, Seen]


def having(results: Results, outcome: TestOutcome) -> Results:
    return {key: seen for key, seen in results.items() if seen.outcome == outcome}


class Trial:
    def __init__(self, copy: Checkout, plan: Plan, files: Sequence[FileChange], job: Job) -> None:
        self._copy, self._plan, self._job = copy, plan, job
        self._variables = _import_path(copy, files)
        self._state: Sequence[FileChange] | None = None
        self._base_seconds: dict[Command, float] = {}

    def run(
        self, title: str, state: Sequence[FileChange], commands: Iterable[Command], until: bytes | None = None
    ) -> Results:
        """Run the commands on the base with `state` put over it."""
        results: Results = {}
        for command in commands:
            self._job.report(f"{title}: {shlex.join(command.argv)[:200]}")
            self._enter(state)
            started = time.monotonic()
            run = self._run(command, until)
            if stopped := run.completed.stopped:
                remedy = f" ({TIME_VARIABLE} sets the limit)" if stopped.startswith("time") else ""
                raise Stopped(f"{title} did not finish: {stopped}{remedy}: {shlex.join(command.argv)[:200]}")
            if not state:
                self._base_seconds[command] = time.monotonic() - started
            owner = (run.runner,) if run.runner in REPORTERS else command.argv
            namesakes: Counter[Key] = Counter()  # Those in one run are told apart by order.
            for case in run.cases:
                first = (command.cwd, *owner, case.home, *case.titles)
                key = (*first, f"#{namesakes[first]}") if namesakes[first] else first
                namesakes[first] += 1
                if key not in results or results[key].outcome != "failed":
                    results[key] = Seen(case, run)
        return results

    def warm(self, commands: Iterable[Command]) -> None:
        """Only runs on the base keep what they build, so once a day the base builds what these commands need."""
        for command in commands:
            marker = self._copy.sandbox.caches / f"warm-{digest(repr(command).encode())}"
            is_warm = os.path.lexists(marker) and time.time() - marker.lstat().st_mtime < 24 * 3600
            if not is_warm and command.runner in REPORTERS and REPORTERS[command.runner].dry:
                self._job.report("Building the tests")
                self._enter(BASE)
                warm_up(self._copy.sandbox, command, self._job, self._limits(command))
                remove(marker)
                marker.touch()

    def target(self, seen: Seen) -> Target | None:
        return self._plan.target(seen.run.runner, seen.case, seen.run.command.cwd, self._copy.sandbox.seen_root)

    def name(self, seen: Seen) -> str:
        home = seen.case.home.removeprefix(f"{self._copy.sandbox.seen_root}/")
        if seen.run.runner in ("unittest", "django") and home:
            return ".".join((home, *seen.case.titles))
        return "::".join(filter(None, (home, *seen.case.titles))) or shlex.join(seen.run.command.argv)[:200]

    def failure(self, seen: Seen) -> Failure:
        cwd, root, target = seen.run.command.cwd, self._copy.sandbox.seen_root, self.target(seen)
        detail = seen.case.detail.replace(f"{root}/", "")
        if target and seen.run.runner == "go":
            cwd = os.path.dirname(target.path) or "."
        return summarize(detail, lambda name: self._plan.find(name, cwd, root), target.path if target else None)

    def result(self, seen: Seen, before: TestOutcome | None, after: TestOutcome | None) -> TestResult:
        target = self.target(seen)
        own = self._plan.commands([target], patched=after is not None) if target else []
        command = own[0] if own else seen.run.command
        failure = dataclasses.asdict(self.failure(seen)) if seen.outcome == after == "failed" else {}
        return TestResult(
            name=self.name(seen), argv=command.argv, cwd=command.cwd, before=before, after=after, **failure
        )

    def _run(self, command: Command, until: bytes | None) -> Run:
        sandbox, limits = self._copy.sandbox, self._limits(command)
        run = run_tests(sandbox, command, self._job, limits, self._variables, keep_builds=not self._state, until=until)
        if sandbox.forgets and any(map(_EXDEV.search, (run.completed.output, *(case.detail for case in run.cases)))):
            self._copy.sandbox = dataclasses.replace(sandbox, editable=True)
            return self._run(command, until)
        return run

    def _enter(self, state: Sequence[FileChange]) -> None:
        if state is not self._state:
            if self._state is not None:
                self._copy.reset()
            self._copy.put(state)
            self._state = state

    def _limits(self, command: Command) -> Limits:
        """A command that was quick on the base is not waited for long, unless it has the patch to compile."""
        if given := os.environ.get(TIME_VARIABLE):
            if not re.fullmatch(r"\d{1,6}(\.\d+)?", given):
                raise UsageError(f"{TIME_VARIABLE} must be a number of seconds")
            return Limits(float(given), float(given))
        reporter, took = REPORTERS.get(runner_of(command)), self._base_seconds.get(command)
        if took is None or reporter is None or reporter.compiles:
            return Limits()
        return Limits(silence=min(Limits.silence, round(20 + 10 * took)))


def _import_path(copy: Checkout, files: Sequence[FileChange]) -> dict[str, str]:
    """Put a `src` folder ahead of a copy of its packages that is installed, or that an editable install names."""
    found = (re.match(r"((?:.*/)?src)/\w+/.*\.py$", file.path) for file in files)
    sources = {each[1] for each in found if each and not (copy.root / each[1] / "__init__.py").exists()}
    folders = (str(copy.sandbox.seen_root / source) for source in sorted(sources))
    return {"PYTHONPATH": os.pathsep.join(folders)} if sources else {}
