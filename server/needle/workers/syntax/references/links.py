"""Which definitions a reference means, and how sure that is."""

import posixpath
import re
from collections.abc import Sequence

from needle.domain.answer import Basis
from needle.proof.view import View
from needle.syntax.facts import Definition, Kind, Mention
from needle.syntax.languages import may_be_in
from needle.syntax.names import CONSTRUCTORS, SELF, fold, parts
from needle.workers.syntax import queries
from needle.workers.syntax.nearby import MAX_NEAR, files_near, is_compiled, shared_folders
from needle.workers.syntax.queries import SOURCE
from needle.workers.syntax.references import modules
from needle.workers.syntax.references.namesakes import preferring
from needle.workers.syntax.references.scopes import behind, follow_import, inherited

_MAX_FILES = 16
_MAX_GUESSES = 3

# On an unknown receiver, these are far more likely the standard library's than the project's.
_BUILT_IN = frozenset(
    re.findall(
        r"\w+",
        "add append apply asref bind call clear clone close concat contains copy decode each encode equals error "
        "extend filter find flush format from get has includes index insert into isempty items iter join keys len "
        "length map match max min new next open parse pop print push put read remove replace send set setdefault "
        "size slice sort split startswith string strip test then tostring unwrap update values write",
    )
)


def resolve(view: View, site: Mention, name: str, receiver: str) -> tuple[list[Definition], Basis]:
    """The definitions of `receiver.name`, or of a bare `name`, as seen from a mention."""
    if name == site.language.allocator and receiver[:1].isupper():
        name, receiver = receiver, ""
    if name in SELF and not receiver:
        name = owner_at(site)
    if (found := _by_scope(view, site, name, receiver)) is not None:
        return found, Basis.RESOLVED
    if not receiver:
        return _nearest(site, "", [each for each in _defined_near(view, site, name) if _is_free(each)])
    if link := next(iter(view.read(queries.imports, receiver, site.path)), None):
        found = [each for each in _bodies(behind(view, link, name)) if may_be_in(site.language, each.path)]
        return _nearest(site, receiver, [each for each in found if not (each.is_local or is_compiled(view, each.path))])
    found = [] if fold(name) in _BUILT_IN else _defined_near(view, site, name)
    found = preferring(found, lambda each: _likeness(each, site, receiver))
    return (found if len({each.scope for each in found}) <= _MAX_GUESSES else []), Basis.BY_NAME


def _by_scope(view: View, site: Mention, name: str, receiver: str) -> list[Definition] | None:
    """None where the types and the imports around the mention do not settle it."""
    owner = owner_at(site)

    def member(of: str) -> list[Definition]:
        found = _bodies(inherited(view, of, name).definitions)
        return preferring(found, lambda each: shared_folders(each.path, site.path))

    if receiver in ("super", "base"):
        bases = [base for each in view.read(queries.definitions, owner, site.path) for base in each.bases]
        return [each for base in bases[:3] for each in member(base)]
    is_own = receiver in SELF or (not receiver and site.language.has_implicit_self)
    if is_own and owner and (found := member(owner)):
        return found
    if receiver:
        return (member(receiver) or None) if receiver[0].isupper() else None
    found = _bodies(follow_import(view, site.path, name).definitions)
    found = found or [each for each in _bodies(view.read(queries.definitions, name, site.path)) if each.is_local]
    is_built_in = site.language.imports_every_name and not (found or view.read(queries.imports, "*", site.path))
    return found if found or is_built_in else None


def _defined_near(view: View, site: Mention, name: str) -> list[Definition]:
    """Of a name that is used everywhere, the nearest definition is only a guess."""
    near = files_near(view, (name,), SOURCE, site.path)
    paths = [path for path in near if may_be_in(site.language, path)] if len(near) < MAX_NEAR else []
    found = _bodies([each for path in paths[:_MAX_FILES] for each in view.read(queries.definitions, name, path)])
    return [each for each in found if not each.is_local]


def _is_free(definition: Definition) -> bool:
    return not definition.scope or definition.kind is Kind.CLASS


def _nearest(site: Mention, receiver: str, found: list[Definition]) -> tuple[list[Definition], Basis]:
    found = preferring(found, lambda each: _nearness(each, site, receiver))
    is_one = len({each.path for each in found}) == 1
    return (found, Basis.RESOLVED) if is_one else (found[:_MAX_GUESSES], Basis.BY_NAME)


def callables(view: View, found: Sequence[Definition]) -> list[Definition]:
    """What runs when these are called: for a class, its constructors."""
    result = [each for each in found if each.is_callable]
    for each in found:
        if each.kind is Kind.CLASS:
            inside = (
                made for name in (each.name, *CONSTRUCTORS) for made in view.read(queries.definitions, name, each.path)
            )
            result += [made for made in inside if made.owner == each.name and made.is_callable and made not in result]
    return result


def owner_at(site: Mention) -> str:
    """The type whose code a mention is in."""
    within = site.within
    if within is None:
        return ""
    if within.kind in (Kind.CLASS, Kind.EXTENSION):
        return within.name
    return next((step for step in reversed(within.scope) if step[:1].isupper()), within.owner)


def resembles(receiver: str, owner: str) -> bool:
    """Whether a variable seems named after a type, as `writer` or `w` is after `JsonWriter`."""
    mine, theirs = parts(receiver), parts(owner)
    return bool(mine and theirs) and (
        any(part.startswith(mine[-1]) for part in theirs) or fold(owner) in fold(receiver)
    )


def _bodies(found: Sequence[Definition]) -> list[Definition]:
    return [each for each in found if not (each.is_declaration or each.in_test or each.kind is Kind.EXTENSION)]


def _nearness(definition: Definition, site: Mention, receiver: str) -> int:
    is_named = bool(receiver) and modules.closeness((receiver,), definition.path) == modules.EXACT
    return (
        4 * is_named + 2 * (not definition.scope) + (posixpath.dirname(definition.path) == posixpath.dirname(site.path))
    )


def _likeness(definition: Definition, site: Mention, receiver: str) -> int:
    is_named = resembles(receiver, definition.owner) or modules.closeness((receiver,), definition.path) == modules.EXACT
    is_same = definition.qualified == (site.within.qualified if site.within else "")
    return 4 * (definition.kind is not Kind.FIELD) + 2 * is_named - 3 * is_same
