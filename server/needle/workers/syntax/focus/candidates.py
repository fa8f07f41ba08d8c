"""The tests that reach an aim, each with a score, from as few files as will do."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from needle.domain.answer import Basis, Role
from needle.domain.proof import Words
from needle.proof.proposal import Pick
from needle.proof.view import View
from needle.syntax.facts import Definition, Kind
from needle.syntax.origin import Origin
from needle.workers.syntax import queries
from needle.workers.syntax.focus import exercise
from needle.workers.syntax.focus.aim import Aim
from needle.workers.syntax.focus.exercise import EITHER, Glance, Route, Runnable
from needle.workers.syntax.focus.sureness import LIKELY, sureness
from needle.workers.syntax.nearby import files_near

MAX_TESTS = 3

# Files are parsed in order of promise, until one of these is spent.
_MAX_FILES, _MAX_BYTES, _MAX_MENTIONS = 10, 300_000, 150
_MAX_FOUND, _MAX_GLANCED = 2000, 200
_MANY_TESTS = 20
_MAX_USERS, _MAX_DEPTH = 3, 2
_SKIPPED = re.compile(r"(?i)\b(skip|ignore|disabled|xfail)\b")

# A function or a value, and the mention in it by which it reaches the aim.
_Users = list[tuple[Definition, Pick]]


@dataclass(frozen=True)
class Candidate:
    runnable: Runnable
    score: float
    basis: Basis
    after: Pick | None


class Search:
    """`unparsed` counts the test files that have the name and were not looked into."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._seen: set[tuple[str, tuple[str, ...]]] = set()
        self.unparsed = 0

    def tests(self, aim: Aim, depth: int = 0) -> list[Candidate]:
        """Those that use it; if they are few, those of its helpers too; if none, those of its callers."""
        if (aim.home, aim.words) in self._seen:
            return []
        self._seen.add((aim.home, aim.words))
        found, helpers = self._direct(aim, depth)
        if depth < _MAX_DEPTH and len({each.runnable.test for each in found}) < MAX_TESTS:
            found += self._through(aim, helpers, depth)
        if depth < _MAX_DEPTH and not found:
            found = [*self._through(aim, self._callers(aim), depth)]
            # Of the many tests of a common caller, only a name can show which are about the subject.
            if len({each.runnable.test for each in found}) > _MANY_TESTS:
                found = [each for each in found if aim.is_named_by(each.runnable.test)]
        return found

    def _direct(self, aim: Aim, depth: int) -> tuple[list[Candidate], _Users]:
        view, names = self._view, EITHER.join(aim.words)
        among = (Origin.TEST, Origin.SOURCE) if aim.language and aim.language.inline_tests else (Origin.TEST,)
        words = Words(spellings=aim.words)
        glances = view.search(exercise.test_use, names, among, words, most=_MAX_FOUND, order=aim.is_apart)
        glances = [each for each in glances if aim.speaks(each.path)]
        found, helpers, spent, parsed = list[Candidate](), _Users(), 0.0, 0
        for glance, nearness in self._promising(aim, glances):
            if spent > (1 if found else 2) / (1 + depth):
                break
            uses = view.read(exercise.test_exercise, names, glance.path)
            spent += max(1 / _MAX_FILES, 0.75 * (1 << glance.size) / _MAX_BYTES, len(uses) / _MAX_MENTIONS)
            parsed += 1
            for use in uses:
                points, basis = sureness(view, aim, use.mention, use.maker, use.imported is not None)
                start = Pick.of(use.imported, Role.SUPPORTING, after=aim.after) if use.imported else aim.after
                pick = Pick.of(use.mention, Role.SUPPORTING, basis, start)
                found += [_candidate(aim, route, points, nearness, pick) for route in use.routes if points]
                if points >= LIKELY and not use.routes and use.mention.within:
                    helpers.append((use.mention.within, pick))
        self.unparsed += 0 if depth else len(glances) - parsed
        return found, helpers

    def _promising(self, aim: Aim, glances: Sequence[Glance]) -> list[tuple[Glance, float]]:
        first = sorted(glances, key=lambda each: (not aim.pairs_with(each.path), not each.is_titled, -each.count))
        near = [(each, aim.nearness(self._view, each.path)) for each in first[:_MAX_GLANCED]]
        return sorted(near, key=lambda pair: -pair[0].promise - pair[1])

    def _callers(self, aim: Aim) -> _Users:
        view, found = self._view, _Users()
        paths = files_near(view, aim.words, queries.SOURCE, aim.home)
        for path in [path for path in paths if aim.speaks(path)][:_MAX_USERS]:
            mentions = [each for word in aim.words for each in view.read(queries.mentions, word, path)]
            for mention in queries.uses(mentions):
                points, basis = sureness(view, aim, mention)
                # Where a setting is a string, only a test of it shows that it is read and not declared.
                is_read = mention.literal is None or mention.is_tested or path != aim.home
                is_own = path == aim.home and mention.literal is None
                if mention.within and not mention.defines and is_read and (is_own or points >= LIKELY):
                    found.append((mention.within, Pick.of(mention, Role.SUPPORTING, basis, aim.after)))
        return sorted(found, key=lambda pair: (not pair[0].is_callable, pair[0].name.startswith("_")))

    def _through(self, aim: Aim, users: _Users, depth: int) -> Iterator[Candidate]:
        first: dict[Definition, Pick] = {}
        for user, mention in users:
            if user.kind not in (Kind.SUITE, Kind.TEST, Kind.MODULE):
                first.setdefault(user, mention)
        for user, mention in list(first.items())[: _MAX_USERS - depth]:
            for each in self.tests(Aim.at(user, Pick.of(user, Role.SUPPORTING, after=mention), aim.topic), depth + 1):
                basis = each.basis if mention.basis is Basis.RESOLVED else Basis.BY_NAME
                yield replace(each, score=each.score - 3, basis=basis)


def _candidate(aim: Aim, route: Route, points: float, nearness: float, mention: Pick) -> Candidate:
    end, after = route.end, mention
    # Set-up is not named by its tests; the mention in it is what they follow.
    for helper in route.helpers[: None if route.helpers[1:] or not route.is_shared else 0]:
        after = Pick.of(helper, Role.SUPPORTING, after=after)
    # A good title counts for little where the mention itself is in doubt.
    score = points + min(points / 2, 1) * (aim.aboutness(end.test) + nearness / 2 + 0.6 * min(route.echoes, 3))
    score -= 1.5 * len(route.helpers) + route.is_shared + 0.4 * end.size + 2 * any(map(_SKIPPED.search, end.test.marks))
    return Candidate(end, score, mention.basis, after)
