"""The tasks behind needs, as they run inside a worker process."""

from collections.abc import Collection

from needle.domain.need import Obligation, Subject
from needle.domain.proof import Dependencies, Finding, Proof, Stale
from needle.proof.replay import replay
from needle.proof.suspects import narrowed
from needle.proof.validator import validate
from needle.workers.process import Task
from needle.workers.syntax import propose


def prove(task: Task, subject: Subject, obligations: Collection[Obligation]) -> list[tuple[Finding, Dependencies]]:
    results, shared = [], task.view()
    located = propose.locate(shared, subject)
    for obligation in obligations:
        view = shared.branch()
        finding = validate(view, subject, obligation, propose.propose(view, subject, obligation, located))
        results.append((finding, view.dependencies()))
    return results


def recheck(task: Task, proof: Proof, paths: set[str]) -> Proof | Stale:
    return replay(task.view(), proof, narrowed(proof.dependencies, task.mirror, paths))


def subject_at(task: Task, path: str, line: int, column: int) -> Subject | None:
    return propose.subject_at(task.view(), path, line, column)


def warm(task: Task) -> bool:
    """Do a little indexing or parsing ahead; returns whether more is left."""
    return task.mirror.index.index_some() or task.backlog.parse_some(task.mirror, task.outlines)
