"""The words of a question in plain language, and where a text has them."""

import functools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile

import Stemmer

from needle.syntax.names import parts
from needle.workers.syntax.wording.thesaurus import GROUPS, STOP_WORDS

MAX_CONCEPTS = 12

_SYNONYM, _LONGER_WORD = 0.5, 0.4
_STOP = frozenset(STOP_WORDS.split())
_REST_OF_PART = re.compile(rb"(?<=[A-Z]{2})[A-Z]+(?![a-z])|[a-z]*")
_stemmer = Stemmer.Stemmer("english")


@dataclass(frozen=True)
class Term:
    """One way to write the question's word number `concept`. All its forms begin with `prefix`."""

    concept: int
    stem: str
    prefix: bytes
    weight: float
    is_own: bool = False

    def count(self, lowered: bytes, data: bytes) -> int:
        """A quick estimate. Short prefixes are inside too many words to be counted anywhere."""
        if len(self.prefix) > 4:
            return lowered.count(self.prefix)
        return lowered.count(b" " + self.prefix) + data.count(self.prefix.capitalize())

    def hits(self, lowered: bytes, data: bytes) -> Iterator[tuple[int, float]]:
        """Where a word, or a part of an identifier, is this term, and how surely."""
        at, size = -1, len(self.prefix)
        while (at := lowered.find(self.prefix, at + 1)) >= 0:
            begins = not data[at - 1 : at].isalpha() or (
                data[at : at + 1].isupper() and not data[at - 1 : at + 2].isupper()
            )
            rest = _REST_OF_PART.match(data, at + size)
            if begins and rest and stem(lowered[at : rest.end()].decode(errors="replace")) == self.stem:
                yield at, self.weight
            elif size > 4 or (begins and size > 3):
                yield at, self.weight * _LONGER_WORD


@functools.lru_cache(maxsize=1 << 14)
def stem(word: str) -> str:
    return str(_stemmer.stemWord(word))


@functools.lru_cache(maxsize=64)
def terms(question: str) -> tuple[Term, ...]:
    """The question's own words, then their synonyms, and neighbours written as one word."""
    words = [word for word in parts(question) if len(word) > 1][: 4 * MAX_CONCEPTS]
    own = list({stem(word): word for word in words if word not in _STOP}.values())[:MAX_CONCEPTS]
    found = {stem(word): replace(_term(concept, word, 1.0), is_own=True) for concept, word in enumerate(own)}
    for concept, word in enumerate(own):
        american = re.sub(r"(?<=\w{3})our", "or", re.sub(r"(?<=\w{3}[iy])s(?=e[sdr]?$|ing$|ation)", "z", word))
        found.setdefault(stem(american), _term(concept, american, 1.0))
        for other in _synonyms().get(stem(american), ()):
            found.setdefault(stem(other), _term(concept, other, _SYNONYM))
    for first, second in pairwise(words):
        if first in own:
            found.setdefault(stem(stem(first) + second), _term(own.index(first), stem(first) + second, 1.0))
    return tuple(found.values())


def in_name(name: str, asked: Sequence[Term]) -> dict[int, float]:
    """How surely a name or a path has each term, by the term's index."""
    data = name.encode(errors="replace")
    lowered = data.lower()
    present = ((index, term) for index, term in enumerate(asked) if term.prefix in lowered)
    return {index: max(sures) for index, term in present if (sures := [sure for _, sure in term.hits(lowered, data)])}


def _term(concept: int, word: str, weight: float) -> Term:
    prefix = "".join(one for one, _ in takewhile(lambda pair: pair[0] == pair[1], zip(word, stem(word), strict=False)))
    # `making` and `copies` keep neither the e nor the y.
    prefix = prefix[:-1] if len(prefix) > 4 and prefix[-1] in "ei" else prefix
    return Term(concept, stem(word), prefix.encode(), weight)


@functools.cache
def _synonyms() -> dict[str, list[str]]:
    table: dict[str, list[str]] = {}
    for group in map(str.split, GROUPS.splitlines()):
        for word in group:
            table.setdefault(stem(word), []).extend(group)
    return table
