"""`needle mcp`."""

import argparse
from pathlib import Path

from needle.engine.engine import Engine
from needle.workers.pool import Pool


def add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    parser.add_argument("-C", dest="folder", metavar="DIR", type=Path, default=Path(), help="serve this folder")
    parser.add_argument("--cache-only", action="store_true", help="answer from stored proofs or not at all")


def run(name: str, arguments: argparse.Namespace) -> int:
    pool = Pool()
    if not arguments.cache_only:
        pool.start()  # It starts up while the SDK is imported.
    with Engine(resident=True, pool=pool) as engine:
        from needle.agents.connection import Connection
        from needle.agents.server import serve

        serve(Connection(engine, arguments.folder, cache_only=arguments.cache_only))
    return 0
