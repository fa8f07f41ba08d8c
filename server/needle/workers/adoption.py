"""The task that turns a model's choice into a proof. It asks no model, so a choice can be used again for nothing."""

from needle.domain.answer import Basis, Role, RunnableTest
from needle.domain.need import Obligation, Subject, SubjectKind
from needle.domain.proof import Claim, Consultation, Dependencies, Finding, Outcome, Quote
from needle.proof.quotes import find
from needle.proof.validator import requote, validate
from needle.proof.view import View
from needle.runners.commands import command
from needle.runners.layout import Layout
from needle.runners.naming import target_of
from needle.syntax.facts import Definition
from needle.workers.process import Task
from needle.workers.syntax.propose import propose


def adopt(
    task: Task, subject: Subject, obligation: Obligation, consultation: Consultation
) -> tuple[Finding, Dependencies] | None:
    """None if the chosen code or the candidates are no longer what the model saw."""
    view = task.view()
    asked = Obligation.LOCATION if subject.kind is SubjectKind.BEHAVIOR else obligation
    own = validate(view, subject, asked, propose(view, subject, asked))
    claims = []
    for claim in consultation.choice:
        if (quote := requote(view, claim.quote)) is None or quote.digest != claim.quote.digest:
            return None
        claims.append(claim.replace(quote=quote, test=_runnable(view, quote) if claim.role is Role.TEST else None))
    if own.outcome is not Outcome.UNDECIDED or own.candidates != consultation.candidates:
        return None
    if obligation is not asked:
        return _derived(view, claims[0], obligation), view.dependencies()
    chosen = {(claim.quote.path, claim.quote.anchor) for claim in claims}
    leads = tuple(lead for lead in own.leads if (lead.quote.path, lead.quote.anchor) not in chosen)
    # The hops to a test stay as leads, so that the proof ends when one of them changes.
    hops = [claim for claim in claims if obligation is Obligation.TESTS and claim.role is not Role.TEST]
    evidence = tuple(claim for claim in claims if claim not in hops)
    return Finding(outcome=Outcome.FOUND, claims=evidence, leads=(*hops, *leads)), view.dependencies()


def _runnable(view: View, quote: Quote) -> RunnableTest | None:
    outline = view.outline(quote.path)
    if not isinstance(test := find(outline, quote), Definition):
        return None
    found = (target := target_of(outline, test)) and command(Layout(view), target)
    return RunnableTest(name=test.name, argv=found.argv, cwd=found.cwd) if found else None


def _derived(view: View, place: Claim, obligation: Obligation) -> Finding:
    """Once a behaviour has a definition, syntax has its flow and its tests. They are as sure as the model's choice."""
    subject = Subject(name=place.quote.symbol, kind=SubjectKind.SYMBOL, path=place.quote.path)
    finding = validate(view, subject, obligation, propose(view, subject, obligation))
    return finding.replace(
        outcome=Outcome.FOUND if finding.claims else Outcome.UNDECIDED,
        target=None,
        claims=tuple(claim.replace(basis=Basis.MODEL) for claim in finding.claims),
    )
