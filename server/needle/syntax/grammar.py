"""The native parser and the compiled query of each language, loaded on first use."""

import functools
import pkgutil
import re
from importlib import resources

import tree_sitter
from tree_sitter import Node, Parser, Query, Tree

from needle.syntax.languages import Language


@functools.cache
def _grammar(name: str) -> tree_sitter.Language:
    return tree_sitter.Language(pkgutil.resolve_name(name)())


@functools.cache
def compiled_query(grammar: str, names: str) -> Query:
    folder = resources.files("needle.syntax") / "queries"
    return Query(_grammar(grammar), "\n".join((folder / f"{name}.scm").read_text("utf-8") for name in names.split()))


def without_noise(language: Language, data: bytes) -> bytes:
    """The text to parse, in which every byte keeps its place."""
    return re.sub(language.noise, lambda match: b" " * len(match[0]), data) if language.noise else data


def parse(language: Language, data: bytes, previous: tuple[bytes, Tree] | None = None) -> Tree:
    """Reuses the previous tree, unless there are errors: how those are recovered from depends on history."""
    parser = Parser(_grammar(language.grammar))
    if previous and not previous[1].root_node.has_error and previous[1].language == parser.language:
        old, tree = previous[0], previous[1].copy()
        start = _shared_prefix(old, data)
        tail = _shared_prefix(old[start:][::-1], data[start:][::-1])
        old_end, new_end = len(old) - tail, len(data) - tail
        tree.edit(start, old_end, new_end, _point(old, start), _point(old, old_end), _point(data, new_end))
        tree = parser.parse(data, tree)
        if not tree.root_node.has_error:
            return tree
    return parser.parse(data)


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
