"""The lines in which the two sides of a file differ."""

from collections.abc import Iterable
from dataclasses import dataclass

from rapidfuzz.distance import Indel

# Matching is quadratic at worst, so more lines than this count as one stretch.
_MAX_MATCHED_LINES = 20_000


@dataclass(frozen=True)
class Stretch:
    """Rows count from 0."""

    old: range
    new: range


def stretches(old: list[bytes], new: list[bytes]) -> list[Stretch]:
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    if max(len(old), len(new)) > _MAX_MATCHED_LINES:
        return [Stretch(range(head, head + len(old)), range(head, head + len(new)))]
    found, row, other = [], 0, 0
    for same in Indel.editops(old, new).as_matching_blocks():  # The last is empty, and at the end of both.
        if (row, other) != (same.a, same.b):
            found.append(Stretch(range(head + row, head + same.a), range(head + other, head + same.b)))
        row, other = same.a + same.size, same.b + same.size
    return found


def undone(old: list[bytes], new: list[bytes], some: Iterable[Stretch]) -> bytes:
    """The new side, with these of its stretches as they were."""
    lines = list(new)
    for stretch in sorted(some, key=lambda stretch: -stretch.new.start):
        lines[stretch.new.start : stretch.new.stop] = old[stretch.old.start : stretch.old.stop]
    return b"".join(lines)


def _shared(old: list[bytes], new: list[bytes]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((row for row, (one, other) in pairs if one != other), min(len(old), len(new)))
