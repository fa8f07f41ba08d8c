"""How many tests a build's command says have passed, and the verdict that this gives."""

import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from needle.changes.checkout import Checkout
from needle.domain.change import FileChange, TestResult, Verdict, Verification
from needle.domain.goal import Goal, Score
from needle.domain.job import Job
from needle.domain.model import printable
from needle.runners.process import Completed, Limits

LIMITS = Limits(seconds=600, silence=300, kept_bytes=4 << 20)
WORD = r"""[^\s'"=<>();&|]+"""

_N = r"(?<![\d.])(\d{1,9})"
_FRACTION = rf"{_N} ?(?:/|of|out of) ?{_N}(?: \w+){{0,2}} pass|pass(?:ed|ing)?:? +{_N} ?(?:/|of|out of) ?{_N}"
_SUMMARY = rf"{_N}(?: tests?)? (?:%s)\b(?! ?[:=] *\d)|^[#\u2139] %s {_N}$|\b(?:%s) ?[:=] *{_N}"
_PASSED = _SUMMARY % ("passed|passing", "pass", "passed")
_FAILED = _SUMMARY % ("failed|failing|errors?", "fail", "failed|failures")


def judge_by_goal(
    copy: Checkout, goal: Goal, files: Sequence[FileChange], tested: Verification | None, job: Job
) -> Verification:
    """`tested` is what the project's own runner showed. It counts only where a test that passed now fails."""
    if tested and any(test.before == "passed" for test in tested.failures):
        return tested
    runs = []
    for title, state in ("The build's tests on the base", ()), ("The build's tests", files):
        job.report(f"{title}: {goal.test[:200]}")
        copy.reset()
        copy.put(state)
        runs.append(run_goal(copy, goal, job))
    before, after = map(score_of, runs)
    if stopped := runs[0].stopped or runs[1].stopped:
        status, reason = Verdict.INCONCLUSIVE, f"The build's tests did not finish: {stopped}"
    elif after.passed < before.passed:
        status, reason = Verdict.REJECTED, "The patch lowers the build's score"
    elif not goal.is_met(after):
        status, reason = Verdict.INCONCLUSIVE, f"The build is short of its goal of {goal.wanted}"
    elif after == before:
        status, reason = Verdict.INCONCLUSIVE, "The build's goal is reached without the patch too"
    else:
        status, reason = Verdict.VERIFIED, "The build's goal is reached"
    counts = f"{after} with the patch, and {before} without"
    was, now = ("passed" if goal.is_met(score) else "failed" for score in (before, after))
    test = TestResult.parse({"name": goal.test, "argv": goal.argv, "before": was, "after": now, "message": counts})
    return Verification(status=status, findings=(f"{reason}.", printable(f"{goal.test}: {counts}.")), tests=(test,))


def run_goal(copy: Checkout, goal: Goal, job: Job) -> Completed:
    """The user's own command may name a runner or an interpreter outside the repository."""
    words = (Path(os.path.normpath(copy.root / os.path.expanduser(it))) for it in re.findall(WORD, goal.test))
    shown = [path for path in words if os.path.exists(path) and not _is_unfit(path, copy.root)]
    return copy.sandbox.run(goal.argv, job, limits=LIMITS, shown=shown)


def _is_unfit(path: Path, root: Path) -> bool:
    """Whether it is in the repository, or is no runner but a folder as wide as the home, or a device."""
    is_wide = any(folder.is_relative_to(path) for folder in (root, Path.home(), Path(tempfile.gettempdir())))
    return is_wide or path.is_relative_to(root) or path.parts[1:2] in (("dev",), ("proc",))


def score_of(done: Completed) -> Score:
    """A runner that prints no count is one test, which its exit status decides."""
    passed, total = _counts(done.plain) or (int(done.status == 0), 1)
    is_clean = done.status == 0 and not done.stopped and passed == total and passed > 0
    return Score(passed=passed, total=total, is_clean=is_clean)


def _counts(output: str) -> tuple[int, int] | None:
    """The last summary counts, since the program under test may print anything before it."""
    if suites := re.findall(rf"^test result: \w+\. {_N} passed; {_N} failed", output, re.M):
        return sum(int(good) for good, _ in suites), sum(int(good) + int(bad) for good, bad in suites)
    if cases := re.findall(r"^--- (PASS|FAIL): ", output, re.M):
        return cases.count("PASS"), len(cases)
    if runs := re.findall(rf"^Ran {_N} tests? in .*\n+(?:OK|FAILED)(.*)", output, re.M):
        ran, details = int(runs[-1][0]), runs[-1][1]
        skipped, failed = (
            sum(_numbers(rf"(?:\(|, )(?:{kind})={_N}", details)) for kind in ("skipped", "failures|errors")
        )
        return max(ran - skipped - failed, 0), ran - skipped
    lines = output.rstrip().split("\n")
    for index in reversed(range(len(lines))):
        if fraction := _numbers(_FRACTION, line := lines[index]):
            return fraction[-2], fraction[-1]
        if passed := _numbers(_PASSED, line):
            failures = _numbers(_FAILED, line) or _numbers(_FAILED, "\n".join(lines[index + 1 : index + 3]))
            return passed[-1], passed[-1] + sum(failures)
        if re.search(r" in [\d.]+s", line) and (failures := _numbers(_FAILED, line)):
            return 0, sum(failures)
    return None


def _numbers(pattern: str, text: str) -> list[int]:
    return [int(group) for match in re.finditer(pattern, text, re.I | re.M) for group in match.groups() if group]
