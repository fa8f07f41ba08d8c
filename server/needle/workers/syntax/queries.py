"""What the worker asks of a file. The narrower a query, the more edits a proof survives."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from needle.proof.view import query
from needle.syntax.facts import Definition, Import, Kind, Mention, Use
from needle.syntax.names import whole_word
from needle.syntax.origin import Origin
from needle.syntax.outline import Outline

SOURCE = (Origin.SOURCE, Origin.SCRIPT)
ELSEWHERE = (Origin.SIDE, Origin.TEST)
CODE = SOURCE + ELSEWHERE
# Where code with no grammar can be.
TEXT = (Origin.FOREIGN, Origin.SCRIPT, Origin.SIDE)

_GENERATED = re.compile(rb"(?i)do not edit|@generated|auto-?generated|generated (by|from|code)|made by GNU Bison")
_DEFINING = re.compile(rb"\b(def|defn|defun|fn|fun|func|function|sub|proc|class|struct|macro|rule) +$")


@dataclass(frozen=True)
class TextLine:
    """A line that holds a word, taken as plain text."""

    path: str
    name: str
    text: bytes
    line: int = field(repr=False)


@query
def definitions(outline: Outline, name: str) -> list[Definition]:
    return named(outline, name) if outline.may_define(name) else []


def named(outline: Outline, name: str) -> list[Definition]:
    """The definitions with this name, which may end in Ruby's `?`, `!` or `=`. It always parses the file."""
    return [
        each for each in outline.definitions if each.name.startswith(name) and not each.name[len(name) :].strip("?!=")
    ]


@query
def record_fields(outline: Outline, owner: str) -> list[Mention]:
    """Where a type declares the fields that its arguments fill in order, if it has no constructor."""
    if not (outline.language and outline.language.has_positional_fields):
        return []
    found = (each for each in outline.definitions if each.kind is Kind.FIELD and each.owner == owner)
    fields = (each for each in found if not (each.name.startswith("__") or each.name.isupper()))
    return [*filter(None, map(outline.name_of, fields))]


@query
def all_definitions(outline: Outline, _: str) -> Sequence[Definition]:
    return outline.definitions


@query
def imports(outline: Outline, name: str) -> list[Import]:
    """Those that bind this name; for `*`, those that take all of a module."""
    return [each for each in outline.imports if each.name == name]


@query
def aliases(outline: Outline, name: str) -> list[Import]:
    """The imports that bind this name to another."""
    if f"as {name}".encode() not in outline.data:
        return []
    return [each for each in imports(outline, name) if each.original not in (name, "")]


@query
def mentions(outline: Outline, word: str) -> list[Mention]:
    return outline.mentions(word)


@query
def body(outline: Outline, anchor: str) -> list[Mention]:
    """The first names and whole strings in the definition with this anchor."""
    definition = outline.definition(anchor)
    return outline.mentions_between(definition.start, definition.end) if definition else []


@query
def calls(outline: Outline, anchor: str) -> list[Mention]:
    """The first call of each name in the definition with this anchor."""
    definition = outline.definition(anchor)
    inside = outline.calls_between(definition.start, definition.end) if definition else []
    found = {(each.receiver, each.name): each for each in reversed(inside)}
    return [*reversed(found.values())]


@query
def parameters(outline: Outline, anchor: str) -> list[Mention]:
    definition = outline.definition(anchor)
    return outline.parameters(definition) if definition else []


@query
def clause(outline: Outline, anchor: str) -> list[Mention]:
    """The first names and whole strings in the call, row or mark that holds the mention with this anchor."""
    mention = outline.mention(anchor)
    return outline.mentions_between(*mention.clause, limit=60) if mention else []


@query
def guarded_code(outline: Outline, anchor: str) -> list[Mention]:
    """The first names and whole strings in the code that a test on this mention guards."""
    name, _, spot = anchor.partition("\n")
    extent = next((each.guarded for each in outline.mentions(name) if each.spot == spot and each.guarded), None)
    return outline.mentions_between(*extent, limit=60) if extent else []


@query
def word_presence(outline: Outline, word: str) -> list[bool]:
    return [True] if outline.holds(word) else []


@query
def text_matches(outline: Outline, word: str) -> Sequence[TextLine]:
    """In a file with no grammar, the first lines with this word, and before them any that seem to define it."""
    return (apparent_definitions(outline, word) or _lines(outline, word))[:2]


@query
def apparent_definitions(outline: Outline, word: str) -> list[TextLine]:
    return [each for each in _lines(outline, word) if _DEFINING.search(each.text.partition(word.encode())[0])]


@query
def generated_mark(outline: Outline, _: str) -> list[bool]:
    comments = re.match(rb"(?:\s|(?://|#).*+|/\*(?s:.*?)\*/)*+", outline.data)
    return [True] if comments and _GENERATED.search(comments[0]) else []


def uses(found: Sequence[Mention]) -> list[Mention]:
    """The mentions that run as part of the product."""
    return [each for each in found if each.use is not Use.IMPORT and not each.in_test]


def _lines(outline: Outline, word: str) -> list[TextLine]:
    search, lines = whole_word(word).search, () if outline.language else outline.lines
    return [TextLine(outline.path, word, text, number) for number, text in enumerate(lines, 1) if search(text)]
