"""The ladder for needs: what syntax left undecided goes to the models, unless one has answered it before."""

import os
import time

from needle.domain.job import Job
from needle.domain.model import UsageError
from needle.domain.need import Need, Obligation, SubjectKind
from needle.domain.proof import Artifact, Consultation, Outcome, Proof
from needle.engine.book import ProofBook
from needle.engine.ladder import Ladder
from needle.engine.outcome import Gathered
from needle.settings.user import Duty, read_user
from needle.source.tree import Tree
from needle.workers.pool import Pool


class Explorer:
    def __init__(self, tree: Tree, pool: Pool, book: ProofBook, ladder: Ladder) -> None:
        self._tree = tree
        self._pool = pool
        self._book = book
        self._ladder = ladder

    def is_configured(self, gathered: Gathered) -> bool:
        try:
            return bool(read_user().ladder(Duty.EXPLORER))
        except UsageError as error:
            gathered.remarks.append(str(error))
            return False

    def consult(self, need: Need, gathered: Gathered, job: Job) -> None:
        """A behaviour is asked about once, for its location, which `gathered` must hold. Syntax does the rest."""
        is_behavior = need.subject.kind is SubjectKind.BEHAVIOR
        for obligation in (Obligation.LOCATION,) if is_behavior else need.musts:
            if (proof := gathered.proofs.get(obligation)) and proof.finding.outcome is Outcome.UNDECIDED:
                self._decide(need, proof, gathered, job)
            if not (proof := gathered.proofs.get(obligation)) or proof.finding.outcome is not Outcome.FOUND:
                return
        if is_behavior and proof and (consultation := proof.consultation):
            for other in list(gathered.proofs.values()):
                if other.consultation != consultation:
                    self._adopt(need, other, consultation, gathered, job)

    def _decide(self, need: Need, proof: Proof, gathered: Gathered, job: Job) -> None:
        known = self._earlier(need, proof)
        if known.choice:
            if self._adopt(need, proof, known, gathered, job):
                return
            gathered.stale.append("the code that a model chose has changed")
            known = Consultation(candidates=known.candidates)
        call = "needle.workers.model.explore:explore", need, proof.obligation, proof.finding.leads
        climb = self._ladder.climb(Duty.EXPLORER, "need", need.subject.name, call, job, skip=known.declined)
        if climb.runs:
            gathered.worker_ran = gathered.model_ran = True
            gathered.reused = gathered.reused and proof.obligation is not need.musts[0]
        consultation = known.replace(
            choice=climb.result or (), declined=known.declined | climb.declined, usage=known.usage + climb.usage
        )
        if climb.done:
            if self._adopt(need, proof, consultation, gathered, job):
                return
            climb.pass_over("the code changed while the model worked")
        elif consultation.declined and consultation != proof.consultation:
            proof = proof.replace(consultation=consultation)
        gathered.remarks += [*known.declined.values(), *climb.reasons]
        gathered.is_settled &= climb.is_settled
        if climb.runs or proof is not gathered.proofs[proof.obligation]:
            self._keep(need, proof, gathered, job)

    def _earlier(self, need: Need, proof: Proof) -> Consultation:
        """What models said of these same candidates. It outlives the proof, which any new rival word ends."""
        versions = [proof, *self._book.store.get((proof.subject, proof.obligation))] if need.reuse else []
        candidates = proof.finding.candidates
        same = [it.consultation for it in versions if it.consultation and it.consultation.candidates == candidates]
        return same[0] if same else Consultation(candidates=candidates)

    def _adopt(self, need: Need, old: Proof, consultation: Consultation, gathered: Gathered, job: Job) -> bool:
        gathered.worker_ran = True
        self._tree.refresh()
        task = "needle.workers.adoption:adopt"
        if (adopted := self._pool.run(self._tree, task, old.subject, old.obligation, consultation, job=job)) is None:
            return False
        artifact = Artifact(id=old.artifact.id, proved=old.artifact.proved, asked=need.wants, created=time.time())
        fields = {"finding": adopted[0], "dependencies": adopted[1], "consultation": consultation}
        return self._keep(need, old.replace(id=os.urandom(6).hex(), artifact=artifact, **fields), gathered, job)

    def _keep(self, need: Need, proof: Proof, gathered: Gathered, job: Job) -> bool:
        self._tree.refresh()
        if not isinstance(checked := self._book.check(proof, job), Proof):
            return False
        gathered.proofs[proof.obligation] = checked
        if need.reuse:
            self._book.add(checked)
        return True
