"""A real git repository made from a fixture string, and the ways to ask Needle about it."""

import os
import re
import subprocess
import sys
import textwrap
from functools import cached_property

import pytest

from needle.domain.job import Job
from needle.domain.need import Need, Route
from needle.engine.engine import Engine

NEEDLE = [sys.executable, "-P", "-m", "needle"]

SHOP = """
    //- shop/__init__.py
    //- shop/cart.py
    TAX = 0.2


    def total(items):
        return sum(item.price for item in items)


    def count(items):
        return len(items)
    //- shop/checkout.py
    from shop.cart import total


    def pay(items):
        return total(items) + 1
    //- tests/test_cart.py
    from shop.cart import total


    def test_total():
        assert total([]) == 0
"""


def require(present, what):
    """Skip a test whose program is missing; in CI that is a failure."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


def parse_fixture(fixture):
    """Files from a string in which each starts at a line `//- path`."""
    _, *pieces = re.split(r"^//- (.+)\n", textwrap.dedent(fixture), flags=re.MULTILINE)
    return dict(zip(pieces[::2], pieces[1::2], strict=True))


def places(excerpts):
    return [f"{excerpt.path}:{excerpt.lines[0]}" for excerpt in excerpts]


class Project:
    def __init__(self, root, fixture="", *, git=True):
        self.root = root
        self._engine = Engine(resident=True)
        root.mkdir(parents=True, exist_ok=True)
        for path, text in parse_fixture(fixture).items():
            self.write(path, text)
        if git:
            self.git("init", "-q", "-b", "main")
            self.commit()

    @cached_property
    def repository(self):
        return self._engine.open(self.root)

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def edit(self, path, old, new):
        text = self.read(path)
        assert old in text
        self.write(path, text.replace(old, new, 1))

    def git(self, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        done = subprocess.run(["git", *identity, *arguments], cwd=self.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "Commit")

    def ask(self, route, name, kind=None, path=None, **more):
        need = Need.parse({"route": route, "subject": {"name": name, "kind": kind, "path": path}, **more})
        return self.repository.recall(need) or self.repository.resolve(need, Job())

    def locate(self, name, **more):
        return self.ask(Route.LOCATE, name, **more)

    def trace(self, name, **more):
        return self.ask(Route.TRACE, name, **more)

    def tests(self, name, **more):
        return self.ask(Route.TESTS, name, **more)

    def cli(self, *arguments, **options):
        """Run the real command in the repository."""
        options = {"cwd": self.root, "capture_output": True, "text": True, "timeout": 240, **options}
        return subprocess.run([*NEEDLE, *arguments], **options)

    def close(self):
        self._engine.close()
