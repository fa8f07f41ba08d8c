"""Searches that parse what they find. For a name that is everywhere they stop, and say so."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from needle.domain.proof import Words
from needle.proof.view import Query, View, query
from needle.syntax.facts import Definition
from needle.syntax.origin import Origin
from needle.syntax.outline import Outline
from needle.workers.syntax import queries

T = TypeVar("T")
Wanted = Callable[[str], object]

MAX_SURVEYED = 150
_LARGE_BYTES = 16_000


@dataclass(frozen=True)
class Parsed(Generic[T]):
    """What came of parsing one file."""

    path: str
    facts: Sequence[T]


@dataclass(frozen=True)
class Survey(Generic[T]):
    """Facts in order of path. If it `is_partial`, there may be more where they were wanted."""

    facts: list[T]
    is_partial: bool


def counted(outline: Outline, facts: Sequence[T]) -> list[Parsed[T]]:
    """A large file counts towards the bound even with no facts. A small one does not, so that it ends no proof."""
    return [Parsed(outline.path, facts)] if facts or len(outline.data) > _LARGE_BYTES else []


def survey(
    view: View,
    query: Query[Parsed[T]],
    argument: str,
    among: Collection[Origin],
    words: Words | None = None,
    wanted: Wanted | None = None,
) -> Survey[T]:
    """The `wanted` files are parsed first, and only they need to be parsed."""
    order = (lambda path: not wanted(path)) if wanted else None
    files = view.search(query, argument, among, words, most=MAX_SURVEYED, order=order)
    is_partial = len(files) == MAX_SURVEYED and not (order and order(files[-1].path))
    return Survey([fact for file in sorted(files, key=lambda file: file.path) for fact in file.facts], is_partial)


def defined(
    view: View, name: str, among: Collection[Origin] = queries.SOURCE, wanted: Wanted | None = None
) -> Survey[Definition]:
    return survey(view, possible_definitions, name, among, wanted=wanted)


@query
def possible_definitions(outline: Outline, name: str) -> list[Parsed[Definition]]:
    return counted(outline, queries.named(outline, name)) if outline.may_define(name) else []


@query
def members(outline: Outline, qualified: str) -> list[Parsed[Definition]]:
    """The definitions of `Owner.name`, however deep in their owner."""
    owner, _, name = qualified.partition(".")
    if not outline.may_have_member(owner, name):
        return []
    return counted(outline, [each for each in queries.named(outline, name) if owner in each.scope])
