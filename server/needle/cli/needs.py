"""`needle locate`, `needle trace` and `needle tests`."""

import argparse
import sys

from needle.cli.invocation import add_repository_options, opened, print_json
from needle.domain.need import DEFAULT_BUDGET, Need, Route, SubjectKind

_ROUTES = {"locate": Route.LOCATE, "trace": Route.TRACE, "tests": Route.TESTS}
_FLAGS = ("-h", "--help", "--json", "--cache-only")
_VALUED = ("-C", "--kind", "--path", "--budget")


def add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    parser.add_argument("subject", nargs="+", help="a name, an option, a key, a file, or a behaviour in words")
    parser.add_argument("--kind", choices=[kind.value for kind in SubjectKind], help="inferred when left out")
    parser.add_argument("--path", help="pick among namesakes by file or folder")
    parser.add_argument("--budget", type=int, default=DEFAULT_BUDGET, help="characters to spend")
    parser.add_argument("--cache-only", action="store_true", help="answer from stored proofs or not at all")
    add_repository_options(parser)


def arrange(words: list[str]) -> list[str]:
    """Move the subject behind `--`, so that `needle trace --crlf` works as typed."""
    options, subject, rest = [], [], iter(words)
    for word in rest:
        if word == "--":
            subject += [next(rest, "")]
        elif word in _VALUED:
            options += [word, next(rest, "--")]
        elif word in _FLAGS or word.partition("=")[0] in _VALUED or (subject and word.startswith("--")):
            options.append(word)
        else:
            subject.append(word)
    return [*options, "--", *subject] if subject else options


def run(name: str, arguments: argparse.Namespace) -> int:
    subject = {"name": " ".join(arguments.subject), "kind": arguments.kind, "path": arguments.path}
    need = Need.parse(
        {"route": _ROUTES[name], "subject": subject, "budget": arguments.budget, "cache_only": arguments.cache_only}
    )
    with opened(arguments) as (repository, job):
        answer = repository.resolve(need, job)
    if arguments.json:
        print_json(answer.to_wire())
    else:
        from needle.cli.terminal import print_answer

        print_answer(answer, repository.root, styled=sys.stdout.isatty())
    return 1 if answer.status == "bypass" else 0
