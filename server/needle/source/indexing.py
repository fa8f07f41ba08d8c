"""Make a segment with array arithmetic, at about 100 MB a second. Only this module needs NumPy."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from needle.source.segment import ROW_BITS, part_term, word_term

_MARGIN = b" " * 8
# Files are taken in runs that stay in the processor's cache.
_RUN_BYTES = 1 << 17

_Array = NDArray[Any]


def segment_of(files: Iterable[tuple[int, bytes]]) -> bytes:
    """For files given by stamp and text."""
    stamps, found, run, size = list[int](), [], list[bytes](), 0
    for stamp, text in files:
        if size > _RUN_BYTES:
            found.append(_entries(run, len(stamps)))
            run, size = [], 0
        stamps.append(stamp)
        run.append(text)
        size += len(text)
    entries = np.concatenate([*found, _entries(run, len(stamps))])
    entries.sort()
    return np.array([len(stamps), *stamps], np.uint64).tobytes() + entries.tobytes()


def _entries(texts: Sequence[bytes], next_row: int) -> _Array:
    """Each entry once, for the texts in the rows before `next_row`."""
    text = _MARGIN.join([b"", *texts, b""])
    starts = np.cumsum([0, *(len(each) + len(_MARGIN) for each in texts)])
    rows = np.arange(next_row - len(texts), next_row, dtype=np.uint32)
    found = np.concatenate(
        [
            terms.astype(np.uint32) << ROW_BITS | rows.repeat(np.diff(places.searchsorted(starts)))
            for places, terms in (_words(text), _parts(text))
        ]
    )
    found.sort()
    return found[np.flatnonzero(np.diff(found, append=~found[-1:]))]


def _words(text: bytes) -> tuple[_Array, _Array]:
    """Where each run of letters, digits and underscores starts, and its term."""
    data = np.frombuffer(text, np.uint8)
    inside = ((data | 32) - ord("a") < 26) | (data - ord("0") < 10) | (data == ord("_"))
    edges = np.flatnonzero(inside[1:] != inside[:-1]) + 1
    starts, ends = edges[::2], edges[1::2]
    lengths = (ends - starts).astype(np.uint64)
    eights, spare = _at_every_byte(text, "<u8"), 64 - 8 * np.minimum(lengths, 8)
    return starts, word_term(eights[starts] << spare >> spare, eights[ends - 8] >> spare, lengths)


def _parts(text: bytes) -> tuple[_Array, _Array]:
    """Where a part of three letters or more may start, and its term."""
    data = np.frombuffer(text, np.uint8)
    lower, upper = data - ord("a") < 26, data - ord("A") < 26
    letter = lower | upper
    begins = letter[1:-2] & ~letter[:-3] | upper[1:-2] & (lower[:-3] | lower[2:-1])
    starts = np.flatnonzero(begins & letter[2:-1] & letter[3:]) + 1
    return starts, part_term(_at_every_byte((data * letter).tobytes(), ">u4")[starts].astype(np.uint32))


def _at_every_byte(text: bytes, kind: str) -> _Array:
    """The overlapping numbers that start at each byte."""
    return np.ndarray(len(text) - np.dtype(kind).itemsize + 1, kind, text, strides=(1,))
