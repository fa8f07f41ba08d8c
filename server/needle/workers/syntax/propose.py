"""The syntax worker's entry points. Importing this module registers every query."""

from needle.domain.need import Obligation, Subject
from needle.proof.proposal import Proposal
from needle.proof.view import View
from needle.workers.syntax.ahead import outline_some
from needle.workers.syntax.cursor import subject_at
from needle.workers.syntax.locate import locate
from needle.workers.syntax.trace import trace

__all__ = ["outline_some", "propose", "subject_at"]


def propose(view: View, subject: Subject, obligation: Obligation) -> Proposal:
    located = locate(view, subject)
    if obligation is Obligation.LOCATION or not located.is_found:
        return located.proposal
    return trace(view, located)
