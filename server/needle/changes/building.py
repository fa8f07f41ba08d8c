"""The task in which a model writes a program from a spec, until enough tests pass. It runs in a model worker."""

from needle.changes.checkout import Checkout, checkout
from needle.changes.logbook import Logbook
from needle.changes.paths import read_content
from needle.changes.protection import protection
from needle.changes.score import run_goal, score_of
from needle.changes.trust import grant_of
from needle.changes.workshop import Workshop, outcome_of, workshop
from needle.domain.build import BuildRequest, Milestone, Standing
from needle.domain.change import Files
from needle.domain.goal import Score
from needle.runners.sandbox import sandbox_fault
from needle.workers.model.chat import GaveUp
from needle.workers.model.compaction import shorten
from needle.workers.model.loop import Done, Tools, work
from needle.workers.model.privacy import scrubbed
from needle.workers.model.session import Session, Spent, TooLong
from needle.workers.model.shelf import Skills
from needle.workers.process import Task

STALLED_ITERATIONS = 8

_SHOWN_OUTPUT = 3000
_BUILDER = (
    "You write a program from its spec, through tools. Work in small steps, and call run_tests after each: "
    "a step that lowers the score is undone. Implement the spec, never the answers to single tests. "
    "Call submit_done when the goal is reached."
)


def build(task: Task, session: Session, request: BuildRequest) -> None:
    """Returns once the goal is reached. Either way, the best patch is in the logbook."""
    root = task.mirror.root
    isolated = grant_of(root) != "unsandboxed" or sandbox_fault() is None
    with (
        workshop(task, session, request.intent, protection(request, task.mirror.stamps)) as shop,
        checkout(root, task.job, isolated=isolated, editable=False) as scoring,
    ):
        _Builder(task, session, request, shop, scoring).run()


class _Builder:
    """The score is taken in a second checkout, which gets only the files that the model may change."""

    def __init__(self, task: Task, session: Session, request: BuildRequest, shop: Workshop, scoring: Checkout) -> None:
        self._task, self._session, self._request, self._shop, self._scoring = task, session, request, shop, scoring
        self._book = Logbook(task.mirror.root, request)
        self._stalled = 0
        session.log = self._book.log
        kept = self._book.standing()
        if not all(read_content(task.mirror.root, file.path).data in (file.before, file.after) for file in kept.files):
            self._announce("The files of the earlier run have changed since, so this one starts from them as they are")
            kept = kept.replace(files=())
        files = tuple(file for file in kept.files if read_content(task.mirror.root, file.path).data != file.after)
        shop.restore(files)
        score, self._output, self._tree = self._measure(files, "Resume" if files else "Start")
        self._best = Standing(files=files, score=score, iterations=kept.iterations)
        self._book.keep(self._best)

    def run(self) -> None:
        """A conversation that goes astray is followed by a new one, as long as the last one gained something."""
        request, skills, spec = self._request, Skills(), f"The spec:\n{self._request.spec}"
        tools: Tools = [*self._shop.tools, self.run_tests, *skills.tools, self.submit_done]
        while not request.is_met(before := self._best.score):
            prompt = f"{spec}\n\nGoal: {request.wanted} pass under `{request.test}`.\nAt the start: {before}.\n"
            prompt += f"{shorten(self._output, 1000)}\n\nFiles:\n{shorten(self._shop.shelf.glob(), 800)}"
            try:
                work(self._session, _BUILDER + skills.listing, prompt, tools)
            except GaveUp as ending:
                if self._shop.patch()[0] != self._best.files:
                    self.run_tests()
                if isinstance(ending, TooLong) and request.spec_path and request.spec in spec:
                    spec = f"Read the spec in {request.spec_path}, a part at a time."
                elif not request.is_met(now := self._best.score) and (isinstance(ending, Spent) or now == before):
                    raise
                self._book.log("recovery", what="started a new conversation", reason=str(ending))

    def run_tests(self) -> str | Done:
        """Score your work."""
        if self._stalled >= STALLED_ITERATIONS:
            raise Spent(f"{STALLED_ITERATIONS} iterations in a row gained nothing")
        (files, refusals), best = self._shop.patch(), self._best
        score, output, tree = self._measure(files, f"Iteration {best.iterations + 1}")
        self._stalled = 0 if score.passed > best.score.passed else self._stalled + 1
        self._best = best.replace(iterations=best.iterations + 1)
        if score.passed < best.score.passed:
            self._shop.restore(best.files)
            self._announce(message := f"Roll back to {best.score}")
            self._book.log("recovery", what="rolled back", commit=self._book.commit(self._tree, message))
            refusals.append(f"That is worse than {best.score}, so your changes since then were undone.")
        else:
            self._best, self._output, self._tree = self._best.replace(files=files, score=score), output, tree
        self._book.keep(self._best)
        if self._request.is_met(self._best.score):
            return Done(None)
        return "\n".join([f"{score}; the goal is not reached.", *refusals, shorten(output, _SHOWN_OUTPUT)])

    def submit_done(self, summary: str = "") -> str | Done:
        """Say that the goal is reached. The tests are run to check that."""
        return self.run_tests()

    def _measure(self, files: Files, label: str) -> tuple[Score, str, str]:
        self._task.job.report("Running the tests")
        self._scoring.reset()
        self._scoring.put(files)
        tree = self._book.stage(self._scoring.folder)
        done = run_goal(self._scoring, self._request, self._task.job)
        score = score_of(done)
        commit = self._book.commit(tree, f"{label}: {score}")
        self._book.log("score", label=label, commit=commit, **score.model_dump())
        self._announce(f"{label}: {score}")
        return score, scrubbed(shorten(outcome_of(done), 8 * _SHOWN_OUTPUT), self._task.mirror, ""), tree

    def _announce(self, message: str) -> None:
        self._task.job.report(Milestone(message))
