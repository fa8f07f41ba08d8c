"""One copy of a repository against ten: python -m tests.bench.scale FOLDER"""

import json
import shutil
import sys
import time

from tests.bench.sample import definitions, megabytes, scratch_clone, settle
from tests.bench.targets import BARE
from tests.bench.timing import in_turns, report
from tests.project import Project
from tests.wire import Wire


def measure(root, definition):
    subject = {"name": definition.name, "path": f"copy0/{definition.path}"}
    started, reply = time.monotonic(), root.with_suffix(".json")

    def ask(server):
        return server.call("needle/resolveNeed", route="locate.implementation", subject=subject)

    with Wire(root) as wire:
        assert ask(wire)["status"] == "generated"
        print(f"{root.name}: first answer in {time.monotonic() - started:.1f} s; idle after {settle(wire):.0f} s more")
        reply.write_text(json.dumps(ask(wire)))
        with Wire(root, [*BARE, reply]) as bare:
            times = in_turns(2000, needle=lambda _: ask(wire), bare=lambda _: ask(bare))
        report("hit", times["needle"], times["bare"], "bare pygls")
        other = root / "copy0/unrelated.py"
        times = in_turns(200, before=lambda number: other.write_text(f"x = {number}\n"), needle=lambda _: ask(wire))
        report("hit just after an edit to another file", times["needle"])
        print(f"{megabytes(wire):.0f} MB (PSS)")


def main(folder):
    with scratch_clone(folder) as clone:
        (definition,) = definitions(clone, 1)
        for copies in (1, 10):
            root = clone.with_name(f"times-{copies}")
            for number in range(copies):
                shutil.copytree(clone, root / f"copy{number}", symlinks=True, ignore=shutil.ignore_patterns(".git"))
            Project(root)
            measure(root, definition)


if __name__ == "__main__":
    main(*sys.argv[1:])
