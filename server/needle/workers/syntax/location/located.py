"""What a subject turned out to mean."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

from needle.domain.answer import Basis, Role
from needle.domain.need import Subject
from needle.domain.proof import Outcome
from needle.proof.proposal import Pick, Proposal
from needle.syntax.facts import Definition, Mention
from needle.workers.syntax.queries import TextLine
from needle.workers.syntax.survey import Wanted

MAX_LEADS = 8


@dataclass(frozen=True)
class Located:
    """`proposal` answers the location, and its target goes on every other proposal about the subject.

    A symbol has `definitions`, the primary first; a file or module has those at its top level. A setting
    has `declarations`. `spellings` are the words by which other code refers to the subject.
    """

    proposal: Proposal
    definitions: tuple[Definition, ...] = ()
    declarations: tuple[Mention, ...] = ()
    spellings: tuple[str, ...] = ()

    @property
    def is_found(self) -> bool:
        return self.proposal.outcome is Outcome.FOUND

    @classmethod
    def failed(cls, outcome: Outcome, reason: str, leads: Sequence[Definition | Mention | TextLine] = ()) -> "Located":
        return cls(Proposal(outcome, reason, leads=as_leads(leads), omitted=max(0, len(leads) - MAX_LEADS)))

    @classmethod
    def too_common(cls, subject: Subject, leads: Sequence[Definition | Mention]) -> "Located":
        reason = f"`{subject.name}` is in too many files to compare them all; give a path"
        return cls.failed(Outcome.UNDECIDED, reason, leads)


def as_leads(facts: Sequence[Definition | Mention | TextLine]) -> tuple[Pick, ...]:
    return tuple(Pick(each.path, each.line, each.name, Role.SUPPORTING, Basis.BY_NAME) for each in facts[:MAX_LEADS])


def is_under(path: str, wanted: str | None) -> bool:
    """Whether a subject's `path`, which is a file or a folder, allows this file."""
    return wanted is None or path == wanted or path.startswith(f"{wanted}/")


def only(wanted: str | None) -> Wanted | None:
    """The files that a survey must not miss, for a subject with this `path`."""
    return functools.partial(is_under, wanted=wanted) if wanted else None
