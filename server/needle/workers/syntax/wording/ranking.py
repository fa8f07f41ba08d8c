"""Ranked leads for a question in plain words: BM25 over files, then over the definitions of the best few.

The formula is written out because a library's index must hold every definition, and so parse every file.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from needle.domain.answer import Basis, Role
from needle.domain.need import Obligation, Subject
from needle.domain.proof import Outcome
from needle.proof.proposal import Pick, Proposal
from needle.proof.view import View
from needle.syntax.facts import Definition, Kind
from needle.syntax.origin import Origin
from needle.workers.syntax import queries
from needle.workers.syntax.focus.candidates import MAX_TESTS, Candidate
from needle.workers.syntax.focus.exercise import runnable_tests
from needle.workers.syntax.focus.selection import runnable_pick
from needle.workers.syntax.location.located import as_leads
from needle.workers.syntax.wording.counts import Counts, FileWords, closest_line, definition_wording
from needle.workers.syntax.wording.shortlist import Shortlist, closest, shortlist
from needle.workers.syntax.wording.terms import Term, in_name, terms

MAX_LEADS = 12
MAX_COUNTED = 600

_COUNTED_TESTS = 150
_MAX_FILES, _MAX_BYTES, _MAX_TEST_BYTES = 24, 1_000_000, 120_000
_TEXT_FILES = 3

# BM25's k1, and its b for files. The rest are shares of the weight of a word in a definition's body.
_SATURATION, _LENGTH_EFFECT = 1.2, 0.5
_SYNONYM, _FURTHER_SYNONYMS, _FILE, _BEST_LINE = 0.8, 0.15, 0.25, 0.25
_IN_PATH_OF_FILE, _IN_PATH_OF_DEFINITION = 3.0, 0.4
_CLASS, _VALUE, _LESSER_FILE, _NAMESAKE, _NEIGHBOUR = 0.75, 0.6, 0.8, 0.85, 0.97

_TOOLING = re.compile(r"(^|/)(test|testing|scripts?|tools?|migrations/\d\w*)[/.]")

_Files = list[tuple[float, FileWords]]


def behavior_leads(view: View, subject: Subject, obligation: Obligation) -> Proposal:
    question = subject.name
    if obligation is Obligation.TESTS:
        near = closest(view, question, (Origin.TEST,), _COUNTED_TESTS)
        listed = near or shortlist(view, question, (Origin.TEST,), None, _COUNTED_TESTS)
        leads = tuple(_tests(view, question, listed))
    else:
        listed = shortlist(view, question, (*queries.SOURCE, Origin.FOREIGN), subject.path, MAX_COUNTED)
        listed = listed if listed.files else shortlist(view, question, (Origin.SIDE,), subject.path, MAX_COUNTED)
        leads = _places(view, question, listed)
    among = f", in {len(listed.files)} of the many files that have them" if listed.is_partial else ""
    reason = f"leads are ranked by the question's words{among}; ask for one by name to prove it"
    return Proposal(Outcome.UNDECIDED, reason if leads or among else "no code has the question's words", leads=leads)


def _places(view: View, question: str, listed: Shortlist) -> tuple[Pick, ...]:
    files = _ranked_files(question, listed)
    found = _definitions(view, question, files, listed.sample, _MAX_BYTES)
    picks = [Pick.of(each, Role.SUPPORTING, Basis.BY_NAME) for each in found if not each.in_test]
    texts = (file.path for _, file in files[: _TEXT_FILES if picks else MAX_LEADS] if file.is_text)
    lines = as_leads([line for path in texts for line in view.read(closest_line, question, path)])
    return (*picks[: MAX_LEADS - len(lines)], *lines)


def _tests(view: View, question: str, listed: Shortlist) -> Iterator[Pick]:
    found = _definitions(view, question, _ranked_files(question, listed), listed.sample, _MAX_TEST_BYTES)
    for test in [each for each in found if each.kind is Kind.TEST][:MAX_TESTS]:
        same = (each for each in view.read(runnable_tests, "", test.path) if each.test == test)
        yield from (runnable_pick(view, Candidate(each, 0, Basis.BY_NAME, None)) for each in same)


def _ranked_files(question: str, listed: Shortlist) -> _Files:
    asked, files = terms(question), listed.files
    usual = sum(file.size for file in listed.sample) / (len(listed.sample) or 1)
    rarity = _rarity([file.counts for file in listed.sample], asked)

    def score(file: FileWords) -> float:
        length = 1 - _LENGTH_EFFECT + _LENGTH_EFFECT * file.size / usual
        counts = {index: count * asked[index].weight / length for index, count in file.counts.items()}
        return _bm25(_with_path(counts, in_name(file.path, asked), _IN_PATH_OF_FILE), asked, rarity)

    return sorted(((score(file), file) for file in files), key=lambda pair: -pair[0])


def _definitions(view: View, question: str, files: _Files, sample: Sequence[FileWords], room: int) -> list[Definition]:
    asked, found = terms(question), []
    for file_score, file in [pair for pair in files if not pair[1].is_text][:_MAX_FILES]:
        if room < 0:
            break
        room -= file.size
        in_path = in_name(file.path.rpartition(".")[0], asked)
        is_lesser = bool(_TOOLING.search(file.path) or view.read(queries.generated_mark, "", file.path))
        found += [(each, in_path, file_score, is_lesser) for each in view.read(definition_wording, question, file.path)]
    # Files tell little where they are few, and definitions are counted only in the best files.
    rarities = _rarity([file.counts for file in sample], asked), _rarity([each[0].counts for each in found], asked)
    rarity, scored = [(wide + narrow) / 2 for wide, narrow in zip(*rarities, strict=True)], []
    for each, in_path, file_score, is_lesser in found:
        score = _bm25(_with_path(each.counts, in_path, _IN_PATH_OF_DEFINITION), asked, rarity) + _FILE * file_score
        score += _BEST_LINE * _bm25({index: 9 * asked[index].weight for index in each.together}, asked, rarity)
        scored.append((score * _standing(each.definition) * (_LESSER_FILE if is_lesser else 1), each.definition))
    repeats, varied = Counter[str](), []
    for score, definition in sorted(scored, key=lambda pair: -pair[0]):
        varied.append(
            (score * _NAMESAKE ** repeats[definition.name] * _NEIGHBOUR ** repeats[definition.path], definition)
        )
        repeats.update((definition.name, definition.path))
    return [definition for _, definition in sorted(varied, key=lambda pair: -pair[0])]


def _rarity(documents: Sequence[Counts], asked: Sequence[Term]) -> list[float]:
    """Each term's inverse document frequency. A synonym counts no more than the word that it stands for."""
    spread, total = Counter(index for counts in documents for index in counts), len(documents) + 10
    plain = [math.log(1 + (total - spread[index] + 0.5) / (spread[index] + 0.5)) for index in range(len(asked))]
    return [0.5 + min(plain[index], plain[term.concept] + 0.5) for index, term in enumerate(asked)]


def _bm25(counts: Counts, asked: Sequence[Term], rarity: Sequence[float]) -> float:
    """A word and its synonyms count as one: the best of them in full, and the rest a little."""
    scores = defaultdict[int, list[float]](list)
    for index, count in counts.items():
        share = 1 if asked[index].weight == 1 else _SYNONYM
        scores[asked[index].concept].append(share * rarity[index] * count / (count + _SATURATION))
    return sum(max(each) + _FURTHER_SYNONYMS * (sum(each) - max(each)) for each in scores.values())


def _with_path(counts: Counts, in_path: Counts, weight: float) -> Counts:
    return counts | {index: counts.get(index, 0) + sure * weight for index, sure in in_path.items()}


def _standing(definition: Definition) -> float:
    if definition.kind in (Kind.CLASS, Kind.MACRO):
        return _CLASS
    return 1 if definition.is_callable and not definition.is_declaration else _VALUE
