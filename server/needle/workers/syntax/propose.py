"""The syntax worker's entry points. Importing this module registers every query."""

from needle.domain.need import Obligation, Subject
from needle.proof.proposal import Proposal
from needle.proof.view import View
from needle.source.mirror import Mirror
from needle.syntax.outline import Outlines


def propose(view: View, subject: Subject, obligation: Obligation) -> Proposal:
    raise NotImplementedError


def subject_at(view: View, path: str, line: int, column: int) -> Subject | None:
    """What a cursor points at; `line` is 1-based and `column` counts code points from 0."""
    raise NotImplementedError


def outline_some(mirror: Mirror, outlines: Outlines, until: float) -> bool:
    """Parse ahead until the monotonic clock reaches `until`; returns whether anything is left."""
    raise NotImplementedError
