"""What a benchmark works on: a scratch clone, subjects drawn at random, edits, and a server at rest."""

import contextlib
import os
import random
import re
import subprocess
import tempfile
import time
from collections import Counter, namedtuple
from pathlib import Path

import psutil

Definition = namedtuple("Definition", "name path line")

_SUFFIXES = ("*.py", "*.rs", "*.go", "*.js", "*.ts", "*.java", "*.c")
_DEFINITION = r"^(\s*def|\s*(pub )?fn|func( \(.*?\))?|(export )?function|\s*public \w+|int|void) (\w{4,})\(.*[:{)]$"


@contextlib.contextmanager
def scratch_clone(folder):
    """A clone to edit, with empty stores and no configuration."""
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, Path(folder).name)
        subprocess.run(["git", "clone", "-q", "--shared", folder, root], check=True)
        Path(scratch, "config.toml").touch()
        os.environ.update(NEEDLE_DATA_DIR=f"{scratch}/data", NEEDLE_CONFIG=f"{scratch}/config.toml")
        yield root


def definitions(root, count, seed=1):
    """Functions outside tests, each with a name that no other such function has."""
    command = ["git", "grep", "-nIP", _DEFINITION, "--", *_SUFFIXES, ":!*test*"]
    found = []
    for row in subprocess.run(command, cwd=root, capture_output=True, text=True, errors="replace").stdout.split("\n"):
        path, line, text = [*row.split(":", 2), "", ""][:3]
        if match := re.match(_DEFINITION, text):
            found.append(Definition(match[5], path, int(line)))
    names = Counter(definition.name for definition in found)
    unique = [definition for definition in found if names[definition.name] == 1]
    return random.Random(seed).sample(unique, min(count, len(unique)))


def in_words(name):
    return " ".join(re.findall(r"[A-Z]?[a-z]+", name)).lower() + " for the caller"


def family(front):
    process = psutil.Process(front.process.pid)
    return [process, *process.children(recursive=True)]


def cpu_seconds(front):
    return sum(sum(process.cpu_times()[:2]) for process in family(front))


def settle(front):
    """Wait until the server has nothing left to do; returns the seconds that took."""
    started, before = time.monotonic(), -1
    while before != (before := cpu_seconds(front)):
        time.sleep(1)
    return time.monotonic() - started - 1


def edit(root, definition, *, inside):
    """Insert a comment below a definition's first line, or at the top of its file."""
    file = root / definition.path
    lines = file.read_bytes().splitlines(True)
    comment = b"%s %d\n" % (b"        #" if file.suffix == ".py" else b"//", time.monotonic_ns())
    lines.insert(definition.line if inside else 0, comment)
    file.write_bytes(b"".join(lines))


def megabytes(front):
    return sum(process.memory_full_info().pss for process in family(front)) / 1e6
