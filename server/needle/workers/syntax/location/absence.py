"""A subject with no definition: absent, with near spellings, unless something suggests that it is there."""

import re

from needle.domain.need import Subject
from needle.domain.proof import Outcome, Words
from needle.proof.view import View, presence, query
from needle.syntax.facts import Definition, Kind, Mention
from needle.syntax.names import parts, segments, sought
from needle.syntax.outline import Outline
from needle.workers.syntax import queries
from needle.workers.syntax.location.located import Located, is_under
from needle.workers.syntax.nearby import files_near
from needle.workers.syntax.queries import SOURCE
from needle.workers.syntax.survey import defined

_MAX_FILES = 40
_MAX_SCANNED, _MAX_SCANNED_BYTES = 200, 500_000
_MAX_NEAR = 3
_LIKENESS = 72
_BLANK_OTHERS = re.sub(rb"[^\w\x80-\xff-]", b" ", bytes(range(256)))


def not_found(view: View, subject: Subject) -> Located:
    words = sought(subject.name, subject.is_setting)
    any_of = Words(spellings=words)
    foreign = [each for word in words for each in view.search(queries.text_matches, word, queries.TEXT, any_of)]
    if doubts := _doubts(view, subject, words):
        reason = f"`{subject.name}` is mentioned, but no definition was found; it may be generated or come from outside"
        return Located.failed(Outcome.UNDECIDED, reason, [*foreign[:3], *doubts[:3]])
    where = f" in {subject.path}" if subject.path else ""
    namesakes = [] if subject.is_setting else defined(view, words[0]).facts
    leads = foreign or namesakes or _near(view, words[0], _owner(subject))
    return Located.failed(Outcome.ABSENT, f"nothing{where} defines `{subject.name}`", leads)


def _doubts(view: View, subject: Subject, words: tuple[str, ...]) -> list[Mention | Definition]:
    paths = [path for path in files_near(view, words, queries.CODE, subject.path or "") if is_under(path, subject.path)]
    found = [each for path in paths[:_MAX_FILES] for word in words for each in view.read(queries.mentions, word, path)]
    if subject.is_setting:
        return [each for each in found if each.is_exact or subject.name in (each.literal or "").split()]
    found = [each for each in found if each.is_exact]
    types = _types(view, owner) if (owner := _owner(subject)) else []
    if not types or any(each.bases for each in types):
        return [*found]
    return [each for each in found if view.read(queries.word_presence, owner, each.path)]


def _owner(subject: Subject) -> str:
    return "" if subject.is_setting else "".join(segments(subject.name)[-2:-1])


def _near(view: View, word: str, owner: str) -> list[Definition | Mention]:
    """A member is sought in its owner's file."""
    # A stem of one or two letters begins too many words to select by.
    stems = [stem for stem in parts(word) if len(stem) > 2][:6]
    # Any one part may be the misspelled one.
    rests = [" ".join(stems[:index] + stems[index + 1 :]) for index in range(len(stems))]
    rests = rests if stems[1:] else [stem[:3] for stem in stems]
    paths = [each.path for each in _types(view, owner)] if owner else []
    if rests and not paths:
        paths = view.search(presence, "", SOURCE, Words(spellings=tuple(rests), loose=True), most=_MAX_SCANNED)
    scored = {pair: path for path in reversed(paths) for pair in view.read(near_spellings, word, path)}
    leads: list[Definition | Mention] = []
    for score, near in sorted(scored, reverse=True)[:_MAX_NEAR]:
        path = scored[score, near]
        found = view.read(queries.definitions, near, path) or ([] if owner else defined(view, near).facts)
        leads += found[:1] or [each for each in view.read(queries.mentions, near, path) if each.is_exact][:1]
    return leads


def _types(view: View, name: str) -> list[Definition]:
    return [each for each in defined(view, name).facts if each.kind is Kind.CLASS]


@query
def near_spellings(outline: Outline, word: str) -> list[tuple[int, str]]:
    from rapidfuzz import fuzz, process

    if outline.language is None or len(outline.data) > _MAX_SCANNED_BYTES:
        return []
    if " " in word:
        known = re.findall(r"""(?<=["'])\w+(?: \w+)+(?=["'])""", outline.data.decode(errors="replace"))
    else:
        blanks = _BLANK_OTHERS if "-" in word else _BLANK_OTHERS.replace(b"-", b" ")
        known = outline.data.translate(blanks).decode(errors="replace").split()
    found = process.extract(word, {*known}, scorer=fuzz.ratio, processor=str.lower, score_cutoff=_LIKENESS, limit=None)
    scored = {(round(score), near.strip("-")) for near, score, _ in found}
    return sorted((pair for pair in scored if pair[1] != word), reverse=True)[:_MAX_NEAR]
