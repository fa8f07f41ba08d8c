"""Text as it was typed, put back into the form in which its file is saved."""

from codecs import BOM_UTF8
from collections import Counter

from needle.source.files import as_typed


def keep_form(saved: bytes, typed: bytes) -> bytes:
    """`typed` with the byte-order mark and the line endings of `saved`."""
    return (BOM_UTF8 if saved.startswith(BOM_UTF8) else b"") + keep_endings(saved.removeprefix(BOM_UTF8), typed)


def keep_endings(saved: bytes, typed: bytes) -> bytes:
    """A line that was there keeps its ending, and a new one takes the file's most common."""
    if b"\r" not in saved:
        return typed
    old, new = saved.splitlines(keepends=True), typed.splitlines(keepends=True)
    counts = Counter(filter(None, map(_ending, old)))
    endings = [counts.most_common(1)[0][0]] * len(new)
    if len(counts) > 1:
        from rapidfuzz.distance import Levenshtein

        for block in Levenshtein.opcodes(saved.splitlines(), typed.splitlines(), score_hint=32).as_matching_blocks():
            for offset in range(block.size):
                endings[block.b + offset] = _ending(old[block.a + offset]) or endings[block.b + offset]
    return b"".join(line[:-1] + end if line[-1:] == b"\n" else line for line, end in zip(new, endings, strict=True))


def as_saved(saved: bytes | None, buffer: bytes) -> bytes | None:
    """What saving an editor's buffer should give; None where that takes an encoding that is not known."""
    saved, typed = saved or b"", as_typed(buffer)
    if saved.decode(errors="replace").encode() != saved:
        # Editors show such a line with replacement characters, or read it as a Western code page.
        readings = ("utf-8", "latin-1", "cp1252")
        known = {line.decode(code, "replace").encode(): line for line in saved.splitlines() for code in readings}
        lines = typed.split(b"\n")
        if not all(line.isascii() or line in known for line in lines):
            return None
        typed = b"\n".join(known.get(line, line) for line in lines)
    return keep_form(saved, typed)


def _ending(line: bytes) -> bytes:
    return line[len(line.rstrip(b"\r\n")) :]
