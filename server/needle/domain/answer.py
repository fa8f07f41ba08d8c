"""What a need gets back."""

from enum import StrEnum
from typing import Literal

from needle.domain.model import Model
from needle.domain.need import Obligation, Subject


class Role(StrEnum):
    PRIMARY = "primary"
    SUPPORTING = "supporting"
    PRODUCER = "producer"
    CARRIER = "carrier"
    TRANSFORMATION = "transformation"
    PRECEDENCE = "precedence"
    CONSUMER = "consumer"
    TEST = "test"


class Basis(StrEnum):
    RESOLVED = "resolved"
    BY_NAME = "by_name"
    MODEL = "model"


class ResolutionKind(StrEnum):
    EXACT_HIT = "exact_hit"
    COVERAGE_HIT = "coverage_hit"
    COMPOSITE_HIT = "composite_hit"
    CLAIM_HIT = "claim_hit"
    PARTIAL_HIT = "partial_hit"
    MISS = "miss"
    STALE = "stale"
    AMBIGUOUS = "ambiguous"
    ABSENT = "absent"
    CONTRADICTED = "contradicted"
    REJECTED = "rejected"
    BYPASS = "bypass"


class RunnableTest(Model):
    """A test, and the command that runs it from `cwd`, which is relative to the root."""

    name: str
    argv: tuple[str, ...]
    cwd: str = "."


class Excerpt(Model):
    """Whole lines of one file; `lines` is 1-based and inclusive."""

    obligation: Obligation
    role: Role
    basis: Basis
    path: str
    lines: tuple[int, int]
    symbol: str
    text: str
    test: RunnableTest | None = None


class Resolution(Model):
    kind: ResolutionKind
    reason: str | None = None
    proof_id: str | None = None
    proof_ids: tuple[str, ...] = ()


class Answer(Model):
    status: Literal["hit", "generated", "bypass"]
    subject: Subject
    resolution: Resolution
    cache_hit: bool
    worker_spawned: bool
    satisfied: tuple[Obligation, ...]
    missing: tuple[Obligation, ...]
    evidence: tuple[Excerpt, ...]
    leads: tuple[Excerpt, ...]
    context: str
