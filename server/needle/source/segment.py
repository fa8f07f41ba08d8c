"""Which of up to 1,024 files may hold a word.

A segment is the number of its files and their stamps, of 64 bits each, and then sorted entries of 32 bits: a term,
and the row of a file that has it. A term is a hash of a whole word, or the first four letters of a part of an
identifier, or a hash of its first six. Each can name too many files and never too few.
"""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

from needle.domain.proof import Words
from needle.source.words import parts, tokens

# Stored segments are read only by code with the same number. Raise it with any change to the terms.
FORMAT = 1

ROW_BITS = 10
MAX_ROWS = 1 << ROW_BITS
_HASH_BITS = 21
_WORD = (1 << 64) - 1

# Ranges of entries. A file is selected by a group if it has an entry in each of the group's ranges.
Group = Sequence[tuple[int, int]]


def word_term(head: Any, tail: Any, length: Any) -> Any:
    """From a word's first and last eight bytes, little-endian. Takes integers, or arrays of them."""
    mixed = (head * 0xBF58476D1CE4E5B9 + tail * 0x9E3779B97F4A7C15 + length) & _WORD
    return ((mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93 & _WORD) >> 64 - _HASH_BITS


def part_term(four: Any) -> Any:
    """From the first four letters of a part, big-endian, whatever their case. Takes an integer, or an array."""
    return 1 << _HASH_BITS | four >> 9 & 31 << 15 | four >> 6 & 31 << 10 | four >> 3 & 31 << 5 | four & 31


def long_part_term(eight: Any) -> Any:
    """From the first six letters of a part, little-endian, whatever their case. Takes an integer, or an array."""
    return word_term(eight & 0x1F1F1F1F1F1F, 0, 0)


def groups(words: Words) -> list[Group]:
    """A file that `words` selects is selected by one of these."""
    spellings = [spelling.encode() for spelling in words.spellings]
    if words.loose:
        return [[_begun_by(stem) for stem in parts(each) if stem.isalpha() and len(stem) > 2] for each in spellings]
    return [list(map(_whole, tokens(each))) for each in spellings]


def _whole(word: bytes) -> tuple[int, int]:
    term = word_term(int.from_bytes(word[:8], "little"), int.from_bytes(word[-8:], "little"), len(word))
    return _span(term, term)


def _begun_by(stem: bytes) -> tuple[int, int]:
    if len(stem) >= 6:
        return _span(term := long_part_term(int.from_bytes(stem[:8], "little")), term)
    return _span(*(part_term(int.from_bytes((stem + filler)[:4], "big")) for filler in (b"\0", b"\xff")))


def _span(first: int, last: int) -> tuple[int, int]:
    return first << ROW_BITS, last + 1 << ROW_BITS


class Segment:
    def __init__(self, data: bytes) -> None:
        view = memoryview(data)
        end = 8 + 8 * view[:8].cast("Q")[0]
        self.stamps = view[8:end].cast("Q")
        self._entries = view[end:].cast("I")

    def rows(self, wanted: Sequence[Group]) -> set[int]:
        entries, found, known = self._entries, set[int](), dict[tuple[int, int], set[int]]()
        for group in wanted:
            for span in group:
                if span not in known:
                    start = bisect_left(entries, span[0])
                    known[span] = {entry % MAX_ROWS for entry in entries[start : bisect_left(entries, span[1], start)]}
            found.update(set.intersection(*map(known.__getitem__, group)) if group else range(len(self.stamps)))
        return found
