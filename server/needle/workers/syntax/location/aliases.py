"""Definitions that go by another name than their own."""

import glob
import re

from needle.domain.answer import Basis, Role
from needle.proof.proposal import Pick
from needle.proof.view import View
from needle.syntax.facts import Definition, Import, Kind, Mention
from needle.syntax.names import fold, parts
from needle.syntax.origin import Origin, origin
from needle.workers.syntax import queries
from needle.workers.syntax.nearby import mentions_near
from needle.workers.syntax.queries import SOURCE
from needle.workers.syntax.references import modules
from needle.workers.syntax.references.links import resolve
from needle.workers.syntax.references.scopes import Match, behind, follow_import
from needle.workers.syntax.survey import defined

_MAX_STEPS = 4
_EXPORTS = ("default", "exports")


def by_other_name(view: View, name: str) -> Match:
    """For a name that nothing defines."""
    for alias in view.search(queries.aliases, name, SOURCE):
        if (match := follow_import(view, alias.path, name)).definitions:
            return match
    return _default_export(view, name) or _registered(view, name)


def aliased(view: View, alias: Definition, after: Pick | None) -> Match | None:
    """What `api.run = run` or `api.run = require("./run")` stands for in the end."""
    for _ in range(_MAX_STEPS):
        if not (alias.kind is Kind.VARIABLE and alias.is_declaration and alias.language.has_open_objects):
            break
        after = Pick.of(alias, Role.SUPPORTING, after=after)
        link = next(iter(view.read(queries.imports, alias.name, alias.path)), None)
        values = view.read(queries.body, alias.anchor, alias.path)
        if link and any(each.name == "require" for each in values):
            found = _required(view, link)
            after = Pick(found[0].path, 0, alias.name, Role.SUPPORTING, Basis.RESOLVED, after) if found else after
        else:
            value = next((each for each in values[-1:] if each.literal is None), None)
            found = _meant(view, value) if value else []
            if value and not found and (guess := _only_body(view, value)):
                return Match(guess, Basis.BY_NAME, after)
        if bodies := [each for each in found if not each.is_declaration]:
            return Match(bodies, after=after)
        alias = next((each for each in found if each != alias), alias)
    return None


def _required(view: View, link: Import) -> list[Definition]:
    """A member of the module, or else its one export."""
    for name in (link.original,) if link.original else (*_EXPORTS, link.name):
        found = (each for each in behind(view, link, name) if not each.scope)
        if exact := [each for each in found if modules.import_closeness(link, each.path) == modules.EXACT]:
            return exact
    return []


def _meant(view: View, value: Mention) -> list[Definition]:
    if not value.receiver:
        return follow_import(view, value.path, value.name).definitions
    own = [each for each in view.read(queries.definitions, value.name, value.path) if each.owner == value.receiver]
    found, basis = resolve(view, value, value.name, value.receiver)
    return own or (found if basis is Basis.RESOLVED else [])


def _only_body(view: View, value: Mention) -> list[Definition]:
    """For a name that comes from a pattern which is not understood, the one function that has it."""
    if value.receiver or view.read(queries.imports, value.name, value.path):
        return []
    namesakes = defined(view, value.name)
    bodies = [each for each in namesakes.facts if each.is_callable and not each.is_declaration]
    return bodies if len(bodies) == 1 and not namesakes.is_partial else []


def _default_export(view: View, name: str) -> Match | None:
    """A module's one anonymous export goes by the name of its file."""
    paths = [path for path in view.paths(f"*/{glob.escape(name)}.*[jt]s") if origin(path) is Origin.SOURCE]
    found = [each for path in paths for word in _EXPORTS for each in view.read(queries.definitions, word, path)]
    found = [each for each in found if not each.scope and not each.is_declaration]
    if len(found) != 1:
        return None
    return Match(found, Basis.BY_NAME, Pick(found[0].path, 0, name, Role.SUPPORTING, Basis.BY_NAME))


def _registered(view: View, name: str) -> Match:
    """A function that a table lists under this name, as in `{do_trim, "trim"}`."""
    for mention in mentions_near(view, name):
        if mention.literal != name:
            continue
        for word in re.findall(r"\w+", mention.text):
            if word != name and fold(word).endswith(fold(name)) and len(parts(word)) == len(parts(name)) + 1:
                found = [each for each in defined(view, word).facts if each.is_callable]
                if found:
                    return Match(found, Basis.BY_NAME, Pick.of(mention, Role.SUPPORTING))
    return Match()
