"""Four servers on one store, under edits, branch switches and random kills: python -m tests.bench.soak FOLDER SECONDS

Edits and kills go on while the servers answer. Between bursts of edits the tree rests, and each server's answer
must equal a cold one. Every change that was acknowledged must still be there at the end.
"""

import contextlib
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
from tests.bench.sample import definitions, family, megabytes, scratch_clone
from tests.churn import ACTIONS, Churn, cold_answer
from tests.processes import assert_gone, workers_of
from tests.project import Project
from tests.wire import Refused, Wire

HANG_SECONDS = 150
ON_DISK = [action for action in ACTIONS if action not in ("buffer", "close", "save")]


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
        if chance.random() < 0.2:
            test = {"path": f"tests/test_soak_{len(changes)}.py", "old": "", "new": "def test_it():\n    pass\n"}
            with contextlib.suppress(Refused):
                changes.append(change := self.call("needle/prepareChange", task="Soak", edits=[test])["changeId"])
                self.tally[self.call("needle/verifyChange", changeId=change)["status"]] += 1


def main(folder, seconds):
    chance, tally, changes, memory = random.Random(1), Counter(), [], []
    with scratch_clone(folder) as root, ThreadPoolExecutor(4) as threads:
        needs = [{"route": way, "subject": {"name": it.name}} for it in definitions(root, 5) for way in ROUTES.values()]
        churn = Churn(project := Project(root, git=False), needs)
        project.cli("trust")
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
                tally.update({"compared": 1, "wrong": served["context"] != cold})
            memory.append(megabytes(seats[0].wire))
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
    print("MB of the first server, by fifths:", [round(memory[(len(memory) - 1) * n // 5]) for n in range(1, 6)])


if __name__ == "__main__":
    main(*sys.argv[1:])
