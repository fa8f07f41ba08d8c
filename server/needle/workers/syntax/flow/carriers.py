"""What holds a value on its way, and the mentions that read or write each holder."""

import re
from dataclasses import dataclass, field
from enum import Enum, auto

from needle.domain.answer import Basis
from needle.proof.view import View, query
from needle.syntax.facts import Definition, Kind, Mention, Use
from needle.syntax.languages import may_be_in
from needle.syntax.names import SELF, fold, parts
from needle.syntax.origin import STUBS, origin
from needle.syntax.outline import Outline
from needle.workers.syntax import queries
from needle.workers.syntax.nearby import files_near, shared_folders
from needle.workers.syntax.queries import SOURCE
from needle.workers.syntax.references.links import owner_at, resembles
from needle.workers.syntax.survey import defined

_MAX_FILES, _MAX_SUBJECT_FILES = 8, 20
_COMMON_FILES = 6
_DECLARING = re.compile(r":=|\b(let|const|var) ")


class Reach(Enum):
    SUBJECT = auto()
    LOCAL = auto()
    MEMBER = auto()
    GLOBAL = auto()
    KEY = auto()
    RESULT = auto()


@dataclass(eq=False)
class Hop:
    """A place that the value reaches from `parent`; `weight` is the belief in that, or 0 if it is only a link."""

    mention: Mention
    parent: "Hop | None"
    weight: float
    basis: Basis


@dataclass(frozen=True)
class Carrier:
    """A local belongs to the `function` in the file `home`. For the rest, `home` and `owner` are hints."""

    reach: Reach
    words: tuple[str, ...]
    function: Definition | None = None
    home: str = ""
    owner: str = field(default="", compare=False)

    @classmethod
    def at(cls, site: Mention, reach: Reach, word: str, owner: str = "") -> "Carrier":
        return cls(reach, (word,), site.within if reach is Reach.LOCAL else None, site.path, owner)


@dataclass(frozen=True)
class Step:
    """The value enters `carrier` at `hop`."""

    carrier: Carrier
    hop: Hop
    weight: float


def variable(view: View, site: Mention, name: str) -> Carrier:
    """What a bare name stands for where it is assigned."""
    language, owner = site.language, owner_at(site)
    if site.within is None or (site.within.kind is Kind.VARIABLE and site.within.name == name):
        return Carrier.at(site, Reach.GLOBAL, name)
    if site.within.kind in (Kind.CLASS, Kind.FIELD):
        return Carrier.at(site, Reach.MEMBER, name, owner)
    found = [*view.read(queries.definitions, name, site.path)]
    if language.has_headers and not found and ("_" in name or not name.islower()):
        found = defined(view, name).facts
    if language.has_implicit_self and any(each.kind is Kind.FIELD and each.owner == owner for each in found):
        return Carrier.at(site, Reach.MEMBER, name, owner)
    if any(each.kind is Kind.VARIABLE and not each.scope for each in found):
        return Carrier.at(site, Reach.GLOBAL, name)
    return Carrier.at(site, Reach.LOCAL, name)


def reached(view: View, carrier: Carrier, entry: Mention) -> list[tuple[Mention, float, Basis]]:
    """The mentions of a carrier that the value enters at `entry`, each with the belief that it is no namesake."""
    if carrier.function:
        found = queries.uses(view.read(queries.mentions, carrier.words[0], carrier.home))
        found = [each for each in found if _is_local_use(each, carrier.function)]
        return [(each, 1.0, Basis.RESOLVED) for each in _lifetime(found, entry)]
    is_letter = len(carrier.words[0]) == 1
    among = SOURCE if carrier.home.endswith(STUBS) else {*SOURCE, origin(carrier.home)}
    paths = [carrier.home] if is_letter else files_near(view, carrier.words, among, carrier.home)
    if carrier.reach not in (Reach.SUBJECT, Reach.KEY):
        paths = [path for path in paths if may_be_in(entry.language, path)]
    if carrier.reach is Reach.MEMBER and len(paths) > 4:
        paths = [path for path in paths if path == carrier.home or view.read(as_member, carrier.words[0], path)]
    result = []
    for path in paths[: _MAX_SUBJECT_FILES if carrier.reach is Reach.SUBJECT else _MAX_FILES]:
        for word in carrier.words:
            near = _nearness(carrier, word, path, len(paths))
            for mention in queries.uses(view.read(queries.mentions, word, path)):
                if mention.is_exact and (fit := _fit(carrier, mention)):
                    result.append((mention, near * fit, _basis(carrier, mention)))
    return result


def is_common(view: View, name: str, home: str) -> bool:
    """What is used everywhere says little about one value."""
    return len(files_near(view, (name,), queries.SOURCE, home)) > _COMMON_FILES


@query
def as_member(outline: Outline, word: str) -> list[bool]:
    """Whether the text has the word where a member could stand, which spares parsing the files that only say it."""
    text = re.escape(word.encode())
    is_implicit = outline.language and outline.language.has_implicit_self
    shape = text + rb"""(?:(?<=[.>#]%b)\b|(?<=["']%b)["']|\??(?::|=[^=]| ?,| }))""" % (text, text)
    return [True] if is_implicit or re.search(shape, outline.data) else []


@query
def named_after(outline: Outline, folded: str) -> list[Mention]:
    """Where functions are defined whose names hold this one, as `apply_limit` holds `limit`."""
    found = (each for each in outline.definitions if each.is_callable and not (each.in_test or each.is_declaration))
    names = (each for each in found if folded in fold(each.name) != folded)
    return [*filter(None, map(outline.name_of, names))]


def _lifetime(uses: list[Mention], entry: Mention) -> list[Mention]:
    """A long function declares one short name many times, each time for another value."""
    births = [at for at, each in enumerate(uses) if each.use is Use.WRITE and _DECLARING.search(each.text)]
    first = next((at for at in births if uses[at].spot == entry.spot), None)
    if first is None:
        return uses
    # What is declared anew may be made from the old value, on the same line.
    end = next((at for at in births if at > first), len(uses))
    return [each for at, each in enumerate(uses) if first <= at < end or (at > end and each.spot == uses[end].spot)]


def _is_local_use(mention: Mention, function: Definition) -> bool:
    within = mention.within
    if not within or mention.receiver or mention.literal is not None or mention.use is Use.KEY:
        return False
    return within == function or within.scope[: len(function.scope) + 1] == (*function.scope, function.name)


def _nearness(carrier: Carrier, word: str, path: str, files: int) -> float:
    """A plain word that many files have means little away from home."""
    if path == carrier.home:
        return 1.0
    is_plain = len(parts(word)) == 1
    floor = (0.9 if files <= 4 else 0.75 if files <= 12 else 0.5) if is_plain else (0.95 if files <= 12 else 0.8)
    if carrier.reach is Reach.SUBJECT:
        floor = max(floor, 0.7)
    closeness = (shared_folders(path, carrier.home) + 1) / (max(path.count("/"), carrier.home.count("/")) + 2)
    return floor + (1 - floor) * closeness


def _fit(carrier: Carrier, mention: Mention) -> float:
    """Whether the mention is written as this kind of carrier would be."""
    reach, is_plain = carrier.reach, len(parts(mention.name)) == 1
    if reach is Reach.KEY:
        return 1.0 if mention.literal is not None else 0.8 if mention.receiver or mention.use is Use.KEY else 0.0
    if reach is Reach.SUBJECT:
        return _subject_fit(carrier, mention, is_plain)
    if mention.literal is not None:
        is_key = reach is Reach.MEMBER and mention.language.has_string_keys
        return (0.5 if is_plain else 0.85) * is_key
    if mention.use is Use.PARAMETER:
        return 0.0
    if reach is Reach.GLOBAL:
        return 1.0
    is_bare = not mention.receiver and mention.use not in (Use.KEY, Use.DEFINE)
    if reach is Reach.RESULT and mention.use is Use.DEFINE:
        return 0.0
    if is_bare and not mention.language.has_implicit_self:
        is_unpacked = any(fold(sink.name) == fold(mention.name) for sink in mention.sinks)
        return 1.0 if reach is Reach.RESULT and not carrier.owner else 0.7 * is_unpacked
    if carrier.owner and (is_bare or mention.receiver in SELF or mention.use is Use.DEFINE):
        return 1.0 if owner_at(mention) == carrier.owner else 0.5 if is_plain else 0.85
    return 1.0 if not is_plain or resembles(mention.receiver, carrier.owner) else 0.9


def _subject_fit(carrier: Carrier, mention: Mention, is_plain: bool) -> float:
    written = carrier.words[0]
    fit = 1.0 if mention.name == written or written.startswith("-") else 0.6 if is_plain else 0.8
    if mention.defines and mention.defines.kind in (Kind.CLASS, Kind.EXTENSION, Kind.MODULE):
        return 0.0
    is_bare = not mention.receiver and mention.literal is None and not mention.language.has_implicit_self
    if mention.name != written and mention.name[0].isupper() and not mention.language.has_capital_members:
        # Elsewhere a capital begins a type, unless it is a constant or a variant.
        fit *= 0.8 if mention.name.isupper() or mention.receiver else 0.0
    return fit * (0.8 if is_plain and is_bare else 0.95 if is_bare else 1.0)


def _basis(carrier: Carrier, mention: Mention) -> Basis:
    if mention.path == carrier.home and mention.literal is None:
        is_own = mention.receiver in ("", *SELF) and carrier.owner and owner_at(mention) == carrier.owner
        if is_own or (carrier.reach is Reach.GLOBAL and not mention.receiver):
            return Basis.RESOLVED
    return Basis.BY_NAME
