"""From a name as people type it to its definitions, through owners, bases, modules and re-exports."""

import glob
import posixpath
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from needle.domain.answer import Basis, Role
from needle.domain.need import Subject
from needle.domain.proof import Outcome, Words
from needle.proof.proposal import Pick, Proposal
from needle.proof.view import View, presence
from needle.syntax.facts import Definition, Import, Kind, Use
from needle.syntax.names import fold, parts, segments, sought
from needle.syntax.origin import Origin, origin
from needle.workers.syntax import modules, queries
from needle.workers.syntax.located import Located, as_leads, is_under
from needle.workers.syntax.namesakes import family, preferring, unrelated
from needle.workers.syntax.queries import ELSEWHERE, SOURCE

_MAX_STEPS = 5
_MAX_OVERLOADS = 3
_TYPES = (Kind.CLASS, Kind.EXTENSION, Kind.MODULE)


@dataclass
class _Match:
    """`after` is the alias or the registration that gives the definitions another name."""

    definitions: list[Definition] = field(default_factory=list)
    basis: Basis = Basis.RESOLVED
    after: Pick | None = None


def locate_symbol(view: View, subject: Subject) -> Located | None:
    *qualifiers, written = segments(subject.name)
    name = sought(subject.name, False)[0]
    for among in (SOURCE, ELSEWHERE):
        match = _qualified(view, qualifiers, name, among) if qualifiers else _bare(view, name, among)
        found = [each for each in match.definitions if is_under(each.path, subject.path) and not _is_title(each)]
        namesakes = view.search(queries.definitions, name, SOURCE) if found and among != SOURCE else []
        if namesakes and qualifiers and not subject.path:
            found = [each for each in found if not _is_stand_in(view, each)]
        if not found and subject.path and origin(subject.path) in among:
            match = follow_import(view, subject.path, name)
            found = match.definitions
        if found:
            exact = preferring(found, lambda each: each.name == written or (each.kind is Kind.MACRO and "!" in written))
            return _decide(view, subject, _Match(exact, match.basis, match.after), bool(qualifiers))
    return None


def _is_title(definition: Definition) -> bool:
    """`describe("total")` is about a symbol, and defines none."""
    is_titled = family(definition.path) in ("javascript", "ruby") and not definition.name.startswith("test_")
    return definition.kind is Kind.SUITE or (definition.kind is Kind.TEST and is_titled)


def _is_stand_in(view: View, member: Definition) -> bool:
    """Whether a test or an example puts it on something that it does not define, as `client.send = fake` does."""
    owners = view.read(queries.definitions, member.owner, member.path) if member.owner else ()
    return bool(member.owner) and not any(each.kind in _TYPES for each in owners) and family(member.path) != "go"


def _decide(view: View, subject: Subject, match: _Match, is_qualified: bool) -> Located:
    groups = unrelated(view, match.definitions)
    primary = groups[0][0]
    if len(groups) == 1 and (meant := _aliased(view, primary, match.after)):
        match, groups = meant, unrelated(view, meant.definitions)
        primary = groups[0][0]
    rivals: list[Definition | queries.TextLine] = [group[0] for group in groups]
    if not is_qualified and not subject.path:
        foreign = view.search(queries.apparent_definitions, primary.name, (Origin.FOREIGN,))
        nested = [each for each in match.definitions if _is_nested_namesake(each, primary)]
        rivals += nested if nested[1:] and not primary.is_local else []
        rivals += [each for each in foreign if posixpath.dirname(each.path) == posixpath.dirname(primary.path)]
    if len(rivals) > 1:
        reason = f"`{subject.name}` has {len(rivals)} unrelated definitions; qualify the name or give a path"
        return Located.failed(Outcome.AMBIGUOUS, reason, rivals)
    others = [each for each in groups[0][1:] if not each.is_declaration and each.kind is not Kind.MODULE]
    picks = [Pick.of(primary, Role.PRIMARY, match.basis, match.after)]
    picks += [Pick.of(each, Role.SUPPORTING, match.basis, match.after) for each in others[:_MAX_OVERLOADS]]
    proposal = Proposal(
        Outcome.FOUND,
        target=f"{primary.qualified} in {primary.path}",
        picks=tuple(picks),
        leads=as_leads([each for each in match.definitions if _is_lesser_namesake(each, primary)][:2]),
        omitted=len(others[_MAX_OVERLOADS:]),
    )
    names = (match.after.name, primary.name) if match.after else (primary.name,)
    return Located(proposal, tuple(groups[0]), spellings=names)


def _aliased(view: View, alias: Definition, after: Pick | None) -> _Match | None:
    """What `api.run = run` stands for."""
    if alias.kind is Kind.VARIABLE and alias.is_declaration and family(alias.path) == "javascript":
        for value in view.read(queries.body, alias.anchor, alias.path)[-1:]:
            found = [
                each for each in follow_import(view, alias.path, value.name).definitions if not each.is_declaration
            ]
            if found and value.literal is None:
                return _Match(found, after=Pick.of(alias, Role.SUPPORTING, after=after))
    return None


def _is_nested_namesake(definition: Definition, primary: Definition) -> bool:
    """One of these is a detail. Several, such as the methods of anonymous classes, make the name a common one."""
    is_elsewhere = definition.path != primary.path and definition.in_test == primary.in_test
    return definition.is_local and definition.is_callable and is_elsewhere


def _is_lesser_namesake(definition: Definition, primary: Definition) -> bool:
    is_apart = definition.scope != primary.scope and definition.owner != primary.name
    return is_apart and definition.kind is not Kind.EXTENSION and not (definition.is_declaration or definition.in_test)


def _bare(view: View, name: str, among: Collection[Origin]) -> _Match:
    found = [each for each in view.search(queries.definitions, name, among) if each.kind is not Kind.EXTENSION]
    if found or among != SOURCE:
        return _Match(found)
    for alias in view.search(queries.aliases, name, among):
        if (match := follow_import(view, alias.path, name)).definitions:
            return match
    return _default_export(view, name) or _registered(view, name)


def _default_export(view: View, name: str) -> _Match | None:
    """A module's one anonymous export goes by the name of its file."""
    paths = [path for path in view.paths(f"*/{glob.escape(name)}.*[jt]s") if origin(path) is Origin.SOURCE]
    found = [
        each for path in paths for word in ("default", "exports") for each in view.read(queries.definitions, word, path)
    ]
    found = [each for each in found if not each.scope and not each.is_declaration]
    if len(found) != 1:
        return None
    return _Match(found, Basis.BY_NAME, Pick(found[0].path, 0, name, Role.SUPPORTING, Basis.BY_NAME))


def _registered(view: View, name: str) -> _Match:
    """A function that a table lists under this name, as in `{do_trim, "trim"}`."""
    for mention in queries.mentions_near(view, name):
        if mention.literal != name:
            continue
        for word in re.findall(r"\w+", mention.text):
            if word != name and fold(word).endswith(fold(name)) and len(parts(word)) == len(parts(name)) + 1:
                found = [each for each in view.search(queries.definitions, word, SOURCE) if each.is_callable]
                if found:
                    return _Match(found, Basis.BY_NAME, Pick.of(mention, Role.SUPPORTING))
    return _Match()


def _qualified(view: View, qualifiers: list[str], name: str, among: Collection[Origin]) -> _Match:
    owner, module = qualifiers[-1], modules.steps("/".join([*qualifiers, ""]))
    if found := inherited(view, owner, name, among):
        found = _implemented(view, found) or found
        return _Match(preferring(found, lambda each: _fit(each, qualifiers[:-1])))
    if owner[0].isupper() and any(each.kind is Kind.CLASS for each in view.search(queries.definitions, owner, among)):
        return _Match()
    # In JavaScript a file is no namespace, so `reply.send` is a method of `Reply` before a function in reply.js.
    if owner[0].islower() and (methods := _methods(view, owner, name, among)):
        return _Match(methods, Basis.BY_NAME)
    for path in view.search(presence, "", among, Words(spellings=(name,))) if module else ():
        if modules.closeness(module, path) == modules.EXACT and (match := follow_import(view, path, name)).definitions:
            if match.definitions[0].path != path:
                return match
            found += match.definitions
    if found:
        return _Match(found)
    found = [each for each in view.search(queries.definitions, name, among) if not each.is_local]
    free = [each for each in found if not each.scope]
    if inside := [each for each in free if modules.closeness(module, each.path)]:
        return _Match(preferring(inside, lambda each: -each.path.count("/") * each.path.endswith(".go")))
    # An instance is often named after its class: `client.send`, `app.run`.
    if owned := [each for each in found if _names_instance(owner, each.owner)]:
        return _Match(preferring(owned, lambda each: fold(each.owner) == fold(owner)), Basis.BY_NAME)
    if (found := free or [each for each in found if each.is_callable]) and _is_ours(view, qualifiers[0]):
        found = preferring(found, lambda each: modules.tail_closeness(module[1:], each.path))
        return _Match(preferring(found, lambda each: "/" not in each.path), Basis.BY_NAME)
    return _Match()


def _methods(view: View, instance: str, name: str, among: Collection[Origin]) -> list[Definition]:
    found = view.search(queries.members, f"{instance[0].upper()}{instance[1:]}.{name}", among, Words(spellings=(name,)))
    return [each for each in found if each.is_callable and family(each.path) == "javascript" and not each.is_local]


def _names_instance(name: str, owner: str) -> bool:
    words = parts(owner)
    return "".join(words[-len(parts(name)) :]).startswith(fold(name)) or fold(name) == fold(owner)


def _implemented(view: View, found: list[Definition]) -> list[Definition]:
    """The body of an abstract method, where just one type gives it one."""
    if not all(each.is_declaration and each.is_callable for each in found):
        return []
    abstract, bodies = found[0], []
    for each in view.search(queries.definitions, abstract.name, SOURCE):
        if each.is_callable and not each.is_declaration and each.owner:
            types = view.read(queries.definitions, each.owner, each.path)
            bodies += [each] if any(abstract.owner in owner.bases for owner in types) else []
    return bodies if len({each.scope for each in bodies}) == 1 else []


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
            types = [each for each in view.search(queries.definitions, owner, among) if each.kind in _TYPES]
            owners += dict.fromkeys(base for each in types for base in each.bases if base not in owners)
    return []


def follow_import(view: View, path: str, name: str) -> _Match:
    """What a name means at the top level of a file."""
    after = None
    for _ in range(_MAX_STEPS):
        own = [each for each in view.read(queries.definitions, name, path) if not each.scope]
        link = next(iter(view.read(queries.imports, name, path)), None)
        if link is None or any(not each.is_declaration for each in own):
            return _Match(own, after=after)
        if link.original not in (name, "", "default"):
            alias = next((each for each in view.read(queries.mentions, name, path) if each.use is Use.IMPORT), None)
            after = Pick.of(alias, Role.SUPPORTING, after=after) if alias else after
            name = link.original if alias else name
        free = [each for each in view.search(queries.definitions, name, SOURCE) if not each.scope and each not in own]
        if found := imported(link, free, modules.EXACT):
            return _Match(found, after=after)
        passing = [each for each in view.search(queries.imports, name, SOURCE) if each.path != path]
        if onward := next(
            (each for each in passing if modules.import_closeness(link, each.path) == modules.EXACT), None
        ):
            path = onward.path
        else:
            return _Match(imported(link, free) or own, after=after)
    return _Match()


def imported(link: Import, found: Sequence[Definition], least: int = modules.INSIDE) -> list[Definition]:
    """The definitions that lie closest to what an import names."""
    near = [each for each in found if modules.import_closeness(link, each.path) >= least]
    return preferring(near, lambda each: modules.import_closeness(link, each.path))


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
        for link in view.search(queries.imports, qualifier, SOURCE)
    ):
        return True
    manifests = (view.text(path) or "" for path in ("go.mod", "package.json", "Cargo.toml", "pyproject.toml"))
    spelled = re.escape(qualifier).replace("_", "[-_]")
    named = re.compile(rf"(?m)^\W*(?:module |name\W+)(?:\S*[/@])?{spelled}(?![\w-])")
    return any(map(named.search, manifests))
