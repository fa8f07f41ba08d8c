"""The lines in which the two sides of a file differ."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass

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
    steps = difflib.SequenceMatcher(None, old, new).get_opcodes()
    return [
        Stretch(range(head + a, head + b), range(head + c, head + d)) for tag, a, b, c, d in steps if tag != "equal"
    ]


def undone(old: list[bytes], new: list[bytes], some: Iterable[Stretch]) -> bytes:
    """The new side, with these of its stretches as they were."""
    lines = list(new)
    for stretch in sorted(some, key=lambda stretch: -stretch.new.start):
        lines[stretch.new.start : stretch.new.stop] = old[stretch.old.start : stretch.old.stop]
    return b"".join(lines)


def _shared(old: list[bytes], new: list[bytes]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((row for row, (one, other) in pairs if one != other), min(len(old), len(new)))
