"""Make a segment with array arithmetic, at about 100 MB a second. Only this module needs NumPy."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from needle.source.segment import ROW_BITS, long_part_term, part_term, word_term

_MARGIN = b" " * 8
# Text is taken in runs that stay in the processor's cache. A longer file is cut, though never inside a word.
_RUN_BYTES = 1 << 17
_PIECE = re.compile(rb"(?s).{1,%d}\w*" % _RUN_BYTES)

_Array = NDArray[Any]


def segment_of(files: Iterable[tuple[int, bytes]]) -> bytes:
    """For files given by stamp and text."""
    stamps, found, pieces, rows, size = [], [], list[bytes](), list[int](), 0
    for row, (stamp, text) in enumerate(files):
        stamps.append(stamp)
        for piece in _PIECE.findall(text):
            pieces.append(piece)
            rows.append(row)
            if (size := size + len(piece)) >= _RUN_BYTES:
                found.append(_entries(pieces, rows))
                pieces, rows, size = [], [], 0
    entries = _distinct([*found, _entries(pieces, rows)])
    return np.array([len(stamps), *stamps], np.uint64).tobytes() + entries.tobytes()


def _entries(pieces: Sequence[bytes], rows: Sequence[int]) -> _Array:
    text = _MARGIN.join([b"", *pieces, b""])
    starts = np.cumsum([0, *(len(each) + len(_MARGIN) for each in pieces)])
    return _distinct(
        [
            terms.astype(np.uint32) << ROW_BITS | np.array(rows, np.uint32).repeat(np.diff(places.searchsorted(starts)))
            for places, terms in (_words(text), *_parts(text))
        ]
    )


def _distinct(arrays: Sequence[_Array]) -> _Array:
    """Sorted. `np.unique` takes many times as long."""
    joined = np.concatenate(arrays)
    joined.sort()
    return joined[np.flatnonzero(np.diff(joined, append=~joined[-1:]))]


def _words(text: bytes) -> tuple[_Array, _Array]:
    """Where each run of letters, digits and underscores starts, and its term."""
    data = np.frombuffer(text, np.uint8)
    inside = ((data | 32) - ord("a") < 26) | (data - ord("0") < 10) | (data == ord("_"))
    edges = np.flatnonzero(inside[1:] != inside[:-1]) + 1
    starts, ends = edges[::2], edges[1::2]
    lengths = (ends - starts).astype(np.uint64)
    eights, spare = _at_every_byte(text, "<u8"), 64 - 8 * np.minimum(lengths, 8)
    return starts, word_term(eights[starts] << spare >> spare, eights[ends - 8] >> spare, lengths)


def _parts(text: bytes) -> Iterator[tuple[_Array, _Array]]:
    """Where a part of three letters or more may start, and its term; then the same for those of six or more."""
    data = np.frombuffer(text, np.uint8)
    lower, upper = data - ord("a") < 26, data - ord("A") < 26
    letter = lower | upper
    is_start = letter[1:-1] & ~letter[:-2] | upper[1:-1] & (lower[:-2] | lower[2:])
    has_three = letter[1:-2] & letter[2:-1] & letter[3:]
    starts = np.flatnonzero(is_start[:-1] & has_three) + 1
    yield starts, part_term(_at_every_byte((data * letter).tobytes(), ">u4")[starts].astype(np.uint32))
    starts = starts[np.flatnonzero(has_three[starts + 2])]
    yield starts, long_part_term(_at_every_byte(text, "<u8")[starts])


def _at_every_byte(text: bytes, kind: str) -> _Array:
    """The overlapping numbers that start at each byte."""
    return np.ndarray(len(text) - np.dtype(kind).itemsize + 1, kind, text, strides=(1,))
