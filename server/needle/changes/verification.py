"""From a patch to a verdict: what is needed before any test may run."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from needle.changes.checkout import checkout
from needle.changes.judgement import Judgement
from needle.changes.plan import Plan
from needle.changes.score import judge_by_goal
from needle.changes.trial import Trial
from needle.changes.trust import grant_of
from needle.changes.waves import Waves
from needle.domain.change import FileChange, Intent, Permission, Verdict, Verification
from needle.domain.goal import Goal
from needle.domain.job import Job, WorkerFailed
from needle.runners.sandbox import sandbox_fault
from needle.source.tree import Tree
from needle.workers.pool import Pool

_NO_RUNNER = "No test runner was found: set `test_command` in needle.toml."
_UNTRUSTED = "No test was run, because this repository is not trusted: run `needle trust` in it."


def verify(
    tree: Tree,
    pool: Pool,
    files: Sequence[FileChange],
    intent: Intent,
    permit: Callable[[Permission], bool],
    job: Job,
    goal: Goal | None = None,
) -> Verification:
    """Test the `after` side of the files against the `before` side, in the tree as last refreshed.

    Nothing runs until `permit` agrees.
    """
    job.report("Finding the tests that reach the change")
    with tree.lock:
        listed = frozenset(tree.tracker.paths)
    fault, plan = sandbox_fault(), Plan(tree.root, listed, files)
    request = "\n".join((intent.task, *intent.acceptance_criteria))
    making = checkout(tree.root, job, files, isolated=fault is None, editable=False, listed=listed)
    with ThreadPoolExecutor(1) as aside, ExitStack() as stack:
        studied = aside.submit(pool.run, tree, "needle.changes.reach:study", files, request, plan.scripts(), job=job)
        # Without trust, nothing is copied until a person agrees.
        copy = stack.enter_context(making) if grant_of(tree.root) else None
        try:
            waves = Waves(plan, studied.result())
        except WorkerFailed as error:
            return _inconclusive(f"The patch could not be read: {error}.")
        if not (commands := (*waves.commands, goal.argv) if goal else waves.commands):
            return _inconclusive(_NO_RUNNER if waves.reach.tests is None else waves.reach.unreached)
        if not permit(Permission(root=str(tree.root), commands=commands, sandboxed=fault is None)):
            return _inconclusive(f"No test was run. {fault}" if fault else _UNTRUSTED)
        copy = copy or stack.enter_context(making)
        judgement = Judgement(Trial(copy, plan, files, job), waves, files, intent)
        if goal:
            return judge_by_goal(copy, goal, files, judgement.decide() if waves.commands else None, job)
        return judgement.decide()


def _inconclusive(reason: str) -> Verification:
    return Verification(status=Verdict.INCONCLUSIVE, findings=(reason,))
