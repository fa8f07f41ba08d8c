"""The check of a proof that needs no parser: which changed files could bear on it?"""

import fnmatch
import os
import re
from collections.abc import Collection
from pathlib import Path

from needle.domain.proof import Proof, Stale
from needle.source.files import Unreadable, digest
from needle.source.tree import Tree
from needle.source.words import matcher
from needle.syntax.origin import origin

UNREAD = "unread"


def suspects(proof: Proof, tree: Tree) -> set[str] | Stale:
    """The files that must be parsed again before the proof can be served; it holds if there are none."""
    seen = proof.dependencies
    if moved := failed_probe(tree.root, seen.probes):
        return Stale(proof=proof, reason=f"{moved} {'has gone' if seen.probes[moved] else 'appeared'}")
    if seen.mark == tree.mark:
        return set()
    read = {path for reading in seen.readings if reading.words is None for path in reading.results}
    changed = tree.changed_since(seen.mark, read.union(seen.files, *seen.listings.values()))
    for pattern, listed in seen.listings.items():
        for path in matching(pattern, changed):
            if (path in tree.stamps) != (path in listed):
                return Stale(proof=proof, reason=f"{path} {'has gone' if path in listed else 'appeared'}")
    searches = {(matcher(reading.words), reading.among) for reading in seen.readings if reading.words}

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


def failed_probe(root: Path, probes: dict[str, bool]) -> str | None:
    return next((path for path, found in probes.items() if os.path.exists(f"{root}/{path}") != found), None)


def matching(pattern: str, paths: Collection[str]) -> list[str]:
    if not re.search(r"[*?[]", pattern):
        return [pattern] if pattern in paths else []
    return list(filter(re.compile(fnmatch.translate(pattern)).match, paths))
