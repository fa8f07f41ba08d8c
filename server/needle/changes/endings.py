"""Text as it was typed, put back into the form in which its file is saved."""

import io
from codecs import BOM_UTF8
from collections import Counter

from needle.source.files import as_typed

# Editors show bytes that are not UTF-8 as replacement characters, or read them as a Western code page.
READINGS = ("utf-8", "latin-1", "cp1252")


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
        from rapidfuzz.distance import Levenshtein

        before = [line.removesuffix(end) for line, end in zip(saved_lines, old, strict=True)]
        for step in Levenshtein.opcodes(before, [line.removesuffix(b"\n") for line in new], score_hint=32):
            for end, index in zip(
                old[step.src_start : step.src_end], range(step.dest_start, step.dest_end), strict=False
            ):
                endings[index] = end or endings[index]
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


def _ending(line: bytes) -> bytes:
    return next(ending for ending in (b"\r\n", b"\n", b"\r", b"") if line.endswith(ending))
