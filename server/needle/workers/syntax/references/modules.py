"""Which file an import or a dotted name means, judged by paths alone."""

import functools
import posixpath
import re
from collections.abc import Sequence

from needle.syntax.facts import Import

EXACT, INSIDE = 2, 1

_UNNAMED = frozenset(("__init__", "index", "mod", "lib", "src", "crate", "self", "super", ""))
_SUFFIX = re.compile(r"\.(d\.ts|pyi?|rs|go|[cm]?[jt]sx?|java|[ch](pp|xx)?|cc|hh|cs|rb)$")


@functools.lru_cache(maxsize=1 << 14)
def steps(name: str) -> tuple[str, ...]:
    """What a path and a module name have in common: `src/a-b/__init__.py` and `a_b` give the same."""
    name = _SUFFIX.sub("", name) if "/" in name or name.count(".") == 1 else name
    return tuple(step for step in re.split(r"::|[./]", name.replace("-", "_")) if step not in _UNNAMED)


def closeness(module: Sequence[str], path: str) -> int:
    """`EXACT` if the file is that module, `INSIDE` if it lies in that package, and otherwise 0."""
    own, module = steps(path), tuple(module)
    if not module:
        return 0
    if own[-len(module) :] == module:
        return EXACT
    return INSIDE if any(own[start : start + len(module)] == module for start in range(len(own))) else 0


def tail_closeness(module: Sequence[str], path: str) -> int:
    """As `closeness`, where leading steps may name the project instead of a folder."""
    return next(filter(None, (closeness(module[start:], path) for start in range(len(module)))), 0)


def is_relative(source: str) -> bool:
    return source.startswith((".", "crate", "super", "self")) or not source


def import_closeness(found: Import, path: str) -> int:
    """How well a file fits the module that an import names."""
    source, folder = found.source, posixpath.dirname(found.path)
    if not source:
        return EXACT * (path == found.path)
    if source.startswith("."):
        if "/" not in source:
            dots = len(source) - len(source.lstrip("."))
            source = "../" * (dots - 1) + source[dots:].replace(".", "/")
        module, own = steps(posixpath.normpath(posixpath.join(folder, source))), steps(path)
        return EXACT if own == module else INSIDE * (own[: len(module)] == module)
    module = steps(source if "/" in source else f"{source}.")
    if not module:
        return INSIDE
    return tail_closeness(module, path) if "/" in source or "::" in source else closeness(module, path)
