"""The three interfaces behind the same few methods, each through its real process."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from tests.processes import assert_gone, children_of
from tests.project import NEEDLE
from tests.wire import Wire

ROUTES = {"locate": "locate.implementation", "trace": "trace.state-flow", "tests": "tests.relevant"}
SCRIPT = shutil.which("needle", path=Path(sys.executable).parent)


class Lsp(Wire):
    def ask(self, verb, name):
        return self.need(name, ROUTES[verb])

    def prepare(self, edits):
        return self.call("needle/prepareChange", task="Time it", edits=edits)["changeId"]

    def verify(self, change):
        return self.call("needle/verifyChange", changeId=change)

    def apply(self, change):
        digest = self.call("needle/previewChange", changeId=change)["digest"]
        return self.call("needle/applyChange", changeId=change, digest=digest, override=True)

    def close(self):
        self.__exit__()


class Mcp:
    """A blocking client with next to no cost of its own, which would flatter the ratios."""

    apply = None

    def __init__(self, root, argv=(*NEEDLE, "mcp")):
        self.process = subprocess.Popen(argv, cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        client = {"name": "bench", "version": "1"}
        self.greeting = self.call("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        self._send(method="notifications/initialized")
        self.tools = self.call("tools/list")["tools"]

    def ask(self, verb, name):
        return self._tool("need_context", route=ROUTES[verb], subject={"name": name})

    def prepare(self, edits):
        return self._tool("prepare_change", task="Time it", edits=edits)["structuredContent"]["change_id"]

    def verify(self, change):
        return self._tool("verify_change", change_id=change)

    def call(self, method, **params):
        self._send(id=time.monotonic_ns(), method=method, params=params)
        return json.loads(self.process.stdout.readline())["result"]

    def close(self):
        family = [self.process.pid, *children_of(self.process.pid)]
        self.process.stdin.close()
        assert_gone(family)
        self.process.wait()

    def _tool(self, name, **arguments):
        result = self.call("tools/call", name=name, arguments=arguments)
        assert not result.get("isError"), result
        return result

    def _send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()


class Cli:
    process = None

    def __init__(self, root, **environment):
        self._root, self._environment = root, os.environ | environment

    def ask(self, verb, name):
        return self.run(verb, name)

    def prepare(self, edits):
        (file := self._root.with_name("edits.json")).write_text(json.dumps(edits))
        return json.loads(self.run("change", "prepare", "--edits", file, "--json"))["changeId"]

    def verify(self, change):
        return self.run("change", "verify", change)

    def apply(self, change):
        return self.run("change", "apply", change, "--override")

    def run(self, *words):
        done = subprocess.run(
            [SCRIPT, *words], cwd=self._root, env=self._environment, stdin=subprocess.DEVNULL, capture_output=True
        )
        assert done.returncode < 2, done.stderr
        return done.stdout

    def close(self):
        pass
