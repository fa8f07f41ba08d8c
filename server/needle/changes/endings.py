"""Text as it was typed, put back into the form in which its file is saved."""

import io
from codecs import BOM_UTF8
from collections import Counter, defaultdict
from collections.abc import Iterator

from needle.source.files import as_typed

# Editors show bytes that are not UTF-8 as replacement characters, or read them as a Western code page.
READINGS = ("utf-8", "latin-1", "cp1252")
_EDITS_ALIGNED = 2000


def keep_form(saved: bytes, typed: bytes) -> bytes:
    """`typed` with the byte-order mark and the line endings of `saved`."""
    mark = BOM_UTF8 * saved.startswith(BOM_UTF8)
    return mark + (keep_endings(saved[len(mark) :].splitlines(keepends=True), typed) if b"\r" in saved else typed)


def keep_endings(saved_lines: list[bytes], typed: bytes) -> bytes:
    """A line that was there keeps its ending, edited or not, and a new one takes the file's most common."""
    old, new = list(map(_ending, saved_lines)), lines_of(typed)
    counts = Counter(filter(None, old))
    endings = [counts.most_common(1)[0][0]] * len(new)
    if len(counts) > 1:
        before = [line.removesuffix(end) for line, end in zip(saved_lines, old, strict=True)]
        for source, index in _pairs(before, [line.removesuffix(b"\n") for line in new]):
            endings[index] = old[source] or endings[index]
    return b"".join(line[:-1] + end if line[-1:] == b"\n" else line for line, end in zip(new, endings, strict=True))


def lines_of(data: bytes) -> list[bytes]:
    """Lines as git sees them: a lone CR ends none."""
    return io.BytesIO(data).readlines()


def as_saved(saved: bytes | None, buffer: bytes) -> bytes | None:
    """What saving an editor's buffer should give; None where that takes an encoding that is not known."""
    saved, typed = saved or b"", as_typed(buffer)
    if saved.decode(errors="replace").encode() != saved:
        known = {line.decode(code, "replace").encode(): line for line in saved.splitlines() for code in READINGS}
        lines = typed.split(b"\n")
        if not all(line.isascii() or line in known for line in lines):
            return None
        typed = b"\n".join(known.get(line, line) for line in lines)
    return keep_form(saved, typed)


def _pairs(before: list[bytes], after: list[bytes]) -> Iterator[tuple[int, int]]:
    """Which line became which. Aligning takes time by the edits, so past a limit equal lines pair off in order."""
    from rapidfuzz.distance import Levenshtein

    if (edits := Levenshtein.distance(before, after, score_cutoff=_EDITS_ALIGNED)) <= _EDITS_ALIGNED:
        for step in Levenshtein.opcodes(before, after, score_hint=edits):
            yield from zip(range(step.src_start, step.src_end), range(step.dest_start, step.dest_end), strict=False)
        return
    places = defaultdict(list)
    for source in reversed(range(len(before))):
        places[before[source]].append(source)
    yield from ((places[line].pop(), index) for index, line in enumerate(after) if places[line])


def _ending(line: bytes) -> bytes:
    return next(ending for ending in (b"\r\n", b"\n", b"\r", b"") if line.endswith(ending))
