"""From a subject of any kind to what it means. A kind may have been guessed, so each falls back on its neighbours."""

import glob
import re
from collections.abc import Callable
from dataclasses import replace

from needle.domain.answer import Basis, Role
from needle.domain.need import Subject, SubjectKind
from needle.domain.proof import Outcome, Words
from needle.proof.proposal import Pick, Proposal
from needle.proof.view import View, query
from needle.syntax.facts import Definition, Kind
from needle.syntax.languages import language_of
from needle.syntax.names import parts
from needle.syntax.origin import Origin, origin
from needle.syntax.outline import Outline
from needle.workers.syntax import queries
from needle.workers.syntax.location.absence import not_found
from needle.workers.syntax.location.located import MAX_LEADS, Located, is_under
from needle.workers.syntax.location.settings import locate_setting
from needle.workers.syntax.location.symbols import locate_symbol
from needle.workers.syntax.nearby import files_near
from needle.workers.syntax.references import modules
from needle.workers.syntax.references.namesakes import preferring

_MAX_KEY_WORDS = 3
_MAX_LISTED = 8


def locate(view: View, subject: Subject) -> Located:
    """For a behaviour, this finds only a key that is spelled out in just those words."""
    for attempt in _ATTEMPTS[subject.kind]:
        if located := attempt(view, subject):
            return located
    if subject.kind is SubjectKind.BEHAVIOR:
        return Located.failed(Outcome.UNDECIDED, "syntax cannot prove where a behaviour is implemented")
    if subject.kind is SubjectKind.FILE:
        return Located.failed(Outcome.ABSENT, f"there is no file `{subject.name}`")
    return not_found(view, subject)


def _literal_key(view: View, subject: Subject) -> Located | None:
    """A subject that was taken for a symbol or a behaviour, where the code has it as a key."""
    name = subject.name
    if not (name.isupper() or re.search(r"[ .-]", name)) or len(name.split()) > _MAX_KEY_WORDS:
        return None
    if " " in name and not view.search(quoted, name, queries.CODE):
        return None
    located = locate_setting(view, subject.replace(kind=SubjectKind.CONFIGURATION_KEY))
    return located if located and located.is_found and located.declarations[0].literal == name else None


def _derived_option(view: View, subject: Subject) -> Located | None:
    """An option that the code spells out but never declares, since its parser is made from a table of keys."""
    option = subject.name.partition("=")[0]
    words = parts(option)
    if len(words) < 2 or not option.startswith("--") or not files_near(view, (option,), queries.CODE, ""):
        return None
    located = locate_setting(view, subject.replace(name="_".join(words), kind=SubjectKind.CONFIGURATION_KEY))
    if not (located and located.is_found):
        return None
    picks = tuple(replace(pick, basis=Basis.BY_NAME) for pick in located.proposal.picks)
    return replace(located, proposal=replace(located.proposal, picks=picks))


def _file(view: View, subject: Subject) -> Located | None:
    name = subject.name.removeprefix("./").strip("/")
    literal = glob.escape(name)
    paths = view.paths(literal) or view.paths(f"*/{literal}")
    return _whole_file(view, subject, list(paths))


def _module(view: View, subject: Subject) -> Located | None:
    module = modules.steps(f"{subject.name}/")
    if not module:
        return None
    pattern = glob.escape(module[-1]).replace("_", "[-_]")
    paths = [path for path in view.paths(f"*{pattern}*") if language_of(path)]
    exact = [path for path in paths if modules.closeness(module, path) == modules.EXACT]
    # A package with no file of its own is shown by its first.
    inside = [path for path in paths if modules.closeness(module, path) and modules.steps(path)[-2:-1] == module[-1:]]
    return _whole_file(view, subject, exact or preferring(inside, _standing)[:1])


def _standing(path: str) -> int:
    return 2 * (origin(path) in queries.SOURCE) + (origin(path) is Origin.TEST)


def _whole_file(view: View, subject: Subject, paths: list[str]) -> Located | None:
    paths = preferring([path for path in paths if is_under(path, subject.path)], _standing)
    heads = tuple(Pick(path, 0, path, Role.PRIMARY, Basis.RESOLVED) for path in paths)
    if len(paths) != 1:
        reason = f"{len(paths)} files match `{subject.name}`; give more of the path"
        rest = len(paths[MAX_LEADS:])
        return Located(Proposal(Outcome.AMBIGUOUS, reason, leads=heads[:MAX_LEADS], omitted=rest)) if paths else None
    found = view.read(queries.all_definitions, "", paths[0])
    top = [each for each in found if not each.scope and not each.is_declaration and each.kind is not Kind.EXTENSION]
    top.sort(key=lambda each: (each.name.startswith("_"), each.kind is Kind.VARIABLE))
    picks = (*heads, *(Pick.of(each, Role.SUPPORTING, after=heads[0]) for each in top[:_MAX_LISTED]))
    proposal = Proposal(Outcome.FOUND, target=paths[0], picks=picks, omitted=len(top[_MAX_LISTED:]))
    return Located(proposal, tuple(top), spellings=modules.steps(paths[0])[-1:])


def _test(view: View, subject: Subject) -> Located | None:
    """By a pytest node id, a qualified name, or a title with or without those of its suites."""
    file = node[1] if (node := re.match(r"(\S+\.\w+)::", subject.name)) else ""
    title = re.sub(r"(?s)(?<=\w)\[.*\]$", "", subject.name[node.end() if node else 0 :])
    words = re.findall(r"\w+", title)
    if not words:
        return None
    found = view.search(tests_called, title, (Origin.SOURCE, Origin.TEST), Words(spellings=(words[-1],)))
    found = [
        each
        for each in found
        if is_under(each.path, subject.path) and f"/{each.path}".endswith(f"/{file or each.path}")
    ]
    found = preferring(found, lambda each: each.kind is Kind.TEST)
    if len({(each.path, each.qualified) for each in found}) > 1:
        return Located.failed(Outcome.AMBIGUOUS, f"{len(found)} tests are called `{title}`; give a path", found)
    if not found:
        return None
    test = found[0]
    proposal = Proposal(Outcome.FOUND, target=f"{test.qualified} in {test.path}", picks=(Pick.of(test, Role.PRIMARY),))
    return Located(proposal, (test,), spellings=(test.name,))


@query
def quoted(outline: Outline, text: str) -> list[bool]:
    return [True] if any(f"{quote}{text}{quote}".encode() in outline.data for quote in "\"'`") else []


@query
def tests_called(outline: Outline, title: str) -> list[Definition]:
    wanted = re.findall(r"\w+", title)
    folders = re.findall(r"\w+", outline.path.rpartition(".")[0])

    def fits(test: Definition) -> bool:
        own = re.findall(r"\w+", test.name)
        whole = [*folders, *re.findall(r"\w+", test.qualified)]
        return 0 < len(own) <= len(wanted) and whole[-len(wanted) :] == wanted

    if not all(outline.holds(word) or word in folders for word in wanted):
        return []
    return [each for each in outline.definitions if each.kind in (Kind.TEST, Kind.SUITE) and fits(each)]


_ATTEMPTS: dict[SubjectKind, tuple[Callable[[View, Subject], Located | None], ...]] = {
    SubjectKind.SYMBOL: (locate_symbol, _literal_key, _module),
    SubjectKind.CLI_OPTION: (locate_setting, _derived_option),
    SubjectKind.CONFIGURATION_KEY: (locate_setting,),
    SubjectKind.TEST: (_test, locate_symbol),
    SubjectKind.FILE: (_file, _module, locate_symbol),
    SubjectKind.MODULE: (_module, _file, locate_symbol),
    SubjectKind.BEHAVIOR: (_literal_key,),
}
