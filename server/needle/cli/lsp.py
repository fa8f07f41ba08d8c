"""`needle lsp`."""

import argparse

from needle.engine.engine import Engine
from needle.workers.pool import Pool


def add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    parser.add_argument("--stdio", action="store_true", help="the only transport; accepted because clients pass it")


def run(name: str, arguments: argparse.Namespace) -> int:
    pool = Pool()
    pool.start()  # It starts up while pygls is imported.
    with Engine(resident=True, pool=pool) as engine:
        from needle.lsp.stdio import serve

        serve(engine)
    return 0
