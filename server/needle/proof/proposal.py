"""What a worker says. None of it is served before the validator has checked it."""

from dataclasses import dataclass

from needle.domain.answer import Basis, Role, RunnableTest
from needle.domain.proof import Outcome


@dataclass(frozen=True)
class Pick:
    """The name written at a line of a file; `after` is the pick that this one is reached from."""

    path: str
    line: int
    name: str
    role: Role
    basis: Basis
    after: "Pick | None" = None
    test: RunnableTest | None = None


@dataclass(frozen=True)
class Proposal:
    outcome: Outcome
    reason: str | None = None
    target: str | None = None
    picks: tuple[Pick, ...] = ()
    leads: tuple[Pick, ...] = ()
    omitted: int = 0
