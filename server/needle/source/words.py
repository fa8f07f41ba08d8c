"""Whether a text holds a word."""

import functools
import re
from collections.abc import Callable

from needle.domain.proof import Words

_WORD_BYTES = frozenset(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")
_BLANK_OTHERS = bytes(byte if byte in _WORD_BYTES else 32 for byte in range(256))
_PART = re.compile(rb"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")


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
        return lambda data: any(_is_whole_in(spelling, data) for spelling in spellings)
    wanted = [stems for spelling in spellings if (stems := parts(spelling))]

    def matches(data: bytes) -> bool:
        has = functools.cache(lambda stem: _begins_part(stem, data))
        return any(all(map(has, stems)) for stems in wanted)

    return matches


def _is_whole_in(spelling: bytes, data: bytes) -> bool:
    """Compiling a regex for it would take longer than most searches."""
    at = -1
    while (at := data.find(spelling, at + 1)) >= 0:
        if not (_is_inside_word(at, data) or _is_inside_word(at + len(spelling), data)):
            return True
    return False


def _is_inside_word(at: int, data: bytes) -> bool:
    return 0 < at < len(data) and data[at - 1] in _WORD_BYTES and data[at] in _WORD_BYTES


def _begins_part(stem: bytes, data: bytes) -> bool:
    """`find` is several times as fast as a regex, which is then seldom compiled."""
    return any((at := data.find(text)) >= 0 and re.compile(form).search(data, at) for text, form in _forms(stem))


@functools.lru_cache(maxsize=1024)
def _forms(stem: bytes) -> list[tuple[bytes, bytes]]:
    """The ways in which a stem can begin one of `parts`, each as its text and a pattern that starts with that."""
    if stem.isdigit():
        return [(stem, rb"%b(?<!\d%b)" % (stem, stem))]
    title, upper = stem.title(), stem.upper()
    return [
        (stem, b"%b(?<![A-Za-z]%b)" % (stem, stem)),
        (title, title if stem[1:] else title + b"[a-z]"),
        (upper, b"%b(?<![A-Z]%b)(?![a-z])" % (upper, upper)),
    ]
