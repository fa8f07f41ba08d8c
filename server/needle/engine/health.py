"""What works on this machine and in this repository. Finding out runs none of the repository's code."""

import os
import shlex
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal

from needle.changes.plan import Plan
from needle.changes.trust import grant_of
from needle.domain.model import Model, UsageError
from needle.runners.commands import Command
from needle.runners.sandbox import sandbox_fault
from needle.settings.folders import cache_folder, config_file, data_folder
from needle.settings.user import read_user
from needle.source.git import find_root, git
from needle.source.listing import Listing
from needle.source.tree import Tree

State = Literal["ok", "note", "fault"]
Findings = Iterator[tuple[State, str]]


class Check(Model):
    """A `fault` stops something from working, and its detail has the remedy."""

    name: str
    state: State
    detail: str


def examine(folder: Path) -> list[Check]:
    root, checks = find_root(folder), []
    for name, check in _CHECKS.items():
        try:
            checks += [Check(name=name, state=state, detail=detail) for state, detail in check(root)]
        except (UsageError, OSError) as error:
            checks.append(Check(name=name, state="fault", detail=str(error)))
    return checks


def _git(root: Path) -> Findings:
    yield "ok", git(root, "--version").stdout.decode(errors="replace").strip()


def _files(root: Path) -> Findings:
    tree = Tree(root, resident=True)
    try:
        tree.refresh()
        yield "ok", f"{len(tree.stamps):,} in {root}; a server keeps up with them by {tree.tracker.name}"
    finally:
        tree.tracker.close()


def _stores(root: Path) -> Findings:
    try:
        folders = dict.fromkeys((data_folder("trust").parent, cache_folder("checkouts").parent))
        for folder in folders:
            tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise UsageError(f"{error}: set NEEDLE_DATA_DIR to a folder that you can write") from None
    yield "ok", " and ".join(map(str, folders))


def _models(root: Path) -> Findings:
    models = read_user().models
    if not models:
        yield "ok", f"none is configured in {config_file()}, so nothing leaves this machine"
    for model in models:
        if model.api_key_env and not os.environ.get(model.api_key_env):
            yield "fault", f"{model.identity}: set {model.api_key_env} to its key"
        elif model.provider == "codex" and not shutil.which(model.command):
            yield "fault", f"{model.identity}: install `{model.command}`, or give its path as `command`"
        else:
            yield "ok", f"{model.identity} (not contacted), from {config_file()}"


def _sandbox(root: Path) -> Findings:
    if fault := sandbox_fault():
        yield "note" if grant_of(root) == "unsandboxed" else "fault", fault
    else:
        yield "ok", "bubblewrap starts"


def _trust(root: Path) -> Findings:
    if grant := grant_of(root):
        yield "ok", "tests may run here" + (", without a sandbox if there is none" if grant == "unsandboxed" else "")
    else:
        yield "note", "no test runs here until you approve it in the editor, or run `needle trust`"


def _tests(root: Path) -> Findings:
    suite = Plan(root, Listing(root).paths, ()).suite
    if not suite:
        yield "note", "no test runner was found: set `test_command` in needle.toml"
    for command in suite:
        shown = shlex.join(command.argv) + (f" (in {command.cwd})" if command.cwd != "." else "")
        missing = _missing(root / command.cwd, command)
        yield ("fault", f"{shown}: install {missing}") if missing else ("ok", shown)


def _missing(folder: Path, command: Command) -> str | None:
    program = next((word for word in command.argv if word != "env" and "=" not in word), "")
    if not shutil.which(str(folder / program) if "/" in program else program):
        return program
    environment = (folder / program).parent.parent
    if command.runner == "pytest" and "/" in program and not any(environment.glob("[lL]ib/**/site-packages/pytest")):
        borrows = any(environment.glob("lib/*/site-packages/[!_]*.pth"))
        return None if borrows else f"pytest in {environment.name}"
    return None


_CHECKS: dict[str, Callable[[Path], Findings]] = {
    "git": _git,
    "files": _files,
    "stores": _stores,
    "models": _models,
    "sandbox": _sandbox,
    "trust": _trust,
    "tests": _tests,
}
