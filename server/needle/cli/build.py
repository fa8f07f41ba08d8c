"""`needle build`."""

import argparse
import sys
from pathlib import Path

from needle.cli.invocation import add_repository_options, opened, print_json
from needle.domain.build import BuildReport, BuildRequest, Milestone
from needle.domain.job import Job
from needle.domain.model import UsageError, printable
from needle.engine.builder import build

MAX_SPEC_BYTES = 1 << 20


def add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    parser.add_argument("--spec", metavar="FILE", type=Path, required=True, help="what the program is to do")
    parser.add_argument("--test", metavar="COMMAND", required=True, help="a shell command that counts passing tests")
    parser.add_argument("--until", metavar="N", type=int, help="stop when this many pass; by default, all")
    parser.add_argument("--allow", metavar="PATH", action="append", default=[], help="write only here; may be repeated")
    parser.add_argument("--fresh", action="store_true", help="do not resume an earlier run")
    add_repository_options(parser)


def run(name: str, arguments: argparse.Namespace) -> int:
    spec = (arguments.folder / arguments.spec).resolve()
    with opened(arguments) as (repository, job):

        def show(message: str) -> None:
            if isinstance(message, Milestone):
                print(message, file=sys.stderr)
            job.report(message)

        fields = {
            "spec": _read(spec),
            "spec_path": spec.relative_to(repository.root).as_posix() if spec.is_relative_to(repository.root) else None,
            "allowed_paths": [{"path": path, "scope": "subtree"} for path in arguments.allow],
        }
        report = build(repository, BuildRequest.parse(vars(arguments) | fields), Job(show))
    if arguments.json:
        print_json(report.to_wire())
    else:
        print("\n".join(map(printable, _lines(report))))
    return 0 if report.reached else 1


def _read(spec: Path) -> str:
    try:
        if not spec.is_file() or spec.stat().st_size > MAX_SPEC_BYTES:
            raise UsageError(f"--spec: {spec} is no file of at most 1 MiB")
        return spec.read_text("utf-8-sig").strip()
    except OSError as error:
        raise UsageError(f"--spec: {spec}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f"--spec: {spec} is not UTF-8: save it with that encoding") from None


def _lines(report: BuildReport) -> list[str]:
    head = f"Reached: {report.score}" if report.reached else f"Stopped at {report.score}: {report.reason}"
    lines = [head, f"Iterations: {report.iterations}; {report.usage}", f"Log and history: {report.folder}"]
    return lines + [f"Review it: needle change show {report.change_id}"] * bool(report.change_id)
