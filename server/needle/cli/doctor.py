"""`needle doctor`."""

import argparse

from needle.changes.health import examine
from needle.cli.invocation import add_repository_options, opened, print_json
from needle.domain.model import printable


def add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    add_repository_options(parser)


def run(name: str, arguments: argparse.Namespace) -> int:
    with opened(arguments) as (repository, job):
        checks = list(examine(repository.tree, job))
    if arguments.json:
        print_json({"checks": [check.to_wire() for check in checks]})
    else:
        for check in checks:
            print(f"{check.state:5} {check.name:8} {printable(check.detail)}")
    return int(any(check.state == "fault" for check in checks))
