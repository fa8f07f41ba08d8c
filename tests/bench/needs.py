"""Needs through LSP and the command line, beside their floors and peers: python -m tests.bench.needs FOLDER..."""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from tests.bench.sample import definitions, in_words, scratch_clone
from tests.bench.timing import in_turns, report, timed
from tests.project import NEEDLE
from tests.wire import Wire

ROUTES = {"locate": "locate.implementation", "trace": "trace.state-flow", "tests": "tests.relevant"}
BARE = [sys.executable, str(Path(__file__).with_name("bare_lsp.py"))]
FLOOR_SCRIPT = "import diskcache, pydantic\nclass One(pydantic.BaseModel):\n    field: int"


def run(root, *argv):
    subprocess.run(argv, cwd=root, stdout=subprocess.DEVNULL, stdin=subprocess.DEVNULL)


def family(wire):
    process = psutil.Process(wire.process.pid)
    return [process, *process.children(recursive=True)]


def cpu_seconds(wire):
    return sum(sum(process.cpu_times()[:2]) for process in family(wire))


def settle(wire):
    """Wait until the server has nothing left to do; returns the seconds that took."""
    started, before = time.monotonic(), -1
    while before != (before := cpu_seconds(wire)):
        time.sleep(1)
    return time.monotonic() - started - 1


def cold_start(root, names, reply):
    def first_answer(number, argv=(*NEEDLE, "lsp")):
        with tempfile.TemporaryDirectory() as data, Wire(root, argv, NEEDLE_DATA_DIR=data) as wire:
            wire.need(names[number])

    times = in_turns(7, needle=first_answer, bare=lambda number: first_answer(number, [*BARE, reply]))
    report("lsp: start to first answer, empty store", times["needle"], times["bare"], "bare pygls")


def hits(root, wire, name, reply):
    file = {"uri": next(root.glob("[A-Za-z]*.*")).as_uri()}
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


def beside_ty(root, wire, names):
    if shutil.which("ty") and any(root.glob("*.toml")):
        with Wire(root, ["ty", "server"]) as ty:
            ty.call("workspace/symbol", query="warm")
            times = in_turns(
                len(names),
                needle=lambda number: wire.need(names[number], preferred=[]),
                ty=lambda number: ty.call("workspace/symbol", query=names[number]),
            )
        report("lsp: new subject, location only", times["needle"], times["ty"], "ty")


def edit(root, definition, offset):
    """Insert a comment below a definition's first line, or at the top of its file."""
    file = root / definition.path
    lines = file.read_bytes().splitlines(True)
    comment = b"%s %d\n" % (b"        #" if file.suffix == ".py" else b"//", time.monotonic_ns())
    lines.insert(0 if offset is None else definition.line + offset, comment)
    file.write_bytes(b"".join(lines))


def after_edits(root, wire, drawn):
    for title, offset in (("inside the quoted code", 0), ("elsewhere in the quoted file", None)):
        needle, rg = [], []
        for definition in drawn:
            wire.need(definition.name)
            edit(root, definition, offset)
            needle.append(timed(lambda name=definition.name: wire.need(name)))
            rg.append(timed(lambda name=definition.name: run(root, "rg", "-w", name)))
        report(f"lsp: after an edit {title}", needle, rg, "rg -w")


def command_line(root, drawn):
    needle, names = shutil.which("needle", path=Path(sys.executable).parent), [each.name for each in drawn]

    def floor(_):
        run(root, sys.executable, "-c", FLOOR_SCRIPT)

    for verb, spell in (("locate", str), ("trace", str), ("tests", str), ("locate", in_words)):
        run(root, needle, "cache", "invalidate")
        for state in ("miss", "hit"):
            times = in_turns(
                len(names),
                needle=lambda n, verb=verb, spell=spell: run(root, needle, verb, spell(names[n])),
                floor=floor,
            )
            report(f"cli: {verb if spell is str else 'behaviour'}, {state}", times["needle"], times["floor"], "imports")
    samples = []
    for definition in drawn:
        run(root, needle, "locate", definition.name)
        edit(root, definition, None)
        samples.append(timed(lambda name=definition.name: run(root, needle, "locate", name)))
    report("cli: locate, after an edit to the quoted file", samples)


def main(folder):
    with scratch_clone(folder) as root:
        drawn = definitions(root, 230)
        names, reply = [definition.name for definition in drawn], str(root.with_name("reply.json"))
        files = subprocess.check_output(["git", "ls-files"], cwd=root).count(b"\n")
        print(f"\n{root.name}: {files:,} files")
        Path(reply).write_text("{}")
        cold_start(root, names, reply)
        with Wire(root) as wire:
            print(f"lsp: idle after {settle(wire):.0f} s of indexing")
            hits(root, wire, names[0], reply)
            new_subjects(root, wire, names[30:-40])
            beside_ty(root, wire, names[-40:])
            after_edits(root, wire, drawn[1:30])
            settle(wire)
            memory, before = sum(each.memory_full_info().pss for each in family(wire)), cpu_seconds(wire)
            time.sleep(5)
            print(f"lsp: {memory / 1e6:.0f} MB (PSS); {cpu_seconds(wire) - before:.2f} s of CPU in 5 s of idling")
        command_line(root, drawn[:7])


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        main(argument)
