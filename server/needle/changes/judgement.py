"""The runs that decide a verdict, in the order that finds a bad patch soonest."""

import re
from collections.abc import Sequence

from needle.changes.scoresheet import Scoresheet
from needle.changes.trial import BASE, Key, Results, Stopped, Trial, having
from needle.changes.waves import Waves
from needle.domain.change import FileChange, Intent, Verdict, Verification
from needle.runners.commands import Command
from needle.runners.reporters import REPORTERS
from needle.syntax.tripwires import SIGN

_RERUN_ALONE = 40
_MISSING_TOOL = re.compile(r"No module named '?pytest'?$|No such file or directory$|not found$|not installed")


class _Decided(Exception):
    def __init__(self, verdict: Verdict, reason: str, about: Results | None = None) -> None:
        self.verdict, self.reason, self.about = verdict, reason, about or {}


class Judgement:
    def __init__(self, trial: Trial, waves: Waves, files: Sequence[FileChange], intent: Intent) -> None:
        self._trial, self._waves, self._plan, self._reach, self._files = trial, waves, waves.plan, waves.reach, files
        self._sheet = Scoresheet(trial, intent)

    def decide(self) -> Verification:
        try:
            self._focused_wave()
            self._full_wave()
            self._check_required()
            self._check_old_tests()
            self._check_reach()
        except _Decided as end:
            return self._sheet.verification(end.verdict, end.reason, end.about)
        except Stopped as stop:
            return self._sheet.verification(Verdict.INCONCLUSIVE, f"{stop}", {})
        count = len(having(self._sheet.after, "passed"))
        reason = (
            f"{count} {'test passes' if count == 1 else 'tests pass'} with the patch, and none that passed now fails."
        )
        return self._sheet.verification(Verdict.VERIFIED, reason, {})

    def _focused_wave(self) -> None:
        self._focused_before = self._on_base("The focused tests on the base", self._waves.base_first)
        self._focused = self._trial.run("The focused tests", self._files, self._waves.first)
        self._sheet.after |= self._focused
        failed = self._sheet.unexcused(self._focused)
        if any(seen.is_fault for seen in failed.values()):
            self._on_base("The other tests on the base", self._waves.base_probe)
        self._reject(self._sheet.unexcused(self._focused))
        self._require_working(self._focused)

    def _full_wave(self) -> None:
        """Its failures are rerun alone first, since the whole of it may take many minutes."""
        if self._reach.tests is None:
            self._trial.warm(self._waves.base_second)
        sheet, self._full = self._sheet, self._trial.run("All tests that can reach it", self._files, self._waves.second)
        sheet.after |= self._full
        suspects = list(sheet.unexcused(self._full).values())[:_RERUN_ALONE]
        targets = [target for seen in suspects if (target := self._trial.target(seen))]
        alone = self._on_base("The failing tests on the base", self._plan.commands(targets, patched=False))
        again: Results = {}
        if sheet.unexcused(self._full).keys() & having(alone, "passed").keys():
            again = self._trial.run("The failing tests again", self._files, self._plan.commands(targets, patched=True))
            self._reject({key: seen for key, seen in sheet.unexcused(again).items() if key in alone})
        if sheet.unexcused(self._full):
            self._on_base("All those tests on the base", self._waves.base_second)
        failed, flaky = sheet.unexcused(self._full), having(again, "passed")
        self._reject({key: seen for key, seen in failed.items() if key not in flaky})
        if failed:
            raise _Decided(Verdict.INCONCLUSIVE, "{} failed with the patch, but passed when run again.", failed)
        self._require_working(self._full)

    def _check_required(self) -> None:
        """The tests that the request names, and those that the patch adds, must pass."""
        named = {key: seen for key, seen in self._sheet.after.items() if self._sheet.is_named(seen)}
        if failed := having(named, "failed"):
            raise _Decided(Verdict.REJECTED, "{}, which the request names, still fails.", failed)
        added = {key: seen for key, seen in self._focused.items() if key not in self._focused_before}
        if skipped := having(named | added, "skipped"):
            raise _Decided(Verdict.INCONCLUSIVE, "{} must pass, but was skipped.", skipped)

    def _check_old_tests(self) -> None:
        """The tests as they were must hold on the patched code, and none that passed may have dropped out."""
        witness = self._focused
        if (state := self._reach.old_tests) is not None:
            commands = [*self._waves.base_first, *(self._waves.base_second if self._reach.edits_setup else ())]
            witness = self._trial.run("The tests as they were", state, commands)
            still = having(self._sheet.after, "failed")
            if hidden := {key: seen for key, seen in having(witness, "failed").items() if key not in still}:
                reason = "The patch passes only because it edits, skips or removes tests: as it was, {} fails."
                raise _Decided(Verdict.INCONCLUSIVE, reason, hidden)
        kept = {_without_parameters(key) for key in having(witness, "passed")}
        passed = having(self._focused_before, "passed")
        if lost := {key: seen for key, seen in passed.items() if _without_parameters(key) not in kept}:
            raise _Decided(Verdict.INCONCLUSIVE, "{} passed before, and with the patch it does not run.", lost)

    def _check_reach(self) -> None:
        tripwires = self._reach.tripwires
        if tripwires is None and having(self._sheet.after, "passed"):
            return
        state = list({file.path: file for file in (*self._files, *(tripwires or ()))}.values())
        for command in (*self._waves.first, *self._waves.second) if tripwires else ():
            if self._trips(command, state):
                return
        raise _Decided(Verdict.INCONCLUSIVE, self._reach.unreached)

    def _trips(self, command: Command, state: Sequence[FileChange]) -> bool:
        """Whether a test that passes on the patch is stopped by a tripwire in it."""
        own = {
            key: seen
            for wave in (self._focused, self._full)
            for key, seen in wave.items()
            if seen.run.command == command
        }
        if not (passed := having(own, "passed").keys()):
            return False
        old = having(own, "failed").keys()
        now = self._trial.run("Checking that a test runs the patch", state, [command], None if old else SIGN.encode())
        failed = having(now, "failed").keys() - old
        is_signed = any(
            SIGN in seen.run.completed.output + seen.case.detail for seen in now.values() if seen.case.detail
        )
        return bool(failed & passed or (failed and is_signed and passed - having(now, "passed").keys()))

    def _on_base(self, title: str, commands: Sequence[Command]) -> Results:
        results = self._trial.run(title, BASE, commands)
        self._sheet.before |= results
        return results

    def _reject(self, failed: Results) -> None:
        has_worked = bool(having(self._sheet.before, "passed"))
        for key, seen in failed.items():
            if not has_worked and not seen.case.home and _MISSING_TOOL.search(self._trial.failure(seen).message):
                raise _Decided(Verdict.INCONCLUSIVE, "The tests cannot run here: a tool is missing.", {key: seen})
        if failed:
            raise _Decided(Verdict.REJECTED, "{} fails with the patch.", failed)

    def _require_working(self, results: Results) -> None:
        """A command that breaks off or passes no test, on the base too, shows nothing about the patch."""
        working = {id(seen.run) for seen in having(results, "passed").values() if seen.run.is_whole}
        failed = having(results, "failed").items()
        if broken := {key: seen for key, seen in failed if not seen.case.titles and id(seen.run) not in working}:
            is_counted = next(iter(broken.values())).run.runner in REPORTERS
            what = "The tests cannot run here" if is_counted else "The test command fails"
            raise _Decided(Verdict.INCONCLUSIVE, f"{what}, with or without the patch.", broken)


def _without_parameters(key: Key) -> Key:
    """A parametrized test may take its name from the code that changed."""
    return (*key[:-1], key[-1].partition("[")[0])
