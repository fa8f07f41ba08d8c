"""Every feature through every interface: python -m tests.bench.matrix FOLDER

Cold is a new process with no stored proofs, start included; the word index is on disk. The project's tests are
replaced by `true`, so that verify and apply show Needle's own time.
"""

import contextlib
import statistics
import sys

from tests.bench.fronts import Cli, Lsp, Mcp
from tests.bench.sample import definitions, edit, in_words, scratch_clone, settle
from tests.bench.timing import timed

QUESTIONS = {"locate": ("locate", str), "trace": ("trace", str), "tests": ("tests", str), "leads": ("locate", in_words)}


def row(title, **columns):
    cells = (f"{name} {statistics.median(samples):9.2f}" for name, samples in columns.items() if samples)
    print(f"{title:14}", *cells, "(ms, p50)", sep="  ", flush=True)


def cold(root, front, verb, name):
    Cli(root).run("cache", "invalidate")
    with contextlib.ExitStack() as stack:
        return timed(lambda: stack.enter_context(contextlib.closing(front(root))).ask(verb, name))


def needs(root, front, running, drawn):
    for title, (verb, spell) in QUESTIONS.items():
        batch = [drawn.pop() for _ in range(9 if running.process else 3)]
        starts = [cold(root, front, verb, spell(drawn.pop().name)) for _ in range(3)] if running.process else []
        times = {"cold": starts, "new": [], "hit": [], "edited": []}
        for definition in batch:
            for state in ("new", "hit", "edited"):
                if state == "edited":
                    edit(root, definition, inside=True)
                name = spell(definition.name)
                times[state].append(timed(lambda verb=verb, name=name: running.ask(verb, name)))
        row(f"{front.__name__.lower()} {title}", **times)


def changes(root, front, running):
    (root / "needle.toml").write_text('test_command = "true"\n')
    times, made = {"prepare": [], "verify": [], "apply": []}, []
    for number in range(3):
        edits = [{"path": f"{front.__name__}{number}.txt", "old": "", "new": "text\n"}]
        times["prepare"].append(timed(lambda edits=edits: made.append(running.prepare(edits))))
        for step in ("verify", "apply"):
            if action := getattr(running, step):
                times[step].append(timed(lambda action=action: action(made[-1])))
    row(f"{front.__name__.lower()} change", **times)
    (root / "needle.toml").unlink()


def main(folder):
    with scratch_clone(folder) as root:
        drawn = definitions(root, 120, seed=2)
        Cli(root).run("trust")
        for front in (Lsp, Mcp, Cli):
            with contextlib.closing(front(root)) as running:
                if running.process:
                    settle(running)
                needs(root, front, running, drawn)
                changes(root, front, running)


if __name__ == "__main__":
    main(*sys.argv[1:])
