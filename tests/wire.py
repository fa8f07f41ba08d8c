"""A blocking LSP client with next to no cost of its own, for tests of the process and for benchmarks."""

import json
import os
import subprocess

from tests.project import NEEDLE


class Refused(Exception):
    pass


class Wire:
    def __init__(self, root, argv=(*NEEDLE, "lsp"), **environment):
        self.process = subprocess.Popen(
            argv, cwd=root, env=os.environ | environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self._count = 0
        folders = [{"uri": root.as_uri(), "name": root.name}]
        self.call("initialize", processId=None, rootUri=root.as_uri(), workspaceFolders=folders, capabilities={})
        self.send("initialized", {})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.__exit__(None, None, None)

    def send(self, method, params, **more):
        body = json.dumps({"jsonrpc": "2.0", **more, "method": method, "params": params}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n" % len(body) + body)
        self.process.stdin.flush()

    def call(self, method, **params):
        self._count += 1
        self.send(method, params, id=self._count)
        while True:
            if not (header := self.process.stdout.readline()):
                raise EOFError
            while self.process.stdout.readline().strip():
                pass
            message = json.loads(self.process.stdout.read(int(header.partition(b":")[2])))
            if "method" not in message:
                if "error" in message:
                    raise Refused(message["error"]["message"])
                return message["result"]

    def need(self, name, route="locate.implementation", kind=None, **more):
        return self.call("needle/resolveNeed", route=route, subject={"name": name, "kind": kind}, **more)
