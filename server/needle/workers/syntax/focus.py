"""The few tests that are about a subject, each with the command that runs it."""

import glob
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from needle.domain.answer import Basis, Role, RunnableTest
from needle.domain.need import Subject
from needle.domain.proof import Outcome, Words
from needle.proof.proposal import Pick, Proposal
from needle.proof.view import View, query
from needle.runners.commands import command
from needle.runners.layout import Layout
from needle.runners.manifest import Manifest, read_manifest
from needle.syntax.facts import Definition, Kind, Mention
from needle.syntax.origin import Origin, origin
from needle.syntax.outline import Outline
from needle.workers.syntax import exercise, modules, queries
from needle.workers.syntax.aim import LIKELY, Aim, sureness
from needle.workers.syntax.exercise import EITHER, Exercise, Route, Runnable
from needle.workers.syntax.located import Located, as_leads
from needle.workers.syntax.settings import setting_words

MAX_TESTS = 3

# Files are parsed in order of promise, until one of these is spent.
_MAX_FILES, _MAX_BYTES, _MAX_MENTIONS = 10, 300_000, 150
_MAX_GLANCED = 200
_MAX_USERS, _MAX_DEPTH = 3, 2
_MAX_FILE_WORDS = 8
_FAR_BEHIND = 8
_CONSTRUCTORS = ("__init__", "__new__", "__call__", "constructor", "initialize")
_SKIPPED = re.compile(r"(?i)\b(skip|ignore|disabled|xfail)\b")


@dataclass(frozen=True)
class Candidate:
    runnable: Runnable
    score: float
    basis: Basis
    after: Pick | None


def focused_tests(view: View, subject: Subject, located: Located) -> Proposal:
    """The subject must have been found."""
    search, aim = _Search(view), _aim(subject, located)
    found = _own_tests(view, located) or search.around(aim)
    found.sort(key=lambda each: -each.score)
    best: dict[Definition, Candidate] = {}
    for candidate in found:
        best.setdefault(candidate.runnable.test, candidate)
    if not best:
        reason = f"no test was found that reaches `{subject.name}`"
        lines = view.search(queries.text_matches, aim.words[0], (Origin.FOREIGN,)) if not aim.is_file else []
        leads = as_leads([each for each in lines if "test" in each.path][:MAX_TESTS])
        return Proposal(Outcome.UNDECIDED, reason, located.proposal.target, leads=leads)
    shown = [each for each in best.values() if each.score > found[0].score - _FAR_BEHIND][:MAX_TESTS]
    layout = _ViewedLayout(view)
    picks = tuple(_pick(layout, each) for each in shown)
    return Proposal(Outcome.FOUND, None, located.proposal.target, picks, omitted=len(best) - len(shown) + search.unread)


def _aim(subject: Subject, located: Located) -> Aim:
    primary = located.proposal.picks[0]
    if located.declarations:
        name = located.spellings[0]
        return Aim(tuple(dict.fromkeys((name, *setting_words(name)))), primary.path, primary, is_setting=True)
    if primary.line == 0:
        names = [each.name for each in located.definitions if each.name.isidentifier()][:_MAX_FILE_WORDS]
        return Aim(
            tuple(dict.fromkeys(names)) or located.spellings or (subject.name,), primary.path, primary, is_file=True
        )
    if not located.definitions:
        return Aim((primary.name,), primary.path, primary, is_setting=True)
    return _aim_at(located.definitions[0], primary)


def _aim_at(definition: Definition, pick: Pick) -> Aim:
    if definition.owner and definition.name in (*_CONSTRUCTORS, definition.owner):
        return Aim((definition.owner,), definition.path, pick)
    is_member = definition.kind is not Kind.CLASS and not definition.in_test
    return Aim(
        (definition.name,),
        definition.path,
        pick,
        definition.owner if is_member or definition.owner[:1].isupper() else "",
    )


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


class _Search:
    """`unread` counts the files that have the name and were not parsed."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._seen: set[tuple[str, str]] = set()
        self.unread = 0

    def around(self, aim: Aim, depth: int = 0) -> list[Candidate]:
        """Tests that use it; if there are few, those of its helpers; if none, those of its callers."""
        self._seen.add((aim.home, aim.words[0]))
        found, helpers = self._direct(aim, is_last=depth == _MAX_DEPTH)
        if aim.is_file:
            return found + self._paired(aim)
        if len({each.runnable.test for each in found}) < MAX_TESTS:
            found += self._through(helpers, depth)
        if not found and depth < _MAX_DEPTH:
            found += self._through(self._callers(aim), depth)
        return found

    def _direct(self, aim: Aim, is_last: bool) -> tuple[list[Candidate], list[tuple[Definition, Pick]]]:
        view, names = self._view, EITHER.join(aim.words)
        among = (Origin.TEST, Origin.SOURCE) if aim.home.endswith(".rs") else (Origin.TEST,)
        glances = [
            each
            for each in view.search(exercise.test_use, names, among, Words(spellings=aim.words))
            if aim.speaks(each.path)
        ]
        ranked = sorted(glances, key=lambda each: (not each.is_titled, not aim.pairs_with(each.path), -each.count))
        near = {each.path: aim.nearness(view, each.path) for each in ranked[:_MAX_GLANCED]}
        ranked = sorted(
            ranked[:_MAX_GLANCED],
            key=lambda each: each.size / 4 - near[each.path] - 3 * each.is_titled - min(each.count, 4) / 2,
        )
        found, helpers, size, mentions, parsed = list[Candidate](), [], 0, 0, 0
        for glance in ranked[: 2 * _MAX_FILES]:
            if found and (parsed >= _MAX_FILES or size > _MAX_BYTES or mentions > _MAX_MENTIONS):
                break
            uses = view.read(exercise.test_exercise, names, glance.path)
            size, mentions, parsed = size + (3 << glance.size) // 4, mentions + len(uses), parsed + 1
            reached: dict[Definition, list[Candidate]] = {}
            for use in uses:
                points, basis = sureness(view, aim, use.mention, use.imported is not None)
                after = _mention_pick(aim, use)
                for route in use.routes if points else ():
                    reached.setdefault(route.end.test, []).append(
                        _candidate(aim, route, points + near[glance.path] / 2, basis, after)
                    )
                if points >= LIKELY and not use.routes and use.mention.within and not is_last:
                    helpers.append((use.mention.within, replace(after, basis=basis)))
            for each in reached.values():
                best = max(each, key=lambda candidate: candidate.score)
                found.append(replace(best, score=best.score + min(math.log2(len(each)), 2) / 2))
        self.unread += len(glances) - parsed
        return found, helpers

    def _callers(self, aim: Aim) -> list[tuple[Definition, Pick]]:
        view, found = self._view, []
        paths = queries.files_near(view, aim.words, queries.SOURCE, aim.home)
        for path in [path for path in paths if aim.speaks(path)][:_MAX_USERS]:
            for mention in queries.uses(
                [each for word in aim.words for each in view.read(queries.mentions, word, path)]
            ):
                is_own = path == aim.home and mention.literal is None and not mention.defines
                points, basis = (LIKELY, Basis.BY_NAME) if is_own else sureness(view, aim, mention, False)
                if mention.within and points >= LIKELY and not mention.defines:
                    found.append((mention.within, Pick.of(mention, Role.SUPPORTING, basis, aim.after)))
        return sorted(found, key=lambda pair: (not pair[0].is_callable, pair[0].name.startswith("_")))

    def _through(self, users: Sequence[tuple[Definition, Pick]], depth: int) -> Iterator[Candidate]:
        fresh = {user: pick for user, pick in reversed(users) if user.kind not in (Kind.SUITE, Kind.TEST, Kind.MODULE)}
        for user in [user for user in dict(users) if user in fresh][: _MAX_USERS - depth]:
            aim = _aim_at(user, Pick.of(user, Role.SUPPORTING, after=fresh[user]))
            if (aim.home, aim.words[0]) not in self._seen:
                for each in self.around(aim, depth + 1):
                    is_sure = each.basis is fresh[user].basis is Basis.RESOLVED
                    yield replace(each, score=each.score / 2 - 1, basis=Basis.RESOLVED if is_sure else Basis.BY_NAME)

    def _paired(self, aim: Aim) -> list[Candidate]:
        """The tests in files that are named for a file, whatever names they use."""
        named = self._view.paths(f"*{glob.escape(''.join(modules.steps(aim.home)[-1:]))}*")
        paths = [path for path in named if origin(path) is Origin.TEST and aim.speaks(path) and aim.pairs_with(path)]
        paths.sort(key=lambda path: -aim.nearness(self._view, path))
        found = (each for path in paths[:1] for each in self._view.read(exercise.runnable_tests, "", path))
        return [Candidate(each, LIKELY, Basis.BY_NAME, None) for each in found if each.test.kind is Kind.TEST]


def _mention_pick(aim: Aim, use: Exercise) -> Pick:
    def pick(mention: Mention, after: Pick | None) -> Pick:
        return Pick.of(mention, Role.SUPPORTING, after=after)

    start = None if aim.is_file else aim.after
    return pick(use.mention, pick(use.imported, start) if use.imported else start)


def _candidate(aim: Aim, route: Route, points: float, basis: Basis, after: Pick) -> Candidate:
    test = route.end.test
    for helper in route.helpers[:-1] if route.is_shared else route.helpers:
        after = Pick.of(helper, Role.SUPPORTING, after=after)
    points += 5 * aim.named_in(test.name) + 3 * max(map(aim.named_in, test.scope), default=0)
    points += bool(aim.owner) and aim.owner.lower() in test.qualified.lower()
    points -= 1.5 * len(route.helpers) + route.is_shared + route.end.size / 2
    points -= 2 * any(map(_SKIPPED.search, test.marks))
    if route.is_shared and len(route.helpers) > 1:
        after = Pick.of(route.helpers[-1], Role.SUPPORTING, after=after)
    return Candidate(route.end, points, basis, after)


def _pick(layout: Layout, candidate: Candidate) -> Pick:
    test, found = candidate.runnable.test, command(layout, candidate.runnable.target)
    run = RunnableTest(name=test.name, argv=found.argv, cwd=found.cwd) if found else None
    return replace(Pick.of(test, Role.TEST, candidate.basis, candidate.after), test=run)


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
