"""Ranked leads for a question in plain words: BM25 over files, then over the definitions of the best few."""

import bisect
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from needle.domain.answer import Basis, Role
from needle.domain.need import Obligation, Subject
from needle.domain.proof import Outcome, Words
from needle.proof.proposal import Pick, Proposal
from needle.proof.view import View, query
from needle.syntax.facts import Definition, Kind
from needle.syntax.origin import Origin
from needle.syntax.outline import Outline
from needle.workers.syntax.terms import Term, terms

P = dict(  # noqa: C408
    files=30,
    bytes=900_000,
    k=1.2,
    b=0.6,
    fk=1.2,
    fb=0.5,
    name=4.0,
    doc=1.5,
    scope=1.0,
    path=0.7,
    file=0.15,
    cls=0.75,
    var=0.6,
    avg=600,
    fpath=3,
    line=0.15,
    verb=1.0,
    cover=0.0,
)

_BLANK_OTHERS = bytes(byte if bytes([byte]).isalnum() or byte > 127 else 32 for byte in range(256)).lower()
_COMMENT_START = (b"//", b"/*", b"*", b"#")

Counts = tuple[tuple[int, float], ...]


@dataclass(frozen=True)
class FileWords:
    path: str
    size: int
    counts: Counts


@dataclass(frozen=True)
class DefinitionWords:
    definition: Definition
    counts: Counts
    together: tuple[int, ...]


@query
def wording(outline: Outline, question: str) -> list[FileWords]:
    """How often a file has each term, roughly, so that most edits change nothing."""
    data = outline.data
    lowered = data.translate(_BLANK_OTHERS)
    counts = [(at, _rough(count)) for at, term in enumerate(terms(question)) if (count := term.count(lowered, data))]
    return [FileWords(outline.path, _rough(len(data)), tuple(counts))] if counts else []


@query
def definition_wording(outline: Outline, question: str) -> list[DefinitionWords]:
    """Each definition's terms, weighted by where they stand and by its length."""
    data, asked = outline.data, terms(question)
    lowered = data.lower()
    hits = sorted((at, index, sure) for index, term in enumerate(asked) for at, sure in term.hits(lowered, data))
    found = []
    for definition, start, end in _spans(outline):
        inside = hits[bisect.bisect_left(hits, (start,)) : bisect.bisect_left(hits, (end,))]
        if not inside:
            continue
        length = 1 - P["b"] + P["b"] * _rough(max(end - start, 150)) / P["avg"]
        counts, lines = defaultdict[int, float](float), defaultdict[int, set[int]](set)
        for at, index, sure in inside:
            if definition.at <= at < definition.at + len(definition.name):
                counts[index] += sure * P["name"]
            else:
                counts[index] += sure * (P["doc"] if at < definition.at + 200 else 1) / length
            lines[data.rfind(b"\n", 0, at)].add(index)
        for index, sure in _in_name(" ".join(definition.scope), asked):
            counts[index] += sure * P["scope"]
        together = max(lines.values(), key=lambda indexes: len({asked[index].concept for index in indexes}))
        rounded = tuple((index, round(count, 1)) for index, count in sorted(counts.items()))
        found.append(DefinitionWords(definition, rounded, tuple(sorted(together))))
    return found


def behavior_leads(view: View, subject: Subject, obligation: Obligation) -> Proposal:
    found = ranked(view, subject.name)[:10]
    leads = tuple(Pick.of(each, Role.SUPPORTING, Basis.BY_NAME) for each in found)
    return Proposal(Outcome.UNDECIDED, "these are ranked by the question's words; ask for one by name", leads=leads)


def ranked(view: View, question: str, among: Collection[Origin] = (Origin.SOURCE,)) -> list[Definition]:
    """The definitions that have the question's words, best first."""
    asked = terms(question)
    words = Words(spellings=tuple(term.prefix.decode() for term in asked if term.weight == 1), loose=True)
    files = view.search(wording, question, among, words) if asked else []
    if not files:
        return []
    spread = Counter(index for file in files for index, _ in file.counts)
    total = len(files) + 10
    rarity = [math.log(1 + (total - spread[index] + 0.5) / (spread[index] + 0.5)) for index in range(len(asked))]
    rarity = [P.get("floor", 0.5) + min(rarity[index], rarity[term.concept] + 1) for index, term in enumerate(asked)]
    average = sum(file.size for file in files) / len(files)

    def score_of(file: FileWords) -> float:
        length = 1 - P["fb"] + P["fb"] * file.size / average
        counts = {index: count * asked[index].weight / length for index, count in file.counts}
        for index, sure in _in_name(file.path, asked):
            counts[index] = counts.get(index, 0) + sure * P["fpath"]
        return _bm25(counts, asked, rarity, P["fk"])

    scored, room = [], P["bytes"]
    for file_score, file in sorted(((score_of(file), file) for file in files), key=lambda x: -x[0])[: int(P["files"])]:
        if room < 0:
            break
        room -= file.size
        in_path = list(_in_name(file.path.rpartition(".")[0], asked))
        for each in view.read(definition_wording, question, file.path):
            counts = dict(each.counts)
            for index, sure in in_path:
                counts[index] = counts.get(index, 0) + sure * P["path"]
            score = _bm25(counts, asked, rarity, P["k"]) + P["file"] * file_score
            score += P["line"] * _bm25(
                {index: 9 * asked[index].weight for index in each.together}, asked, rarity, P["k"]
            )
            scored.append((score * _prior(each.definition), each.definition))
    return [definition for _, definition in sorted(scored, key=lambda pair: -pair[0])]


def _bm25(counts: dict[int, float], asked: Sequence[Term], rarity: Sequence[float], k: float) -> float:
    """A word and its synonyms count as one: the best of them in full, and the rest a little."""
    scores = defaultdict[int, list[float]](list)
    for index, count in counts.items():
        scores[asked[index].concept].append(
            rarity[index] * count / (count + k) * (1 if asked[index].weight == 1 else P.get("syn", 0.75))
        )
    return sum(max(each) + P.get("rest", 0.15) * (sum(each) - max(each)) for each in scores.values())


def _prior(definition: Definition) -> float:
    if definition.is_callable and not definition.is_declaration:
        return 1.0
    return P["cls"] if definition.kind is Kind.CLASS else P["var"]


def _spans(outline: Outline) -> Iterator[tuple[Definition, int, int]]:
    """Each definition with the comment above it. A class ends where its first method starts."""
    data, definitions = outline.data, outline.definitions
    for at, definition in enumerate(definitions):
        if definition.in_test or definition.kind in (Kind.EXTENSION, Kind.MODULE):
            continue
        end = definition.end
        if definition.kind is Kind.CLASS:
            member = next((each for each in definitions[at + 1 : at + 50] if each.is_callable), None)
            end = min(end, _with_comment(data, member.start)) if member else end
        yield definition, _with_comment(data, definition.start), end


def _with_comment(data: bytes, start: int) -> int:
    line = data.rfind(b"\n", max(start - 200, 0), start) + 1
    for _ in range(60):
        above = data.rfind(b"\n", max(line - 400, 0), max(line - 1, 0)) + 1
        if not line or not data[above : min(line, above + 200)].lstrip().startswith(_COMMENT_START):
            break
        start = line = above
    return start


def _in_name(name: str, asked: Sequence[Term]) -> Iterator[tuple[int, float]]:
    data = name.encode()
    lowered = data.lower()
    for index, term in enumerate(asked):
        if term.prefix in lowered and (sure := max((sure for _, sure in term.hits(lowered, data)), default=0)):
            yield index, sure


def _rough(count: int) -> int:
    """A count to its three leading bits."""
    return count >> (spare := max(count.bit_length() - 3, 0)) << spare
