"""From a runner's report to one result for each test. No text, however damaged, makes a reader raise."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from needle.domain.change import TestOutcome


@dataclass(frozen=True)
class Case:
    """One test, or a file or package that did not load, which has no `titles`.

    `home` is a path, a dotted module or a package, as the runner names it; `titles` end with the test's own.
    """

    home: str
    titles: tuple[str, ...]
    outcome: TestOutcome
    detail: str = ""


def junit(report: str) -> Iterator[Case]:
    """pytest's report, in its `xunit1` form."""
    from xml.etree import ElementTree

    try:
        tests = ElementTree.fromstring(report).iter("testcase")
    except (ElementTree.ParseError, ValueError, LookupError):
        return
    for test in tests:
        file, owner, name = (test.get(key, "") for key in ("file", "classname", "name"))
        module = file.removesuffix(".py").replace("/", ".")
        if owner and not f"{owner}.".startswith(f"{module}."):  # An inherited test is reported in its parent's file.
            module = re.split(r"\.(?=[A-Z])", owner)[0]
            file = module.replace(".", "/") + ".py"
        titles = (*owner.removeprefix(module).split(".")[1:], name) if owner else ()
        faults = [child.text or child.get("message", "") for child in test if child.tag in ("failure", "error")]
        is_skipped = test.find("skipped") is not None
        outcome: TestOutcome = "failed" if faults else "skipped" if is_skipped else "passed"
        yield Case(file or name, titles, outcome, "\n".join(faults))


def unittest(output: str) -> Iterator[Case]:
    """Verbose output. What a test prints lands inside its line, so failures are taken from the summary."""
    progress, *sections = re.split(r"^={70}\n(?=(?:FAIL|ERROR|UNEXPECTED SUCCESS): )", output, flags=re.MULTILINE)
    cases = {}
    _, *started = re.split(r"(?:^|(?<= \.\.\. ))(\w+) \(([\w.]+)\)(?= \.\.\. |\n)", progress, flags=re.MULTILINE)
    for name, owner, rest in zip(started[::3], started[1::3], started[2::3], strict=True):
        if " ... " in rest:
            is_skipped = re.search(r"(skipped ['\"].*|expected failure)$", rest, re.MULTILINE)
            cases[_dotted(name, owner)] = Case(*_dotted(name, owner), "skipped" if is_skipped else "passed")
    for section in sections:
        if found := re.match(r"[A-Z ]+: ([\w.]+) \(([\w.]+)\)", section):
            place = _dotted(found[1], found[2])
            cases[place] = Case(*place, "failed", re.split(r"\n-{70}\nRan \d", section)[0].partition("-\n")[2])
    yield from cases.values()


def _dotted(name: str, owner: str) -> tuple[str, tuple[str, ...]]:
    if owner.startswith("unittest.loader."):
        return owner.partition("._FailedTest.")[2] or name, ()
    if name.endswith("Module"):
        return owner, ()
    module, _, group = owner.removesuffix(f".{name}").rpartition(".")
    return module, (group,) if name in ("setUpClass", "tearDownClass") else (group, name)


def cargo(output: str) -> Iterator[Case]:
    """A test's home is its binary's root file and name, without the hash."""
    _, *pieces = re.split(r"^ {1,9}(?:Running (?:unittests )?|(?=Doc-tests ))(.+)\n", output, flags=re.MULTILINE)
    for title, text in zip(pieces[::2], pieces[1::2], strict=True):
        home = re.sub(r"\(.*/([^/]+)-\w+(\.exe)?\)$", r"(\1)", title[:1000])
        progress, *sections = re.split(r"^---- (.+) stdout ----\n", text, flags=re.MULTILINE)
        details = dict(zip(sections[::2], sections[1::2], strict=True))
        failed = set(re.findall(r"^    (.+)", text.rpartition("\nfailures:\n")[2], re.MULTILINE))
        for name, result in re.findall(r"^test (.+?)(?: - should panic)? \.\.\. (.*)", progress, re.MULTILINE):
            is_failed = result.startswith("FAILED") or (name in failed and not result.startswith("ok"))
            outcome: TestOutcome = "failed" if is_failed else "skipped" if result.startswith("ignored") else "passed"
            titles = tuple(re.sub(r" \(line \d+\)", "", name).split("::"))
            yield Case(home, titles, outcome, details.get(name, "").partition("\nfailures:\n")[0])
        if re.search(r"^running \d+ test", text, re.MULTILINE) and "\ntest result: " not in text:
            yield Case(home, (), "failed", text)


def go(output: str) -> Iterator[Case]:
    """The events of `go test -json`. A test that never ends, as after `os.Exit`, has failed."""
    printed: dict[tuple[str, str], list[str]] = {}
    ends: dict[tuple[str, str], str] = {}
    build = re.findall(r"^[^{\n].*\n", output, re.MULTILINE)
    for event in _objects(output, "{"):
        key, action = (_text(event, "Package"), _text(event, "Test")), _text(event, "Action")
        (printed.setdefault(key, []) if key[0] else build).append(_text(event, "Output"))
        if action in ("pass", "fail", "skip"):
            ends[key] = action
    blamed = {package for package, test in printed if test and ends.get((package, test), "fail") == "fail"}
    for (package, test), lines in printed.items():
        end = ends.get((package, test), "fail")
        if test:
            outcome: TestOutcome = "passed" if end == "pass" else "skipped" if end == "skip" else "failed"
            yield Case(package, tuple(test.split("/")), outcome, "".join(lines) if end == "fail" else "")
        elif end == "fail" and package not in blamed:
            yield Case(package, (), "failed", "".join((*build[:50], *lines)))
    # Before Go 1.24, a package that does not build has no event.
    for package in re.findall(r"^FAIL\t(\S+) \[\w+ failed\]", output, re.MULTILINE):
        yield Case(package, (), "failed", "".join(build[:50]))


def jest(report: str) -> Iterator[Case]:
    """The JSON report of jest, which vitest writes too."""
    for file in _items(_json(report), "testResults"):
        home, any_failed = _text(file, "name"), False
        for test in _items(file, "assertionResults"):
            status = _text(test, "status")
            titles = (*filter(None, map(str, _items(test, "ancestorTitles"))), _text(test, "title"))
            outcome: TestOutcome = "passed" if status == "passed" else "failed" if status == "failed" else "skipped"
            any_failed |= outcome == "failed"
            yield Case(home, titles, outcome, "\n".join(map(str, _items(test, "failureMessages"))))
        if _text(file, "status") == "failed" and not any_failed:
            yield Case(home, (), "failed", _text(file, "message"))


def mocha(output: str) -> Iterator[Case]:
    """The lines of the `json-stream` reporter, which leaves out skipped tests."""
    for event in _objects(output, '["'):
        match event:
            case ["pass", test]:
                yield Case(_text(test, "file"), (_text(test, "fullTitle"),), "passed")
            case ["fail", test]:
                detail = _text(test, "stack") or _text(test, "err")
                yield Case(_text(test, "file"), (_text(test, "fullTitle"),), "failed", detail)


def tap(output: str) -> Iterator[Case]:
    """node:test's TAP, which names a test's file only when it fails."""
    groups: list[str] = []
    pieces = re.split(r"^((?: {4}){0,99})(# Subtest: |(?:not )?ok \d+ - )(.*)\n", output, flags=re.MULTILINE)
    for at in range(1, len(pieces), 4):
        indent, kind, title, rest = pieces[at : at + 4]
        del groups[len(indent) // 4 :]
        title, *directive = re.split(r" # (?=SKIP|TODO)", title)
        title = re.sub(r"\\([#\\])", r"\1", title)
        if kind.startswith("#"):
            groups.append(title)
        elif kind.startswith("not") and not directive:
            if "'subtestsFailed'" not in rest:
                # A file that does not load is reported as a test, after what it printed.
                printed = pieces[max(at - 5, 0)] if "exitCode:" in rest else ""
                detail = re.sub(r"^# ", "", printed, flags=re.MULTILINE) + rest.partition("\n  ...")[0]
                yield Case("", (*groups, title), "failed", detail.replace("  error: |-\n", "  error: "))
        elif "type: 'suite'" not in rest and not re.search(r"^/.*\.[cm]?[jt]s$", title):
            yield Case("", (*groups, title), "skipped" if directive else "passed")


def _objects(output: str, start: str) -> Iterator[Any]:
    """The JSON values that end lines; a test may have printed before one."""
    for line in output.split("\n"):
        if start in line and (value := _json(line[line.index(start) :])) is not None:
            yield value


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _text(value: Any, key: str) -> str:
    return found if isinstance(value, dict) and isinstance(found := value.get(key), str) else ""


def _items(value: Any, key: str) -> list[Any]:
    return found if isinstance(value, dict) and isinstance(found := value.get(key), list) else []
