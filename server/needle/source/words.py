"""Whether a text holds a word, and an index that says which files might."""

import functools
import re
import sqlite3
from collections.abc import Callable

from needle.domain.proof import Words

_WORD_BYTES = frozenset(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")
_BLANK_OTHERS = bytes(byte if byte in _WORD_BYTES else 32 for byte in range(256))
_BLANK_SEPARATORS = _BLANK_OTHERS.replace(b"_", b" ")
_PART = re.compile(rb"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")

LARGE_BYTES = 200_000
_LARGE = b"_large_"


def tokens(data: bytes) -> list[bytes]:
    """The runs of ASCII letters, digits and underscores."""
    return data.translate(_BLANK_OTHERS).split()


def parts(data: bytes) -> list[bytes]:
    """The lower-case parts of identifiers, in order: `HTTPServer_v2` gives http, server, v, 2."""
    return b" ".join(_PART.findall(data)).lower().split()


@functools.lru_cache(maxsize=4096)
def matcher(words: Words) -> Callable[[bytes], bool]:
    """The test that decides whether `words` selects a file."""
    spellings = [spelling.encode() for spelling in words.spellings if spelling]
    if not words.loose:
        patterns = [(spelling, _whole_word(spelling)) for spelling in spellings]
        return lambda data: any((at := data.find(text)) >= 0 and word.search(data, at) for text, word in patterns)
    wanted = [stems for spelling in spellings if (stems := parts(spelling))]

    def matches(data: bytes) -> bool:
        lowered = data.lower()
        return any(all(_begins_part(stem, data, lowered) for stem in stems) for stems in wanted)

    return matches


def _whole_word(spelling: bytes) -> re.Pattern[bytes]:
    # The literal comes first so that the regex engine can skip ahead to it.
    text = re.escape(spelling)
    before = rb"(?<!\w" + text + b")" if spelling[0] in _WORD_BYTES else b""
    return re.compile(text + before + (rb"(?!\w)" if spelling[-1] in _WORD_BYTES else b""))


def _begins_part(stem: bytes, data: bytes, lowered: bytes) -> bool:
    at = -1
    while (at := lowered.find(stem, at + 1)) >= 0:
        # One character before the stem and two after it settle where its part begins and ends.
        start = max(at - 1, 0)
        for part in _PART.finditer(data, start, at + len(stem) + 2):
            if part.start() == at and part.end() >= at + len(stem):
                return True
    return False


class WordIndex:
    """Narrows a search to candidates; `matcher` still decides, so an answer never depends on the index."""

    def __init__(self) -> None:
        self._database = sqlite3.connect(":memory:", isolation_level=None)
        options = """content='', detail=none, columnsize=0, tokenize="ascii tokenchars '_'" """
        self._database.execute(f"CREATE VIRTUAL TABLE words USING fts5(text, {options})")
        self._paths: dict[int, str] = {}
        self._rows: dict[str, int] = {}
        self._added = 0

    @property
    def is_mostly_dead(self) -> bool:
        """Rows cannot be deleted, so an index that has seen many edits is started again."""
        return self._added > 2 * len(self._rows) + 10_000

    def add(self, files: dict[str, bytes]) -> None:
        self._database.execute("BEGIN")
        for path, data in files.items():
            self._added += 1
            self._paths[self._added], self._rows[path] = path, self._added
            # A large file is mostly a generated table of unique names, so only their parts are kept.
            whole = _LARGE if len(data) > LARGE_BYTES else b" ".join(set(tokens(data)))
            pieces = set((data if len(data) > LARGE_BYTES else whole).translate(_BLANK_SEPARATORS).split())
            text = b" ".join([whole, *set(_PART.findall(b" ".join(pieces)))]).decode()
            self._database.execute("INSERT INTO words(rowid, text) VALUES (?, ?)", (self._added, text))
        self._database.execute("COMMIT")

    def remove(self, path: str) -> None:
        self._paths.pop(self._rows.pop(path, 0), None)

    def candidates(self, words: Words) -> list[str]:
        spellings = [spelling.encode() for spelling in words.spellings]
        if not spellings or not all(map(parts, spellings)):
            return list(self._rows)
        if words.loose:
            groups = [_all_of(parts(spelling), "*") for spelling in spellings]
        else:
            groups = [_all_of(tokens(spelling)) for spelling in spellings]
            groups += [_all_of([_LARGE, *parts(spelling)]) for spelling in spellings]
        query = " OR ".join(groups)
        rows = self._database.execute("SELECT rowid FROM words WHERE words MATCH ?", (query,))
        return [self._paths[row] for (row,) in rows if row in self._paths]


def _all_of(terms: list[bytes], suffix: str = "") -> str:
    return "(" + " AND ".join(f'"{term.decode()}"{suffix}' for term in terms) + ")"
