"""`needle trust`."""

import argparse

from needle.changes.trust import Grant, set_grant
from needle.cli.invocation import add_repository_options, opened, print_json
from needle.domain.model import printable

_EFFECTS = {
    None: "Not trusted: {}. Needle runs none of its code.",
    "sandboxed": "Trusted: {}. Needle may run its tests in a sandbox.",
    "unsandboxed": "Trusted: {}. Where no sandbox starts, its tests and any patch run with all of your rights.",
}


def add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--revoke", action="store_true", help="take the trust back")
    choice.add_argument("--no-sandbox", action="store_true", help="run its tests even where no sandbox can start")
    add_repository_options(parser)


def run(name: str, arguments: argparse.Namespace) -> int:
    grant: Grant | None = None if arguments.revoke else "unsandboxed" if arguments.no_sandbox else "sandboxed"
    with opened(arguments) as (repository, _):
        set_grant(repository.root, grant)
    if arguments.json:
        print_json({"root": str(repository.root), "trusted": grant is not None, "grant": grant})
    else:
        print(printable(_EFFECTS[grant].format(repository.root)))
    return 0
