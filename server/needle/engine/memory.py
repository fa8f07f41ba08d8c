"""The last answer to each need, which is all that a hit costs while nothing changes."""

import os
import threading
from dataclasses import dataclass

from cachetools import LRUCache

from needle.domain.answer import Answer
from needle.domain.need import Need
from needle.domain.usage import Usage
from needle.engine.outcome import Gathered, repeated
from needle.proof.store import ProofStore
from needle.proof.suspects import failed_probe
from needle.settings.folders import config_file
from needle.source.files import Unreadable, read_disk
from needle.source.tree import Tree

ANSWERS_KEPT = 256


@dataclass(frozen=True)
class Remembered:
    answer: Answer
    mark: str
    epoch: int
    quoted: frozenset[str]
    probes: dict[str, bool]
    avoided: Usage | None
    # The user's settings, where a model that is added to them could change the answer.
    config: bytes | None


class Memory:
    def __init__(self, tree: Tree, store: ProofStore) -> None:
        self._tree = tree
        self._store = store
        self._answers: LRUCache[object, Remembered] = LRUCache(ANSWERS_KEPT)
        self._lock = threading.Lock()

    def last(self, need: Need) -> Remembered | None:
        with self._lock:
            return self._answers.get(_identity(need))

    def holds(self, known: Remembered) -> bool:
        """Whether it is certain that nothing behind the answer has changed. Never blocks."""
        return (
            self._tree.is_unchanged(known.mark, known.quoted)
            and known.epoch == self._store.epoch()
            and not failed_probe(self._tree.root, known.probes)
            and (known.config is None or known.config == user_config())
        )

    def keep(self, need: Need, gathered: Gathered, answer: Answer, epoch: int, config: bytes | None) -> None:
        """Unless asking again could end otherwise. `epoch` and `config` were read before the answer was made."""
        seen = [proof.dependencies for proof in gathered.proofs.values()]
        is_final = need.reuse and gathered.is_settled and not (need.cache_only and gathered.is_open(need))
        if is_final and gathered.proofs.keys() >= set(need.lookups) and len({each.mark for each in seen}) == 1:
            known = Remembered(
                answer=repeated(need, gathered, answer),
                mark=seen[0].mark,
                epoch=epoch,
                quoted=frozenset(excerpt.path for excerpt in (*answer.evidence, *answer.leads)),
                probes={path: found for each in seen for path, found in each.probes.items()},
                avoided=gathered.model_usage,
                config=config if answer.status == "bypass" else None,
            )
            with self._lock:
                self._answers[_identity(need)] = known


def user_config() -> bytes:
    """Empty for most users, who then never import the ladder."""
    file = os.path.realpath(config_file())
    try:
        return read_disk(file)
    except Unreadable as error:  # The ladder then names the cause.
        return str(error).encode() if os.path.exists(file) else b""


def _identity(need: Need) -> object:
    return need.route, need.subject, need.required, need.preferred, need.budget, need.reuse
