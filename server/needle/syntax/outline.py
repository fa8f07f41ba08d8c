"""One file's text, and its structure, which is parsed when it is first asked for."""

import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from cachetools import LRUCache
from tree_sitter import QueryCursor

from needle.source.files import Unreadable
from needle.syntax import sieve
from needle.syntax.facts import Definition, Import, Mention, Use
from needle.syntax.grammar import Parse, compiled_query, parse
from needle.syntax.languages import Language, language_of
from needle.syntax.mentions import MentionReader
from needle.syntax.names import SELF, whole_word
from needle.syntax.origin import is_prose_file
from needle.syntax.structure import Structure, build

# Wraps native parser calls on the file with this path; the pool ends a worker that hangs inside.
Guard = Callable[[str], AbstractContextManager[None]]

MAX_PARSED_BYTES = 4 << 20
MAX_MENTIONS = 300
_MINIFIED_LINE = 1000

# A tree takes about 25 times the memory of its text, and a definition about 400 bytes.
_KEPT_TREE_BYTES = 3 << 19
_KEPT_FACTS = 120_000

_NAME = rb"(?<![\w\x80-\xff])[A-Za-z_\x80-\xff][\w\x80-\xff]*+"
_TOKEN = re.compile(rb"""(?<=["'])[\w-]+(?:[ .-]\w+){1,4}(?=["'])|""" + _NAME)
_CALLEE = re.compile(_NAME + rb"(?=[(!<]|\?\.|::<)")


@dataclass
class _Parsed:
    digest: str
    parse: Parse
    mentions: dict[str, list[Mention]] = field(default_factory=dict)


class Outlines:
    """The structures of many files and the trees of a few, by path and content digest."""

    def __init__(self, guard: Guard) -> None:
        self.guard = guard
        self.structures: LRUCache[str, tuple[str, Structure]] = LRUCache(_KEPT_FACTS, _weight)
        self.trees: LRUCache[str, _Parsed] = LRUCache(
            _KEPT_TREE_BYTES, lambda parsed: min(len(parsed.parse.text) + 1000, _KEPT_TREE_BYTES)
        )

    @property
    def is_full(self) -> bool:
        return self.structures.currsize > 0.9 * _KEPT_FACTS

    def get(self, path: str, digest: str, data: bytes) -> "Outline":
        return Outline(path, digest, data, self)


class Outline:
    """A file with no grammar has no facts. Reading the facts of one that cannot be parsed raises `Unreadable`."""

    def __init__(self, path: str, digest: str, data: bytes, cache: Outlines) -> None:
        self.path = path
        self.data = data
        self._digest = digest
        self._cache = cache

    @cached_property
    def language(self) -> Language | None:
        return language_of(self.path, self.data)

    @property
    def definitions(self) -> tuple[Definition, ...]:
        return self._structure.definitions

    @property
    def imports(self) -> tuple[Import, ...]:
        return self._structure.imports

    @cached_property
    def lines(self) -> list[bytes]:
        return self.data.removesuffix(b"\n").split(b"\n")

    def definition(self, anchor: str) -> Definition | None:
        stem = anchor.rpartition("#")[0]
        return next((each for each in self.definitions if stem.endswith(each.name) and each.anchor == anchor), None)

    def mention(self, anchor: str) -> Mention | None:
        name, _, spot = anchor.partition("\n")
        return next((each for each in self.mentions(name) if each.spot == spot), None)

    def check_size(self) -> None:
        if len(self.data) > MAX_PARSED_BYTES:
            raise Unreadable(f"it is larger than {MAX_PARSED_BYTES >> 20} MiB")

    def holds(self, word: str) -> bool:
        """Whether the text has this whole word; it parses nothing."""
        return bool(whole_word(word).search(self.data))

    def may_define(self, name: str) -> bool:
        """It parses nothing."""
        return bool(self.language and sieve.may_define(self.language, self.data, name))

    def may_have_member(self, owner: str, name: str) -> bool:
        """It parses nothing."""
        return bool(self.language and sieve.may_have_member(self.language, self.data, owner, name))

    def definitions_at(self, at: int) -> list[Definition]:
        """The definitions around a byte, outermost first."""
        return self._structure.around(at)

    def mentions(self, word: str) -> list[Mention]:
        """The first `MAX_MENTIONS` occurrences of a whole word in code and strings."""
        if not word or self.language is None or not self.holds(word):
            return []
        known = self._parsed.mentions
        if word not in known:
            if len(known) > 64:
                known.clear()
            read = self._reader.read
            found = (read(*match.span()) for match in whole_word(word).finditer(self.data))
            known[word] = list(islice(filter(None, found), MAX_MENTIONS))
        return known[word]

    def mentions_between(self, start: int, end: int, limit: int = MAX_MENTIONS) -> list[Mention]:
        """The first identifiers and whole strings in a range of bytes."""
        if self.language is None:
            return []
        read = self._reader.read
        found = (read(*match.span()) for match in _TOKEN.finditer(self.data, start, end))
        return list(islice((mention for mention in found if mention and mention.is_exact), limit))

    def calls_between(self, start: int, end: int) -> list[Mention]:
        """The first calls in a range of bytes, or where a call needs no brackets, the first names that are read."""
        is_bare, read = bool(self.language and self.language.has_bare_calls), self._reader.read
        found = (read(*match.span()) for match in (_TOKEN if is_bare else _CALLEE).finditer(self.data, start, end))
        kinds = (Use.CALL, Use.READ) if is_bare else (Use.CALL,)
        calls = (each for each in found if each and each.use in kinds and each.literal is None)
        return list(islice(calls, MAX_MENTIONS))

    def parameters(self, definition: Definition) -> list[Mention]:
        """In order, without the receiver."""
        return [each for each in self._reader.parameters(definition) if each.name not in SELF]

    def prepare(self) -> None:
        """Keep the structure ready, without pushing out the trees of the files that are being worked on."""
        was_kept = self.path in self._cache.trees
        _ = self._structure
        if not was_kept:
            self._cache.trees.pop(self.path, None)

    def has_mention(self, word: str, start: int, end: int) -> bool:
        return any(self.mention_at(*match.span()) for match in whole_word(word).finditer(self.data, start, end))

    def name_of(self, definition: Definition) -> Mention | None:
        return self.mention_at(definition.at, definition.at + len(definition.name.encode()))

    def is_prose(self, start: int, end: int) -> bool:
        """Whether the bytes are known to be in a comment or a docstring."""
        return self._reader.is_prose(start, end) if self.language else is_prose_file(self.path)

    def mention_at(self, start: int, end: int) -> Mention | None:
        return self._reader.read(start, end) if self.language else None

    @cached_property
    def _reader(self) -> MentionReader:
        assert self.language
        return MentionReader(self.path, self.data, self.language, self._parsed.parse.tree.root_node, self._structure)

    @cached_property
    def _structure(self) -> Structure:
        known = self._cache.structures.get(self.path)
        if known and known[0] == self._digest:
            return known[1]
        if self.language is None:
            return Structure()
        root, query = self._parsed.parse.tree.root_node, compiled_query(self.language.grammar, self.language.queries)
        with self._cache.guard(self.path):
            matches = QueryCursor(query).matches(root)
        structure = build(self.path, self.data, self.language, matches)
        self._cache.structures[self.path] = self._digest, structure
        return structure

    @cached_property
    def _parsed(self) -> _Parsed:
        assert self.language
        known = self._cache.trees.get(self.path)
        if known and known.digest == self._digest:
            return known
        self.check_size()
        if len(self.data) > _MINIFIED_LINE * (self.data.count(b"\n") + 4):
            raise Unreadable("it is minified")
        with self._cache.guard(self.path):
            parsed = _Parsed(self._digest, parse(self.language, self.data, known.parse if known else None))
        self._cache.trees[self.path] = parsed
        return parsed


def _weight(entry: tuple[str, Structure]) -> int:
    return min(len(entry[1].definitions) + len(entry[1].imports) // 2 + 2, _KEPT_FACTS)
