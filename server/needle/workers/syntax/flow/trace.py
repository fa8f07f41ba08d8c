"""The flow of a subject: a value's way, a function's calls, what a setter stores, or a module's importers."""

from collections.abc import Iterator
from dataclasses import replace

from needle.domain.answer import Basis, Role
from needle.domain.proof import Outcome
from needle.proof.proposal import Pick, Proposal
from needle.proof.view import View
from needle.syntax.facts import Definition, Kind, Mention, Use
from needle.syntax.names import SELF, is_akin, parts, setting_words
from needle.syntax.origin import Origin
from needle.workers.syntax import queries
from needle.workers.syntax.flow.carriers import Carrier, Reach
from needle.workers.syntax.flow.values import follow
from needle.workers.syntax.location.located import Located
from needle.workers.syntax.nearby import files_near
from needle.workers.syntax.queries import SOURCE
from needle.workers.syntax.references import modules
from needle.workers.syntax.references.links import resembles, resolve

_MAX_CALLERS, _MAX_CALLEES, _MAX_STORED = 10, 10, 12
_SETTERS = frozenset(("set", "with", "enable", "disable", "register", "configure"))
_MAX_FILES = 30
_MAX_RESOLVED = 30


def trace(view: View, located: Located) -> Proposal:
    target, start = located.proposal.target, located.proposal.picks[0]
    if located.declarations:
        name, home = located.spellings[0], located.declarations[0].path
        carrier = Carrier(Reach.SUBJECT, setting_words(name), home=home) if len(name.strip("-")) > 1 else None
        return follow(view, located.declarations, carrier, target)
    if start.line == 0:
        return _limited(start, _importers(view, start), [], target)
    primary = located.definitions[0]
    own = [each for each in view.read(queries.mentions, primary.name, primary.path) if each.defines == primary]
    own = [] if start.after else own[:1]
    if own and primary.kind in (Kind.FIELD, Kind.VARIABLE):
        reach = Reach.MEMBER if primary.kind is Kind.FIELD and not primary.name.isupper() else Reach.GLOBAL
        return follow(view, own, Carrier.at(own[0], reach, primary.name, primary.owner), target)
    sites, unparsed = _call_sites(view, primary)
    calls = _limited(start, _callers(view, located, sites), list(_callees(view, located, start)), target)
    calls = replace(calls, omitted=calls.omitted + unparsed)
    if own and primary.is_callable and not _SETTERS.isdisjoint(parts(primary.name)[:-1]):
        stored = follow(view, own, None, target).picks[1 : _MAX_STORED + 1]
        return replace(calls, picks=(*calls.picks[:4], *stored, *calls.picks[4:]))
    return calls


def _limited(start: Pick, callers: list[Pick], callees: list[Pick], target: str | None) -> Proposal:
    """A few of each come first, so that a small budget still shows both."""
    origin = Pick(start.path, start.line, start.name, Role.TRANSFORMATION, start.basis, start.after)
    places = (origin, *callers[:3], *callees[:3], *callers[3:_MAX_CALLERS], *callees[3:_MAX_CALLEES])
    calls = (callee.after for callee in callees[:_MAX_CALLEES] if callee.after)
    omitted = len(callers) + len(callees) + 1 - len(places)
    return Proposal(Outcome.FOUND, target=target, picks=(*places, *calls), omitted=omitted)


def _importers(view: View, start: Pick) -> list[Pick]:
    picks = []
    for word in modules.steps(start.path)[-1:]:
        for path in files_near(view, (word,), SOURCE, start.path)[:_MAX_FILES]:
            found = [each for each in view.read(queries.mentions, word, path) if path != start.path]
            links = [each for each in found if each.use is Use.IMPORT or (each.literal and "require" in each.text)]
            picks += [Pick.of(each, Role.CONSUMER, Basis.BY_NAME) for each in links[:1]]
    return picks


def _call_sites(view: View, function: Definition) -> tuple[list[Mention], int]:
    """In the nearest files, and how many more files were seen to use its name."""
    word = function.name.rstrip("?!=")
    for among in (SOURCE, (Origin.SIDE,)):
        paths = files_near(view, (word,), among, function.path)
        found = (each for path in paths[:_MAX_FILES] for each in queries.uses(view.read(queries.mentions, word, path)))
        if sites := [each for each in found if _may_call(each, function)]:
            return sites, len(paths[_MAX_FILES:])
    return [], 0


def _callers(view: View, located: Located, sites: list[Mention]) -> list[Pick]:
    """Those that scope proves come first, and one from each function before a second from any."""
    primary, start = located.definitions[0], located.proposal.picks[0]
    word = primary.name.rstrip("?!=")
    meanings: dict[tuple[str, str, str], tuple[list[Definition], Basis]] = {}
    ranked, seen = [], set()
    for site in sites:
        key = site.path, site.receiver, site.within.owner if site.within else ""
        if key not in meanings and len(meanings) < _MAX_RESOLVED:
            meanings[key] = resolve(view, site, word, site.receiver)
        meant, basis = meanings.get(key, ([], Basis.BY_NAME))
        is_meant = any(each.qualified == primary.qualified and each.path == primary.path for each in meant)
        if not is_meant and basis is Basis.RESOLVED and not (meant and site.receiver in SELF and primary.owner):
            continue
        is_likely = is_meant or resembles(site.receiver, primary.owner) or len(parts(word)) > 1
        place = site.path, site.within
        rank = site.within in located.definitions, not is_likely, place in seen, site.use is not Use.CALL
        ranked.append((rank, Pick.of(site, Role.PRODUCER, basis if is_meant else Basis.BY_NAME, start)))
        seen.add(place)
    return [pick for _, pick in sorted(ranked, key=lambda pair: pair[0])]


def _may_call(site: Mention, function: Definition) -> bool:
    is_reference = site.literal is None and site.use in (Use.CALL, Use.READ)
    return is_reference and site.language.family == function.language.family


def _callees(view: View, located: Located, start: Pick) -> Iterator[Pick]:
    """The project's own functions that it calls; those in its own file, then those named like it, come first."""
    primary = located.definitions[0]
    found: dict[Definition, Pick] = {}
    for function in [each for each in located.definitions if not each.is_declaration][:4]:
        caller = start if function == primary else Pick.of(function, Role.SUPPORTING, after=start)
        for site in view.read(queries.calls, function.anchor, function.path)[: 2 * _MAX_RESOLVED]:
            meant, basis = resolve(view, site, site.name, site.receiver)
            for callee in [each for each in meant if each.is_callable or each.kind is Kind.CLASS][:1]:
                if callee not in located.definitions:
                    found.setdefault(
                        callee, Pick.of(callee, Role.CONSUMER, basis, Pick.of(site, Role.CARRIER, basis, caller))
                    )

    def rank(callee: Definition) -> tuple[bool, bool, bool]:
        is_near = callee.path == primary.path or is_akin(callee.name, primary.name)
        return not callee.is_callable, not is_near, found[callee].basis is Basis.BY_NAME

    return (found[callee] for callee in sorted(found, key=rank))
