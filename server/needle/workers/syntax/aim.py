"""What tests are sought for, and how surely a file or a mention is about that."""

import posixpath
import re
from dataclasses import dataclass

from needle.domain.answer import Basis
from needle.proof.proposal import Pick
from needle.proof.view import View
from needle.syntax.facts import Import, Mention, Use
from needle.syntax.languages import language_of
from needle.syntax.names import fold, parts
from needle.workers.syntax import modules, queries
from needle.workers.syntax.exercise import word_presence
from needle.workers.syntax.symbols import follow_import
from needle.workers.syntax.terms import stem

SURE, LIKELY, POSSIBLE = 5.0, 3.5, 1.0

_FILLER = frozenset(("test", "tests", "spec", "should", "it", "case", "unit"))


@dataclass(frozen=True)
class Aim:
    """`words` are its spellings, the usual one first. `home` is its file, and `after` the pick that leads to it."""

    words: tuple[str, ...]
    home: str
    after: Pick | None
    owner: str = ""
    is_setting: bool = False
    is_file: bool = False

    def named_in(self, title: str) -> float:
        """From 0 to 1, how far a title is this name and nothing else."""
        own, wanted = _stems(title), _stems(self.words[0])
        if not own or not wanted:
            return 0.0
        shared = len(own & wanted)
        is_whole = shared == len(wanted) or (len(self.words[0]) > 5 and fold(self.words[0]) in fold(title))
        return 0.75 + 0.25 * shared / len(own) if is_whole else 0.6 * shared / len(wanted)

    def pairs_with(self, path: str) -> bool:
        """Whether a test file is named for the owner or the home, as `test_cart.py` is for `cart.py`."""
        names = [_stems(step) for step in modules.steps(path)[-2:]]
        own = names[-1] or names[0] if names else set()
        return path == self.home or (bool(own) and own in map(_stems, (self.owner, *modules.steps(self.home)[-1:])))

    def nearness(self, view: View, path: str) -> float:
        """What a test file's name and text say of it."""
        has_owner = bool(self.owner and view.read(word_presence, self.owner, path))
        shared = _stems(path.rpartition(".")[0]) & _stems(f"{self.home.rpartition('.')[0]} {self.owner}")
        named = max(map(self.named_in, modules.steps(path)[-2:]), default=0)
        return 2.5 * self.pairs_with(path) + 2 * has_owner + 2.5 * named + 0.4 * min(len(shared), 4)

    def speaks(self, path: str) -> bool:
        """A setting can be tested from any language; code only from its own."""
        mine, other = language_of(self.home), language_of(path)
        return self.is_setting or bool(mine and other and mine.family == other.family)


def sureness(view: View, aim: Aim, mention: Mention, is_aliased: bool) -> tuple[float, Basis]:
    """How surely a mention means the aim; 0 where it means something else."""
    if aim.is_setting:
        points = _as_setting(aim, mention)
        return points, Basis.RESOLVED if points == SURE else Basis.BY_NAME
    if mention.literal is not None:
        # A patch target, or a name that is looked up.
        is_path = mention.literal.endswith(f".{mention.name}") or (mention.is_exact and _is_distinct(mention.name))
        return POSSIBLE * (is_path and " " not in mention.literal), Basis.BY_NAME
    if mention.use is Use.DEFINE:
        return 0, Basis.BY_NAME
    points = _as_member(view, aim, mention) if aim.owner and not is_aliased else _as_global(view, aim, mention)
    return points, Basis.RESOLVED if points == SURE else Basis.BY_NAME


def _as_setting(aim: Aim, mention: Mention) -> float:
    name = aim.words[0]
    if name.startswith("-"):
        if mention.literal is not None and mention.name == name:
            is_whole = re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", f"{mention.literal} {mention.text}")
            return 0 if not is_whole else SURE if len(mention.literal.split()) < 4 else LIKELY
        return POSSIBLE * (mention.is_exact and (_is_distinct(name) or mention.use in (Use.KEY, Use.WRITE)))
    if not mention.is_exact:
        return LIKELY if re.search(rf"{re.escape(mention.name)}\W? ?[=:]", mention.literal or "") else POSSIBLE / 2
    is_set = mention.literal is not None or mention.use in (Use.KEY, Use.WRITE, Use.CALL)
    if not (is_set or mention.receiver or _is_distinct(name)):
        return POSSIBLE / 2
    return SURE if is_set and mention.name == name else LIKELY if is_set or mention.name == name else POSSIBLE


def _as_member(view: View, aim: Aim, mention: Mention) -> float:
    receiver = mention.receiver
    if receiver == aim.owner or f"{aim.owner}(" in mention.text.partition(f".{mention.name}")[0]:
        return SURE
    if not receiver and mention.use not in (Use.KEY, Use.CALL):
        return POSSIBLE * bool(view.read(queries.imports, mention.name, mention.path))
    if not receiver and view.read(queries.definitions, mention.name, mention.path):
        return 0
    is_tied = aim.pairs_with(mention.path) or view.read(word_presence, aim.owner, mention.path)
    if len(receiver) > 2 and fold(receiver) in fold(aim.owner):
        return LIKELY + 1
    is_titled = mention.within and aim.named_in(mention.within.qualified) > 0.7
    return LIKELY if is_tied else 2 * POSSIBLE if _is_distinct(mention.name) else POSSIBLE * bool(is_titled)


def _as_global(view: View, aim: Aim, mention: Mention) -> float:
    path, receiver = mention.path, mention.receiver
    links = view.read(queries.imports, receiver or mention.name, path)
    if receiver:
        if any(_leads_home(link, aim.home) for link in links) or receiver in modules.steps(aim.home)[-1:]:
            return SURE
        is_plausible = (links or receiver in ("super", "crate")) and (
            _is_distinct(mention.name) or aim.pairs_with(path)
        )
        return LIKELY if is_plausible else POSSIBLE * (_is_distinct(mention.name) or aim.pairs_with(path))
    if links:
        if any(modules.import_closeness(link, aim.home) == modules.EXACT for link in links):
            return SURE
        if found := follow_import(view, path, mention.name).definitions:
            return SURE * any(each.path == aim.home for each in found)
        return LIKELY * any(_leads_home(link, aim.home) or modules.is_relative(link.source) for link in links)
    if path != aim.home and any(not each.scope for each in view.read(queries.definitions, mention.name, path)):
        return 0
    language, folder = language_of(path), posixpath.dirname(aim.home)
    if path == aim.home or any(_leads_home(link, aim.home) for link in view.read(queries.imports, "*", path)):
        return SURE if mention.use is not Use.KEY else 0
    if posixpath.basename(aim.home) == "conftest.py":
        return SURE * (not folder or path.startswith(f"{folder}/"))
    if language and language.unit == "folder":
        # Java keeps a package's tests in a folder of their own.
        return SURE * (posixpath.dirname(path).replace("/test/", "/main/") == folder.replace("/test/", "/main/"))
    return LIKELY * (mention.use is Use.CALL or _is_distinct(mention.name) or mention.name[0].isupper())


def _leads_home(link: Import, home: str) -> bool:
    return modules.import_closeness(link, home) > 0


def _is_distinct(name: str) -> bool:
    """Whether a name is unlikely to be shared by chance, as `get` and `path` are."""
    return len(parts(name)) > 1 or len(name) > 9


def _stems(text: str) -> set[str]:
    return {stem(part) for part in parts(text) if part not in _FILLER}
