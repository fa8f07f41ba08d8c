"""Checked claims, and everything that they depend on."""

import hashlib
from enum import StrEnum

from pydantic import Field

from needle.domain.answer import Basis, Role, RunnableTest
from needle.domain.model import Model
from needle.domain.need import Obligation, Subject
from needle.domain.usage import Usage


class Outcome(StrEnum):
    FOUND = "found"
    AMBIGUOUS = "ambiguous"
    ABSENT = "absent"
    UNDECIDED = "undecided"
    REJECTED = "rejected"


class Quote(Model):
    """A span of a file, as the validator read it.

    `anchor` finds the span again after lines have moved, and `digest` covers all of its text but no
    line number. `text` holds whole lines from `lines[0]` on, and may stop short in a long span.
    `focus` is the decisive line, and `heading` the number and text of the enclosing signature.
    """

    path: str
    anchor: str
    symbol: str
    lines: tuple[int, int]
    focus: int
    text: str
    digest: str
    heading: tuple[int, str] | None = None


class Claim(Model):
    quote: Quote
    role: Role
    basis: Basis
    test: RunnableTest | None = None


class Words(Model):
    """Selects the files that hold any of `spellings`, as a whole word and with the same case.

    A `loose` spelling ignores case and the style of identifiers: each of its parts must begin a
    part of some identifier in the file, so "ignor vcs" selects a file that has `NoIgnoreVcs`.
    """

    spellings: tuple[str, ...]
    loose: bool = False


class Reading(Model):
    """One query, with a digest of its result for each file that gave any.

    With `words` it is a search of all files of the origins `among`; without, it read just its files.
    """

    query: str
    argument: str
    words: Words | None
    among: tuple[str, ...]
    results: dict[str, str]

    @property
    def description(self) -> str:
        what = self.query.replace("_", " ")
        return f"{what} of `{self.argument}`" if self.argument else what


class Dependencies(Model):
    """What a worker saw of the tree in the state `mark`."""

    mark: str
    files: dict[str, str]
    readings: tuple[Reading, ...]
    listings: dict[str, tuple[str, ...]]
    probes: dict[str, bool]


class Finding(Model):
    """What the validator let through for one obligation.

    `target` names the definition that the subject was taken to mean; findings that differ in it
    contradict each other. `omitted` counts the places that were found and left out.
    """

    outcome: Outcome
    reason: str | None = None
    target: str | None = None
    claims: tuple[Claim, ...] = ()
    leads: tuple[Claim, ...] = ()
    omitted: int = 0
    unread: dict[str, str] = Field(default_factory=dict)

    @property
    def candidates(self) -> str:
        """A digest of the leads' code, whatever their order and their lines."""
        facts = sorted((lead.quote.path, lead.quote.anchor, lead.quote.digest) for lead in self.leads)
        return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


class Consultation(Model):
    """What models made of a finding's `candidates`: one's choice, and why each of the others had none."""

    candidates: str
    choice: tuple[Claim, ...] = ()
    declined: dict[str, str] = Field(default_factory=dict)
    usage: Usage = Field(default_factory=Usage)


class Artifact(Model):
    """One worker run: the obligations that it proved, and those of the need that caused it."""

    id: str
    proved: tuple[Obligation, ...]
    asked: tuple[Obligation, ...]
    created: float


class Proof(Model):
    id: str
    subject: Subject
    obligation: Obligation
    artifact: Artifact
    finding: Finding
    dependencies: Dependencies
    consultation: Consultation | None = None


class Stale(Model):
    """A proof that no longer holds, and what changed."""

    proof: Proof
    reason: str
