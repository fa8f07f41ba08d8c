import itertools
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from needle.domain.change import Refused
from tests.changes.scenario import apply, prepare, snapshot

FILES = "//- a.py\n1\n//- old/gone.py\n1\n//- run.sh\n1\n//- was.py\nmoved\n//- z.py\n1\n"
DIFF = (
    "--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-1\n+2\n"
    "--- /dev/null\n+++ b/new/deep/made.py\n@@ -0,0 +1 @@\n+2\n"
    "--- a/old/gone.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-1\n"
    "diff --git a/run.sh b/run.sh\nold mode 100644\nnew mode 100755\n"
    "diff --git a/was.py b/is.py\nrename from was.py\nrename to is.py\n"
    "--- a/z.py\n+++ b/z.py\n@@ -1 +1 @@\n-1\n+2\n"
)
KILLED, NEVER = -signal.SIGKILL, 10**9


class Crash:
    """A change of every kind of operation, and a `needle` that dies on cue."""

    def __init__(self, shop, process):
        self.shop, self._process, self.last_step = shop, process, 1
        self.changes, self.change = shop.repository.changes, prepare(shop, diff=DIFF)
        self.apply = ["change", "apply", self.change.id, "--digest", self.change.digest, "--override"]
        self.before = snapshot(shop.root)
        apply(shop, self.change)
        self.after = snapshot(shop.root)
        self.changes.undo()

    def run(self, step, *words):
        print(json.dumps([step, *words, "-C", str(self.shop.root)]), file=self._process.stdin, flush=True)
        return int(self._process.stdout.readline())

    def die_before_the_last_file(self):
        for step in itertools.count(self.last_step):
            assert self.run(step, *self.apply) == KILLED
            if not (self.shop.root / "was.py").exists():
                self.last_step = step
                return
            self.changes.recover()

    def assert_whole(self):
        applied = self.changes.get(self.change.id).state == "applied"
        assert snapshot(self.shop.root) == (self.after if applied else self.before)
        return applied


@pytest.fixture
def crash(project):
    shop = project(FILES)
    argv = [sys.executable, "-P", Path(__file__).with_name("mortal.py")]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield Crash(shop, process)


@pytest.mark.parametrize("undoing", [False, True], ids=["apply", "undo"])
def test_a_kill_at_any_step_leaves_the_tree_whole_after_a_restart(crash, undoing):
    outcomes, torn = set(), 0
    for step in itertools.count(1):
        if undoing and not crash.assert_whole():
            apply(crash.shop, crash.change)
        status = crash.run(step, *(["change", "undo"] if undoing else crash.apply))
        if status != KILLED:
            break
        torn += snapshot(crash.shop.root) not in (crash.before, crash.after)
        assert crash.run(NEVER, "cache", "stats") == 0
        outcomes.add(applied := crash.assert_whole())
        if applied and not undoing:
            crash.changes.undo()
    print(f"killed at {step - 1} steps, {torn} of them with the tree torn")
    assert (status, outcomes, crash.assert_whole()) == (0, {False, True}, not undoing)
    assert torn > 10


def test_a_kill_at_any_step_of_the_recovery(crash):
    for step in itertools.count(1):
        crash.die_before_the_last_file()
        status = crash.run(step, "cache", "stats")
        crash.changes.recover()
        assert not crash.assert_whole()
        if status != KILLED:
            break
    assert step > 10


def test_any_command_recovers_and_spares_a_later_edit(crash):
    crash.die_before_the_last_file()
    crash.shop.write("a.py", "mine\n")
    assert "a.py has other edits now" in crash.shop.cli("locate", "anything").stderr
    assert snapshot(crash.shop.root) == crash.before | {"a.py": (b"mine\n", crash.before["a.py"][1])}


def test_a_write_that_fails_at_any_step_is_taken_back(crash):
    crash.die_before_the_last_file()
    for step in range(crash.last_step, crash.last_step - 25, -1):
        crash.changes.recover()
        status = crash.run(-step, *crash.apply)
        assert (status, crash.assert_whole()) in ((1, False), (0, True))  # A file's owner is kept only where it can be.
        if status == 0:
            crash.changes.undo()


def test_undo_restores_every_byte_or_refuses_whole(crash):
    assert snapshot(crash.shop.root) == crash.before
    assert set(crash.after) == {"a.py", "is.py", "new", "new/deep", "new/deep/made.py", "run.sh", "z.py"}
    assert crash.after["run.sh"][1] & 0o100
    apply(crash.shop, crash.change)
    crash.shop.write("z.py", "mine\n")
    edited = snapshot(crash.shop.root)
    with pytest.raises(Refused, match=r"z\.py: it has been edited"):
        crash.changes.undo()
    assert snapshot(crash.shop.root) == edited


def test_locate_imports_nothing_of_changes(crash):
    imports = crash.shop.cli("locate", "anything", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "needle.engine.ledger" in imports
    assert not [name for name in ("needle.changes", "needle.domain.change", "filelock") if name in imports]
