"""The few facts in a file that decide how tests are run. A proof depends on these, not on the whole text."""

import json
import posixpath
import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase

from needle.settings.project import PROJECT_FILE, ProjectSettings
from needle.settings.toml import loads, parse_settings

_SCRIPTED = ("vitest", "jest", "mocha")
# A file of tap or tape tests is a program, which `node --test` runs whole.
_IMPORTED = {"vitest": "vitest", "@jest/globals": "jest", **dict.fromkeys(("node:test", "tap", "tape"), "node:test")}


@dataclass(frozen=True)
class Manifest:
    """`targets` are cargo's, as kind, name and path; `modules` are those that a Rust file declares."""

    runner: str = ""
    options: tuple[str, ...] = ()
    targets: tuple[tuple[str, str, str], ...] = ()
    modules: tuple[str, ...] = ()


def read_manifest(path: str, text: str) -> Manifest:
    """A file that is malformed says nothing."""
    name = posixpath.basename(path)
    reader = next((reader for pattern, reader in _READERS if fnmatchcase(name, pattern)), _mentions_pytest)
    try:
        return reader(text)
    except (ValueError, TypeError, AttributeError, KeyError, RecursionError):
        return Manifest()


def _needle(text: str) -> Manifest:
    return Manifest(options=parse_settings(ProjectSettings, text.encode(), PROJECT_FILE).test_command)


def _mentions_pytest(text: str) -> Manifest:
    return Manifest("pytest" if re.search(r"^[^#\n]*\bpytest\b", text, re.MULTILINE) else "")


def _django_script(text: str) -> Manifest:
    if re.search(r"^[ \t]*import pytest", text, re.MULTILINE):
        return Manifest("pytest")
    return Manifest("django" if "django" in text and re.search(r"argv|argparse", text) else "")


def _python(text: str) -> Manifest:
    needs_pytest = re.search(r"^(import pytest|from pytest|(async )?def test|class Test\w*:)", text, re.MULTILINE)
    return Manifest("unittest" if not needs_pytest and re.search(r"unittest|TestCase", text) else "pytest")


def _package(text: str) -> Manifest:
    package = json.loads(text)
    scripts = package.get("scripts", {})
    for key in sorted(
        (key for key in scripts if re.search(r"test|unit|mocha|jest", key)), key=lambda k: (k != "test", k)
    ):
        for step in re.split(r"&&|\|\||;", scripts[key]):
            words = shlex.split(step)
            for at, word in enumerate(words):
                if (runner := posixpath.basename(word).strip("_").removesuffix(".js")) in _SCRIPTED:
                    return Manifest(runner, tuple(words[at + 1 :]))
                if word == "node" and "--test" in words:
                    return Manifest("node:test", tuple(words[at + 1 :]))
    known = {*package, *package.get("dependencies", ()), *package.get("devDependencies", ())}
    return Manifest(next((runner for runner in _SCRIPTED if runner in known), ""))


def _script(text: str) -> Manifest:
    found = re.search(rf"""(?:from |require\()["']({"|".join(_IMPORTED)})["']""", text)
    return Manifest(_IMPORTED[found[1]] if found else "")


def _cargo(text: str) -> Manifest:
    cargo = loads(text)
    package = cargo.get("package", {})
    targets = [("lib", "", cargo.get("lib", {}).get("path", "src/lib.rs"))]
    for kind, usual in (("bin", "src/bin"), ("test", "tests")):
        targets += [
            (kind, each["name"], each.get("path", f"{usual}/{each['name']}.rs")) for each in cargo.get(kind, ())
        ]
    targets.append(("bin", package.get("name", ""), "src/main.rs"))
    flags = {"workspace": "workspace" in cargo, "autotests": package.get("autotests", True)}
    return Manifest("cargo" if package else "", tuple(flag for flag in flags if flags[flag]), tuple(targets))


def _rust(text: str) -> Manifest:
    return Manifest(modules=tuple(re.findall(r"\bmod (?:r#)?(\w+)\s*;", text)))


def _go_module(text: str) -> Manifest:
    return Manifest("go", ("requires",) if re.search(r"^(require|toolchain)\b", text, re.MULTILINE) else ())


def _go(text: str) -> Manifest:
    """A file behind one tag of the project's own, such as `integration`, is built only with it."""
    found = re.search(r"^//go:build (\w+)$", text, re.MULTILINE)
    is_own = found and not re.fullmatch(r"linux|darwin|windows|unix|\w+bsd|amd64|arm64|cgo|race|ignore", found[1])
    return Manifest(options=(f"-tags={found[1]}",) if found and is_own else ())


_READERS: tuple[tuple[str, Callable[[str], Manifest]], ...] = (
    (PROJECT_FILE, _needle),
    ("package.json", _package),
    ("Cargo.toml", _cargo),
    ("go.mod", _go_module),
    ("runtests.py", _django_script),
    ("setup.py", _mentions_pytest),
    ("*.py", _python),
    ("*.rs", _rust),
    ("*.go", _go),
    ("*.[jt]s", _script),
    ("*.[jt]sx", _script),
    ("*.[cm][jt]s", _script),
)
