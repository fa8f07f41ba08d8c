"""The native parser and the compiled query of each language, loaded on first use."""

import functools
import pkgutil
import re
from dataclasses import dataclass
from importlib import resources

import tree_sitter
from tree_sitter import Node, Parser, Query, Tree

from needle.syntax.languages import Language

_MAX_MENDINGS = 2
_MAX_MENDED_BYTES = 500_000


@functools.cache
def _grammar(name: str) -> tree_sitter.Language:
    return tree_sitter.Language(pkgutil.resolve_name(name)())


@functools.cache
def compiled_query(grammar: str, names: str) -> Query:
    folder = resources.files("needle.syntax") / "queries"
    return Query(_grammar(grammar), "\n".join((folder / f"{name}.scm").read_text("utf-8") for name in names.split()))


@dataclass(frozen=True)
class Parse:
    """`text` is the file with some bytes blanked out, and every other byte in its place."""

    text: bytes
    tree: Tree


def parse(language: Language, data: bytes, previous: Parse | None = None) -> Parse:
    """Reuses the previous tree, unless there are errors: how those are recovered from depends on history."""
    parser = Parser(_grammar(language.grammar))
    text = _without_noise(language, data)
    if previous and not previous.tree.root_node.has_error and previous.tree.language == parser.language:
        tree = _reparse(parser, text, previous)
        if not tree.root_node.has_error:
            return Parse(text, tree)
    whole = Parse(text, parser.parse(text))
    # Where macros cause the errors, no one line is to blame.
    for row in () if language.noise or len(text) > _MAX_MENDED_BYTES else _suspect_rows(whole.tree):
        lines = text.split(b"\n")
        lines[row] = b" " * len(lines[row])
        mended = b"\n".join(lines)
        if not (tree := parser.parse(mended)).root_node.has_error:
            return Parse(mended, tree)
    return whole


def _without_noise(language: Language, data: bytes) -> bytes:
    text = bytearray(b"\n" + data)
    for start, end in [match.span(1) for noise in language.noise for match in re.finditer(noise, text)]:
        text[start:end] = b" " * (end - start)
    return bytes(text[1:])


def _reparse(parser: Parser, text: bytes, previous: Parse) -> Tree:
    old, tree = previous.text, previous.tree.copy()
    start = _shared_prefix(old, text)
    tail = _shared_prefix(old[start:][::-1], text[start:][::-1])
    old_end, new_end = len(old) - tail, len(text) - tail
    tree.edit(start, old_end, new_end, _point(old, start), _point(old, old_end), _point(text, new_end))
    return parser.parse(text, tree)


def _suspect_rows(tree: Tree) -> list[int]:
    """Lines with a bracket that is never closed, which would swallow the definitions below it."""
    rows, broken = [], [tree.root_node] if tree.root_node.has_error else []
    for node in broken:
        if node.end_point[0] > node.start_point[0]:
            children = node.children
            broken += [child for child in children if child.has_error]
            if any(child.is_error or child.is_missing for child in (node, *children)):
                opening = (child.start_point[0] for child in children if child.type in ("(", "[", "{"))
                closed = {child.start_point[0] for child in children if child.type in (")", "]", "}")}
                rows += [row for row in opening if row not in closed]
    return list(dict.fromkeys(rows))[:_MAX_MENDINGS]


def text_of(node: Node, data: bytes) -> str:
    return data[node.start_byte : node.end_byte].decode(errors="replace")


def _shared_prefix(one: bytes, other: bytes) -> int:
    low, high = 0, min(len(one), len(other))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if one[low:middle] == other[low:middle] else (low, middle - 1)
    return low


def _point(data: bytes, at: int) -> tuple[int, int]:
    return data.count(b"\n", 0, at), at - data.rfind(b"\n", 0, at) - 1
