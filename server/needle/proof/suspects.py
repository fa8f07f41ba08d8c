"""The check of a proof that needs no parser: which changed files could bear on it?"""

import fnmatch
import os
import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import TYPE_CHECKING

from needle.domain.proof import Dependencies, Proof, Stale, Words
from needle.source.files import Files, Unreadable, digest
from needle.source.tree import Tree
from needle.source.words import matcher
from needle.syntax.origin import origin

if TYPE_CHECKING:
    from needle.source.mirror import Mirror

UNREAD = "unread"
# Reading more files than this takes longer than starting a worker, which has an index.
MAX_READ = 10_000


def suspects(proof: Proof, tree: Tree) -> set[str] | Stale:
    """The files that a worker must look at before the proof can be served; it holds if there are none."""
    seen = proof.dependencies
    if moved := failed_probe(tree.root, seen.probes):
        return Stale(proof=proof, reason=f"{moved} {'has gone' if seen.probes[moved] else 'appeared'}")
    if seen.mark == tree.mark:
        return set()
    changed = tree.changed_since(seen.mark, _read(seen).union(seen.files, *seen.listings.values()))
    for pattern, listed in seen.listings.items():
        for path in matching(pattern, changed):
            if (path in tree.stamps) != (path in listed):
                return Stale(proof=proof, reason=f"{path} {'has gone' if path in listed else 'appeared'}")
    return changed if len(changed) > MAX_READ else _bearing(seen, tree, changed)


def narrowed(seen: Dependencies, mirror: "Mirror", paths: set[str]) -> set[str]:
    """What is left of too many suspects, by a worker's word index."""
    if len(paths) <= MAX_READ:
        return paths
    named = _read(seen).union(seen.files)
    for words, among in _searches(seen):
        named |= mirror.index.candidates(words, of_origin(among))
    return _bearing(seen, mirror, paths & named)


def _read(seen: Dependencies) -> set[str]:
    return {path for reading in seen.readings if reading.words is None for path in reading.results}


def _searches(seen: Dependencies) -> set[tuple[Words, tuple[str, ...]]]:
    return {(reading.words, reading.among) for reading in seen.readings if reading.words}


def _bearing(seen: Dependencies, tree: Files, changed: set[str]) -> set[str]:
    read, searches = _read(seen), [(matcher(words), among) for words, among in _searches(seen)]

    def is_suspect(path: str) -> bool:
        if path not in tree.stamps:
            return path in seen.files
        tests = [matches for matches, among in searches if origin(path) in among]
        if not tests and path not in seen.files:
            return path in read
        try:
            data = tree.read(path)
        except Unreadable:
            return seen.files.get(path) != UNREAD
        if path in seen.files:
            return digest(data) != seen.files[path]
        return path in read or any(matches(data) for matches in tests)

    return set(filter(is_suspect, changed))


def of_origin(among: Collection[str]) -> Callable[[str], bool]:
    return lambda path: origin(path) in among


def failed_probe(root: Path, probes: dict[str, bool]) -> str | None:
    return next((path for path, found in probes.items() if os.path.exists(f"{root}/{path}") != found), None)


def matching(pattern: str, paths: Collection[str]) -> list[str]:
    if not re.search(r"[*?[]", pattern):
        return [pattern] if pattern in paths else []
    return list(filter(re.compile(fnmatch.translate(pattern)).match, paths))
