"""The test files that can depend on some files. It errs towards more: naming a module in any way counts."""

import posixpath
import re
from collections.abc import Sequence

from needle.domain.proof import Words
from needle.settings.project import PROJECT_FILE, read_project
from needle.source.files import Unreadable
from needle.source.mirror import Mirror
from needle.syntax.languages import language_of
from needle.syntax.origin import Origin, origin

MAX_DEPENDENTS = 200

# The files that decide which tests run, and how.
SETUP = re.compile(
    r"(^|/)(conftest\.py|runtests\.py|sitecustomize\.py|pytest\.(ini|toml)|tox\.ini|setup\.cfg|pyproject\.toml"
    rf"|package\.json|\.mocharc\.\w+|(jest|vite|vitest)\.(config|setup|workspace)\.\w+|{re.escape(PROJECT_FILE)})$"
)

# Signs that code is found by something other than its name.
_DYNAMIC = re.compile(
    rb"\b(?:importlib|__import__|pkgutil|runpy|django|doctest|entry_points|readdir|readdirSync|import\.meta\.glob)\b"
    rb"""|\b(?:exec|glob|rglob|listdir|iterdir)\(|\b(?:require|import)\((?!["'][^"']*["']\))"""
)
_PACKAGE_FILES = ("__init__", "__main__", "index")


def dependent_tests(mirror: Mirror, changed: Sequence[str]) -> list[str] | None:
    """None where that cannot be told. Compiled languages always get None: their runners know what to rebuild."""
    settings = read_project(mirror.root)
    if not changed:
        return []
    if settings.include or settings.exclude or not all(map(_is_module, changed)) or _loads_dynamically(mirror):
        return None
    found, new = set(changed), set(changed)
    while new:
        words = Words(spellings=tuple(sorted(set(map(_handle, new)))))
        new = set(mirror.search(words, lambda path: origin(path) is not Origin.PROSE)) - found
        found |= new
        if len(found) > MAX_DEPENDENTS or not all(map(_is_module, new)):
            return None
    return sorted(path for path in found if origin(path) is Origin.TEST)


def _is_module(path: str) -> bool:
    """Whether only code that names this file can load it."""
    language, stem = language_of(path), posixpath.basename(path).partition(".")[0]
    if not language or language.family not in ("python", "javascript") or SETUP.search(path):
        return False
    # `require("..")` names no file, and a package of tests is loaded with each test in it.
    return bool(stem and _handle(path)) and stem != "index" and not (stem == "__init__" and origin(path) is Origin.TEST)


def _handle(path: str) -> str:
    stem = posixpath.basename(path).partition(".")[0]
    return posixpath.basename(posixpath.dirname(path)) if stem in _PACKAGE_FILES else stem


def _loads_dynamically(mirror: Mirror) -> bool:
    try:
        paths = (path for path in mirror.stamps if SETUP.search(path) or origin(path) in (Origin.SOURCE, Origin.TEST))
        return any(_DYNAMIC.search(mirror.read(path)) for path in paths)
    except Unreadable:
        return True
