"""`needle verify` and `needle change`."""

import argparse
import json
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from needle.cli import verdicts
from needle.cli.invocation import add_repository_options, opened, print_json
from needle.domain.change import MAX_BYTES, Change, ChangeRequest, Intent, Refused, Verdict, Verification
from needle.domain.job import Job
from needle.domain.model import UsageError
from needle.engine.changes import Changes


class _Output(NamedTuple):
    data: object
    lines: list[str]
    status: int = 0


def add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    if name == "verify":
        _add_patch_arguments(parser, "the uncommitted edits")
        add_repository_options(parser)
        parser.set_defaults(action=_verify_patch)
        return
    actions = parser.add_subparsers(metavar="ACTION", required=True)

    def add(name: str, action: Callable[..., _Output], summary: str) -> argparse.ArgumentParser:
        added = actions.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        add_repository_options(added)
        added.set_defaults(action=action)
        return added

    _add_patch_arguments(add("prepare", _prepare, "store a patch, with no write to the files"), "a model writes it")
    apply = add("apply", _apply, "write a verified change to the files, all of it or none")
    for each in (
        add("verify", _verify, "run the tests against a change"),
        add("show", _show, "print a change's diff, verdict and digest"),
        add("discard", _discard, "forget a change"),
        apply,
    ):
        each.add_argument("id", help="the change's id, or its first characters")
    apply.add_argument("--digest", help="from `show`; by default, that of the patch last shown or given here")
    apply.add_argument("--override", action="store_true", help="apply it although its verdict is inconclusive")
    add("undo", _undo, "take an applied change back").add_argument("id", nargs="?", help="by default, the last one")
    add("list", _list, "list this repository's changes")


def _add_patch_arguments(parser: argparse.ArgumentParser, otherwise: str) -> None:
    patch = parser.add_mutually_exclusive_group()
    patch.add_argument("diff", nargs="?", help=f"a unified diff, or - for standard input; with none, {otherwise}")
    patch.add_argument("--diff", dest="named_diff", metavar="FILE", help="the same, as an option")
    patch.add_argument("--edits", metavar="FILE", help="a JSON list of {path, old, new}, or -")
    parser.add_argument("--task", default="", help="what the change is for; tests that it names must pass")
    parser.add_argument("--allow", action="append", default=[], metavar="PATH", help="a file or folder it may touch")
    parser.add_argument("--accept", action="append", default=[], metavar="TEXT", help="an acceptance criterion")


def arrange(words: list[str]) -> list[str]:
    """Let `-C DIR` and `--json` stand before the action too."""
    count = 0
    while words[count : count + 1] in (["-C"], ["--json"]):
        count += 2 if words[count] == "-C" else 1
    return words[count:] + words[:count] if "--" not in words else words


def run(name: str, arguments: argparse.Namespace) -> int:
    try:
        with opened(arguments) as (repository, job):
            output: _Output = arguments.action(repository.changes, arguments, job)
    except Refused as error:
        print(f"needle: {error}", file=sys.stderr)
        return 1
    if arguments.json:
        print_json(output.data)
    else:
        verdicts.print_lines(output.lines)
    return output.status


def _verify_patch(changes: Changes, arguments: argparse.Namespace, job: Job) -> _Output:
    if not (patch := _patch(arguments)):
        return _verdict(changes.verify_uncommitted(Intent.parse(_intent(arguments)), job))
    change = changes.verify(_prepared(changes, _intent(arguments) | patch, job).id, job)
    if (report := change.report()).status == Verdict.REJECTED:
        changes.discard(change.id)  # Nothing more can be done with it.
        return _verdict(report)
    return _verdict(report, verdicts.next_step(change.summary()))


def _prepare(changes: Changes, arguments: argparse.Namespace, job: Job) -> _Output:
    if not (patch := _patch(arguments)) and not arguments.task:
        raise UsageError("give a diff file, - for standard input, --edits, or --task for a model")
    summary = _prepared(changes, _intent(arguments) | patch, job).summary()
    return _Output(summary.to_wire(), [*verdicts.describe(summary), verdicts.next_step(summary)])


def _verify(changes: Changes, arguments: argparse.Namespace, job: Job) -> _Output:
    change = changes.verify(arguments.id, job)
    return _verdict(change.report(), verdicts.next_step(change.summary()))


def _show(changes: Changes, arguments: argparse.Namespace, job: Job) -> _Output:
    preview = changes.preview(arguments.id)
    changes.mark_shown(preview.change_id, preview.digest)
    heading = [*verdicts.describe(preview), *preview.findings, f"Digest: {preview.digest}"]
    return _Output(preview.to_wire(), [*heading, "", *preview.diff.removesuffix("\n").split("\n")])


def _apply(changes: Changes, arguments: argparse.Namespace, job: Job) -> _Output:
    change = changes.get(arguments.id)
    if (digest := arguments.digest or change.shown) is None:
        raise Refused(f"change {change.id} has not been previewed: run `needle change show {change.id}` first")
    summary = changes.apply(change.id, digest, job, override=arguments.override).summary()
    return _Output({"applied": True, "changeId": change.id}, [*verdicts.describe(summary), verdicts.next_step(summary)])


def _undo(changes: Changes, arguments: argparse.Namespace, job: Job) -> _Output:
    change = changes.undo(arguments.id)
    return _Output({"undone": True, "changeId": change.id}, verdicts.describe(change.summary()))


def _discard(changes: Changes, arguments: argparse.Namespace, job: Job) -> _Output:
    changes.discard(arguments.id)
    return _Output({"discarded": True}, [f"Discarded {arguments.id}."])


def _list(changes: Changes, arguments: argparse.Namespace, job: Job) -> _Output:
    summaries = changes.list()
    lines = list(map(verdicts.row, summaries)) or ["No changes are stored for this repository."]
    return _Output({"changes": [summary.to_wire() for summary in summaries]}, lines)


def _verdict(verification: Verification, *more: str) -> _Output:
    lines = [*verdicts.explain(verification), *filter(None, more)]
    return _Output(verification.to_wire(), lines, int(verification.status != Verdict.VERIFIED))


def _prepared(changes: Changes, request: dict[str, Any], job: Job) -> Change:
    change = changes.prepare(ChangeRequest.parse(request), job)
    if not change.written_by_model:
        changes.mark_shown(change.id, change.digest)
    return change


def _intent(arguments: argparse.Namespace) -> dict[str, Any]:
    allowed = [{"path": path, "scope": "subtree"} for path in arguments.allow]
    return {"task": arguments.task, "allowed_paths": allowed, "acceptance_criteria": arguments.accept}


def _patch(arguments: argparse.Namespace) -> dict[str, Any]:
    if arguments.edits is not None:
        try:
            return {"edits": json.loads(_read(arguments.edits))}
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{arguments.edits} is not valid JSON: {error}") from None
    name = arguments.named_diff if arguments.diff is None else arguments.diff
    return {} if name is None else {"diff": _read(name).decode(errors="surrogateescape")}


def _read(name: str) -> bytes:
    try:
        with open(0 if name == "-" else name, "rb", closefd=name != "-") as file:
            data = file.read(2 * MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"{name} cannot be read: {error.strerror}") from None
    if len(data) > 2 * MAX_BYTES:
        raise UsageError(f"{name} is larger than the limit of {2 * MAX_BYTES >> 20} MiB")
    return data
