"""Needle in turns with its floors and peers: python -m tests.bench.targets FOLDER"""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.bench.fronts import ROUTES, Cli, Mcp
from tests.bench.sample import cpu_seconds, definitions, edit, in_words, megabytes, scratch_clone, settle
from tests.bench.timing import in_turns, report, timed, up_to
from tests.project import NEEDLE
from tests.wire import Wire

BARE = [sys.executable, str(Path(__file__).with_name("bare_lsp.py"))]
# diskcache imports Django where it finds it, as it would here, and Needle prevents that.
FLOOR_SCRIPT = """
import sys
sys.modules["django"] = None
import diskcache, pydantic
class One(pydantic.BaseModel):
    field: int
"""


def run(root, *argv):
    subprocess.run(argv, cwd=root, stdout=subprocess.DEVNULL, stdin=subprocess.DEVNULL)


def cold_start(root, names, reply):
    def first_answer(number, argv=(*NEEDLE, "lsp")):
        with tempfile.TemporaryDirectory() as data, Wire(root, argv, NEEDLE_DATA_DIR=data) as wire:
            wire.need(names[number])

    times = in_turns(7, needle=first_answer, bare=lambda number: first_answer(number, [*BARE, reply]))
    report("lsp: start to first answer, empty store", times["needle"], times["bare"], "bare pygls")

    def first_command(number):
        with tempfile.TemporaryDirectory() as data:
            Cli(root, NEEDLE_DATA_DIR=data).ask("locate", names[number])

    times = in_turns(7, needle=first_command, rg=lambda number: run(root, "rg", "-w", names[number]))
    report("cli: first answer, empty store", times["needle"], times["rg"], "rg -w")


def hits(root, wire, definition, reply):
    name, file = definition.name, {"uri": (root / definition.path).as_uri()}
    where = {"start": {"line": 0, "character": 0}, "end": {"line": 0, "character": 0}}
    action = {"textDocument": file, "range": where, "context": {"diagnostics": []}}
    for title, ask in {
        **{f"hit, {verb}": lambda to, route=route: to.need(name, route) for verb, route in ROUTES.items()},
        "hit, behaviour": lambda to: to.need(in_words(name)),
        "status": lambda to: to.call("needle/status"),
        "codeAction": lambda to: to.call("textDocument/codeAction", **action),
    }.items():
        Path(reply).write_text(json.dumps(ask(wire)))
        settle(wire)
        with Wire(root, [*BARE, reply]) as bare:
            times = in_turns(2000, needle=lambda _, ask=ask: ask(wire), bare=lambda _, ask=ask, bare=bare: ask(bare))
        report(f"lsp: {title}", times["needle"], times["bare"], "bare pygls")
    times = in_turns(20, needle=lambda _: wire.need(name), git=lambda _: run(root, "git", "status"))
    report("lsp: hit, between runs of git status", times["needle"], times["git"], "git status")


def new_subjects(root, wire, names):
    third = len(names) // 3
    located, traced, described = names[:third], names[third : 2 * third], names[2 * third :]
    for title, batch, ask in (
        ("new subject, location only", located, lambda name: wire.need(name, preferred=[])),
        ("new trace with its tests", traced, lambda name: wire.need(name, ROUTES["trace"])),
        ("new behaviour question", described, lambda name: wire.need(in_words(name))),
    ):
        times = in_turns(
            third,
            needle=lambda number, ask=ask, batch=batch: ask(batch[number]),
            rg=lambda number, batch=batch: run(root, "rg", "-w", batch[number]),
        )
        report(f"lsp: {title}", times["needle"], times["rg"], "rg -w")


def beside_ty(root, wire, drawn):
    names = [definition.name for definition in drawn if definition.path.endswith(".py")]
    if shutil.which("ty") and len(names) * 2 > len(drawn):
        with Wire(root, ["ty", "server"]) as ty:
            ty.call("workspace/symbol", query="warm")
            for front in (ty, wire):
                settle(front)
            times = in_turns(
                len(names),
                needle=lambda number: wire.need(names[number], preferred=[]),
                ty=lambda number: ty.call("workspace/symbol", query=names[number]),
            )
        report("lsp: new subject, location only", times["needle"], times["ty"], "ty")


def after_edits(root, wire, drawn):
    for title, inside in (("inside the quoted code", True), ("elsewhere in the quoted file", False)):
        needle, rg = [], []
        for definition in map(drawn.__getitem__, up_to(len(drawn))):
            wire.need(definition.name)
            edit(root, definition, inside=inside)
            needle.append(timed(lambda name=definition.name: wire.need(name)))
            rg.append(timed(lambda name=definition.name: run(root, "rg", "-w", name)))
        report(f"lsp: after an edit {title}", needle, rg, "rg -w")


def command_line(root, name):
    Cli(root).ask("locate", name)
    times = in_turns(
        20,
        needle=lambda _: Cli(root).ask("locate", name),
        floor=lambda _: run(root, sys.executable, "-c", FLOOR_SCRIPT),
        git=lambda _: run(root, "git", "status"),
    )
    report("cli: hit", times["needle"], times["floor"], "the imports")
    report("cli: hit", times["needle"], times["git"], "git status")


def over_mcp(root, name):
    with contextlib.closing(Mcp(root)) as needle:
        needle.ask("locate", name)
        floor = [sys.executable, "-P", Path(__file__).with_name("bare_mcp.py"), json.dumps(needle.ask("locate", name))]
        settle(needle)
        with contextlib.closing(Mcp(root, floor)) as bare:
            times = in_turns(2000, needle=lambda _: needle.ask("locate", name), bare=lambda _: bare.ask("locate", name))
    report("mcp: hit", times["needle"], times["bare"], "a bare tool")
    with contextlib.ExitStack() as running:
        times = in_turns(
            9,
            before=lambda _: running.close(),
            needle=lambda _: running.callback(Mcp(root).close),
            bare=lambda _: running.callback(Mcp(root, floor).close),
        )
    report("mcp: start to the list of tools", times["needle"], times["bare"], "a bare server")


def beside_codegraph(root, names):
    """Its index is written into the clone, so it comes last."""
    if not shutil.which("codegraph"):
        return
    os.environ.update(DO_NOT_TRACK="1", CODEGRAPH_NO_DAEMON="1", CODEGRAPH_MCP_TOOLS="search,explore")
    print(f"codegraph: indexing takes {timed(lambda: run(root, 'codegraph', 'init')) / 1000:.0f} s")
    with (
        contextlib.closing(Mcp(root)) as needle,
        contextlib.closing(Mcp(root, ["codegraph", "serve", "--mcp"])) as peer,
    ):

        def search(number):
            result = peer.call("tools/call", name="codegraph_search", arguments={"query": names[number % len(names)]})
            assert not result.get("isError"), result

        for front in (needle, peer):
            settle(front)
        times = in_turns(1000, needle=lambda number: needle.ask("locate", names[number % len(names)]), peer=search)
        report("mcp: repeated look-up", times["needle"], times["peer"], "codegraph")
        print(f"codegraph: {megabytes(peer):.0f} MB (PSS)")


def main(folder):
    with scratch_clone(folder) as root:
        drawn = definitions(root, 400)
        names, reply = [definition.name for definition in drawn], str(root.with_name("reply.json"))
        Path(reply).write_text("{}")
        cold_start(root, names, reply)
        with Wire(root) as wire:
            print(f"lsp: idle after {settle(wire):.0f} s of indexing")
            hits(root, wire, drawn[0], reply)
            half = 30 + (len(drawn) - 30) // 2
            new_subjects(root, wire, names[30:half])
            beside_ty(root, wire, drawn[half:])
            after_edits(root, wire, drawn[1:30])
            settle(wire)
            memory, before = megabytes(wire), cpu_seconds(wire)
            time.sleep(5)
            print(f"lsp: {memory:.0f} MB (PSS); {cpu_seconds(wire) - before:.2f} s of CPU in 5 s of idling")
        command_line(root, names[0])
        over_mcp(root, names[0])
        beside_codegraph(root, names[:5])


if __name__ == "__main__":
    main(*sys.argv[1:])
