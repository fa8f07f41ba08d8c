"""A build, from its request to a change that a person reviews."""

from needle.changes.durable import locking, storing
from needle.changes.logbook import Logbook
from needle.changes.trust import grant_of
from needle.domain.build import BuildReport, BuildRequest, Standing
from needle.domain.change import Refused
from needle.domain.job import Job
from needle.engine.repository import Repository
from needle.runners.sandbox import sandbox_fault
from needle.settings.folders import config_file
from needle.settings.user import Duty, read_user


def build(repository: Repository, request: BuildRequest, job: Job) -> BuildReport:
    """Each model on the ladder goes on from the best patch of those before it."""
    if not read_user().ladder(Duty.IMPLEMENTER):
        raise Refused(f"no model is configured to write the program: add one to {config_file()}")
    if (grant := grant_of(repository.root)) is None:
        raise Refused("a build runs this repository's tests: allow that with `needle trust`")
    if grant == "sandboxed" and (fault := sandbox_fault()):
        raise Refused(fault)
    with storing():
        book = Logbook(repository.root, request)
        with locking(book.folder / "lock") as is_ours:
            if not is_ours:
                raise Refused("this build is running already")
            if request.fresh:
                book.keep(Standing())
            call = "needle.changes.building:build", request
            climb = repository.ladder.climb(Duty.IMPLEMENTER, "build", request.intent.task, call, job)
            best = book.standing()
            book.log("end", reached=climb.done, reason=climb.reason, usage=climb.usage.model_dump())
    is_worth = best.files and best.score.passed
    origin = {"written_by_model": True, "goal": request.goal}
    change = repository.changes.add(request.intent, best.files, **origin) if is_worth else None
    return BuildReport(
        reached=climb.done,
        reason=None if climb.done else climb.reason,
        score=best.score,
        iterations=best.iterations,
        change_id=change.id if change else None,
        usage=climb.usage,
        folder=str(book.folder),
    )
