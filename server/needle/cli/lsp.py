"""`needle lsp`."""

import argparse
from pathlib import Path

from needle.engine.engine import Engine
from needle.workers.pool import Pool


def add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    parser.add_argument("--stdio", action="store_true", help="the only transport; accepted because clients pass it")


def run(name: str, arguments: argparse.Namespace) -> int:
    pool = Pool()
    # It gets ready while pygls is imported. Most editors start a server in the repository that it is to serve.
    pool.start(Path())
    with Engine(resident=True, pool=pool) as engine:
        from needle.lsp.stdio import serve

        serve(engine)
    return 0
