"""The syntax worker's entry points. Importing this module registers every query."""

from needle.domain.need import Obligation, Subject
from needle.domain.proof import Outcome
from needle.proof.proposal import Proposal
from needle.proof.view import View
from needle.workers.syntax.ahead import outline_some
from needle.workers.syntax.locate import locate

__all__ = ["outline_some", "propose", "subject_at"]


def propose(view: View, subject: Subject, obligation: Obligation) -> Proposal:
    located = locate(view, subject)
    if obligation is Obligation.LOCATION or not located.is_found:
        return located.proposal
    return Proposal(Outcome.UNDECIDED)


def subject_at(view: View, path: str, line: int, column: int) -> Subject | None:
    """What a cursor points at; `line` is 1-based and `column` counts code points from 0."""
    raise NotImplementedError
