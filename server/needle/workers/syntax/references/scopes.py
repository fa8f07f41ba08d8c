"""What a name means in a type, through its bases, and in a file, through its imports."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from needle.domain.answer import Basis, Role
from needle.domain.proof import Words
from needle.proof.proposal import Pick
from needle.proof.view import View
from needle.syntax.facts import Definition, Import, Kind, Use
from needle.syntax.origin import Origin
from needle.workers.syntax import queries
from needle.workers.syntax.queries import SOURCE
from needle.workers.syntax.references import modules
from needle.workers.syntax.references.namesakes import preferring

_MAX_STEPS = 5
TYPES = (Kind.CLASS, Kind.EXTENSION, Kind.MODULE)


@dataclass
class Match:
    """`after` is the alias or the registration that gives the definitions another name."""

    definitions: list[Definition] = field(default_factory=list)
    basis: Basis = Basis.RESOLVED
    after: Pick | None = None


def inherited(view: View, owner: str, name: str, among: Collection[Origin] = SOURCE) -> list[Definition]:
    """The member of a type, or else of its nearest base that has one."""
    owners = [owner]
    for owner in owners:
        found = view.search(queries.members, f"{owner}.{name}", among, Words(spellings=(owner,)))
        direct = [each for each in found if each.owner == owner]
        # What an interface declares may be filled in by a constructor function of the same name.
        filled = [each for each in found if each.is_callable and not each.is_local and direct]
        if found := filled if filled and all(each.is_declaration for each in direct) else direct:
            return found
        if len(owners) < 4 * _MAX_STEPS:
            types = [each for each in view.search(queries.definitions, owner, among) if each.kind in TYPES]
            owners += dict.fromkeys(base for each in types for base in each.bases if base not in owners)
    return []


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
        free = [each for each in view.search(queries.definitions, name, SOURCE) if not each.scope and each not in own]
        if found := imported(link, free, modules.EXACT):
            return Match(found, after=after)
        passing = [each for each in view.search(queries.imports, name, SOURCE) if each.path != path]
        if onward := next(
            (each for each in passing if modules.import_closeness(link, each.path) == modules.EXACT), None
        ):
            path = onward.path
        else:
            return Match(imported(link, free) or own, after=after)
    return Match()


def imported(link: Import, found: Sequence[Definition], least: int = modules.INSIDE) -> list[Definition]:
    """The definitions that lie closest to what an import names."""
    near = [each for each in found if modules.import_closeness(link, each.path) >= least]
    return preferring(near, lambda each: modules.import_closeness(link, each.path))
