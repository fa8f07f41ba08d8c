"""How each need of one conversation stands to those before it."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from cachetools import LRUCache

from needle.agents.request import Request
from needle.domain.model import Model
from needle.domain.need import Obligation, Subject

SUBJECTS_REMEMBERED = 4096


class Relation(StrEnum):
    """From the closest to the loosest."""

    REPEAT = "repeat"
    RESIDUAL = "residual"
    EXTENSION = "extension"
    OVERLAP = "overlap"
    INCOMPATIBLE = "incompatible"
    INDEPENDENT = "independent"


class Step(Model):
    ordinal: int
    relation: Relation


@dataclass
class Entry:
    """A need that was asked; `missing` is filled in when it has been answered."""

    id: str
    step: Step
    wants: frozenset[Obligation]
    conditions: str
    missing: tuple[Obligation, ...] = ()


class Conversation:
    """Needs are entered as they arrive, so concurrent ones keep the order in which they were asked."""

    def __init__(self) -> None:
        self._count = 0
        self._entries: LRUCache[tuple[Path, Subject], dict[str, Entry]] = LRUCache(SUBJECTS_REMEMBERED)

    def enter(self, root: Path, request: Request) -> Entry:
        earlier, need_id = self._entries.setdefault((root, request.subject), {}), request.id
        found = {Relation.REPEAT} if need_id in earlier else {_relate(request, entry) for entry in earlier.values()}
        relation = next((each for each in Relation if each in found), Relation.INDEPENDENT)
        self._count += 1
        step = Step(ordinal=self._count, relation=relation)
        earlier[need_id] = Entry(need_id, step, frozenset(request.wants), request.conditions)
        return earlier[need_id]


def _relate(request: Request, earlier: Entry) -> Relation:
    if request.conditions != earlier.conditions:
        return Relation.INCOMPATIBLE
    if set(request.musts) <= set(earlier.missing):
        return Relation.RESIDUAL
    if set(request.wants) > earlier.wants:
        return Relation.EXTENSION
    return Relation.INDEPENDENT if earlier.wants.isdisjoint(request.wants) else Relation.OVERLAP
