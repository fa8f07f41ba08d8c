"""What a name means in a type, through its bases, and in a file, through its imports."""

import functools
import shlex
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import islice

from needle.domain.answer import Basis, Role
from needle.domain.proof import Words
from needle.proof.proposal import Pick
from needle.proof.view import View, query
from needle.syntax.facts import Definition, Import, Kind, Use
from needle.syntax.origin import Origin
from needle.syntax.outline import Outline
from needle.workers.syntax import queries
from needle.workers.syntax.queries import SOURCE
from needle.workers.syntax.references import modules
from needle.workers.syntax.survey import Parsed, Wanted, defined, members, possible_definitions, survey

_MAX_STEPS, _MAX_TYPES = 5, 30
TYPES = (Kind.CLASS, Kind.EXTENSION, Kind.MODULE)


@dataclass
class Match:
    """`after` is the alias or the registration that gives the definitions another name.

    If it `is_partial`, the search stopped short, and the definitions prove nothing.
    """

    definitions: list[Definition] = field(default_factory=list)
    basis: Basis = Basis.RESOLVED
    after: Pick | None = None
    is_partial: bool = False


def inherited(
    view: View, owner: str, name: str, among: Collection[Origin] = SOURCE, wanted: Wanted | None = None
) -> Match:
    """The member of a type, or else of its nearest base that has one."""
    owners = [owner]
    for owner in islice(owners, _MAX_TYPES):
        inside = survey(view, members, f"{owner}.{name}", among, Words(spellings=(owner,)), wanted)
        direct = [each for each in inside.facts if each.owner == owner]
        # What an interface declares may be filled in by a constructor function of the same name.
        filled = [each for each in inside.facts if each.is_callable and not each.is_local and direct]
        found = filled if filled and all(each.is_declaration for each in direct) else direct
        if found or inside.is_partial:
            return Match(found, is_partial=inside.is_partial)
        types = [each for each in defined(view, owner, among, wanted).facts if each.kind in TYPES]
        owners += dict.fromkeys(base for each in types for base in each.bases if base not in owners)
    return Match()


def follow_import(view: View, path: str, name: str) -> Match:
    """What a name means at the top level of a file."""
    after = None
    for _ in range(_MAX_STEPS):
        own = [each for each in view.read(queries.definitions, name, path) if not each.scope]
        link = next(iter(view.read(queries.imports, name, path)), None)
        if link is None or any(not each.is_declaration for each in own):
            return Match(own, after=after)
        if link.original not in (name, "", "default"):
            alias = next((each for each in view.read(queries.mentions, name, path) if each.use is Use.IMPORT), None)
            after = Pick.of(alias, Role.SUPPORTING, after=after) if alias else after
            name = link.original if alias else name
        free = [each for each in behind(view, link, name) if not each.scope and each not in own]
        if exact := [each for each in free if modules.import_closeness(link, each.path) == modules.EXACT]:
            return Match(exact, after=after)
        passing = view.search(re_exports, _argument(link, name), SOURCE, Words(spellings=(name,)))
        if not (onward := next((each for each in passing if each.path != path), None)):
            return Match(free or own, after=after)
        path = onward.path
    return Match()


def behind(view: View, link: Import, name: str) -> list[Definition]:
    """The definitions of a name in the module or the package that an import names."""
    return survey(view, imported_definitions, _argument(link, name), SOURCE, Words(spellings=(name,))).facts


@query
def imported_definitions(outline: Outline, argument: str) -> Sequence[Parsed[Definition]]:
    link = _link(argument)
    return possible_definitions(outline, link.name) if modules.import_closeness(link, outline.path) else []


@query
def re_exports(outline: Outline, argument: str) -> list[Import]:
    link = _link(argument)
    return (
        [*queries.imports(outline, link.name)] if modules.import_closeness(link, outline.path) == modules.EXACT else []
    )


def _argument(link: Import, name: str) -> str:
    """A query gets the import too, so that it parses no file of another module."""
    return shlex.join((name, link.source, link.path if modules.is_relative(link.source) else ""))


@functools.lru_cache(maxsize=256)
def _link(argument: str) -> Import:
    name, source, path = shlex.split(argument)
    return Import(path, name, source, original=name, line=0)
