"""How often files and definitions have a question's terms. Figures are rough, so that most edits change none."""

import bisect
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from needle.proof.view import query
from needle.syntax.facts import Definition, Kind
from needle.syntax.outline import Outline
from needle.workers.syntax.queries import TextLine
from needle.workers.syntax.wording.terms import in_name, terms

# BM25's b for definitions, the size in bytes that it leaves alone, and what a word in a name counts for.
_LENGTH_EFFECT, _USUAL_SIZE, _SMALLEST_SIZE = 0.45, 600, 150
_IN_NAME, _IN_SCOPE = 4.0, 0.7

_BLANK_OTHERS = bytes(byte if bytes([byte]).isalnum() or byte > 127 else 32 for byte in range(256)).lower()
_DATA = re.compile(r"\.(json\w*|ya?ml|toml|ini|cfg|xml|html?|s?css|less|properties)$|(^|/)\.?[^/.]*$|test")
_COMMENT_START = (b"//", b"/*", b"*", b"#")

# By the index of a term.
Counts = dict[int, float]


@dataclass(frozen=True)
class FileWords:
    """A file that `is_text` has no grammar."""

    path: str
    is_text: bool
    size: int
    counts: Counts


@dataclass(frozen=True)
class DefinitionWords:
    """`together` are the terms on its best line."""

    definition: Definition
    counts: Counts
    together: tuple[int, ...]


@query
def wording(outline: Outline, question: str) -> list[FileWords]:
    """Nothing for data."""
    data, is_text = outline.data, outline.language is None
    if is_text and _DATA.search(outline.path):
        return []
    outline.check_size()
    lowered = data.translate(_BLANK_OTHERS)
    found = (term.count(lowered, data) for term in terms(question))
    counts: Counts = {index: _rough(count) for index, count in enumerate(found) if count}
    return [FileWords(outline.path, is_text, _rough(len(data)), counts)] if counts else []


@query
def definition_wording(outline: Outline, question: str) -> list[DefinitionWords]:
    """Each definition's terms, weighted by where they stand and by its length."""
    asked, hits, found = terms(question), _hits(outline.data, question), []
    for definition, start, end in _spans(outline):
        inside = hits[bisect.bisect_left(hits, (start,)) : bisect.bisect_left(hits, (end,))]
        if not inside:
            continue
        length = 1 - _LENGTH_EFFECT + _LENGTH_EFFECT * _rough(max(end - start, _SMALLEST_SIZE)) / _USUAL_SIZE
        counts, lines = defaultdict[int, float](float), defaultdict[int, set[int]](set)
        for at, line, index, sure in inside:
            counts[index] += sure * (_IN_NAME if 0 <= at - definition.at < len(definition.name) else 1 / length)
            lines[line].add(index)
        for index, sure in in_name(" ".join(definition.scope), asked).items():
            counts[index] += sure * _IN_SCOPE
        together = max(lines.values(), key=lambda indexes: len({asked[index].concept for index in indexes}))
        rounded = {index: round(count, 1) for index, count in sorted(counts.items())}
        found.append(DefinitionWords(definition, rounded, tuple(sorted(together))))
    return found


@query
def closest_line(outline: Outline, question: str) -> list[TextLine]:
    """For a file with no grammar: the line with most of the question's words."""
    lines = defaultdict[int, set[int]](set)
    for _, line, index, _ in _hits(outline.data, question):
        lines[line].add(terms(question)[index].concept)
    best = sorted(lines, key=lambda line: -len(lines[line]))[:1]
    return [TextLine(outline.path, "text", outline.lines[line], line + 1) for line in best]


def _hits(data: bytes, question: str) -> list[tuple[int, int, int, float]]:
    """The byte, line, term and sureness of each, in order."""
    lowered, line, last, hits = data.lower(), 0, 0, []
    found = ((at, index, sure) for index, term in enumerate(terms(question)) for at, sure in term.hits(lowered, data))
    for at, index, sure in sorted(found):
        line, last = line + data.count(b"\n", last, at), at
        hits.append((at, line, index, sure))
    return hits


def _spans(outline: Outline) -> Iterator[tuple[Definition, int, int]]:
    """Each definition with the comment above it. A class ends where its first method starts."""
    data, definitions = outline.data, outline.definitions
    for at, definition in enumerate(definitions):
        if definition.kind in (Kind.EXTENSION, Kind.MODULE, Kind.SUITE):
            continue
        end = definition.end
        if definition.kind is Kind.CLASS:
            member = next((each for each in definitions[at + 1 : at + 50] if each.is_callable), None)
            end = min(end, _with_comment(data, member.start)) if member else end
        yield definition, _with_comment(data, definition.start), end


def _with_comment(data: bytes, start: int) -> int:
    line = data.rfind(b"\n", max(start - 200, 0), start) + 1
    for _ in range(60):
        above = data.rfind(b"\n", max(line - 400, 0), max(line - 1, 0)) + 1
        if not line or not data[above : min(line, above + 200)].lstrip().startswith(_COMMENT_START):
            break
        start = line = above
    return start


def _rough(count: int) -> int:
    """A count to its three leading bits."""
    return count >> (spare := max(count.bit_length() - 3, 0)) << spare
