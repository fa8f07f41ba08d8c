"""Turn the proofs behind a need into its answer. The resolution kinds are labels on one path."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from needle.domain.answer import Answer, Resolution, ResolutionKind
from needle.domain.need import Need, Obligation, SubjectKind
from needle.domain.proof import Finding, Outcome, Proof
from needle.domain.usage import Usage
from needle.proof.render import render

_NAMED_UNREAD = 5
_NEGATIVE = {
    Outcome.AMBIGUOUS: ResolutionKind.AMBIGUOUS,
    Outcome.ABSENT: ResolutionKind.ABSENT,
    Outcome.REJECTED: ResolutionKind.REJECTED,
    Outcome.UNDECIDED: ResolutionKind.BYPASS,
}


@dataclass
class Gathered:
    """The proofs that hold for a need, and how they came to hand."""

    proofs: dict[Obligation, Proof] = field(default_factory=dict)
    stale: list[str] = field(default_factory=list)
    reused: bool = False
    worker_ran: bool = False
    failure: str | None = None
    model_ran: bool = False
    # Why no model decided it, and whether asking again would end the same way.
    remarks: list[str] = field(default_factory=list)
    is_settled: bool = True

    def is_open(self, need: Need) -> bool:
        """Whether a model has a say: syntax never decides a behaviour."""
        musts = (self.proofs[kind] for kind in need.musts if kind in self.proofs)
        return need.subject.kind is SubjectKind.BEHAVIOR or any(it.finding.outcome is Outcome.UNDECIDED for it in musts)

    @property
    def model_usage(self) -> Usage | None:
        """What models spent on these proofs when they were made."""
        usages = dict.fromkeys(proof.consultation.usage for proof in self.proofs.values() if proof.consultation)
        return sum(usages, Usage()) if usages else None


def answer(need: Need, gathered: Gathered) -> Answer:
    proofs = {kind: gathered.proofs[kind] for kind in need.lookups if kind in gathered.proofs}
    findings = {kind: proof.finding for kind, proof in proofs.items()}
    targets = sorted({finding.target for finding in findings.values() if finding.claims and finding.target})
    if contradicted := len(targets) > 1:
        findings = {kind: _as_leads(finding) for kind, finding in findings.items()}
    satisfied = tuple(kind for kind in need.wants if kind in findings and findings[kind].outcome is Outcome.FOUND)
    failed = next((kind for kind in need.musts if kind not in satisfied), None)
    reason: str | None
    if contradicted:
        label, reason = ResolutionKind.CONTRADICTED, f"the claims disagree on the subject: {' or '.join(targets)}"
    elif failed is None:
        label, reason = _reuse(need, gathered)
    elif failed in findings:
        label, reason = _NEGATIVE[findings[failed].outcome], findings[failed].reason
        reason = "; ".join(filter(None, [reason, *gathered.remarks])) or None
        if label in (ResolutionKind.AMBIGUOUS, ResolutionKind.ABSENT):
            findings = {failed: findings[failed]}
    else:
        label, reason = ResolutionKind.BYPASS, gathered.failure
    rendering = render(need, findings, _notes(need, findings, failed and f"{label}: {reason}"))
    first = proofs.get(need.musts[0])
    return Answer(
        status="bypass" if failed else "generated" if gathered.worker_ran else "hit",
        subject=need.subject,
        resolution=Resolution(
            kind=label,
            reason=reason,
            proof_id=first.id if first else None,
            proof_ids=tuple(proof.id for proof in proofs.values()),
        ),
        cache_hit=not gathered.worker_ran and all(kind in proofs for kind in need.musts),
        worker_spawned=gathered.worker_ran,
        satisfied=satisfied,
        missing=tuple(kind for kind in need.wants if kind not in satisfied),
        evidence=rendering.evidence,
        leads=rendering.leads,
        context=rendering.context,
    )


def repeated(need: Need, gathered: Gathered, first: Answer) -> Answer:
    """The answer to the same need again, while nothing has changed."""
    if not gathered.worker_ran:
        return first
    again = first.replace(cache_hit=True, worker_spawned=False)
    if first.status == "bypass":
        return again
    label, reason = _reuse(need, Gathered(gathered.proofs))
    return again.replace(status="hit", resolution=first.resolution.replace(kind=label, reason=reason))


def was_asked(need: Need, gathered: Gathered) -> bool:
    return any(proof.artifact.asked == need.wants for proof in gathered.proofs.values())


def _reuse(need: Need, gathered: Gathered) -> tuple[ResolutionKind, str | None]:
    changed = "; ".join(dict.fromkeys(gathered.stale)) or None
    if gathered.worker_ran:
        if gathered.reused:
            return ResolutionKind.PARTIAL_HIT, changed
        return ResolutionKind.STALE if changed else ResolutionKind.MISS, changed
    if changed:
        return ResolutionKind.CLAIM_HIT, changed
    if was_asked(need, gathered):
        return ResolutionKind.EXACT_HIT, None
    artifacts = {proof.artifact.id for proof in gathered.proofs.values()}
    return ResolutionKind.COVERAGE_HIT if len(artifacts) == 1 else ResolutionKind.COMPOSITE_HIT, None


def _as_leads(finding: Finding) -> Finding:
    return finding.replace(outcome=Outcome.UNDECIDED, claims=(), leads=finding.claims[:1])


def _notes(need: Need, findings: Mapping[Obligation, Finding], failure: str | None) -> list[str]:
    notes = [failure] if failure else []
    if not failure:
        missed = (findings[kind] for kind in need.wants if kind in findings)
        notes += [finding.reason for finding in missed if finding.outcome is not Outcome.FOUND and finding.reason]
    unread = sorted({item for finding in findings.values() for item in finding.unread.items()})
    notes += [f"Not read: {path} ({why})" for path, why in unread[:_NAMED_UNREAD]]
    if len(unread) > _NAMED_UNREAD:
        notes.append(f"Not read: {len(unread) - _NAMED_UNREAD} more files")
    return notes
