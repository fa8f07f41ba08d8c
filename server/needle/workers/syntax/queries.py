"""What the worker asks of a file. The narrower a query, the more edits a proof survives."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from needle.domain.proof import Words
from needle.proof.view import View, query
from needle.syntax.facts import Definition, Import, Kind, Mention, Use
from needle.syntax.names import whole_word
from needle.syntax.origin import Origin
from needle.syntax.outline import Outline

SOURCE = (Origin.SOURCE,)
ELSEWHERE = (Origin.SIDE, Origin.TEST)
CODE = SOURCE + ELSEWHERE

_MAX_FILES = 20

_GENERATED = re.compile(rb"(?i)do not edit|@generated|auto-?generated|generated (by|from|code)|made by GNU Bison")
_BEFORE_CALLS = (b".", b"->", b"=", b"(", b"!", b"||", b"return")
_OUTPUT_FOLDER = re.compile(r"(^|/)(?:(?:lib|build|out|esm?|cjs|umd)/)+")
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
    """Those with this name, which may end in Ruby's `?`, `!` or `=`."""
    if not _may_define(outline, name.encode()):
        return []
    return [
        each for each in outline.definitions if each.name.startswith(name) and not each.name[len(name) :].strip("?!=")
    ]


@query
def members(outline: Outline, qualified: str) -> list[Definition]:
    """The definitions of `Owner.name`, however deep in their owner."""
    owner, _, name = qualified.partition(".")
    return [each for each in definitions(outline, name) if owner in each.scope]


@query
def record_fields(outline: Outline, owner: str) -> list[Mention]:
    """Where a type declares the fields that its arguments fill in order, if it has no constructor."""
    if not outline.path.endswith((".py", ".go", ".java")):
        return []
    found = (each for each in outline.definitions if each.kind is Kind.FIELD and each.owner == owner)
    named = (each for each in found if not (each.name.startswith("__") or each.name.isupper()))
    return [*filter(None, map(outline.name_of, named))]


@query
def all_definitions(outline: Outline, _: str) -> Sequence[Definition]:
    return outline.definitions


@query
def tests(outline: Outline, _: str) -> list[Definition]:
    return [each for each in outline.definitions if each.kind is Kind.TEST]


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
    """The first call of each name in the definition with this anchor. In Ruby any name may be a call."""
    definition = outline.definition(anchor)
    inside = outline.mentions_between(definition.start, definition.end, limit=800) if definition else []
    kinds = (Use.CALL, Use.READ) if outline.language and outline.language.family == "ruby" else (Use.CALL,)
    found = {
        (each.receiver, each.name): each for each in reversed(inside) if each.use in kinds and each.literal is None
    }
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
def usage(outline: Outline, words: str) -> list[str]:
    """The file's path, if it has any of the words on a line that is more than a comment. It parses nothing."""
    data, comment = outline.data, outline.language.comment if outline.language else ()
    for word in words.split(", "):
        for match in whole_word(word).finditer(data):
            if not data[data.rfind(b"\n", 0, match.start()) + 1 : match.start()].lstrip().startswith(comment):
                return [outline.path]
    return []


@query
def text_matches(outline: Outline, word: str) -> Sequence[TextLine]:
    """The first lines with this word, and before them any that seem to define it."""
    return (apparent_definitions(outline, word) or _lines(outline, word))[:2]


@query
def apparent_definitions(outline: Outline, word: str) -> list[TextLine]:
    return [each for each in _lines(outline, word) if _DEFINING.search(each.text.partition(word.encode())[0])]


@query
def generated_mark(outline: Outline, _: str) -> list[bool]:
    comments = re.match(rb"(?:\s|(?://|#).*+|/\*(?s:.*?)\*/)*+", outline.data)
    return [True] if comments and _GENERATED.search(comments[0]) else []


def files_near(view: View, words: Sequence[str], among: Collection[Origin], home: str) -> list[str]:
    """The files that hold any of the words, those that share most of their path with `home` first."""
    found = view.search(usage, ", ".join(words), among, Words(spellings=tuple(words)))
    paths = [path for path in found if path == home or not is_compiled(view, path)]
    return sorted(paths, key=lambda path: (path != home, -shared_folders(path, home), path.count("/")))


def mentions_near(view: View, word: str, home: str = "") -> list[Mention]:
    """The uses of a word in the nearest source files."""
    paths = files_near(view, (word,), SOURCE, home)[:_MAX_FILES]
    return uses([each for path in paths for each in view.read(mentions, word, path)])


def is_compiled(view: View, path: str) -> bool:
    """Whether this is committed JavaScript beside the TypeScript that it was built from."""
    stem, _, suffix = path.rpartition(".")
    if suffix not in ("js", "cjs", "mjs"):
        return False
    stems = dict.fromkeys((stem, f"src/{stem}", _OUTPUT_FOLDER.sub(r"\1src/", stem, count=1)))
    return any(view.has(f"{each}.{source}") for each in stems for source in ("ts", "tsx"))


def shared_folders(one: str, other: str) -> int:
    pairs = zip(one.split("/")[:-1], other.split("/")[:-1], strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def uses(found: Sequence[Mention]) -> list[Mention]:
    """The mentions that run as part of the product."""
    return [each for each in found if each.use is not Use.IMPORT and not each.in_test]


def _lines(outline: Outline, word: str) -> list[TextLine]:
    search = whole_word(word).search
    return [TextLine(outline.path, word, text, number) for number, text in enumerate(outline.lines, 1) if search(text)]


def _may_define(outline: Outline, name: bytes) -> bool:
    """Whether it occurs other than as a plain call, so that the callers of `get` need no parsing."""
    data, at = outline.data, -1
    while (at := data.find(name, at + 1)) >= 0:
        before, after = data[max(at - 1, 0) : at], data[at + len(name) : at + len(name) + 1]
        if before.isalnum() or after.isalnum() or b"_" in (before, after):
            continue
        lead = data[max(at - 80, 0) : at].rpartition(b"\n")[2]
        if after != b"(" or lead.endswith(b"def self."):
            return True
        is_statement = lead.isspace() and outline.path.endswith((".c", ".py"))
        if not (is_statement or lead.rstrip().endswith(_BEFORE_CALLS)):
            return True
    return False
