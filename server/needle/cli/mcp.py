"""`needle mcp`."""

import argparse
from pathlib import Path

from needle.agents.connection import Connection
from needle.agents.scope import Scope
from needle.engine.engine import Engine
from needle.workers.pool import Pool


def add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    parser.add_argument("-C", dest="folder", metavar="DIR", type=Path, default=Path(), help="serve this folder")
    parser.add_argument("--cache-only", action="store_true", help="answer from stored proofs or not at all")


def run(name: str, arguments: argparse.Namespace) -> int:
    pool = Pool()
    if not arguments.cache_only:
        # It gets ready while the SDK is imported. Most hosts start a server at the root of the repository.
        pool.start(arguments.folder)
    with Engine(resident=True, pool=pool) as engine:
        from needle.agents.server import serve

        serve(Connection(Scope(engine, arguments.folder), cache_only=arguments.cache_only))
    return 0
