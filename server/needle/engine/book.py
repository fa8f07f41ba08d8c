"""The proofs of one repository, and whether each still holds."""

import threading
from collections.abc import Callable, Iterator

from cachetools import LRUCache

from needle.domain.job import Job
from needle.domain.proof import Proof, Stale
from needle.proof.store import Key, ProofStore
from needle.proof.suspects import suspects
from needle.source.tree import Tree
from needle.workers.pool import Pool

PROOFS_IN_MEMORY = 256
_REPLAYS = 3
_REVIEWED_FILES = 200


class ProofBook:
    """Keeps the proofs last used in memory, over the shared store."""

    def __init__(self, tree: Tree, pool: Pool) -> None:
        self.store = ProofStore(tree.root)
        self._tree = tree
        self._pool = pool
        self._held: LRUCache[Key, Proof | Stale] = LRUCache(PROOFS_IN_MEMORY)
        self._epoch = self.store.epoch()
        self._lock = threading.Lock()

    def lookup(self, key: Key, job: Job) -> Proof | Stale | None:
        """A proof that holds for the tree as last refreshed, or else the latest one that does not."""
        latest: Stale | None = None
        for proof, stored in self._candidates(key):
            checked = self.check(proof, job)
            if isinstance(checked, Proof):
                # Written back when that saves another process this work, or keeps this branch's version newest.
                if checked.dependencies.files != proof.dependencies.files or (
                    stored and (latest or checked is not proof)
                ):
                    self.store.put(checked)
                return self._hold(key, checked)
            latest = latest or checked
        return latest and self._hold(key, latest)

    def add(self, proof: Proof) -> None:
        self.store.put(proof)
        self._hold((proof.subject, proof.obligation), proof)

    def check(self, proof: Proof, job: Job) -> Proof | Stale:
        """Bring a proof to the tree's state. Only files that bear on it are parsed, and nothing is proposed."""
        for _ in range(_REPLAYS):
            with self._tree.lock:
                mark, buffers = self._tree.mark, dict(self._tree.buffers)
                paths = suspects(proof, self._tree)
            if isinstance(paths, Stale):
                return paths
            if paths:
                replayed: Proof | Stale = self._pool.run(
                    self._tree, "needle.workers.tasks:recheck", proof, paths, job=job
                )
                if isinstance(replayed, Stale):
                    return replayed
                proof = replayed
            # A file that moved on meanwhile never gets its old stamp back, but a buffer can.
            if all(buffers.get(path) is self._tree.buffers.get(path) for path in paths):
                if proof.dependencies.mark == mark:
                    return proof
                return proof.replace(dependencies=proof.dependencies.replace(mark=mark))
        return Stale(proof=proof, reason="its files keep changing")

    def review(self, job: Job, may_go_on: Callable[[], bool]) -> bool:
        """Check the proofs in memory, for the counts; returns whether it got through them.

        After a large change they wait until they are asked for.
        """
        with self._lock:
            held = list(self._held.items())
        for key, entry in held:
            if not may_go_on():
                return False
            proof = entry.proof if isinstance(entry, Stale) else entry
            if len(self._tree.changed_since(proof.dependencies.mark)) > _REVIEWED_FILES:
                checked: Proof | Stale = Stale(proof=proof, reason="many files have changed")
            else:
                checked = self.check(proof, job)
            with self._lock:
                if self._held.get(key) is entry:
                    self._held[key] = checked
        return True

    def counts(self) -> tuple[int, int]:
        """How many of the proofs in memory were fresh, and how many stale, when last checked."""
        with self._lock:
            self._follow_epoch()
            stale = sum(isinstance(entry, Stale) for entry in self._held.values())
            return len(self._held) - stale, stale

    def _candidates(self, key: Key) -> Iterator[tuple[Proof, bool]]:
        with self._lock:
            self._follow_epoch()
            entry = self._held.get(key)
        held = entry.proof if isinstance(entry, Stale) else entry
        if held:
            yield held, False
        yield from ((proof, True) for proof in self.store.get(key) if not held or proof.id != held.id)

    def _hold(self, key: Key, entry: Proof | Stale) -> Proof | Stale:
        with self._lock:
            self._held[key] = entry
        return entry

    def _follow_epoch(self) -> None:
        if (epoch := self.store.epoch()) != self._epoch:
            self._epoch = epoch
            self._held.clear()
