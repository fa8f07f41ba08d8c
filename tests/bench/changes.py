"""What the matrix leaves out: diffs of 1 and 200 files, and code actions beside a pending change.

python -m tests.bench.changes FOLDER
"""

import sys

from tests.bench.sample import scratch_clone
from tests.bench.targets import BARE
from tests.bench.timing import in_turns, report
from tests.project import Project
from tests.wire import Wire


def diff_of(project, paths):
    for path in paths:
        project.write(path, (project.root / path).read_bytes() + b"\n")
    diff = project.git("diff")
    project.git("checkout", "-q", ".")
    return diff


def prepare_and_preview(wire, diff, title):
    """Leaves the changes pending."""
    made = []
    times = in_turns(
        9,
        prepare=lambda _: made.append(wire.call("needle/prepareChange", diff=diff)["changeId"]),
        preview=lambda _: wire.call("needle/previewChange", changeId=made[-1]),
    )
    for step, samples in times.items():
        report(f"lsp: {step}, {title}", samples)


def code_actions(root, wire, path, title):
    start = {"line": 0, "character": 0}
    place = {"textDocument": {"uri": (root / path).as_uri()}, "range": {"start": start, "end": start}}

    def asking(server):
        return lambda _: server.call("textDocument/codeAction", **place, context={"diagnostics": []})

    (reply := root.with_name("reply.json")).write_text("null")
    with Wire(root, [*BARE, reply]) as bare:
        times = in_turns(2000, needle=asking(wire), bare=asking(bare))
    report(f"lsp: codeAction, {title}", times["needle"], times["bare"], "bare pygls")


def main(folder):
    with scratch_clone(folder) as root, Wire(root) as wire:
        project = Project(root, git=False)
        *paths, other = project.git("grep", "-zIl", "return").split("\0")[:-1]
        for some in (paths[:1], paths[:200]):
            prepare_and_preview(wire, diff_of(project, some), f"a diff of {len(some)} files")
        code_actions(root, wire, other, "changes to other files")
        code_actions(root, wire, paths[0], "changes to this file")


if __name__ == "__main__":
    main(*sys.argv[1:])
