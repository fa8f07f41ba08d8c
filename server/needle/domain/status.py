"""The counts behind the status bar, and proofs as a person reads them."""

from needle.domain.answer import ResolutionKind
from needle.domain.model import Model
from needle.domain.need import Obligation, Subject
from needle.domain.proof import Outcome
from needle.domain.usage import Accounts


class LastNeed(Model):
    subject: Subject
    kind: ResolutionKind
    milliseconds: float


class Status(Model):
    """Counts since this server started; proofs are those behind its recent answers."""

    root: str
    freshness: str
    hits: int
    misses: int
    bypasses: int
    worker_runs: int
    workers_running: int
    fresh_proofs: int
    stale_proofs: int
    pending_changes: int
    verified_changes: int
    last: LastNeed | None
    roles: tuple[str, ...]
    usage: Accounts


class ProofSummary(Model):
    id: str
    subject: Subject
    obligation: Obligation
    outcome: Outcome
    fresh: bool
    reason: str | None
    created: float


class Place(Model):
    path: str
    lines: tuple[int, int]
    symbol: str


class ProofDetail(ProofSummary):
    """A proof with the spans that it quotes and the searches that it rests on."""

    places: tuple[Place, ...]
    searches: tuple[str, ...]
    files: tuple[str, ...]


class CacheStats(Model):
    """The store's size, and this repository's proofs and answers over all processes."""

    folder: str
    bytes: int
    limit_bytes: int
    proofs: int
    hits: int
    misses: int
    usage: Accounts
