"""What each test did before and after a patch, and the report that is made of it."""

import re
from collections.abc import Iterator
from itertools import islice

from needle.changes.trial import Key, Results, Seen, Trial, having
from needle.domain.change import MAX_LISTED_TESTS, Coverage, Intent, TestOutcome, TestResult, Verdict, Verification
from needle.domain.model import printable

_EXPLAINED = 5


class Scoresheet:
    def __init__(self, trial: Trial, intent: Intent) -> None:
        self.before: Results = {}
        self.after: Results = {}
        self._trial, self._criteria = trial, intent.acceptance_criteria
        self._request = "\n".join((intent.task, *intent.acceptance_criteria))

    def unexcused(self, results: Results) -> Results:
        """The failures that the base is not known to have."""
        return {key: seen for key, seen in having(results, "failed").items() if self._was(key, seen) != "failed"}

    def is_named(self, seen: Seen) -> bool:
        return _names(self._request, seen)

    def verification(self, verdict: Verdict, reason: str, about: Results) -> Verification:
        """`{}` in the reason stands for the tests that it is about."""
        names = [self._trial.name(seen) for seen in about.values()]
        more = f" (and {len(names) - 1} more)" if len(names) > 1 else ""
        findings = [reason.format(names[0] + more) if names else reason, *self._explain(about)]
        old = {key: seen for key, seen in having(self.after, "failed").items() if key not in about}
        if old := {key: seen for key, seen in old.items() if self._was(key, seen) == "failed"}:
            findings += [f"Failing without the patch too: {len(old)}.", *self._explain(old)]
        if fixed := [self._trial.name(seen) for key, seen in self._fixed()]:
            findings.append(f"Fixed: {', '.join(fixed[:_EXPLAINED])}{', ...' * (len(fixed) > _EXPLAINED)}")
        return Verification(
            status=verdict,
            findings=tuple(map(printable, findings)),
            tests=tuple(self._tests(verdict, about)),
            acceptance_coverage=tuple(map(self._coverage, self._criteria)),
        )

    def _was(self, key: Key, seen: Seen) -> TestOutcome | None:
        """A file that does not load is excused by any on the base that lacks the same thing."""
        if key in self.before:
            return self.before[key].outcome
        if seen.is_fault:
            faults = islice((each for each in self.before.values() if each.is_fault), 20)
            message = self._trial.failure(seen).message
            if any(self._trial.failure(each).message == message for each in faults):
                return "failed"
        return None

    def _fixed(self) -> list[tuple[Key, Seen]]:
        return [(key, seen) for key, seen in having(self.after, "passed").items() if self._was(key, seen) == "failed"]

    def _explain(self, results: Results) -> Iterator[str]:
        for seen in list(having(results, "failed").values())[:_EXPLAINED]:
            failure = self._trial.failure(seen)
            place = f" at {failure.path}:{failure.line}" if failure.path else ""
            yield f"{self._trial.name(seen)}{place}: {' | '.join(failure.message.splitlines()[:3])}"

    def _tests(self, verdict: Verdict, about: Results) -> Iterator[TestResult]:
        """Those that decided the verdict come first, then other failures, then those that ran on both sides."""
        keys = [*about, *having(self.after, "failed"), *dict(self._fixed()), *self.before, *self.after]
        # What did not load or build takes its tests with it.
        faults = {seen.case.home for seen in about.values() if seen.is_fault and verdict is Verdict.REJECTED}
        for key in list(dict.fromkeys(keys))[:MAX_LISTED_TESTS]:
            if seen := self.after.get(key):
                yield self._trial.result(seen, self._was(key, seen), seen.outcome)
            elif seen := self.before.get(key):
                is_lost = not faults.isdisjoint(("", seen.case.home)) and seen.outcome == "passed"
                if is_lost or key in about or verdict is not Verdict.REJECTED:
                    yield self._trial.result(seen, seen.outcome, "failed" if is_lost else None)

    def _coverage(self, criterion: str) -> Coverage:
        named = [seen for seen in self.after.values() if _names(criterion, seen)]
        passed = [self._trial.name(seen) for seen in named if seen.outcome == "passed"]
        if not passed:
            return Coverage(criterion=criterion, status="unaddressed", evidence="It names no test that passes.")
        evidence = f"Passing: {', '.join(passed[:_EXPLAINED])}"
        return Coverage(
            criterion=criterion, status="addressed" if len(passed) == len(named) else "partial", evidence=evidence
        )


def _names(text: str, seen: Seen) -> bool:
    """A title that is an ordinary word counts only between quotes."""
    if not seen.case.titles or (title := seen.case.titles[-1].partition("[")[0]) not in text or not title:
        return False
    is_distinct = re.match(r"test_|[tT]est[A-Z]|\S+ \S+ \S", title)
    pattern = rf"(?<![\w/]){re.escape(title)}(?!\w|\.\w)" if is_distinct else rf"""(::|[`"']){re.escape(title)}(?!\w)"""
    return bool(re.search(pattern, text))
