"""`needle doctor`."""

import argparse

from needle.cli.invocation import add_repository_options, print_json
from needle.domain.model import printable
from needle.engine.health import examine


def add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    add_repository_options(parser)


def run(name: str, arguments: argparse.Namespace) -> int:
    checks = examine(arguments.folder)
    if arguments.json:
        print_json({"checks": [check.to_wire() for check in checks]})
    else:
        for check in checks:
            print(f"{check.state:5} {check.name:8} {printable(check.detail)}")
    return int(any(check.state == "fault" for check in checks))
