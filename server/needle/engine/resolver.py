"""One path for every need: look up each obligation, and have a worker prove what is missing."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from needle.domain.answer import Answer
from needle.domain.job import Job, WorkerFailed
from needle.domain.need import Need, Obligation, Subject, SubjectKind, Want
from needle.domain.proof import Artifact, Dependencies, Finding, Proof, Stale
from needle.engine.book import ProofBook
from needle.engine.memory import Memory, user_config
from needle.engine.outcome import Gathered, answer, was_asked
from needle.engine.tally import Tally
from needle.source.tree import Tree
from needle.workers.pool import Pool

if TYPE_CHECKING:
    from needle.engine.explorer import Explorer

_RUNS = 3


class Resolver:
    def __init__(
        self, tree: Tree, pool: Pool, book: ProofBook, tally: Tally, explorer: Callable[[], "Explorer"]
    ) -> None:
        self._explorer = explorer
        self._tree = tree
        self._pool = pool
        self._book = book
        self._tally = tally
        self._memory = Memory(tree, book.store)
        self._in_flight: set[Subject] = set()
        self._landed = threading.Condition()

    def recall(self, need: Need) -> Answer | None:
        """The last answer to this need, if it is certain that nothing has changed since. Never blocks."""
        known = self._memory.last(need)
        if not known or not self._memory.holds(known):
            return None
        if known.avoided:
            self._tally.accountant.avoid(known.avoided)
        return known.answer

    def resolve(self, need: Need, job: Job) -> Answer:
        known, epoch = self._memory.last(need), self._book.store.epoch()
        gathered, config = Gathered(), None
        if not self._tree.mark and not need.cache_only and not self._book.store.has((need.subject, need.lookups[0])):
            self._pool.start()  # It gets ready while the tree is read for the first time.
        with self._alone(need, job):
            self._tree.refresh(known.quoted if known else ())
            try:
                self._gather(need, gathered, job)
                if gathered.is_open(need) and not need.cache_only and (config := user_config()):
                    self._consult(need, gathered, job)
            except WorkerFailed as failure:
                gathered.failure = str(failure)
        result, usage = answer(need, gathered), gathered.model_usage
        if usage and not gathered.model_ran:
            self._tally.accountant.avoid(usage)
        self._memory.keep(need, gathered, result, epoch, config)
        return result

    def _gather(self, need: Need, gathered: Gathered, job: Job) -> None:
        for obligation in need.lookups if need.reuse else ():
            self._take(self._book.lookup((need.subject, obligation), job), gathered)
        gathered.reused = any(obligation in gathered.proofs for obligation in need.wants)
        for run in range(_RUNS + 1):
            if not (missing := [obligation for obligation in need.lookups if obligation not in gathered.proofs]):
                break
            if need.cache_only or run == _RUNS:
                why = "the files keep changing" if run else "no proof is cached, and the need was cache-only"
                gathered.failure = "; ".join([why, *gathered.stale[-1:]])
                break
            gathered.worker_ran = True
            proofs = [*gathered.proofs.values(), *self._prove(need, missing, job)]
            # The source may have moved while the worker ran.
            gathered.proofs = {}
            self._tree.refresh()
            for proof in proofs:
                checked = self._book.check(proof, job)
                self._take(checked, gathered)
                if isinstance(checked, Proof) and proof.obligation in missing and need.reuse:
                    self._book.add(checked)
        if not gathered.worker_ran and not was_asked(need, gathered):
            siblings = {kind for proof in gathered.proofs.values() for kind in proof.artifact.proved}
            found = (self._book.lookup((need.subject, kind), job) for kind in sorted(siblings - set(need.lookups)))
            gathered.stale += [sibling.reason for sibling in found if isinstance(sibling, Stale)]

    def _consult(self, need: Need, gathered: Gathered, job: Job) -> None:
        if not (explorer := self._explorer()).is_configured(gathered):
            return
        if need.subject.kind is SubjectKind.BEHAVIOR and Obligation.LOCATION not in gathered.proofs:
            need = need.replace(required=(*(need.required or ()), Want(kind=Obligation.LOCATION)))
            self._gather(need, gathered, job)
        try:
            explorer.consult(need, gathered, job)
        except WorkerFailed as failure:
            gathered.remarks.append(str(failure))
            gathered.is_settled = False
        if gathered.model_ran:  # That took long enough for any file to have moved.
            self._tree.refresh()
            proofs, gathered.proofs = gathered.proofs, {}
            for proof in proofs.values():
                self._take(self._book.check(proof, job), gathered)
            if len(gathered.proofs) < len(proofs):
                gathered.is_settled = False
                self._gather(need, gathered, job)

    def _prove(self, need: Need, missing: Sequence[Obligation], job: Job) -> list[Proof]:
        job.report(f"Looking for {need.subject.name}")
        with self._tally.worker_running():
            results: list[tuple[Finding, Dependencies]] = self._pool.run(
                self._tree, "needle.workers.tasks:prove", need.subject, missing, job=job
            )
        artifact = Artifact(id=_new_id(), proved=tuple(missing), asked=need.wants, created=time.time())
        return [
            Proof(
                id=_new_id(), subject=need.subject, obligation=kind, artifact=artifact, finding=found, dependencies=seen
            )
            for kind, (found, seen) in zip(missing, results, strict=True)
        ]

    @staticmethod
    def _take(found: Proof | Stale | None, gathered: Gathered) -> None:
        if isinstance(found, Proof):
            gathered.proofs[found.obligation] = found
        elif found:
            gathered.stale.append(found.reason)

    @contextmanager
    def _alone(self, need: Need, job: Job) -> Iterator[None]:
        """Needs about one subject take turns, so that the later ones find the first one's proofs."""
        if need.cache_only:
            yield
            return
        with self._landed:
            job.wait_for(self._landed, lambda: need.subject not in self._in_flight)
            self._in_flight.add(need.subject)
        try:
            yield
        finally:
            with self._landed:
                self._in_flight.remove(need.subject)
                self._landed.notify_all()


def _new_id() -> str:
    return os.urandom(6).hex()
