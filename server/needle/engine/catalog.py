"""Stored proofs as a person lists, reads and drops them. No worker proposes anything here."""

from needle.domain.job import Job
from needle.domain.model import UsageError, printable
from needle.domain.proof import Proof, Stale
from needle.domain.status import CacheStats, Place, ProofDetail, ProofSummary
from needle.engine.book import ProofBook
from needle.engine.tally import Tally
from needle.proof.store import SIZE_LIMIT
from needle.source.tree import Tree


class Catalog:
    def __init__(self, tree: Tree, book: ProofBook, tally: Tally) -> None:
        self._tree = tree
        self._book = book
        self._tally = tally

    def list(self, job: Job) -> list[ProofSummary]:
        """For each subject and obligation, the proof that holds or else the latest; newest first."""
        self._tree.refresh()
        summaries = []
        for versions in self._book.store.all():
            checked = (self._book.check(proof, job) for proof in versions)
            best = next(checked)
            if isinstance(best, Stale):
                best = next((other for other in checked if isinstance(other, Proof)), best)
            summaries.append(_summary(best))
        return sorted(summaries, key=lambda summary: -summary.created)

    def show(self, proof_id: str, job: Job) -> ProofDetail:
        self._tree.refresh()
        checked = self._book.check(self._find(proof_id), job)
        proof = checked.proof if isinstance(checked, Stale) else checked
        quotes = (claim.quote for claim in (*proof.finding.claims, *proof.finding.leads))
        return ProofDetail(
            **dict(_summary(checked)),
            places=tuple(Place(path=quote.path, lines=quote.lines, symbol=quote.symbol) for quote in quotes),
            searches=tuple(dict.fromkeys(read.description for read in proof.dependencies.readings if read.words)),
            files=tuple(sorted(proof.dependencies.files)),
        )

    def invalidate(self, proof_id: str | None) -> int:
        """Drop a proof with its earlier versions, or all of this repository's. Returns how many."""
        doomed = [versions[0] for versions in self._book.store.all()] if proof_id is None else [self._find(proof_id)]
        for proof in doomed:
            self._book.store.delete((proof.subject, proof.obligation))
        return len(doomed)

    def stats(self) -> CacheStats:
        store = self._book.store
        self._tally.save(store)
        return CacheStats(
            folder=str(store.folder or ""),
            bytes=store.size(),
            limit_bytes=SIZE_LIMIT,
            proofs=len(store),
            hits=store.count("hits", 0),
            misses=store.count("misses", 0),
            usage=self._tally.accountant.totals(),
        )

    def _find(self, proof_id: str) -> Proof:
        for versions in self._book.store.all():
            for proof in versions:
                if proof.id == proof_id:
                    return proof
        raise UsageError(f"no proof has the id {printable(proof_id[:40])}: `needle cache list` shows the ids")


def _summary(checked: Proof | Stale) -> ProofSummary:
    proof, reason = (checked.proof, checked.reason) if isinstance(checked, Stale) else (checked, None)
    return ProofSummary(
        id=proof.id,
        subject=proof.subject,
        obligation=proof.obligation,
        outcome=proof.finding.outcome,
        fresh=reason is None,
        reason=reason,
        created=proof.artifact.created,
    )
