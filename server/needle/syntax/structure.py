"""Definitions and imports, from the matches of a language's query file.

A pattern captures `@name`, and the whole definition under the name of its `Kind`. It may add `@owner`
(a receiver or qualifier) and `@declaration` (there is no body). Of the patterns that match one name, the
first wins; those for tests and suites count only in test code. `@mark` and `@base` stand alone, and go to the
next definition and the enclosing one. `@import` comes with `@source`, and any of `@name`, `@alias` and `@all`.
"""

import bisect
import re
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from sys import intern

from tree_sitter import Node

from needle.source.files import Unreadable
from needle.syntax.facts import Definition, Import, Kind
from needle.syntax.grammar import text_of
from needle.syntax.languages import Language
from needle.syntax.names import SELF, segments
from needle.syntax.origin import Origin, origin
from needle.syntax.shapes import ASSIGNMENTS

MAX_NESTING = 200
MAX_BASES = 50

Captures = dict[str, list[Node]]

_KINDS = {kind.value: kind for kind in Kind}
_VALUES = (Kind.VARIABLE, Kind.FIELD)
_BODIES = (Kind.FUNCTION, Kind.TEST, Kind.SUITE)
_GAP = re.compile(rb"(?:\s|//.*+|#.*+|export\b|default\b)*+")
_EXPORTS = ("module", "exports")


@dataclass(frozen=True, slots=True)
class Structure:
    """Definitions are in the order of their names. `parents` has the index of the one around each, or -1."""

    definitions: tuple[Definition, ...] = ()
    imports: tuple[Import, ...] = ()
    parents: Sequence[int] = ()

    def around(self, at: int) -> list[Definition]:
        """The definitions around a byte, outermost first."""
        definitions = self.definitions
        # Marks and return types come before a name, so the next definition may hold the byte too.
        index = min(bisect.bisect_right(definitions, at, key=lambda each: each.at), len(definitions) - 1)
        found = [each for each in definitions[max(index, 0) : index + 1] if each.start <= at < each.end]
        index -= 1
        while index >= 0:
            if definitions[index].start <= at < definitions[index].end:
                found.append(definitions[index])
            index = self.parents[index]
        return found[::-1]


def build(path: str, data: bytes, language: Language, matches: list[tuple[int, Captures]]) -> Structure:
    builder, imports = _Builder(path, data, language), []
    events: list[tuple[int, int, int, Captures]] = []
    for pattern, captures in matches:
        if "import" in captures:
            imports.append((captures.get("name", captures["import"])[0].start_byte, _import(path, data, captures)))
        elif nodes := captures.get("name") or captures.get("mark") or captures.get("base"):
            events.append((nodes[0].start_byte, pattern, len(events), captures))
    for at, _, _, captures in sorted(events):
        builder.add(at, captures)
    ordered = (each for _, each in sorted(imports, key=lambda pair: pair[0]))
    return Structure(tuple(builder.definitions), tuple(ordered), _parents(builder.definitions))


def _parents(definitions: list[Definition]) -> Sequence[int]:
    parents, around = array("i"), [-1]
    for index, definition in enumerate(definitions):
        while around[-1] >= 0 and definitions[around[-1]].end <= definition.at:
            around.pop()
        parents.append(around[-1])
        around.append(index)
    return parents


def _import(path: str, data: bytes, captures: Captures) -> Import:
    source, original, alias = (
        text_of(captures[key][0], data).strip("\"'`<>") if key in captures else ""
        for key in ("source", "name", "alias")
    )
    original = "*" if "all" in captures else original
    line = captures.get("name", captures["import"])[0].start_point[0] + 1
    return Import(path, intern(alias or original or segments(source)[-1]), intern(source), intern(original), line)


class _Builder:
    def __init__(self, path: str, data: bytes, language: Language) -> None:
        self.definitions: list[Definition] = []
        self._path, self._data, self._language = path, data, language
        self._is_test_file = origin(path) is Origin.TEST
        self._open: list[Definition] = []
        self._marks: list[Node] = []
        self._counts: dict[tuple[tuple[str, ...], str], int] = {}
        self._scopes: dict[tuple[str, ...], tuple[str, ...]] = {}
        self._taken = -1

    def add(self, at: int, captures: Captures) -> None:
        while self._open and self._open[-1].end <= at:
            self._open.pop()
        if "mark" in captures:
            self._marks.append(captures["mark"][0])
        elif "name" not in captures:
            if self._open and len(self._open[-1].bases) < MAX_BASES:
                self._open[-1].bases += (segments(text_of(captures["base"][0], self._data))[-1],)
        elif at != self._taken:
            self._define(at, _KINDS[(_KINDS.keys() & captures).pop()], captures)

    def _define(self, at: int, kind: Kind, captures: Captures) -> None:
        node, name_node = captures[kind][0], captures["name"][0]
        parent = self._parent(node)
        in_body = bool(parent and parent.kind in _BODIES)
        in_test = parent.in_test if parent else self._is_test_file
        if kind is Kind.VARIABLE and (in_body or (parent and parent.kind in _VALUES and "owner" not in captures)):
            return
        if kind in (Kind.TEST, Kind.SUITE):
            # A function can declare tests by their titles, but it hides the tests that are found by name.
            is_hidden = parent and parent.is_callable and "identifier" in name_node.type
            if is_hidden or not in_test:
                return
        name = text_of(name_node, self._data)
        name = name[1:-1] if name[:1] in "\"'`" else name.lstrip(":@#")
        scope, is_local = self._scope(captures, parent, in_body)
        if kind is Kind.VARIABLE and parent and parent.kind in (Kind.CLASS, Kind.EXTENSION):
            kind = Kind.FIELD
        ordinal = self._counts.get((scope, name), 0)
        if not name or (kind is Kind.FIELD and in_body and (ordinal or is_local)):
            return
        self._counts[scope, name], self._taken = ordinal + 1, at
        first, marks = self._take_marks(node) if self._marks else (node, ())
        is_declaration = "declaration" in captures
        for mark in marks:
            if kind is Kind.FUNCTION and re.match(self._language.test_mark, mark):
                kind = Kind.TEST
            is_declaration |= mark.endswith("overload")
            in_test |= kind is Kind.TEST or mark.startswith(("#[cfg(test", "#[cfg(all(test"))
        last_row, last_column = node.end_point
        definition = Definition(
            path=self._path,
            language=self._language,
            name=intern(name),
            kind=kind,
            scope=self._scopes.setdefault(scope, scope),
            ordinal=ordinal,
            marks=marks,
            bases=(),
            is_declaration=is_declaration,
            is_local=is_local,
            in_test=in_test,
            line=name_node.start_point[0] + 1,
            first=first.start_point[0] + 1,
            last=last_row + bool(last_column),
            start=first.start_byte,
            end=node.end_byte,
            at=at,
        )
        self.definitions.append(definition)
        if not (in_body and kind in _VALUES):
            self._open.append(definition)
        if len(self._open) > MAX_NESTING:
            raise Unreadable("it is nested too deeply")

    def _parent(self, node: Node) -> Definition | None:
        """In `a = b = c`, neither name is inside the other."""
        if self._open and self._open[-1].end == node.end_byte:
            while (outer := node.parent) and outer.type in ASSIGNMENTS:
                node = outer
        # A function cannot hold what starts at the margin; the parser has lost count of the braces.
        is_at_margin = node.start_point[1] == 0
        for each in reversed(self._open):
            if each.start < node.start_byte and not (is_at_margin and each.kind is Kind.FUNCTION):
                return each
        return None

    def _scope(self, captures: Captures, parent: Definition | None, in_body: bool) -> tuple[tuple[str, ...], bool]:
        """The names around a definition, and whether it can be seen only inside a function."""
        scope, is_local = ((*parent.scope, parent.name), in_body or parent.is_local) if parent else ((), False)
        if "owner" not in captures:
            return scope, is_local
        owner = segments(text_of(captures["owner"][0], self._data))
        if owner[0] in SELF or captures["owner"] == captures["name"]:
            if parent and in_body:
                return parent.scope or (parent.name,), parent.is_local
            return scope, is_local
        return (*scope, *(step for step in owner if step not in _EXPORTS)), False

    def _take_marks(self, node: Node) -> tuple[Node, tuple[str, ...]]:
        first, marks = node, []
        for mark in reversed(self._marks):
            if mark.start_byte < node.start_byte:
                if not _GAP.fullmatch(self._data, mark.end_byte, first.start_byte):
                    break
                first = mark
            marks.append(intern(" ".join(text_of(mark, self._data).split())[:200]))
        self._marks = []
        return first, tuple(reversed(marks))
