"""From tests to the commands that run them with the project's own runner and environment."""

import posixpath
import re
import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from needle.runners import cargo, javascript, python, toolchains
from needle.runners.layout import Launch, Layout, Target, folder, relative
from needle.settings.project import PROJECT_FILE
from needle.syntax.origin import Origin, origin

CUSTOM = "custom"


@dataclass(frozen=True)
class Command:
    """`runner` is a key of `FILTERS`, or `CUSTOM`. `cwd` is relative to the root, and paths in `argv` to `cwd`."""

    runner: str
    argv: tuple[str, ...]
    cwd: str = "."


@dataclass(frozen=True)
class Family:
    """One language: its files, the names of those that hold tests, how to launch one, and the runners that may."""

    suffixes: tuple[str, ...]
    tests: str
    launch: Callable[[Layout, Target], Launch | None]
    runners: tuple[str, ...]

    def holds_tests(self, path: str) -> bool:
        return bool(re.search(self.tests, path))


FAMILIES = (
    Family((".py",), r"(^|/)(test[^/]*|[^/]*_test)\.py$", python.launch, ("pytest", "unittest", "django")),
    Family((".rs",), r"(^|/)(lib|main|tests/[^/]*)\.rs$", cargo.launch, ("cargo",)),
    Family((".go",), r"_test\.go$", toolchains.go, ("go",)),
    Family(
        (".js", ".jsx", ".cjs", ".mjs", ".ts", ".tsx", ".cts", ".mts"),
        r"[./_-](test|spec)\.\w+$|(^|/)(tests?|__tests__|spec)/|^test\.",
        javascript.launch,
        ("jest", "vitest", "mocha", "node:test"),
    ),
    Family((".java", ".kt"), r"(^|/)src/test/", toolchains.jvm, ("maven", "gradle")),
    Family((".rb",), r"_(spec|test)\.rb$|(^|/)test_[^/]*$", toolchains.ruby, ("rspec", "minitest")),
    Family((".cs",), r"Tests?\.cs$", toolchains.dotnet, ("dotnet",)),
)
_SUFFIXES = tuple(suffix for family in FAMILIES for suffix in family.suffixes)

# How a runner is told which tests to run: arguments, and what joins several tests. None repeats the arguments.
FILTERS: dict[str, tuple[tuple[str, ...], str | None]] = {
    "pytest": ((), None),
    "unittest": ((), None),
    "django": ((), None),
    "cargo": (("{}",), None),
    "go": (("-run", "{}"), "|"),
    "jest": (("-t", "^({})$"), "|"),
    "vitest": (("-t", "^ ?({})$"), "|"),
    "mocha": (("--grep", "^({})$"), "|"),
    "node:test": (("--test-name-pattern=^({})$",), "|"),
    "maven": (("-Dtest={}",), ","),
    "gradle": (("--tests", "{}"), None),
    "rspec": (("--example-matches", "{}$"), None),
    "minitest": (("-n", "/(^|_)({})$/"), "|"),
    "dotnet": (("--filter", "{}"), "|"),
}

_NOT_THE_PROJECT = re.compile(r"(^|/)(_*fixtures?_*|testdata|examples?|samples?|vendor|third_party|docs?)/")
_PLACEHOLDER = re.compile(r"\{(file|dir|name|test)\}")


def command(layout: Layout, target: Target) -> Command | None:
    """What runs one test or file; None where no runner is known for it."""
    return next(iter(commands(layout, [target])), None)


def commands(layout: Layout, targets: Iterable[Target]) -> list[Command]:
    """As few commands as run these tests and files. A target with no known runner is left out."""
    if template := layout.manifest(PROJECT_FILE).options:
        return list(dict.fromkeys(_custom(template, target) for target in targets))
    groups: dict[tuple[object, ...], list[Launch]] = {}
    for target in targets:
        if (family := family_of(target.path)) and (launch := family.launch(layout, target)):
            groups.setdefault((launch.cwd, launch.program, launch.test is None), []).append(launch)
    return [_merged(launches) for launches in groups.values()]


def suite(layout: Layout) -> list[Command]:
    """The commands that run every test of every project in the repository."""
    if template := layout.manifest(PROJECT_FILE).options:
        return [_custom(template, None)]
    code = [path for path in layout.project.paths("*") if path.endswith(_SUFFIXES)]
    found: dict[Command, None] = {}
    for family in FAMILIES:
        for path in filter(family.holds_tests, (path for path in code if path.endswith(family.suffixes))):
            is_test = path.endswith(".rs") or origin(path) is Origin.TEST
            if is_test and not _NOT_THE_PROJECT.search(path) and (launch := family.launch(layout, Target(path))):
                found[Command(launch.runner, launch.suite, launch.suite_cwd or launch.cwd)] = None
    # Bare discovery is only a guess, so it gives way to a runner that the same project names.
    named = {each.cwd for each in found if each.runner in ("pytest", "django")}
    return [each for each in found if each.runner != "unittest" or each.cwd not in named]


def family_of(path: str) -> Family | None:
    return next((family for family in FAMILIES if path.endswith(family.suffixes)), None)


def _merged(launches: Sequence[Launch]) -> Command:
    first = launches[0]
    places = list(dict.fromkeys(launch.place for launch in launches if launch.place))
    tests = list(dict.fromkeys(launch.test for launch in launches if launch.test))
    template, joiner = FILTERS[first.runner]
    values = [joiner.join(tests)] if joiner and tests else tests
    filters = [argument.format(value) for value in values for argument in template]
    # node reads no option after a file.
    arguments = (*filters, *places) if first.runner == "node:test" else (*places, *filters)
    return Command(first.runner, (*first.program, *arguments), first.cwd)


def _custom(template: Sequence[str], target: Target | None) -> Command:
    """Fill in `test_command`. An argument left empty is dropped, with the option before a test's name."""
    values = dict.fromkeys(("file", "dir", "name", "test"), "")
    if target:
        values |= {"file": relative(target.path, "."), "dir": posixpath.join(".", folder(target.path))}
        if target.name:
            values |= {"name": target.name, "test": "::".join((*target.scope, target.name))}
    argv: list[str] = []
    for argument in template:
        filled = _filled(argument, values)
        if " " in argument or all(values[key] for key in _PLACEHOLDER.findall(argument)):
            argv.append(filled)
        elif target and "{file}" in argument:
            argv.append(_filled(argument[: argument.index("{file}") + len("{file}")], values))
        elif argv and re.fullmatch(r"-[\w-]+", argv[-1]) and not re.search(r"^-|\{(file|dir)\}", argument):
            argv.pop()
    return Command(CUSTOM, tuple(argv))


def _filled(argument: str, values: dict[str, str]) -> str:
    """An argument of several words is a shell's script, so a name in it is quoted."""
    quote: Callable[[str], str] = shlex.quote if " " in argument else str
    return _PLACEHOLDER.sub(lambda found: values[found[1]] and quote(values[found[1]]), argument)
