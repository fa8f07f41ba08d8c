"""A subject with no definition: absent, with near spellings, unless something suggests that it is there."""

import re

from rapidfuzz import fuzz, process

from needle.domain.need import Subject
from needle.domain.proof import Outcome, Words
from needle.proof.view import View, presence, query
from needle.syntax.facts import Definition, Kind, Mention
from needle.syntax.names import parts, segments, sought
from needle.syntax.origin import Origin
from needle.syntax.outline import Outline
from needle.workers.syntax import queries
from needle.workers.syntax.located import Located, is_under
from needle.workers.syntax.queries import SOURCE

_MAX_FILES = 40
_MAX_SCANNED = 300
_MAX_NEAR = 3
_LIKENESS = 72


def not_found(view: View, subject: Subject) -> Located:
    words = sought(subject.name, subject.is_setting)
    foreign = [each for word in words for each in view.search(queries.text_matches, word, (Origin.FOREIGN,))]
    if doubts := _doubts(view, subject, words):
        reason = f"`{subject.name}` is mentioned, but no definition was found; it may be generated or come from outside"
        return Located.failed(Outcome.UNDECIDED, reason, [*foreign[:3], *doubts[:3]])
    where = f" in {subject.path}" if subject.path else ""
    namesakes = [] if subject.is_setting else view.search(queries.definitions, words[0], SOURCE)
    leads = foreign or namesakes or _near(view, words[0])
    return Located.failed(Outcome.ABSENT, f"nothing{where} defines `{subject.name}`", leads)


def _doubts(view: View, subject: Subject, words: tuple[str, ...]) -> list[Mention | Definition]:
    qualifiers = [] if subject.is_setting else segments(subject.name)[:-1]
    paths = [path for path in queries.files_near(view, words, queries.CODE, "") if is_under(path, subject.path)]
    found = [each for path in paths[:_MAX_FILES] for word in words for each in view.read(queries.mentions, word, path)]
    if subject.is_setting:
        return [each for each in found if each.is_exact or subject.name in (each.literal or "").split()]
    found = [each for each in found if each.is_exact]
    if not qualifiers:
        return [*found]
    owner = qualifiers[-1]
    types = [each for each in view.search(queries.definitions, owner, SOURCE) if each.kind is Kind.CLASS]
    if not types or any(each.bases for each in types):
        return [*found]
    return [each for each in found if each.receiver == owner or (each.within and owner in each.within.scope)]


def _near(view: View, word: str) -> list[Definition | Mention]:
    stems = [part[:3] for part in parts(word)[:6]]
    # Any one part may be the misspelled one.
    rests = [" ".join(stems[:index] + stems[index + 1 :]) for index in range(len(stems))] if stems[1:] else stems
    paths = view.search(presence, "", SOURCE, Words(spellings=tuple(rests), loose=True))[:_MAX_SCANNED]
    scored = sorted({pair for path in paths for pair in view.read(near_spellings, word, path)}, reverse=True)
    leads: list[Definition | Mention] = []
    for _, near in scored[:_MAX_NEAR]:
        defined = view.search(queries.definitions, near, SOURCE)
        leads += defined[:1] or [each for each in queries.mentions_near(view, near) if each.is_exact][:1]
    return leads


@query
def near_spellings(outline: Outline, word: str) -> list[tuple[int, str]]:
    shape = r"\w[\w-]{2,}" if "-" in word else r"""(?<=["'])\w+(?: \w+)+(?=["'])""" if " " in word else r"\w{3,}"
    known = sorted(set(re.findall(shape, outline.data.decode(errors="replace"))) - {word})
    found = process.extract(
        word, known, scorer=fuzz.ratio, processor=str.lower, score_cutoff=_LIKENESS, limit=_MAX_NEAR
    )
    return [(round(score), near) for near, score, _ in found]
