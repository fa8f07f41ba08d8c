"""Four servers on one store, under edits, branch switches and random kills: python -m tests.bench.soak FOLDER SECONDS

Edits and kills go on while the servers answer. Between bursts of edits the tree rests, and each server's answer
must equal a cold one. Changes go to a small project that is added to the clone, so each has a known verdict. Every
change that was acknowledged must still be there at the end. The exit status is 1 if anything was wrong.
"""

import contextlib
import json
import os
import random
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from needle.domain.need import Need
from tests.bench.fronts import ROUTES
from tests.bench.sample import definitions, family, scratch_clone
from tests.churn import ACTIONS, Churn, cold_answer
from tests.processes import assert_gone, workers_of
from tests.project import Project, parse_fixture
from tests.wire import Refused, Wire

HANG_SECONDS = 150
ON_DISK = [action for action in ACTIONS if action not in ("buffer", "close", "save")]
FAULTS = ("wrong answers", "wrong verdicts", "refused", "lost changes", "leftover checkouts")

# The test fails if it meets what an earlier run left, so a checkout that leaks gives a wrong verdict.
KIT = """
    //- soak_kit/soak_sums.py
    def soak_tested():
        return 0


    def soak_untested():
        return 1
    //- soak_kit/test_soak_sums.py
    import unittest

    from soak_sums import soak_tested


    class SoakSums(unittest.TestCase):
        def test_soak_sum(self):
            open("left-by-a-run", "x").close()
            self.assertEqual(soak_tested(), 0)
"""
COMMAND = [sys.executable, "-m", "unittest", "discover", "-s", "soak_kit"]
# The old text, the new, and the start of the verdict with its first finding.
PATCHES = [
    ("return 0", "return {0} - {0}", "verified: 1 test passes"),
    ("return 0", "return {0} + {0}", "rejected: test_soak_sums.SoakSums.test_soak_sum fails"),
    ("return 1", "return {0} * {0}", "inconclusive: No test reaches"),
]


class Seat:
    """One server, started again whenever it is killed."""

    def __init__(self, root, tally):
        self.root, self.tally, self.wire, self.pids = root, tally, Wire(root), set()

    def call(self, method, **params):
        while True:
            try:
                return self.wire.call(method, **params)
            except (EOFError, OSError, ValueError):
                self.restart()

    def restart(self):
        with contextlib.suppress(OSError):
            self.wire.__exit__()
        with contextlib.suppress(EOFError, OSError, ValueError):
            self.wire = Wire(self.root)

    def kill(self, chance):
        with contextlib.suppress(psutil.Error, OSError):
            self.pids |= {process.pid for process in family(self.wire)}
            kind = chance.choice(["server", "worker", "worker"])
            for pid in [self.wire.process.pid] if kind == "server" else workers_of(self.wire.process.pid)[:1]:
                os.kill(pid, 9)
                self.tally[f"{kind}s killed"] += 1

    def work(self, needs, changes, seed):
        chance = random.Random(seed)
        for need in chance.sample(needs, 3):
            self.call("needle/resolveNeed", **need)
            self.tally["answers under edits"] += 1
        if chance.random() < 0.3:
            try:
                self.change(changes, *chance.choice(PATCHES), chance.randrange(100, 1000))
            except Refused as error:
                self.fault("refused", error)

    def change(self, changes, old, new, expected, number):
        edit = {"path": "soak_kit/soak_sums.py", "old": old, "new": new.format(number)}
        changes.append(change := self.call("needle/prepareChange", task="Soak", edits=[edit])["changeId"])
        report = self.call("needle/verifyChange", changeId=change)
        self.tally[report["status"]] += 1
        if not f"{report['status']}: {report['findings'][0]}".startswith(expected):
            self.fault("wrong verdicts", f"{expected!r} was expected: {report['findings']}")

    def fault(self, kind, detail):
        self.tally[kind] += 1
        print(f"{kind}: {detail}", file=sys.stderr)


def with_kit(root):
    """Committed before the second branch is made, so that no switch or reset takes it away."""
    project = Project(root, git=False)
    for path, text in {**parse_fixture(KIT), "needle.toml": f"test_command = {json.dumps(COMMAND)}\n"}.items():
        project.write(path, text)
    project.git("switch", "-qC", "main")
    project.commit()
    project.cli("trust")
    return project


def main(folder, seconds):
    chance, tally, changes, memory = random.Random(1), Counter(dict.fromkeys(FAULTS, 0)), [], []
    with scratch_clone(folder) as root, ThreadPoolExecutor(4) as threads:
        needs = [{"route": way, "subject": {"name": it.name}} for it in definitions(root, 5) for way in ROUTES.values()]
        churn = Churn(project := with_kit(root), needs)
        for number in range(len(needs)):
            churn.ask(number)
        seats, deadline = [Seat(root, tally) for _ in range(4)], time.monotonic() + float(seconds)
        while time.monotonic() < deadline:
            busy = [threads.submit(seat.work, needs, changes, chance.random()) for seat in seats]
            for _ in range(4):
                churn.act(chance.choice(ON_DISK), chance)
                if chance.random() < 0.1:
                    chance.choice(seats[1:]).kill(chance)  # The first lives on, to show any growth.
                time.sleep(0.02)
            for work in busy:
                work.result(HANG_SECONDS)
            need = chance.choice(needs)
            cold = cold_answer(root, {}, Need.parse(need)).context
            for seat in seats:
                served = threads.submit(seat.call, "needle/resolveNeed", **need).result(HANG_SECONDS)
                tally.update({"compared": 1, "wrong answers": served["context"] != cold})
            memory.append([round(process.memory_full_info().uss / 1e6) for process in family(seats[0].wire)[:2]])
        kept = {change["changeId"] for change in seats[0].call("needle/listChanges")["changes"]}
        tally.update({"changes": len(changes), "lost changes": len(set(changes) - kept)})
        seats[0].call("needle/verifyChange", changeId=changes[-1])
        for seat in seats:
            seat.pids |= {process.pid for process in family(seat.wire)}
            seat.wire.process.stdin.close()
            assert_gone(seat.pids)
        project.close()
        slots = Path(os.environ["NEEDLE_DATA_DIR"]).glob("checkouts/*/tree")
        tally["leftover checkouts"] = sum(not any(slot.parent.glob("sealed*")) for slot in slots)
    print(dict(tally))
    print(
        "Own MB of the first server and its worker, by tenths:",
        [memory[len(memory) * n // 10 - 1] for n in range(1, 11)],
    )
    return any(tally[kind] for kind in FAULTS)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
