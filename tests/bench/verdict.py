"""What one verdict costs, and how much of that is the tests: python -m tests.bench.verdict CLONE DIFF

Each round is printed with its wall time and, for a busy machine, the CPU time of Needle's own process.
The first round has no kept checkout and no build cache.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

from needle.changes import trust
from needle.domain.change import ChangeRequest
from needle.domain.job import Job
from needle.engine.engine import Engine
from needle.runners import sandbox


def measure(root, diff, rounds):
    runs, run_bounded = [], sandbox.run_bounded

    def timed(*arguments):
        started = time.monotonic()
        try:
            return run_bounded(*arguments)
        finally:
            runs.append(time.monotonic() - started)

    sandbox.run_bounded = timed
    trust.set_grant(root, "sandboxed")
    with Engine(resident=True) as engine:
        changes = engine.open(root).changes
        for _ in range(rounds):
            runs.clear()
            started, cpu = time.monotonic(), time.process_time()
            change = changes.verify(changes.prepare(ChangeRequest(diff=diff), Job()).id, Job())
            wall, cpu = time.monotonic() - started, time.process_time() - cpu
            print(
                f"{change.verification.status}: {wall:.2f} s, {sum(runs):.2f} s in {len(runs)} test commands, "
                f"{wall - sum(runs):.2f} s besides; {cpu:.2f} s of CPU in Needle"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("diff", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as data:
        os.environ["NEEDLE_DATA_DIR"] = data
        measure(given.clone.resolve(), given.diff.read_text(), given.rounds)
