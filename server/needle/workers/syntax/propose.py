"""The syntax worker's entry points. Importing this module registers every query."""

from needle.domain.need import Obligation, Subject, SubjectKind
from needle.proof.proposal import Proposal
from needle.proof.view import View
from needle.workers.syntax.cursor import subject_at
from needle.workers.syntax.flow.trace import trace
from needle.workers.syntax.focus.selection import focused_tests
from needle.workers.syntax.location.locate import locate
from needle.workers.syntax.location.located import Located
from needle.workers.syntax.wording.ranking import behavior_leads

__all__ = ["locate", "propose", "subject_at"]


def propose(view: View, subject: Subject, obligation: Obligation, located: Located | None = None) -> Proposal:
    """`located` is what `locate` gave for the subject, if this view has the record of that."""
    located = located or locate(view, subject)
    if subject.kind is SubjectKind.BEHAVIOR and not located.is_found:
        return behavior_leads(view, subject, obligation)
    if obligation is Obligation.LOCATION or not located.is_found:
        return located.proposal
    if obligation is Obligation.TESTS:
        return focused_tests(view, subject, located)
    return trace(view, located)
