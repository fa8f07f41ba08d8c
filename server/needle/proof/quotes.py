"""Spans of a file, and the anchors that find them again wherever their lines have moved."""

from dataclasses import dataclass

from needle.domain.proof import Quote
from needle.source.files import digest
from needle.syntax.facts import Definition, Mention
from needle.syntax.outline import Outline

MAX_QUOTED_LINES = 60
_MAX_LINES_ABOVE = 20
_HEAD_LINES = 20


@dataclass(frozen=True)
class Line:
    """A line taken as plain text; number 0 is the head of the file."""

    number: int
    name: str


Place = Definition | Mention | Line


def quote(outline: Outline, place: Place) -> Quote:
    around: Definition | None = None
    if isinstance(place, Definition):
        anchor, symbol, focus = f"definition\n{place.anchor}", place.qualified, place.line
        first, last = place.first, place.last
        around = next((each for each in outline.definitions_at(place.at)[::-1] if each.line < first), None)
    elif isinstance(place, Mention):
        around = place.within
        anchor, symbol, focus = f"mention\n{place.anchor}", around.qualified if around else place.name, place.line
        first, last = place.lines
    elif place.number:
        lines = outline.lines
        text, symbol = lines[place.number - 1], place.name
        anchor = f"line\n{digest(text)}\n{lines[: place.number - 1].count(text)}"
        first = last = focus = place.number
    else:
        anchor, symbol, first, focus = "head\n", place.name, 1, 1
        last = min(_HEAD_LINES, len(outline.lines))
    span = outline.lines[first - 1 : last]
    heading = None
    if around and around.line < first:
        heading = around.line, outline.lines[around.line - 1].decode(errors="replace")
    skipped = max(0, focus - first - _MAX_LINES_ABOVE)
    return Quote(
        path=outline.path,
        anchor=anchor,
        symbol=symbol,
        lines=(first + skipped, last),
        focus=focus,
        text=b"\n".join(span[skipped : skipped + MAX_QUOTED_LINES]).decode(errors="replace"),
        digest=digest(b"\n".join([repr((focus - first, heading and heading[1])).encode(), *span])),
        heading=heading,
    )


def find(outline: Outline, old: Quote) -> Place | None:
    """The place that a quote's anchor names."""
    form, _, anchor = old.anchor.partition("\n")
    if form == "definition":
        return outline.definition(anchor)
    if form == "mention":
        return outline.mention(anchor)
    if form == "head":
        return Line(0, old.symbol)
    wanted, ordinal = anchor.split("\n")
    numbers = [number for number, text in enumerate(outline.lines, 1) if digest(text) == wanted]
    return Line(numbers[int(ordinal)], old.symbol) if int(ordinal) < len(numbers) else None
