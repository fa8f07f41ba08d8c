"""What tests are sought for, and how far the names of tests and their files are about it."""

import functools
from dataclasses import dataclass

from needle.proof.proposal import Pick
from needle.proof.view import View
from needle.syntax.facts import Definition, Kind
from needle.syntax.languages import Language, may_be_in
from needle.syntax.names import CONSTRUCTORS, fold, parts
from needle.workers.syntax import queries
from needle.workers.syntax.references import modules
from needle.workers.syntax.wording.terms import stem

# The least likeness of a title that has the whole name.
WHOLE = 0.7

_FILLER = frozenset(("test", "tests", "spec", "should", "it", "case", "unit"))
_CALLED_BY_OWNER = (*CONSTRUCTORS, "__new__", "__call__")


@dataclass(frozen=True)
class Aim:
    """`words` are its spellings, the usual one first. `home` is its file, and `after` the pick that leads to it.

    `topic` is the subject's name, also where the aim is only a helper or a caller on the way to it.
    """

    words: tuple[str, ...]
    topic: str
    home: str
    language: Language | None
    after: Pick | None
    owner: str = ""
    is_setting: bool = False

    @classmethod
    def at(cls, definition: Definition, pick: Pick, topic: str = "") -> "Aim":
        name, owner = definition.name, definition.owner
        if owner and name in (*_CALLED_BY_OWNER, owner):
            name, owner = owner, ""
        elif (definition.kind is Kind.CLASS or definition.in_test) and not owner[:1].isupper():
            owner = ""
        return cls((name,), topic or name, definition.path, definition.language, pick, owner)

    def pairs_with(self, path: str) -> bool:
        """Whether a test file is named for the owner or the home, as `test_cart.py` is for `cart.py`."""
        own = next(filter(None, map(_stems, modules.steps(path)[:-3:-1])), ("?",))
        return path == self.home or own in map(_stems, (self.owner, *modules.steps(self.home)[-1:]))

    def is_apart(self, path: str) -> bool:
        return not (self.speaks(path) and self.pairs_with(path))

    def nearness(self, view: View, path: str) -> float:
        """What a test file's name and text say of it."""
        has_owner = bool(self.owner and view.read(queries.word_presence, self.owner, path))
        shared = {*_stems(path.rpartition(".")[0])} & {*_stems(f"{self.home.rpartition('.')[0]} {self.owner}")}
        named = max((likeness(self.topic, step) for step in modules.steps(path)[-2:]), default=0)
        return 2.5 * self.pairs_with(path) + 2 * has_owner + 2.5 * named + 0.4 * min(len(shared), 4)

    def aboutness(self, test: Definition) -> float:
        """What a test's name, and those of its classes or suites, say of it."""
        grouped = max((likeness(self.topic, title) for title in test.scope), default=0)
        has_owner = bool(self.owner) and self.owner.lower() in test.qualified.lower()
        return 5 * likeness(self.topic, test.name) + 3 * grouped + has_owner

    def is_named_by(self, test: Definition) -> bool:
        return self.pairs_with(test.path) or likeness(self.topic, test.qualified) > 0

    def speaks(self, path: str) -> bool:
        """A setting can be tested from any language; code only from its own."""
        return self.is_setting or bool(self.language and may_be_in(self.language, path))


def likeness(name: str, title: str) -> float:
    """From 0 to 1, how far a title is this name and nothing else."""
    wanted, own, squeezed = _stems(name), _stems(title), fold(title)
    if not wanted or not own:
        return 0
    if f" {' '.join(wanted)} " in f" {' '.join(own)} " or (len(name) > 5 and fold(name) in squeezed):
        return WHOLE + (1 - WHOLE) * min(len(wanted) / len(own), 1)
    shared = (part for part in wanted if part in own or (len(part) > 2 and len(wanted) > 1 and part in squeezed))
    return 0.6 * sum(map(len, shared)) / sum(map(len, wanted))


@functools.lru_cache(maxsize=1 << 14)
def _stems(text: str) -> tuple[str, ...]:
    return tuple(stem(part) for part in parts(text) if part not in _FILLER)
