"""What preparing and previewing a change cost, and a code action against a bare pygls handler.

python -m tests.bench.changes FOLDER
"""

import statistics
import subprocess
import sys
import time

from tests.bench.sample import scratch_clone
from tests.wire import Wire

BARE = """
from pygls.lsp.server import LanguageServer
server = LanguageServer("bare", "0")
server.feature("textDocument/codeAction")(lambda params: [])
server.start_io()
"""


def timed(wire, method, **params):
    started = time.perf_counter()
    result = wire.call(method, **params)
    return result, (time.perf_counter() - started) * 1000


def diff_of(root, paths):
    for path in paths:
        with open(root / path, "a") as file:
            file.write("\n")
    diff = subprocess.run(["git", "diff"], cwd=root, capture_output=True, check=True).stdout.decode()
    subprocess.run(["git", "checkout", "-q", "."], cwd=root, check=True)
    return diff


def life(wire, diff):
    change, prepare = timed(wire, "needle/prepareChange", diff=diff)
    preview, show = timed(wire, "needle/previewChange", changeId=change["changeId"])
    return prepare, show, preview


def code_actions(root, wire, path):
    start = {"line": 0, "character": 0}
    params = {"textDocument": {"uri": (root / path).as_uri()}, "range": {"start": start, "end": start}}
    with Wire(root, [sys.executable, "-c", BARE]) as bare:
        rounds = [
            [timed(each, "textDocument/codeAction", **params, context={"diagnostics": []})[1] for each in (wire, bare)]
            for _ in range(2000)
        ]
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    return f"{ours:.2f} ms, {ours / theirs:.2f} times a bare handler"


def main(folder):
    with scratch_clone(folder) as root, Wire(root) as wire:
        found = subprocess.run(["git", "grep", "-zIl", "return"], cwd=root, capture_output=True, text=True, check=True)
        paths = found.stdout.split("\0")[:-1]
        print("code action, no change:", code_actions(root, wire, paths[0]))
        for count in (1, 200):
            diff = diff_of(root, paths[:count])
            prepares, previews, changes = zip(*(life(wire, diff) for _ in range(9)), strict=True)
            prepare, preview = statistics.median(prepares), statistics.median(previews)
            print(f"{len(changes[0]['files'])} files: prepare {prepare:.0f} ms, preview {preview:.0f} ms")
            for change in changes[count == 200 :]:
                wire.call("needle/discardChange", changeId=change["changeId"])
        print("code action, a pending change to other files:", code_actions(root, wire, paths[-1]))
        print("code action, a pending change to this file:", code_actions(root, wire, paths[0]))


if __name__ == "__main__":
    main(*sys.argv[1:])
