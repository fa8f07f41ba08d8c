"""What models add to the life of a change: the patch, the verifier's judgement, and the one repair."""

from collections.abc import Callable

from needle.changes.preview import preview_of
from needle.domain.change import Change, Files, Intent, Refused, Verdict, Verification
from needle.domain.job import Job, WorkerFailed
from needle.domain.model import printable
from needle.engine.ladder import Ladder
from needle.settings.folders import config_file
from needle.settings.user import Duty, read_user
from needle.workers.model.privacy import is_withheld

Test = Callable[[Change], Change]

_WRITE, _JUDGE = "needle.changes.authoring:write", "needle.changes.authoring:judge"


class Author:
    def __init__(self, ladder: Ladder, claim_repair: Callable[[str], bool]) -> None:
        self._claim_repair = claim_repair
        self._ladder = ladder

    def write(self, intent: Intent, job: Job) -> Files:
        """A patch that every model failed to get past its tests is still handed back, for verification to judge."""
        if not read_user().ladder(Duty.IMPLEMENTER):
            remedy = f"give a diff, edits or fromBuffers, or add one to {config_file()}"
            raise Refused(f"no model is configured to write the patch: {remedy}")
        climb = self._ladder.climb(Duty.IMPLEMENTER, "patch", intent.task, (_WRITE, intent), job)
        if not climb.result:
            raise WorkerFailed(f"no model wrote a patch: {climb.reason}")
        return tuple(climb.result)

    def judge(self, change: Change, test: Test, job: Job) -> Change:
        """A model's patch is repaired at once. A person's is first called repairable: verifying again asks for it.

        A build's is not repaired, since only the build keeps a model from its tests.
        """
        is_asked = change.written_by_model or change.summary().status is Verdict.REPAIRABLE
        change, failed = self._verified(change, test, job)
        is_spent = change.repair_attempted or change.goal is not None
        if failed.status is not Verdict.REJECTED or is_spent or Duty.IMPLEMENTER not in self._ladder.duties():
            return change
        if not is_asked:
            note = "Verify it again, and a model will try one repair."
            return change.replace(verification=_noted(failed, note).replace(status=Verdict.REPAIRABLE))
        change = change.replace(repair_attempted=True)
        if not self._claim_repair(change.id):
            return change
        call = _WRITE, change.intent, change.files, failed
        climb = self._ladder.climb(Duty.IMPLEMENTER, "patch", f"Repair: {change.intent.task}", call, job)
        if not climb.done:
            return change.replace(verification=_noted(failed, f"The repair failed: {climb.reason}"))
        change, verification = self._verified(change.replace(files=climb.result, written_by_model=True), test, job)
        return change.replace(verification=_noted(verification, "A model repaired this patch: review it again."))

    def _verified(self, change: Change, test: Test, job: Job) -> tuple[Change, Verification]:
        found = (change := test(change)).verification
        assert found
        if change.intent.acceptance_criteria and found.status is not Verdict.REJECTED:
            found = self._reviewed(change, found, job)
        return change.replace(verification=found), found

    def _reviewed(self, change: Change, tested: Verification, job: Job) -> Verification:
        if Duty.VERIFIER not in self._ladder.duties():
            return _unchecked(tested, "no verifier model is configured")
        shown = tuple(file for file in change.files if not is_withheld(file.path, change.intent.task))
        call = _JUDGE, change.intent, preview_of(change.replace(files=shown)).diff, tested
        climb = self._ladder.climb(Duty.VERIFIER, "patch", change.intent.task, call, job)
        if not climb.done:
            return _unchecked(tested, climb.reason)
        tested = tested.replace(acceptance_coverage=climb.result)
        for status, verdict, words in (
            ("unaddressed", Verdict.REJECTED, "finds a criterion unmet"),
            ("partial", Verdict.INCONCLUSIVE, "is unsure of a criterion"),
        ):
            if doubts := [each for each in climb.result if each.status == status]:
                lines = [printable(f"The verifier model {words}: {it.criterion} ({it.evidence})") for it in doubts]
                return tested.replace(status=verdict, findings=(*lines, *tested.findings))
        return tested


def _unchecked(tested: Verification, why: str) -> Verification:
    """A criterion that names a passing test needs no model."""
    count = sum(each.status != "addressed" for each in tested.acceptance_coverage)
    return _noted(tested, f"Acceptance criteria left unchecked: {count} ({why})") if count else tested


def _noted(verification: Verification, note: str) -> Verification:
    return verification.replace(findings=(*verification.findings, printable(note)))
