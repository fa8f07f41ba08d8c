"""`needle run`."""

import argparse
import json
import os
import sys
from pathlib import Path

from needle.agents.driver import Driver
from needle.agents.hook import DRIVEN
from needle.domain.model import UsageError, printable
from needle.engine.engine import Engine
from needle.workers.model.appserver import AppServer
from needle.workers.model.chat import Unavailable


def add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    parser.add_argument("task", nargs="+", help="what Codex is to do")
    parser.add_argument("-C", dest="folder", metavar="DIR", type=Path, default=Path(), help="work in this folder")
    parser.add_argument("--model", help="the main model; Codex's own choice when left out")
    parser.add_argument("--max-needs", type=int, default=32, metavar="N", help="needs to answer (default 32)")
    parser.add_argument("--codex", default="codex", metavar="COMMAND", help="the Codex program")
    parser.add_argument(
        "-c", dest="config", action="append", default=[], metavar="KEY=VALUE", help="override Codex's configuration"
    )


def run(name: str, arguments: argparse.Namespace) -> int:
    if not (task := " ".join(arguments.task).strip()):
        raise UsageError("give a task in words")
    if arguments.max_needs < 0:
        raise UsageError("--max-needs: give 0 or more")
    config = arguments.config + [f"model={json.dumps(arguments.model)}"] * bool(arguments.model)
    with Engine(resident=True) as engine:
        repository = engine.open(arguments.folder)
        try:
            with AppServer(arguments.codex, config, os.environ | {DRIVEN: "1"}) as codex:
                driver = Driver(
                    codex, repository, max_needs=arguments.max_needs, say=_say, note=_note, approve=_approve
                )
                if driver.run(task):
                    return 0
            _note("needle: Codex stopped on a marker that was malformed twice, or past --max-needs")
        except Unavailable as error:
            _note(f"needle: {error}")
    return 1


def _say(message: str) -> None:
    print(*map(printable, message.split("\n")), sep="\n", flush=True)


def _note(line: str) -> None:
    print(printable(line), file=sys.stderr)


def _approve(what: str) -> bool:
    if not sys.stdin.isatty():
        _note(f"Declined, with no terminal to ask on: {what}")
        return False
    _note(f"Codex asks to: {what}")
    print("Allow it? [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
