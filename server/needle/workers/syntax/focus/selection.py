"""The few tests that are about a subject, each with the command that runs it."""

import glob
from dataclasses import replace

from needle.domain.answer import Basis, Role, RunnableTest
from needle.domain.need import Subject, SubjectKind
from needle.domain.proof import Outcome
from needle.proof.proposal import Pick, Proposal
from needle.proof.view import View, query
from needle.runners.commands import command
from needle.runners.layout import Layout
from needle.runners.manifest import Manifest, read_manifest
from needle.syntax.facts import Kind
from needle.syntax.languages import language_of
from needle.syntax.names import setting_words
from needle.syntax.origin import Origin, origin
from needle.syntax.outline import Outline
from needle.workers.syntax import queries
from needle.workers.syntax.focus import exercise
from needle.workers.syntax.focus.aim import Aim
from needle.workers.syntax.focus.candidates import MAX_TESTS, Candidate, Search
from needle.workers.syntax.focus.sureness import LIKELY
from needle.workers.syntax.location.located import Located, as_leads
from needle.workers.syntax.references import modules

_MAX_FILE_WORDS = 8
_FAR_BEHIND = 9


def focused_tests(view: View, subject: Subject, located: Located) -> Proposal:
    """The subject must have been found."""
    search, aim, target = Search(view), _aim(located), located.proposal.target
    found = _own_tests(view, located) or search.tests(aim)
    if subject.kind in (SubjectKind.FILE, SubjectKind.MODULE) and located.proposal.picks[0].line == 0:
        found += _paired(view, aim)
    best: dict[tuple[str, str], Candidate] = {}
    for candidate in sorted(found, key=lambda each: -each.score):
        best.setdefault((candidate.runnable.test.path, candidate.runnable.test.qualified), candidate)
    if not best:
        lines = view.search(queries.text_matches, aim.words[0], queries.TEXT)
        leads = as_leads([each for each in lines if "test" in each.path][:MAX_TESTS])
        return Proposal(Outcome.UNDECIDED, f"no test was found that reaches `{subject.name}`", target, leads=leads)
    least = max(each.score for each in found) - _FAR_BEHIND
    picks = tuple(runnable_pick(view, each) for each in list(best.values())[:MAX_TESTS] if each.score > least)
    return Proposal(Outcome.FOUND, None, target, picks, omitted=len(best) - len(picks) + search.unparsed)


def runnable_pick(view: View, candidate: Candidate) -> Pick:
    test, found = candidate.runnable.test, command(_ViewedLayout(view), candidate.runnable.target)
    run = RunnableTest(name=test.name, argv=found.argv, cwd=found.cwd) if found else None
    return replace(Pick.of(test, Role.TEST, candidate.basis, candidate.after), test=run)


def _aim(located: Located) -> Aim:
    primary = located.proposal.picks[0]
    language = next((each.language for each in located.definitions), language_of(primary.path))
    if primary.line == 0:
        topic = "".join(located.spellings) or primary.name
        names = tuple(dict.fromkeys(each.name for each in located.definitions if each.name.isidentifier()))
        return Aim(names[:_MAX_FILE_WORDS] or (topic,), topic, primary.path, language, primary if names else None)
    if located.definitions:
        return Aim.at(located.definitions[0], primary)
    name = (*located.spellings, primary.name)[0]
    return Aim(setting_words(name), name, primary.path, language, None, is_setting=True)


def _own_tests(view: View, located: Located) -> list[Candidate]:
    """A test is its own focused test, and a class or file of tests has those in it."""
    primary = located.proposal.picks[0]
    if primary.line == 0 and origin(primary.path) is Origin.TEST:
        names: tuple[str, ...] = ()
    elif primary.line and located.definitions and located.definitions[0].in_test:
        names = (*located.definitions[0].scope, located.definitions[0].name)
    else:
        return []
    found = view.read(exercise.runnable_tests, "", primary.path)
    inside = [each for each in found if (*each.test.scope, each.test.name)[: len(names)] == names]
    if inside and names and inside[0].test == located.definitions[0]:
        return [Candidate(inside[0], 0, Basis.RESOLVED, primary.after)]
    tests = (each for each in inside if each.test.kind is Kind.TEST)
    return [Candidate(each, 0, Basis.RESOLVED, primary if names else None) for each in tests]


def _paired(view: View, aim: Aim) -> list[Candidate]:
    """The tests in the file that is named for the aim's, whatever names they use."""
    named = view.paths(f"*{glob.escape(''.join(modules.steps(aim.home)[-1:]))}*")
    paths = [path for path in named if origin(path) is Origin.TEST and aim.speaks(path) and aim.pairs_with(path)]
    paths.sort(key=lambda path: -aim.nearness(view, path))
    found = (each for path in paths[:1] for each in view.read(exercise.runnable_tests, "", path))
    return [Candidate(each, LIKELY, Basis.BY_NAME, None) for each in found if each.test.kind is Kind.TEST]


@query
def test_set_up(outline: Outline, _: str) -> list[Manifest]:
    return [read_manifest(outline.path, outline.data.decode(errors="replace"))]


class _ViewedLayout(Layout):
    """Records what a manifest says about tests, so that a proof survives its other edits."""

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._view = view

    def manifest(self, path: str) -> Manifest:
        return next(iter(self._view.read(test_set_up, "", path)), Manifest())
