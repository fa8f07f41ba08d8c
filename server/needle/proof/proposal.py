"""What a worker says. None of it is served before the validator has checked it."""

from dataclasses import dataclass

from needle.domain.answer import Basis, Role, RunnableTest
from needle.domain.proof import Outcome
from needle.syntax.facts import Definition, Import, Mention


@dataclass(frozen=True)
class Pick:
    """The name written at a line of a file; `after` is the pick that this one is reached from.

    Line 0 stands for the file as a whole. A pick that serves only as an `after` is checked but not shown.
    """

    path: str
    line: int
    name: str
    role: Role
    basis: Basis
    after: "Pick | None" = None
    test: RunnableTest | None = None

    @classmethod
    def of(
        cls, fact: Definition | Mention | Import, role: Role, basis: Basis = Basis.RESOLVED, after: "Pick | None" = None
    ) -> "Pick":
        return cls(fact.path, fact.line, fact.name, role, basis, after)


@dataclass(frozen=True)
class Proposal:
    outcome: Outcome
    reason: str | None = None
    target: str | None = None
    picks: tuple[Pick, ...] = ()
    leads: tuple[Pick, ...] = ()
    omitted: int = 0
