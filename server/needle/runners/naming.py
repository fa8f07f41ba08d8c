"""The name by which a runner knows a test, which is not always the one that it is written under."""

import re

from needle.runners.layout import Target
from needle.syntax.facts import Definition, Kind
from needle.syntax.outline import Outline

_MAKES_CASES = re.compile(r"rstest|test_case")
_COMPUTED_TITLE = re.compile(rb"""\.(each|for)\b|\b(describe|context|suite)(\.\w+)?\(\s*([^'"`\s]|['"].*['"] *\+)""")
_ABSTRACT = re.compile(r"Mixin|Base|Abstract")


def target_of(outline: Outline, test: Definition) -> Target | None:
    """None for what only looks like a test: a fixture, a local function, a method of a mixin that nothing uses."""
    family = outline.language.family if outline.language else ""
    around = [each for each in outline.definitions_at(test.at) if each is not test]
    if family == "python":
        return _python(outline, test, around)
    if family in ("javascript", "ruby") and not test.name.startswith("test_"):
        if outer := next((each for each in around if each.kind is Kind.TEST), None):
            return target_of(outline, outer)  # A subtest runs only as part of its test.
        titles = tuple(each.name for each in around if each.kind is Kind.SUITE)
        is_computed = len(titles) < len(around) or bool(_COMPUTED_TITLE.search(outline.data))
        return Target(test.path, titles, test.name, is_computed, is_group=test.kind is Kind.SUITE)
    return Target(test.path, test.scope, test.name, any(map(_MAKES_CASES.search, test.marks)))


def _python(outline: Outline, test: Definition, around: list[Definition]) -> Target | None:
    if test.is_local or any(re.match(r"@[\w.]*fixture\b", mark) for mark in test.marks):
        return None
    if not around:
        return Target(test.path, (), test.name)
    if "test" not in test.path.rpartition("/")[2] and "Test" not in f"{around[-1].name}{around[-1].bases}":
        return None
    owner, passed = around[-1], set()
    while owner.name not in passed and (_ABSTRACT.search(owner.name) or not _is_collected(owner)):
        passed.add(owner.name)
        heirs = (each for each in outline.definitions if owner.name in each.bases and not each.is_local)
        owner = next(heirs, owner)
    return Target(test.path, (*owner.scope, owner.name), test.name) if _is_collected(owner) else None


def _is_collected(owner: Definition) -> bool:
    return owner.name.startswith("Test") or bool(set(owner.bases) - {"object"})
