"""Where an option or a key is declared: of all the places that spell it, the one that most looks like it."""

import re

from needle.domain.answer import Basis, Role
from needle.domain.need import Subject, SubjectKind
from needle.domain.proof import Outcome, Words
from needle.proof.proposal import Pick, Proposal
from needle.proof.view import View
from needle.syntax.facts import Mention
from needle.syntax.names import fold, segments, setting_words, spellings
from needle.syntax.origin import STUBS, Origin
from needle.workers.syntax.location.declarations import FAIR, STRONG, WEAK, context_of, declarations, spelled
from needle.workers.syntax.location.located import Located, as_leads, is_under, only
from needle.workers.syntax.nearby import files_near, is_compiled
from needle.workers.syntax.queries import SOURCE
from needle.workers.syntax.survey import survey

_MAX_FILES = 60


def locate_setting(view: View, subject: Subject) -> Located | None:
    name = subject.name.partition("=")[0]
    if subject.kind is SubjectKind.CLI_OPTION and not name.startswith("-"):
        name = f"--{name}" if len(name) > 1 else f"-{name}"
    *qualifiers, last = segments(name)
    wanted = only(subject.path)
    # A parser may add the negation itself, and a dotted key may be nested fields.
    for written in dict.fromkeys((name, re.sub(r"^--no-", "--", name), last)):
        if written == last != name and not qualifiers:
            continue
        likely = survey(view, declarations, written, SOURCE, Words(spellings=setting_words(written)), wanted)
        found = _ranked(view, written, subject.path, likely.facts)
        if written == last != name:
            found = [each for each in found if any(fold(step) in context_of(each[1]) for step in qualifiers)]
        if likely.is_partial:
            return Located.too_common(subject, [mention for _, mention in found])
        if found:
            return _decide(written, found)
    return None


def _ranked(view: View, name: str, path: str | None, likely: list[tuple[int, Mention]]) -> list[tuple[int, Mention]]:
    """Likely declarations come from a query of their own, so that a new reader leaves the proof alone."""
    found = [each for each in likely if is_under(each[1].path, path) and not is_compiled(view, each[1].path)]
    for among in (SOURCE, (Origin.SIDE,), (Origin.TEST,)):
        if found and (among != (Origin.SIDE,) or max(score for score, _ in found) >= FAIR):
            break
        files = [each for each in files_near(view, setting_words(name), among, path or "") if is_under(each, path)]
        # Where the source only reads a key, its stub is what declares it.
        files = [each for each in files if not found or each.endswith(STUBS)]
        floor = STRONG if found else WEAK if among == SOURCE else FAIR
        found += [pair for each in files[:_MAX_FILES] for pair in view.read(spelled, name, each) if pair[0] >= floor]
    return sorted(found, key=lambda pair: (-pair[0], pair[1].path.count("/"), len(pair[1].path)))


def _decide(name: str, found: list[tuple[int, Mention]]) -> Located:
    best, primary = found[0]
    peers = [mention for score, mention in found[1:] if score >= max(best - 10, STRONG)]
    if len(name.strip("-")) == 1:
        peers = [each for each in peers if each.path == primary.path]
    basis = Basis.RESOLVED if best >= STRONG else Basis.BY_NAME
    proposal = Proposal(
        Outcome.FOUND,
        target=f"{name} in {primary.path}",
        picks=(Pick.of(primary, Role.PRIMARY, basis),),
        leads=as_leads([each for each in peers if each.path != primary.path][:2]),
    )
    return Located(
        proposal, declarations=(primary, *peers[:3]), spellings=tuple(dict.fromkeys((name, *spellings(name))))
    )
