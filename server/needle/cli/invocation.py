"""What the commands that work on a repository share: its options, its engine and its progress line."""

import argparse
import json
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from needle.domain.job import Job
from needle.domain.model import printable
from needle.engine.engine import Engine
from needle.engine.repository import Repository

_PROGRESS_AFTER_SECONDS = 0.4


def add_repository_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-C", dest="folder", metavar="DIR", type=Path, default=Path(), help="work in this folder")
    parser.add_argument("--json", action="store_true", help="print JSON")


@contextmanager
def opened(arguments: argparse.Namespace) -> Iterator[tuple[Repository, Job]]:
    """Print after the block: until then a terminal may show a progress line."""
    with Engine(resident=False) as engine, _progress() as job:
        yield engine.open(arguments.folder), job


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


@contextmanager
def _progress() -> Iterator[Job]:
    if not sys.stderr.isatty():
        yield Job()
        return
    messages = ["Reading the repository"]

    def show() -> None:
        from rich.console import Console
        from rich.live import Live
        from rich.spinner import Spinner
        from rich.text import Text

        spinner = Spinner("dots")

        def line() -> Spinner:
            spinner.text = Text(printable(messages[-1]))
            return spinner

        shown.enter_context(Live(console=Console(stderr=True), get_renderable=line, transient=True))

    with ExitStack() as shown:
        timer = threading.Timer(_PROGRESS_AFTER_SECONDS, show)
        timer.start()
        try:
            yield Job(messages.append)
        finally:
            timer.cancel()
            timer.join()
