"""From a name as people type it to its one definition, or to its rivals."""

import posixpath
from collections.abc import Collection, Sequence

from needle.domain.answer import Role
from needle.domain.need import Subject
from needle.domain.proof import Outcome
from needle.proof.proposal import Pick, Proposal
from needle.proof.view import View
from needle.syntax.facts import Definition, Kind
from needle.syntax.names import segments, sought
from needle.syntax.origin import Origin, origin
from needle.workers.syntax import queries
from needle.workers.syntax.location.aliases import aliased, by_other_name
from needle.workers.syntax.location.located import Located, as_leads, is_under, only
from needle.workers.syntax.location.qualifiers import qualified
from needle.workers.syntax.queries import ELSEWHERE, SOURCE
from needle.workers.syntax.references.namesakes import preferring, unrelated
from needle.workers.syntax.references.scopes import TYPES, Match, follow_import
from needle.workers.syntax.survey import Wanted, defined

_MAX_OVERLOADS = 3


def locate_symbol(view: View, subject: Subject) -> Located | None:
    *qualifiers, written = segments(subject.name)
    name = sought(subject.name, False)[0]
    wanted = only(subject.path)
    for among in (SOURCE, ELSEWHERE):
        match = qualified(view, qualifiers, name, among, wanted) if qualifiers else _bare(view, name, among, wanted)
        found = [each for each in match.definitions if is_under(each.path, subject.path) and not _is_title(each)]
        if match.is_partial:
            return _too_common(view, subject, found)
        namesakes = defined(view, name).facts if found and among != SOURCE else []
        if namesakes and qualifiers and not subject.path:
            found = [each for each in found if not _is_stand_in(view, each)]
        if not found and subject.path and origin(subject.path) in among:
            match = follow_import(view, subject.path, name)
            found = match.definitions
        if found:
            exact = preferring(found, lambda each: each.name == written or (each.kind is Kind.MACRO and "!" in written))
            return _decide(view, subject, Match(exact, match.basis, match.after), bool(qualifiers))
    return None


def _too_common(view: View, subject: Subject, found: list[Definition]) -> Located:
    """What was seen can show that a name is ambiguous, but never that it is not."""
    rivals = [group[0] for group in unrelated(view, found)]
    if len(rivals) > 1:
        return _ambiguous(subject, f"at least {len(rivals)}", rivals)
    return Located.too_common(subject, rivals)


def _ambiguous(subject: Subject, count: str, rivals: Sequence[Definition | queries.TextLine]) -> Located:
    reason = f"`{subject.name}` has {count} unrelated definitions; qualify the name or give a path"
    return Located.failed(Outcome.AMBIGUOUS, reason, rivals)


def _is_title(definition: Definition) -> bool:
    """`describe("total")` is about a symbol, and defines none."""
    is_titled = definition.language.has_titled_tests and not definition.name.startswith("test_")
    return definition.kind is Kind.SUITE or (definition.kind is Kind.TEST and is_titled)


def _is_stand_in(view: View, member: Definition) -> bool:
    """Whether a test or an example puts it on something that it does not define, as `client.send = fake` does."""
    if not member.owner or member.language.has_loose_methods:
        return False
    return not any(each.kind in TYPES for each in view.read(queries.definitions, member.owner, member.path))


def _decide(view: View, subject: Subject, match: Match, is_qualified: bool) -> Located:
    groups = unrelated(view, match.definitions)
    primary = groups[0][0]
    if len(groups) == 1 and (meant := aliased(view, primary, match.after)):
        match, groups = meant, unrelated(view, meant.definitions)
        primary = groups[0][0]
    rivals: list[Definition | queries.TextLine] = [group[0] for group in groups]
    if not is_qualified and not subject.path:
        foreign = view.search(queries.apparent_definitions, primary.name, queries.TEXT)
        nested = [each for each in match.definitions if _is_nested_namesake(each, primary)]
        rivals += nested if nested[1:] and not primary.is_local else []
        rivals += [each for each in foreign if posixpath.dirname(each.path) == posixpath.dirname(primary.path)]
    if len(rivals) > 1:
        return _ambiguous(subject, str(len(rivals)), rivals)
    others = [each for each in groups[0][1:] if not each.is_declaration and each.kind is not Kind.MODULE]
    picks = [Pick.of(primary, Role.PRIMARY, match.basis, match.after)]
    picks += [Pick.of(each, Role.SUPPORTING, match.basis, match.after) for each in others[:_MAX_OVERLOADS]]
    proposal = Proposal(
        Outcome.FOUND,
        target=f"{primary.qualified} in {primary.path}",
        picks=tuple(picks),
        leads=as_leads([each for each in match.definitions if _is_lesser_namesake(each, primary)][:2]),
        omitted=len(others[_MAX_OVERLOADS:]),
    )
    names = (match.after.name, primary.name) if match.after else (primary.name,)
    return Located(proposal, tuple(groups[0]), spellings=names)


def _is_nested_namesake(definition: Definition, primary: Definition) -> bool:
    """One of these is a detail. Several, such as the methods of anonymous classes, make the name a common one."""
    is_elsewhere = definition.path != primary.path and definition.in_test == primary.in_test
    return definition.is_local and definition.is_callable and is_elsewhere


def _is_lesser_namesake(definition: Definition, primary: Definition) -> bool:
    is_apart = definition.scope != primary.scope and definition.owner != primary.name
    return is_apart and definition.kind is not Kind.EXTENSION and not (definition.is_declaration or definition.in_test)


def _bare(view: View, name: str, among: Collection[Origin], wanted: Wanted | None) -> Match:
    namesakes = defined(view, name, among, wanted)
    found = [each for each in namesakes.facts if each.kind is not Kind.EXTENSION]
    if found or namesakes.is_partial or among != SOURCE:
        return Match(found, is_partial=namesakes.is_partial)
    return by_other_name(view, name)
