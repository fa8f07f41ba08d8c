"""What stands before the last dot of a name: a type, an instance, a module, a package or the project."""

from collections.abc import Collection, Sequence
from pathlib import PurePosixPath

from needle.domain.answer import Basis
from needle.domain.proof import Words
from needle.proof.view import View, presence
from needle.syntax.facts import Definition, Kind
from needle.syntax.names import fold, parts
from needle.syntax.origin import Origin
from needle.workers.syntax import queries
from needle.workers.syntax.nearby import is_compiled
from needle.workers.syntax.queries import SOURCE
from needle.workers.syntax.references import modules
from needle.workers.syntax.references.namesakes import preferring
from needle.workers.syntax.references.project import is_project
from needle.workers.syntax.references.scopes import Match, follow_import, inherited
from needle.workers.syntax.survey import Wanted, defined, members, survey

_MAX_IMPORTERS = 40
_ENTRIES = ("__init__.py", "index.js", "index.ts", "lib.rs", "mod.rs")


def qualified(view: View, qualifiers: list[str], name: str, among: Collection[Origin], wanted: Wanted | None) -> Match:
    owner, module = qualifiers[-1], modules.steps("/".join([*qualifiers, ""]))
    if (member := inherited(view, owner, name, among, wanted)).is_partial:
        return member
    if found := member.definitions:
        found = preferring(_implemented(view, found) or found, lambda each: _fit(each, qualifiers[:-1]))
        return _surely(view, found, is_instance=qualifiers == [owner] and owner[0].islower())
    if owner[0].isupper() and any(each.kind is Kind.CLASS for each in defined(view, owner, among).facts):
        return Match()
    # In JavaScript a file is no namespace, so `reply.send` is a method of `Reply` before a function in reply.js.
    if owner[0].islower() and (methods := _methods(view, owner, name, among)):
        return Match(_surely(view, methods).definitions, Basis.BY_NAME)
    if module and (match := _in_module(view, module, name, among) or _in_package(view, module, name, among)):
        return match
    anywhere = defined(view, name, among, wanted)
    found = _by_name(view, qualifiers, module, _visible(view, anywhere.facts))
    return Match(found, Basis.BY_NAME, is_partial=anywhere.is_partial)


def _in_module(view: View, module: tuple[str, ...], name: str, among: Collection[Origin]) -> Match | None:
    found = []
    for path in view.search(presence, "", among, Words(spellings=(name,))):
        if modules.closeness(module, path) == modules.EXACT and (match := follow_import(view, path, name)).definitions:
            if match.definitions[0].path != path:
                return match
            found += match.definitions
    return Match(preferring(found, lambda each: modules.steps(each.path) == module)) if found else None


def _in_package(view: View, package: tuple[str, ...], name: str, among: Collection[Origin]) -> Match | None:
    near = defined(view, name, among, lambda path: modules.closeness(package, path))
    found = [each for each in _visible(view, near.facts) if not each.scope and modules.closeness(package, each.path)]
    found = preferring(found, lambda each: len(found) > 1 and _is_exported(view, each, package))
    found = preferring(found, lambda each: -each.path.count("/") * (each.language.unit == "folder"))
    return Match(found, is_partial=near.is_partial) if found else None


def _by_name(view: View, qualifiers: list[str], module: tuple[str, ...], found: list[Definition]) -> list[Definition]:
    """The qualifier as an instance that is named after its class, as in `client.send`, or as the project itself."""
    if owned := [each for each in found if _names_instance(qualifiers[-1], each.owner)]:
        return preferring(owned, lambda each: fold(each.owner) == fold(qualifiers[-1]))
    found = [each for each in found if not each.scope] or [each for each in found if each.is_callable]
    if not (found and _is_ours(view, qualifiers[0])):
        return []
    found = preferring(found, lambda each: modules.tail_closeness(module[1:], each.path))
    found = preferring(found, lambda each: len(found) > 1 and _is_exported(view, each, module[1:]))
    return preferring(found, lambda each: "/" not in each.path)


def _visible(view: View, found: list[Definition]) -> list[Definition]:
    return preferring([each for each in found if not each.is_local], lambda each: not is_compiled(view, each.path))


def _is_exported(view: View, definition: Definition, package: Sequence[str]) -> bool:
    """Whether the entry file of the package, or with none the project's, imports it by name or with a star."""
    entries = (str(folder / name) for folder in PurePosixPath(definition.path).parents for name in _ENTRIES)
    ours = (path for path in entries if modules.steps(path)[-len(package) :] == tuple(package) and view.has(path))
    links = (
        link for path in ours for name in (definition.name, "*") for link in view.read(queries.imports, name, path)
    )
    return any(modules.import_closeness(link, definition.path) == modules.EXACT for link in links)


def _methods(view: View, instance: str, name: str, among: Collection[Origin]) -> list[Definition]:
    owner = instance[0].upper() + instance[1:]
    found = survey(view, members, f"{owner}.{name}", among, Words(spellings=(owner,))).facts
    return [each for each in found if each.is_callable and each.language.has_open_objects and not each.is_local]


def _names_instance(name: str, owner: str) -> bool:
    words = parts(owner)
    initials = "".join(word[0] for word in words)
    return "".join(words[-len(parts(name)) :]).startswith(fold(name)) or fold(name) in (fold(owner), initials)


def _implemented(view: View, found: list[Definition]) -> list[Definition]:
    """The body of an abstract method, where just one type gives it one."""
    if not all(each.is_declaration and each.is_callable for each in found):
        return []
    abstract, bodies = found[0], []
    namesakes = defined(view, abstract.name)
    for each in [] if namesakes.is_partial else namesakes.facts:
        if each.is_callable and not each.is_declaration and each.owner:
            types = view.read(queries.definitions, each.owner, each.path)
            bodies += [each] if any(abstract.owner in owner.bases for owner in types) else []
    return bodies if len({each.scope for each in bodies}) == 1 else []


def _surely(view: View, found: list[Definition], *, is_instance: bool = False) -> Match:
    """JavaScript puts objects together from loose functions, so a member may not be where the work is done."""
    first = found[0]
    if not first.language.has_open_objects or not first.is_callable:
        return Match(found)
    is_abstract = all(each.is_declaration for each in found)
    # Inside a function, `client.send = ...` is about a local name, which may not be the `client` that is meant.
    is_local = is_instance and all(len(each.scope) > 1 for each in found)
    others = defined(view, first.name).facts if is_abstract or is_local else []
    bodies = [each for each in others if each.is_callable and not each.is_declaration and not each.in_test]
    if is_abstract and len(bodies) == 1:
        return Match(bodies, Basis.BY_NAME)
    return Match(found + [each for each in bodies if is_local and not each.scope and each.path != first.path])


def _fit(definition: Definition, qualifiers: Sequence[str]) -> int:
    """How well the outer steps of a name fit; with none, a type at the top of its file fits best."""
    known = (*modules.steps(definition.path), *definition.scope)
    return 2 * sum(step in known for step in qualifiers) + (not definition.is_local)


def _is_ours(view: View, qualifier: str) -> bool:
    """Whether a qualifier that is no type or folder stands for this project, and not for a library that it uses."""
    if qualifier in ("crate", "exports", "module"):
        return True
    if any(
        modules.is_relative(link.source) and not link.original
        for link in view.search(queries.imports, qualifier, SOURCE, most=_MAX_IMPORTERS)
    ):
        return True
    return is_project(view, qualifier)
