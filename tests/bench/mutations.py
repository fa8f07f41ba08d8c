"""How `needle verify` judges small random edits: python -m tests.bench.mutations CLONE PATHSPEC SUITE

CLONE is a scratch clone with its environment installed, and SUITE a shell command that passes in it. A mutation
counts as caught when SUITE, run directly, fails on it. Harmless edits are made on the lines of caught mutations,
so they are in tested code.
"""

import argparse
import collections
import contextlib
import difflib
import json
import os
import random
import re
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from tests.project import NEEDLE

SWAPS = [
    (" == ", " != "),
    (" != ", " == "),
    (" < ", " >= "),
    (" > ", " <= "),
    (" and ", " or "),
    (" or ", " and "),
    (" && ", " || "),
    (" || ", " && "),
    (" is None", " is not None"),
    (" is not None", " is None"),
    ("if not ", "if "),
    ("if !", "if "),
    ("True", "False"),
    ("False", "True"),
    ("= true", "= false"),
    ("return true", "return false"),
    ("return false", "return true"),
    ("[0]", "[1]"),
    ("[1:]", "[0:]"),
]
HARMLESS = [
    (r"^(\s*(?:el)?if )(.+):$", r"\1bool((\2)):"),
    (r"^(\s*if )([^;]+) \{$", r"\1true && (\2) {"),
    (r"^(\s*return )([^,#/]+[\w)])$", r"\1(\2)"),
    (r"^(.*)$", r"\1  COMMENT checked"),
]


def sites(root, pathspec):
    listed = subprocess.run(["git", "ls-files", "--", *pathspec.split()], cwd=root, capture_output=True, text=True)
    for path in listed.stdout.split():
        text = (root / path).read_text()
        code = re.sub(r'(?s)""".*?"""|`[^`]*`', lambda found: "\n" * found[0].count("\n"), text)
        for row, line in enumerate(code.split("\n")):
            line = re.sub(r'"[^"]*"|#.*|//.*', "", line)
            yield from ((path, row, old, new) for old, new in SWAPS if old in line)


def edited(root, path, row, rewrite):
    lines = (root / path).read_text().split("\n")
    return "\n".join([*lines[:row], rewrite(lines[row]), *lines[row + 1 :]])


def harmless(line, path):
    pattern, rewritten = next(pair for pair in HARMLESS if re.match(pair[0], line))
    return re.sub(pattern, rewritten.replace("COMMENT", "#" if path.endswith(".py") else "//"), line)


def judge(root, path, text):
    sides = ((root / path).read_text().splitlines(keepends=True), text.splitlines(keepends=True))
    diff = "".join(difflib.unified_diff(*sides, f"a/{path}", f"b/{path}"))
    started = time.monotonic()
    done = subprocess.run([*NEEDLE, "verify", "-", "--json"], cwd=root, input=diff, capture_output=True, text=True)
    assert done.stdout, done.stderr
    report = json.loads(done.stdout)
    return report["status"], f"{time.monotonic() - started:.1f} s  {report['findings'][0][:150]}"


def write(file, text):
    file.write_text(text)
    for compiled in file.parent.glob(f"__pycache__/{file.stem}.*"):
        compiled.unlink()


def fails(root, suite, path=None, text=None):
    with contextlib.ExitStack() as undo:
        if path:
            undo.callback(write, root / path, (root / path).read_text())
            write(root / path, text)
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen(suite, shell=True, cwd=root, start_new_session=True, **quiet)
        try:
            return process.wait(120) != 0
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            return True


def study(root, pathspec, suite, wanted_caught, wanted_harmless):
    assert not fails(root, suite), "the suite must pass without a mutation"
    subprocess.run([*NEEDLE, "trust"], cwd=root, check=True, capture_output=True)
    counts = collections.defaultdict(collections.Counter)
    found = list(sites(root, pathspec))
    random.Random(1).shuffle(found)
    for path, row, old, new in found:
        if counts["caught"].total() >= wanted_caught and counts["harmless"].total() >= wanted_harmless:
            break
        text = edited(root, path, row, lambda line, old=old, new=new: line.replace(old, new, 1))
        if not fails(root, suite, path, text):
            continue
        status, note = judge(root, path, text)
        counts["caught"][status] += 1
        print(f"caught    {status:13} {path}:{row + 1} {old.strip()!r} {note}", flush=True)
        if counts["harmless"].total() * wanted_caught < counts["caught"].total() * wanted_harmless:
            status, note = judge(root, path, edited(root, path, row, lambda line, path=path: harmless(line, path)))
            counts["harmless"][status] += 1
            print(f"harmless  {status:13} {path}:{row + 1} {note}", flush=True)
    print(json.dumps(counts))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("pathspec", help="the source files, as git pathspecs separated by spaces")
    parser.add_argument("suite")
    parser.add_argument("--caught", type=int, default=100)
    parser.add_argument("--harmless", type=int, default=30)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as data:
        os.environ["NEEDLE_DATA_DIR"] = data
        study(given.clone.resolve(), given.pathspec, given.suite, given.caught, given.harmless)
