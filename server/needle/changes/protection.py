"""The files that decide a build's score, which its model may not change."""

import posixpath
import re
from collections.abc import Callable, Collection

from needle.changes.score import WORD
from needle.domain.build import BuildRequest
from needle.syntax.origin import Origin, origin

_TESTING = re.compile(
    r"(^|[/_.-])(tests?|specs?|cases|expected|fixtures?|goldens?|snapshots?)([/_.-]|$)"
    r"|(^|/)(conftest\.py|\.?pytest\.(ini|toml)|tox\.ini|needle\.toml|(site|user)customize\.py|\.mocharc\.\w+"
    r"|(jest|vitest)\.config\.\w+)$",
    re.IGNORECASE,
)
_DATA = re.compile(r"\.(jsonl?|txt|[ct]sv|ya?ml|xml|in|out|ans|snap)$")
_MANIFEST = re.compile(r"(^|/)(package\.json|tsconfig.*|requirements.*|CMakeLists\.txt|pom\.xml)$")
# The files from which a program in the test command reads what to run.
_RECIPES = {
    "make|just": "Makefile makefile GNUmakefile justfile",
    "npm|pnpm|yarn|jest": "package.json .npmrc",
    "pytest": "pyproject.toml setup.cfg",
}


def protection(request: BuildRequest, paths: Collection[str]) -> Callable[[str], bool]:
    """Whether a path is part of the spec or the tests. New paths count too: an added test would raise the score."""
    named = {
        request.spec_path,
        *(f"{module}{end}" for module in re.findall(r"-m (\w+)", request.test) for end in (".py", "/")),
    }
    folder = ""
    for command in re.split(r"[;&|\n]+", request.test):
        words = re.findall(WORD, command)
        if len(words) == 2 and words[0] == "cd":
            folder = posixpath.join(folder, words[1])
        files = [path for word in words if (path := posixpath.normpath(posixpath.join(folder, word))) in paths]
        # The first file is the script. Source files after it are what it is to test.
        named |= {*files[:1], *(path for path in files if origin(path) is not Origin.SOURCE)}
        for programs, recipes in _RECIPES.items():
            if re.search(rf"\b({programs})\b", command):
                named |= {posixpath.normpath(posixpath.join(folder, name)) for name in recipes.split()}
    named -= {path for path in named if path not in paths and re.search("(?i)makefile$", str(path))}
    opened = {each.path for each in request.allowed_paths}

    def is_protected(path: str) -> bool:
        is_data = path in paths and _DATA.search(path) and not _MANIFEST.search(path)
        is_test = path in named or path.partition("/")[0] + "/" in named or origin(path) is Origin.TEST
        return path not in opened and bool(is_test or is_data or _TESTING.search(path))

    return is_protected
