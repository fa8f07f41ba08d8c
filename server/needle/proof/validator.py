"""Workers propose, the validator decides."""

import re
from dataclasses import dataclass

from needle.domain.answer import Basis, Role
from needle.domain.need import Obligation, Subject, SubjectKind
from needle.domain.proof import Claim, Finding, Outcome, Quote, Words
from needle.proof.proposal import Pick, Proposal
from needle.proof.quotes import Line, Place, find, quote
from needle.proof.view import View, presence, query
from needle.source.files import Unreadable
from needle.syntax.facts import Definition, Kind, Mention, Use
from needle.syntax.names import fold, segments, sought, spellings, whole_word
from needle.syntax.origin import Origin, is_prose_file, is_test_data, origin
from needle.syntax.outline import Outline

_WHOLE_FILES = (SubjectKind.FILE, SubjectKind.MODULE)


class _Refused(Exception):
    def __init__(self, pick: Pick, why: str) -> None:
        super().__init__(f"`{pick.name}` at {pick.path}:{pick.line} {why}")


@dataclass(frozen=True)
class _Checked:
    outline: Outline
    place: Place

    @property
    def around(self) -> Definition | None:
        return self.place.within if isinstance(self.place, Mention) else None

    def refers_to(self, word: str) -> bool:
        """Whether its code has the word. A mention stands for its statement."""
        if isinstance(self.place, Line):
            return self.outline.holds(word)
        start, end = (self.place.start, self.place.end) if isinstance(self.place, Definition) else self.place.extent
        return self.outline.has_mention(word, start, end)


def validate(view: View, subject: Subject, obligation: Obligation, proposal: Proposal) -> Finding:
    """Check every pick against the parsed source, and quote it from there. One false pick rejects them all."""
    checker = _Checker(view, subject, obligation)
    outcome, reason = proposal.outcome, proposal.reason
    try:
        claims = tuple(checker.claim(pick) for pick in proposal.picks) if outcome is Outcome.FOUND else ()
    except _Refused as refusal:
        return Finding(outcome=Outcome.REJECTED, reason=str(refusal), unread=view.unread)
    if outcome is Outcome.FOUND and not claims:
        return Finding(outcome=Outcome.REJECTED, reason="the proposal names no place", unread=view.unread)
    if outcome is Outcome.ABSENT and (doubt := _doubt(view, subject)):
        outcome, reason = Outcome.UNDECIDED, f"`{subject.name}` was not found, but {doubt}"
    return Finding(
        outcome=outcome,
        reason=reason,
        target=proposal.target,
        claims=claims,
        leads=tuple(filter(None, map(checker.lead, proposal.leads))),
        omitted=proposal.omitted,
        unread=view.unread,
    )


def requote(view: View, old: Quote) -> Quote | None:
    """The span with the same anchor in the file as it is now."""
    try:
        outline = view.outline(old.path)
        place = find(outline, old)
        return quote(outline, place) if place else None
    except Unreadable:
        return None


def _doubt(view: View, subject: Subject) -> str | None:
    """Why the subject may be there after all. No guess at a file's origin can hide its exact spelling."""
    unread = list(view.unread)
    if subject.kind is not SubjectKind.FILE:
        written, words = subject.name.partition("=")[0] or subject.name, sought(subject.name, subject.is_setting)
        holders = view.search(presence, "", tuple(Origin), Words(spellings=words))
        for path in holders:
            if origin(path) is Origin.FOREIGN:
                return f"{path} has that word, and Needle has no grammar for it"
            if f"{path}/".startswith(f"{subject.path or path}/") and view.read(spelling_in_code, written, path):
                return f"{path} has it in its code"
        # A file that cannot be parsed may still be known to lack the word.
        unread = [path for path in view.unread if path in holders or not view.read(presence, "", path)]
    unread = [path for path in unread if not (is_prose_file(path) or is_test_data(path))]
    return f"{min(unread)} could not be read" if unread else None


@query
def spelling_in_code(outline: Outline, word: str) -> list[bool]:
    """An option counts wherever it is, since some parsers are built from a usage text."""
    if word.startswith("-") and outline.language:
        return [True] if re.search(rb"(?<![\w-])%b(?![\w-])" % re.escape(word.encode()), outline.data) else []
    found = whole_word(word).finditer(outline.data)
    return [] if all(outline.is_prose(*match.span()) for match in found) else [True]


class _Checker:
    def __init__(self, view: View, subject: Subject, obligation: Obligation) -> None:
        self._view, self._subject, self._obligation = view, subject, obligation
        self._checked: dict[int, _Checked] = {}

    def claim(self, pick: Pick) -> Claim:
        checked = self._check(pick)
        if self._obligation is Obligation.LOCATION and not self._locates(checked.place):
            raise _Refused(pick, "is no definition")
        if self._obligation is Obligation.TESTS and not _is_test(checked.place):
            raise _Refused(pick, "is no test")
        return _claim(pick, checked.outline, checked.place)

    def lead(self, pick: Pick) -> Claim | None:
        """A lead need only exist, if merely as text."""
        try:
            outline = self._view.outline(pick.path)
            place = _place(outline, pick)
        except Unreadable:
            return None
        if place is None and 0 < pick.line <= len(outline.lines):
            place = Line(pick.line, pick.name)
        return _claim(pick, outline, place) if place else None

    def _check(self, pick: Pick) -> _Checked:
        if id(pick) not in self._checked:
            try:
                outline = self._view.outline(pick.path)
                place = _place(outline, pick)
            except Unreadable as error:
                raise _Refused(pick, f"cannot be read: {error}") from None
            if place is None:
                raise _Refused(pick, "is not in the code of that line")
            checked = _Checked(outline, place)
            if pick.after is None:
                if not self._is_about_subject(pick, checked):
                    raise _Refused(pick, f"does not refer to `{self._subject.name}`")
            elif not _follows(pick, checked, pick.after, self._check(pick.after)):
                raise _Refused(pick, f"has no reference to or from {pick.after.path}:{pick.after.line}")
            self._checked[id(pick)] = checked
        return self._checked[id(pick)]

    def _locates(self, place: Place) -> bool:
        """A setting is declared wherever it is first spelled out; anything else, by a definition, a key or a string."""
        if isinstance(place, Mention):
            is_named = place.literal is not None or place.use in (Use.KEY, Use.WRITE)
            return self._subject.is_setting or is_named
        return isinstance(place, Definition) or self._subject.kind in (*_WHOLE_FILES, SubjectKind.SYMBOL)

    def _is_about_subject(self, pick: Pick, checked: _Checked) -> bool:
        subject, place = self._subject, checked.place
        if subject.kind in _WHOLE_FILES:
            return True
        if subject.kind is SubjectKind.BEHAVIOR and (pick.basis is Basis.MODEL or pick.role is Role.TEST):
            return isinstance(place, Definition)
        word = re.sub(r"\[.*", "", subject.name.partition("=")[0]) or subject.name
        names = {fold(word), fold(segments(word)[-1]), fold(word.removeprefix("--no-"))}
        if any(name in fold(pick.path if isinstance(place, Line) else pick.name) for name in names):
            return True
        if not isinstance(place, Definition) or not _is_test(place):
            return False
        words = (*spellings(word), *sought(word, False))
        return any(name in fold(place.qualified) for name in names) or any(map(checked.refers_to, words))


def _claim(pick: Pick, outline: Outline, place: Place) -> Claim:
    return Claim(quote=quote(outline, place), role=pick.role, basis=pick.basis, test=pick.test)


def _place(outline: Outline, pick: Pick) -> Place | None:
    if pick.line == 0:
        return Line(0, pick.name)
    for definition in outline.definitions:
        if definition.line == pick.line and definition.name == pick.name:
            return definition
    return next((each for each in outline.mentions(pick.name) if each.line == pick.line), None)


def _is_test(place: Place) -> bool:
    return isinstance(place, Definition) and place.kind in (Kind.TEST, Kind.SUITE)


def _follows(pick: Pick, here: _Checked, after: Pick, before: _Checked) -> bool:
    """Whether one of two places names the other, or the function that the other is in."""
    if fold(after.name) in fold(pick.name) or before.refers_to(pick.name) or here.refers_to(after.name):
        return True
    if any(map(before.refers_to, spellings(pick.name))):
        return True
    if isinstance(before.place, Definition) and before.place.owner == pick.name:
        return True
    if before.around and (pick.name in (before.around.name, before.around.owner) or here.refers_to(before.around.name)):
        return True
    mine, theirs = (each.place if isinstance(each.place, Definition) else each.around for each in (here, before))
    if mine and any(map(before.refers_to, (mine.name, *mine.scope[-1:]))):
        return True
    # Members of one class or suite share its state, as a test does with its set-up.
    if not (mine and theirs and mine.path == theirs.path):
        return False
    shared = theirs.scope if theirs.is_callable else (*theirs.scope, theirs.name)
    return mine == theirs or (bool(shared) and mine.scope[: len(shared)] == shared)
