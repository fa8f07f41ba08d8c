"""What one file's tests do with a name: use it themselves, or through helpers, fixtures and set-up."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from needle.proof.view import query
from needle.runners.layout import Target
from needle.runners.naming import target_of
from needle.syntax.facts import Definition, Kind, Mention, Use
from needle.syntax.names import fold, parts, whole_word
from needle.syntax.origin import Origin, origin
from needle.syntax.outline import Outline

EITHER = " | "

_MAX_HELPERS_DEEP = 2
_MAX_TESTS_A_HELPER = 6
_TITLE = re.compile(
    rb"\s*(?:async |await |public |pub )*(?:(?:def|fn|func|void|class|mod)\b|(?:it|describe|context|[\w.]*test)\b\W)"
)
_MADE = r"\b(?:New(?=[A-Z]))?([A-Z]\w*)(?:<[\w, ]*>|::new|::default|\.new)?[({]"
_LOWER = bytes(range(256)).lower()
_SET_UP = re.compile(r"(?i)^(async)?_?set_?up|^@Before|autouse=True|^\[(\w*SetUp|TestInitialize)")


@dataclass(frozen=True)
class Glance:
    """What a file's text promises before it is parsed. Counts and sizes are in bits, so they seldom change."""

    path: str
    count: int
    size: int
    is_titled: bool

    @property
    def promise(self) -> float:
        return 3 * self.is_titled + min(self.count, 4) / 2 - self.size / 4


@dataclass(frozen=True)
class Runnable:
    test: Definition
    target: Target
    size: int


@dataclass(frozen=True)
class Route:
    """A test, and the helpers between a mention and it. With `is_shared`, the last step is set-up for many.

    `echoes` is how often the test has the name in any form, in bits.
    """

    end: Runnable
    helpers: tuple[Definition, ...] = ()
    is_shared: bool = False
    echoes: int = 0


@dataclass(frozen=True)
class Exercise:
    """A mention in test code. Where the file imports the name under another, `imported` is that import.

    `maker` is the class that its receiver was made from.
    """

    mention: Mention
    routes: tuple[Route, ...]
    imported: Mention | None
    maker: str


@query
def test_use(outline: Outline, names: str) -> list[Glance]:
    data = outline.data
    if origin(outline.path) is not Origin.TEST:
        opening = outline.language.inline_tests if outline.language else b""
        data = data[inline.start() :] if opening and (inline := re.search(opening, data)) else b""
    words = names.split(EITHER)
    if not (count := sum(len(whole_word(word).findall(data)) for word in words)):
        return []
    return [Glance(outline.path, count.bit_length(), len(outline.data).bit_length(), _is_titled(data, words[0]))]


@query
def test_exercise(outline: Outline, names: str) -> list[Exercise]:
    tests, found = _Tests(outline, fold(names.partition(EITHER)[0])), []
    for word in names.split(EITHER):
        mentions = outline.mentions(word)
        pairs: list[tuple[Mention, Mention | None]] = [(mention, None) for mention in mentions]
        for link in outline.imports if mentions else ():
            if link.original == word != link.name:
                imported = next((each for each in mentions if each.line == link.line), None)
                pairs += [(mention, imported) for mention in outline.mentions(link.name) if imported]
        for mention, imported in pairs:
            if mention.in_test and mention.use is not Use.IMPORT:
                found.append(Exercise(mention, tests.reaching(mention), imported, _maker(outline, mention)))
    return found


@query
def runnable_tests(outline: Outline, _: str) -> list[Runnable]:
    found = (_runnable(outline, each) for each in outline.definitions if each.kind in (Kind.TEST, Kind.SUITE))
    return [each for each in found if each]


class _Tests:
    def __init__(self, outline: Outline, subject: str) -> None:
        self._outline, self._subject = outline, subject
        self._runnables: dict[Definition, Runnable | None] = {}
        self._routes: dict[Definition, tuple[Route, ...]] = {}

    def reaching(self, mention: Mention) -> tuple[Route, ...]:
        if mention.defines and mention.defines.kind in (Kind.TEST, Kind.SUITE):
            mention = replace(mention, within=mention.defines)  # A title is about its own tests.
        if test := self._around(mention):
            text = _squeezed(self._outline.data[test.test.start : test.test.end])
            return (Route(test, echoes=text.count(self._subject.encode()).bit_length()),)
        if (helper := mention.within) is None:
            return ()
        if helper not in self._routes:
            routes: dict[Definition, Route] = {}
            for route in sorted(self._through((helper,)), key=self._distance):
                routes.setdefault(route.end.test, route)
            self._routes[helper] = tuple(routes.values())[:_MAX_TESTS_A_HELPER]
        return self._routes[helper]

    def _distance(self, route: Route) -> tuple[bool, int]:
        return self._subject not in fold(route.end.test.name), len(route.helpers)

    def _through(self, helpers: tuple[Definition, ...]) -> Iterator[Route]:
        helper = helpers[-1]
        is_group = helper.kind in (Kind.CLASS, Kind.SUITE)
        if is_group or (helper.is_callable and any(map(_SET_UP.search, (helper.name, *helper.marks)))):
            scope = (*helper.scope, helper.name) if is_group else helper.scope
            members = (each for each in self._outline.definitions if each.kind is Kind.TEST and scope)
            inside = (self._runnable(each) for each in members if each.scope[: len(scope)] == scope)
            yield from (Route(each, helpers, is_shared=True) for each in inside if each)
        if helper.kind in (Kind.SUITE, Kind.MODULE):
            return
        further: dict[Definition, None] = {}
        for use in self._outline.mentions(helper.name):
            is_other_class = helper.owner and use.within and not helper.is_callable and use.within.owner != helper.owner
            if use.defines or is_other_class or not use.is_exact:
                continue
            if test := self._around(use):
                yield Route(test, helpers)
            elif use.within and use.within not in helpers and len(helpers) < _MAX_HELPERS_DEEP:
                further[use.within] = None
        for outer in list(further)[:_MAX_TESTS_A_HELPER]:
            yield from self._through((*helpers, outer))

    def _around(self, mention: Mention) -> Runnable | None:
        around = self._outline.definitions_at(mention.within.at) if mention.within else ()
        # The innermost subtest, unless a test around it is the one with the telling title.
        tests = [each for each in reversed(around) if each.kind is Kind.TEST]
        return self._runnable(max(tests, key=lambda each: self._subject in fold(each.name))) if tests else None

    def _runnable(self, test: Definition) -> Runnable | None:
        if test not in self._runnables:
            self._runnables[test] = _runnable(self._outline, test)
        return self._runnables[test]


def _runnable(outline: Outline, test: Definition) -> Runnable | None:
    target = target_of(outline, test)
    return Runnable(test, target, ((test.last - test.first) // 16).bit_length()) if target else None


def _is_titled(data: bytes, word: str) -> bool:
    """Whether a line that seems to start a test has the word, in any style."""
    squeezed = _squeezed(data)
    found = islice(re.finditer(" ?".join(parts(word)).encode(), squeezed), 200)
    return any(_TITLE.match(squeezed, squeezed.rfind(b"\n", 0, each.start()) + 1, each.start() + 1) for each in found)


def _squeezed(data: bytes) -> bytes:
    return data.translate(_LOWER, b"_-")


def _maker(outline: Outline, mention: Mention) -> str:
    """From `Cart().total`, `cart = new Cart(`, `Cart cart =` and the like."""
    receiver, name = re.escape(mention.receiver), re.escape(mention.name)
    if made := re.search(rf"{_MADE}[^()]*\)\)?\.{name}\b", mention.text):
        return made[1]
    if not mention.receiver.isidentifier() or not mention.within:
        return ""
    before = outline.data[max(mention.within.start, mention.extent[0] - 4000) : mention.extent[0]].decode(
        errors="replace"
    )
    bindings = list(re.finditer(rf"{receiver}(?<!\w{receiver}) ?:?= *(?:new |&)?(?:\w+\.)*(?:{_MADE})?", before))
    return (bindings[-1][1] or "") if bindings else ""
