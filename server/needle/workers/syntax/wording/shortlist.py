"""The files in which a question's words are counted: all that have any, or in a large tree the likeliest."""

import functools
import re
import zlib
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from needle.domain.proof import Words
from needle.proof.view import View
from needle.syntax.origin import Origin
from needle.workers.syntax.location.located import is_under
from needle.workers.syntax.wording.counts import FileWords, wording
from needle.workers.syntax.wording.terms import terms

# Of more files than there is room for, one share is drawn as a sample and about one more is picked.
_SHARES = 6
_MAX_WORDS = 5


@dataclass(frozen=True)
class Shortlist:
    """`sample` stands for all the files that have any of the words, and so tells how rare each is."""

    files: list[FileWords]
    sample: list[FileWords]
    is_partial: bool = False


def shortlist(view: View, question: str, among: Collection[Origin], under: str | None, room: int) -> Shortlist:
    asked, drawn = terms(question), room // _SHARES
    any_of = Words(spellings=tuple(term.prefix.decode() for term in asked if term.weight == 1), loose=True)
    sample = view.search(wording, question, among, any_of, most=drawn, order=_lot) if asked else []
    # Lots are spread evenly, so the last one drawn tells how many files there are.
    if len(sample) == drawn and _lot(sample[-1].path) * room < drawn:
        files = _likeliest(view, question, among, under, sample)
        return Shortlist([each for each in files if is_under(each.path, under)], sample, is_partial=True)
    files = view.search(wording, question, among, any_of) if sample else []
    files = [each for each in files if is_under(each.path, under)]
    return Shortlist(files, files)


def closest(view: View, question: str, among: Collection[Origin], room: int) -> Shortlist | None:
    """The files that lack at most one of the words, if there are any and there is room for them."""
    own = [term.prefix.decode() for term in terms(question) if term.is_own]
    most_of = Words(spellings=tuple(map(" ".join, combinations(own, len(own) - 1))), loose=True) if own[2:] else None
    files = view.search(wording, question, among, most_of, most=room) if most_of else []
    return Shortlist(files, files) if 0 < len(files) < room else None


def _lot(path: str) -> float:
    return zlib.crc32(path.encode()) / 2**32


def _likeliest(
    view: View, question: str, among: Collection[Origin], under: str | None, sample: Sequence[FileWords]
) -> list[FileWords]:
    """The files that have the rarest words together, and first those whose paths have them too."""
    asked, spread = terms(question), Counter(index for file in sample for index in file.counts)
    own = [index for index, term in enumerate(asked) if term.is_own]
    # A stem of one or two letters begins too many words to select by.
    own.sort(key=lambda index: (len(asked[index].prefix) < 3, spread[index]))
    words = [asked[index].prefix.decode() for index in own[:_MAX_WORDS] if index == own[0] or asked[index].prefix[2:]]
    named = re.compile("|".join(map(re.escape, words))).findall

    @functools.cache
    def promise(path: str) -> tuple[bool, int, int]:
        return not is_under(path, under), -len({*named(path.lower())}), path.count("/")

    found: dict[str, FileWords] = {}
    for groups in _groups(words):
        for group in groups if len(found) < len(sample) else ():
            all_of, share = Words(spellings=(" ".join(group),), loose=True), len(sample) // (len(groups) + 1)
            files = view.search(wording, question, among, all_of, most=share, order=promise)
            found |= {each.path: each for each in files}
    return [found[path] for path in sorted(found)]


def _groups(words: Sequence[str]) -> Iterator[list[tuple[str, ...]]]:
    """All of the words, and then ever fewer of them, the rarest first."""
    for size in range(len(words), 0, -1):
        yield list(combinations(words, size))[: size + 1]
