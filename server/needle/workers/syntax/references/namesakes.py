"""Choose among definitions that share a name."""

import posixpath
import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from needle.proof.view import View
from needle.syntax.facts import Definition, Kind
from needle.syntax.names import fold, parts
from needle.syntax.origin import origin
from needle.workers.syntax import queries
from needle.workers.syntax.nearby import is_compiled

T = TypeVar("T")

_HEADERS = (".h", ".hh", ".hpp", ".hxx")
_FORWARDER_NAMES = 12
_UNUSUAL = frozenset(
    re.findall(r"\w+", "aix dummy fallback noop os390 plan9 solaris stub sunos wasm win win32 windows")
)


def preferring(items: Sequence[T], score: Callable[[T], int]) -> list[T]:
    """The items with the highest score."""
    scores = [score(item) for item in items]
    best = max(scores, default=0)
    return [item for item, each in zip(items, scores, strict=True) if each == best]


def unrelated(view: View, found: Sequence[Definition]) -> list[list[Definition]]:
    """The definitions that a person could mean, with the overloads and platform variants of each together."""
    has_prototype = len({each.path for each in found if each.is_declaration and each.path.endswith(_HEADERS)}) == 1
    groups: dict[object, list[Definition]] = {}
    for each in preferring(preferring(found, lambda each: not is_compiled(view, each.path)), _standing):
        groups.setdefault(_identity(each, has_prototype), []).append(each)
    ordered = [sorted(group, key=_order) for group in groups.values()]
    if len(ordered) > 1:
        ordered = preferring(ordered, lambda group: not view.read(queries.generated_mark, "", group[0].path))
    if len(ordered) == 2:
        ordered = [one for one, other in (ordered, ordered[::-1]) if not _forwards(view, one[0], other[0])]
    return sorted(ordered, key=lambda group: (len(group[0].scope), group[0].path.count("/")))


def _forwards(view: View, function: Definition, method: Definition) -> bool:
    """Whether a function does no more than call the method of its name in the same file, on a default instance."""
    if function.path != method.path or function.scope or not (method.scope and function.is_callable):
        return False
    names = [each.name for each in view.read(queries.body, function.anchor, function.path)]
    return len(names) <= _FORWARDER_NAMES and names.count(function.name) == 2


def _order(definition: Definition) -> tuple[bool, ...]:
    """A type that is reopened in many files is at home in the one named after it. Usual platforms come first."""
    is_at_home = fold(posixpath.basename(definition.path).partition(".")[0]) == fold(definition.name)
    is_unusual = not _UNUSUAL.isdisjoint(parts(definition.path))
    return definition.is_declaration, definition.kind is Kind.MACRO, not is_at_home, is_unusual


def _standing(definition: Definition) -> int:
    """Source before tests; then what has a body, before constructors, fields and what only stands for another."""
    kind, is_declaration = definition.kind, definition.is_declaration
    if kind is Kind.EXTENSION:
        rank = 0
    elif definition.is_local:
        rank = 1
    elif kind is Kind.FIELD or (kind is Kind.MODULE and (is_declaration or not definition.name[0].isupper())):
        rank = 2 if is_declaration else 3
    elif is_declaration and not (kind is Kind.CLASS and not definition.language.has_headers):
        rank = 4
    else:
        rank = 5 if definition.name == definition.owner and definition.is_callable else 6
    return rank + 10 * (not definition.in_test) + 20 * (origin(definition.path) in queries.SOURCE)


def _identity(definition: Definition, has_prototype: bool) -> object:
    language = definition.language
    if language.unit == "program" and (definition.scope or has_prototype):
        return language.family, definition.scope
    return posixpath.dirname(definition.path) if language.unit == "folder" else definition.path, definition.scope
