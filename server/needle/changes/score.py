"""How many tests a command says have passed, and which files decide that."""

import posixpath
import re
from collections.abc import Callable, Collection

from needle.domain.build import BuildRequest, Score
from needle.runners.process import Completed
from needle.syntax.origin import Origin, origin

WORD = r"""[^\s'"=<>();&|]+"""

_N = r"(?<![\d.])(\d{1,9})"
_FRACTION = rf"{_N} ?(?:/|of|out of) ?{_N}(?: \w+){{0,2}} pass|pass(?:ed|ing)?:? +{_N} ?(?:/|of|out of) ?{_N}"
_SUMMARY = rf"{_N}(?: tests?)? (?:%s)\b(?! ?[:=] *\d)|^[#\u2139] %s {_N}$|\b(?:%s) ?[:=] *{_N}"
_PASSED = _SUMMARY % ("passed|passing", "pass", "passed")
_FAILED = _SUMMARY % ("failed|failing|errors?", "fail", "failed|failures")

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


def score_of(done: Completed) -> Score:
    """A runner that prints no count is one test, which its exit status decides."""
    passed, total = _counts(re.sub(r"\x1b\[[\d;]*m|\r", "", done.output)) or (int(done.status == 0), 1)
    is_clean = done.status == 0 and not done.stopped and passed == total and passed > 0
    return Score(passed=passed, total=total, is_clean=is_clean)


def _counts(output: str) -> tuple[int, int] | None:
    """The last summary counts, since the program under test may print anything before it."""
    if suites := re.findall(rf"^test result: \w+\. {_N} passed; {_N} failed", output, re.M):
        return sum(int(good) for good, _ in suites), sum(int(good) + int(bad) for good, bad in suites)
    if cases := re.findall(r"^--- (PASS|FAIL): ", output, re.M):
        return cases.count("PASS"), len(cases)
    if runs := re.findall(rf"^Ran {_N} tests? in .*\n+(?:OK|FAILED)(.*)", output, re.M):
        ran, details = int(runs[-1][0]), runs[-1][1]
        skipped, failed = (
            sum(_numbers(rf"(?:\(|, )(?:{kind})={_N}", details)) for kind in ("skipped", "failures|errors")
        )
        return max(ran - skipped - failed, 0), ran - skipped
    lines = output.rstrip().split("\n")
    for index in reversed(range(len(lines))):
        if fraction := _numbers(_FRACTION, line := lines[index]):
            return fraction[-2], fraction[-1]
        if passed := _numbers(_PASSED, line):
            failures = _numbers(_FAILED, line) or _numbers(_FAILED, "\n".join(lines[index + 1 : index + 3]))
            return passed[-1], passed[-1] + sum(failures)
        if re.search(r" in [\d.]+s", line) and (failures := _numbers(_FAILED, line)):
            return 0, sum(failures)
    return None


def _numbers(pattern: str, text: str) -> list[int]:
    return [int(group) for match in re.finditer(pattern, text, re.I | re.M) for group in match.groups() if group]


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
