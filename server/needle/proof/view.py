"""The one way for a worker to see the repository, which records all that it saw."""

import copy
import glob
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, TypeVar

from needle.domain.proof import Dependencies, Reading, Words
from needle.proof.suspects import UNREAD, matching, of_origin
from needle.source.files import Unreadable, digest
from needle.source.mirror import Mirror
from needle.syntax.origin import Origin
from needle.syntax.outline import Outline, Outlines

T = TypeVar("T")
Query = Callable[[Outline, str], Sequence[T]]

# A query's name and argument, and for a search its words and the origins of its files.
_ReadingKey = tuple[str, str, Words | None, tuple[str, ...]]

QUERIES: dict[str, Query[Any]] = {}


def query(function: Query[T]) -> Query[T]:
    """Register a pure function from one file and an argument to facts.

    A proof holds while the `repr` of the facts stays the same. So that must be the same in every
    process and leave out positions, and a worker must decide nothing by what it leaves out.
    A query raises `Unreadable` for a file that it cannot handle.
    """
    assert function.__name__ not in QUERIES, function.__name__
    QUERIES[function.__name__] = function
    return function


@query
def content(outline: Outline, _: str) -> list[bytes]:
    return [outline.data]


@query
def presence(outline: Outline, _: str) -> list[str]:
    return [outline.path]


class View:
    """Reads for one proof. An answer that is a function of these reads equals a cold one while they hold."""

    def __init__(self, mirror: Mirror, outlines: Outlines) -> None:
        self.mirror = mirror
        self.unread: dict[str, str] = {}
        self._outlines = outlines
        self._files: dict[str, str] = {}
        self._readings: dict[_ReadingKey, dict[str, str]] = {}
        self._listings: dict[str, tuple[str, ...]] = {}
        self._probes: dict[str, bool] = {}
        self._facts: dict[tuple[str, str, str], tuple[Sequence[Any], str]] = {}
        self._found: dict[tuple[Words, tuple[str, ...]], list[str]] = {}
        self._searched: dict[tuple[_ReadingKey, int | None, object], list[Any]] = {}

    def branch(self) -> "View":
        """A view for a proof that rests on all that this one has seen so far."""
        other = copy.copy(self)
        for name, table in vars(self).items():
            if isinstance(table, dict):
                setattr(other, name, table.copy())
        other._readings = {key: results.copy() for key, results in self._readings.items()}
        return other

    def search(
        self,
        query: Query[T],
        argument: str,
        among: Collection[Origin],
        words: Words | None = None,
        *,
        most: int | None = None,
        order: Callable[[str], Any] | None = None,
    ) -> list[T]:
        """The facts from every file that holds `words` (by default the argument), by `order` and then by path.

        It stops when `most` files have given facts. `order` must depend on the path alone.
        """
        words, origins = words or Words(spellings=(argument,)), tuple(sorted(among))
        reading = query.__name__, argument, words, origins
        if (reading, most, order) not in self._searched:
            paths: Iterable[str] = self.mirror.holders(words, of_origin(origins), order)
            if most is None and order is None:
                if (words, origins) not in self._found:
                    self._found[words, origins] = list(paths)
                paths = self._found[words, origins]
            self._searched[reading, most, order] = list(chain.from_iterable(islice(self._each(reading, paths), most)))
        return self._searched[reading, most, order].copy()

    def read(self, query: Query[T], argument: str, path: str) -> Sequence[T]:
        """The facts from one file; none where there is no such file."""
        facts, result = self.evaluate(query.__name__, argument, path)
        self._readings.setdefault((query.__name__, argument, None, ()), {})[path] = result
        return facts

    def text(self, path: str) -> str | None:
        """A whole file, such as a manifest. Any edit to it ends the proof."""
        return next((data.decode(errors="replace") for data in self.read(content, "", path)), None)

    def paths(self, pattern: str) -> tuple[str, ...]:
        """The listed paths that match a pattern, in which `*` also matches `/`."""
        if pattern not in self._listings:
            self._listings[pattern] = tuple(sorted(matching(pattern, self.mirror.stamps)))
        return self._listings[pattern]

    def has(self, path: str) -> bool:
        """Whether this exact path is listed."""
        return bool(self.paths(glob.escape(path)))

    def exists(self, path: str) -> bool:
        """Whether something that git ignores, such as an interpreter, is there. Checked again at every hit."""
        return self._probes.setdefault(path, os.path.exists(self.mirror.root / path))

    def outline(self, path: str) -> Outline:
        """A file to quote from, for the validator: its quotes are the record. Raises `Unreadable`."""
        self._files[path] = UNREAD
        data = self.mirror.read(path)
        self._files[path] = self.mirror.digest(path)
        if path in self.mirror.skipped:
            raise Unreadable(self.mirror.skipped[path])
        return self._outlines.get(path, self._files[path], data)

    def evaluate(self, name: str, argument: str, path: str) -> tuple[Sequence[Any], str]:
        """A query's facts on one file and their digest, which is empty where there are none."""
        if path not in self.mirror.stamps:
            return (), ""
        if (name, argument, path) not in self._facts:
            try:
                facts = QUERIES[name](self.outline(path), argument)
                self._facts[name, argument, path] = facts, digest(repr(facts).encode()) if facts else ""
            except (Unreadable, RecursionError) as error:
                self.unread[path] = str(error) if isinstance(error, Unreadable) else "it is nested too deeply"
                self._facts[name, argument, path] = (), f"{UNREAD}: {self.unread[path]}"
        return self._facts[name, argument, path]

    def _each(self, reading: _ReadingKey, paths: Iterable[str]) -> Iterator[Sequence[Any]]:
        """The facts of each file that has some, recorded as they are taken."""
        results = self._readings.setdefault(reading, {})
        for path in paths:
            facts, result = self.evaluate(*reading[:2], path)
            if result:
                results[path] = result
            if facts:
                yield facts

    def dependencies(self) -> Dependencies:
        readings = [
            Reading(query=name, argument=argument, words=words, among=among, results=results)
            for (name, argument, words, among), results in self._readings.items()
        ]
        return Dependencies(
            mark=self.mirror.mark,
            files=self._files,
            readings=tuple(readings),
            listings=self._listings,
            probes=self._probes,
        )
