"""The handshake and a hit over MCP, against a bare SDK server that returns the same reply.

python -m tests.bench.mcp FOLDER SYMBOL
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.bench.timing import in_turns, report, timed
from tests.processes import assert_gone, children_of
from tests.project import NEEDLE

STARTS, HITS = 15, 2000


class Pipe:
    """A blocking client with next to no cost of its own, which would flatter the ratios."""

    def __init__(self, argv, folder):
        self.process = subprocess.Popen(argv, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        client = {"name": "bench", "version": "1"}
        self.greeting = self.call("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        self._send(method="notifications/initialized")
        self.tools = self.call("tools/list")["tools"]

    def call(self, method, **params):
        self._send(id=time.monotonic_ns(), method=method, params=params)
        return json.loads(self.process.stdout.readline())["result"]

    def close(self):
        family = [self.process.pid, *children_of(self.process.pid)]
        self.process.stdin.close()
        assert_gone(family)
        self.process.wait()

    def _send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()


def main(folder, symbol):
    ask = {"name": "need_context", "arguments": {"route": "locate.implementation", "subject": {"name": symbol}}}
    ours = [*NEEDLE, "mcp"]
    needle = Pipe(ours, folder)
    needle.call("tools/call", **ask)
    reply = needle.call("tools/call", **ask)
    assert reply["structuredContent"]["status"] == "hit", reply
    texts = [tool["name"] + tool["description"] + json.dumps(tool["inputSchema"]) for tool in needle.tools]
    print(f"tools and instructions: {len(''.join(texts) + needle.greeting['instructions'])} characters")
    print(f"context: {len(reply['structuredContent']['context'])} characters")

    floor = [sys.executable, "-P", str(Path(__file__).with_name("bare_mcp.py")), json.dumps(reply)]
    bare = Pipe(floor, folder)
    time.sleep(15)  # The worker fills its caches.
    hits = in_turns(
        HITS, needle=lambda _: needle.call("tools/call", **ask), bare=lambda _: bare.call("tools/call", **ask)
    )
    report("hit", hits["needle"], hits["bare"], "a bare tool")
    running, exits = [needle, bare], {True: [], False: []}

    def close_all(_):
        while running:
            pipe = running.pop()
            exits[pipe.process.args == ours].append(timed(pipe.close))

    starts = in_turns(
        STARTS,
        before=close_all,
        needle=lambda _: running.append(Pipe(ours, folder)),
        bare=lambda _: running.append(Pipe(floor, folder)),
    )
    close_all(None)
    report("start to the list of tools", starts["needle"], starts["bare"], "a bare server")
    report("end of input to the last process gone", exits[True], exits[False], "a bare server")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as stores:
        os.environ |= {"NEEDLE_DATA_DIR": stores, "NEEDLE_CONFIG": os.path.join(stores, "config.toml")}
        main(*sys.argv[1:])
