"""How each runner is made to report on every test, and one run of a command read in that way."""

import dataclasses
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from needle.domain.job import Job
from needle.runners import results
from needle.runners.commands import CUSTOM, Command
from needle.runners.process import Completed, Limits
from needle.runners.results import Case
from needle.runners.sandbox import REPORTS, Builds, Sandbox
from needle.source.files import Unreadable, read_disk

_REPORT = f"{REPORTS}/report"


@dataclass(frozen=True)
class Reporter:
    """`options` go after the argument `after`, or last. A report without a match for `end` was cut short.

    `bail` stops at the first failure, and `dry` builds or imports the tests without running them.
    """

    read: Callable[[str], Iterator[Case]]
    options: tuple[str, ...]
    end: str
    after: str | None = None
    compiles: bool = False
    bail: tuple[str, ...] = ()
    dry: tuple[str, ...] = ()


_JEST = (f"--outputFile={_REPORT}", "--passWithNoTests", "--bail=0")
_RAN = r"(?m)^Ran \d+ tests? in "
_NO_TEST = ("-k", "no-test-has-this-name")
_PYTEST = ("-ojunit_family=xunit1", "--tb=short", "--show-capture=no", "--maxfail=0", "--continue-on-collection-errors")
REPORTERS = {
    "pytest": Reporter(
        results.junit,
        (f"--junitxml={_REPORT}", *_PYTEST),
        "</testsuites>",
        bail=("--maxfail=1",),
        dry=("--collect-only", "-q"),
    ),
    "unittest": Reporter(results.unittest, ("-v",), _RAN, dry=_NO_TEST),
    "django": Reporter(results.unittest, ("-v", "2"), _RAN, dry=_NO_TEST),
    "cargo": Reporter(
        results.cargo, ("--no-fail-fast",), "test result: ", after="test", compiles=True, dry=("--no-run",)
    ),
    "go": Reporter(results.go, ("-json", "-count=1"), "", after="test", compiles=True, dry=("-run", "^$")),
    "jest": Reporter(results.jest, ("--json", *_JEST), "testResults"),
    "vitest": Reporter(results.jest, ("--reporter=dot", "--reporter=json", *_JEST), "testResults"),
    "mocha": Reporter(results.mocha, ("--reporter", "json-stream", "--no-bail"), r'\["end",'),
    "node:test": Reporter(results.tap, ("--test-reporter=tap",), "(?m)^# duration_ms ", after="--test"),
}

# A configured command that only starts a known runner is read like that runner.
_KNOWN = re.compile(
    r"(?:env (?:\S+=\S* )+)?(?:\S*/)?"
    r"(?:python[\d.]* -m (?:\S+ run -m )?(pytest|unittest)|(pytest)|(cargo|go) test(?!.* (?:-q|--quiet)\b))(?: |$)"
)


@dataclass(frozen=True)
class Run:
    """A failure that no test accounts for is a case of its own, with neither home nor titles."""

    command: Command
    runner: str
    cases: tuple[Case, ...]
    completed: Completed
    is_whole: bool = True


def runner_of(command: Command) -> str:
    known = _KNOWN.match(" ".join(command.argv)) if command.runner == CUSTOM else None
    return next(filter(None, known.groups())) if known else command.runner


def warm_up(sandbox: Sandbox, command: Command, job: Job, limits: Limits) -> None:
    """Fill the build caches from the unpatched tree."""
    reporter = REPORTERS[command.runner]
    sandbox.run([*command.argv, *reporter.dry], job, cwd=command.cwd, limits=limits, builds="kept")


def run_tests(
    sandbox: Sandbox,
    command: Command,
    job: Job,
    limits: Limits,
    variables: Mapping[str, str],
    *,
    keep_builds: bool = False,
    until: bytes | None = None,
) -> Run:
    """With `until`, the run ends at its first failure or once it has printed those bytes."""
    runner, argv = runner_of(command), list(command.argv)
    if reporter := REPORTERS.get(runner):
        options = [option for option in reporter.options if option != "--no-fail-fast" or option not in argv]
        if runner == "django" and not argv[-1].endswith(("test", ".py")):
            options.append("--parallel=1")  # A few tests are done before its workers would have started.
        at = argv.index(reporter.after) + 1 if reporter.after in argv else len(argv)
        argv[at:at] = [*options, *(reporter.bail if until else ())]
    report = sandbox.reports / posixpath.basename(_REPORT)
    sandbox.clear_reports()
    builds: Builds = "kept" if keep_builds else "in memory" if reporter and not reporter.compiles else "on disk"
    completed = sandbox.run(argv, job, cwd=command.cwd, limits=limits, variables=variables, builds=builds, until=until)
    output = completed.plain
    if reporter is None:
        whole = Case("", (), "failed" if completed.status else "passed", output)
        return Run(command, runner, () if completed.stopped else (whole,), completed)
    has_file = _REPORT in "".join(reporter.options)
    if completed.is_abridged and not has_file:
        completed = dataclasses.replace(completed, stopped=completed.stopped or "it printed too much to be read")
    try:
        text = read_disk(str(report)).decode(errors="replace") if has_file else output
    except Unreadable:
        text = ""
    cases = list(reporter.read(text))
    found_none = runner == "pytest" and completed.status == 5
    is_unexplained = completed.status and not found_none and all(case.outcome != "failed" for case in cases)
    is_whole = bool(re.search(reporter.end, text)) and not (runner == "pytest" and completed.status in (2, 3))
    if not completed.stopped and (is_unexplained or not is_whole):
        cases.append(Case("", (), "failed", output or "it ended without a report"))
    return Run(command, runner, tuple(cases), completed, is_whole)
