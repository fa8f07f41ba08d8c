"""Which definitions a reference means, and how sure that is."""

import posixpath
import re
from collections.abc import Sequence

from needle.domain.answer import Basis
from needle.proof.view import View
from needle.syntax.facts import Definition, Kind, Mention
from needle.syntax.languages import language_of
from needle.syntax.names import SELF, fold, parts
from needle.workers.syntax import queries
from needle.workers.syntax.queries import SOURCE
from needle.workers.syntax.references import modules
from needle.workers.syntax.references.namesakes import family, preferring
from needle.workers.syntax.references.scopes import follow_import, inherited

_MAX_FILES = 16
_MAX_GUESSES = 3
CONSTRUCTORS = ("__init__", "constructor", "initialize")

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
    language, owner = language_of(site.path), owner_at(site)
    assert language
    if name == "new" and receiver[:1].isupper() and language.family == "ruby":
        name, receiver = receiver, ""
    if name in SELF and not receiver:
        name = owner
    if receiver in ("super", "base"):
        bases = [base for each in view.read(queries.definitions, owner, site.path) for base in each.bases]
        return _bodies([each for base in bases[:3] for each in inherited(view, base, name)]), Basis.RESOLVED
    is_own = receiver in SELF or (not receiver and language.has_implicit_self)
    if is_own and owner and (found := _bodies(inherited(view, owner, name))):
        return preferring(found, lambda each: queries.shared_folders(each.path, site.path)), Basis.RESOLVED
    if not receiver:
        found = _bodies(follow_import(view, site.path, name).definitions)
        if found or (
            found := [each for each in _bodies(view.read(queries.definitions, name, site.path)) if each.is_local]
        ):
            return found, Basis.RESOLVED
        if language.family in ("python", "javascript") and not view.read(queries.imports, "*", site.path):
            return [], Basis.RESOLVED
    elif receiver[0].isupper() and (found := _bodies(inherited(view, receiver, name))):
        return preferring(found, lambda each: queries.shared_folders(each.path, site.path)), Basis.RESOLVED
    link = next(iter(view.read(queries.imports, receiver, site.path)), None) if receiver else None
    if receiver and not link and fold(name) in _BUILT_IN:
        return [], Basis.BY_NAME
    paths = queries.files_near(view, (name,), SOURCE, site.path)
    if link:
        paths = [path for path in paths if modules.import_closeness(link, path)]
    paths = [path for path in paths if family(path) == language.family][:_MAX_FILES]
    found = _bodies([each for path in paths for each in view.read(queries.definitions, name, path)])
    found = [each for each in found if not each.is_local]
    if link or not receiver:
        found = [each for each in found if not each.scope or each.kind is Kind.CLASS or (link and each.owner)]
        found = preferring(found, lambda each: _nearness(each, site, receiver))
        return (
            (found, Basis.RESOLVED)
            if len({each.path for each in found}) == 1
            else (found[:_MAX_GUESSES], Basis.BY_NAME)
        )
    found = preferring(found, lambda each: _likeness(each, site, receiver))
    return (found if len({each.scope for each in found}) <= _MAX_GUESSES else []), Basis.BY_NAME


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
