"""`needle setup`."""

import argparse
import shutil
import sys
import sysconfig
from pathlib import Path

from needle.agents import setup
from needle.agents.clients import CLIENTS, client
from needle.domain.model import UsageError, printable


def add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    parser.add_argument("client", choices=CLIENTS)
    parser.add_argument("--hooks", action="store_true", help="also answer the @@need marker (claude and codex)")
    parser.add_argument("--remove", action="store_true", help="take Needle's server and hooks out again")


def run(name: str, arguments: argparse.Namespace) -> int:
    chosen = client(arguments.client)
    files = setup.remove(chosen) if arguments.remove else setup.install(chosen, _program(), hooks=arguments.hooks)
    changed = [file for file in files if file.changes]
    for file in changed:
        file.save()
        print(printable(f"Changed {file.path}"), *(f"  {printable(line)}" for line in file.changes), sep="\n")
    if not changed:
        print(printable(f"Nothing to change: Needle is {'not' if arguments.remove else 'already'} in {chosen.servers}"))
    elif not arguments.remove:
        print(f"Restart {arguments.client} to use it. {chosen.hook_advice if arguments.hooks else ''}".strip())
    return 0


def _program() -> Path:
    """The command as it was called, links and all, since a link is what outlives an upgrade."""
    called = Path(sys.argv[0])
    beside = shutil.which(
        "needle", path=str(called.parent) if called.stem == "needle" else sysconfig.get_path("scripts")
    )
    if beside is None:
        raise UsageError("the `needle` command is not installed beside this Python: install the package with pip")
    return Path(beside).absolute()
