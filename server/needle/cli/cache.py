"""`needle cache`."""

import argparse

from needle.cli.invocation import add_repository_options, opened, print_json
from needle.domain.model import UsageError, printable
from needle.domain.status import CacheStats, ProofDetail, ProofSummary
from needle.domain.usage import Accounts


def add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    parser.add_argument("action", choices=["list", "show", "invalidate", "stats"])
    parser.add_argument("id", nargs="?", help="a proof's id; without one, `invalidate` drops this repository's proofs")
    add_repository_options(parser)


def run(name: str, arguments: argparse.Namespace) -> int:
    data: object
    with opened(arguments) as (repository, job):
        if arguments.action == "list":
            proofs = repository.proofs.list(job)
            data = {"proofs": [proof.to_wire() for proof in proofs]}
            lines = list(map(_summary, proofs)) or ["No proofs are stored for this repository."]
        elif arguments.action == "show":
            if arguments.id is None:
                raise UsageError("give the id of a proof: `needle cache list` shows the ids")
            detail = repository.proofs.show(arguments.id, job)
            data, lines = detail.to_wire(), _detail(detail)
        elif arguments.action == "invalidate":
            count = repository.proofs.invalidate(arguments.id)
            data, lines = {"invalidated": count}, [f"Proofs dropped: {count}"]
        else:
            stats = repository.proofs.stats()
            data, lines = stats.to_wire(), _stats(stats)
    if arguments.json:
        print_json(data)
    else:
        print("\n".join(map(printable, lines)))
    return 0


def _summary(proof: ProofSummary) -> str:
    state = "fresh" if proof.fresh else "stale"
    line = f"{proof.id}  {state}  {proof.obligation:23}  {proof.outcome:9}  {proof.subject.name}"
    return f"{line}  ({proof.reason})" if proof.reason else line


def _detail(proof: ProofDetail) -> list[str]:
    sections = {
        "Quotes": [f"{place.path}:{place.lines[0]}-{place.lines[1]} {place.symbol}" for place in proof.places],
        "Searches": proof.searches,
        "Files read": proof.files,
    }
    lines = [_summary(proof)]
    for title, rows in sections.items():
        lines += [f"{title}:", *(f"  {row}" for row in rows)] if rows else []
    return lines


def _stats(stats: CacheStats) -> list[str]:
    return [
        f"Store:   {stats.folder} ({stats.bytes / 2**20:.1f} of {stats.limit_bytes >> 20} MiB)",
        f"Proofs:  {stats.proofs}",
        f"Answers: {stats.hits} from proofs, {stats.misses} not",
        *(_usage(stats.usage) if stats.usage.runs else ()),
    ]


def _usage(usage: Accounts) -> list[str]:
    runs = [f"  {run.state:9}  {run.role:11}  {run.model}  {run.usage}  {run.title[:60]}" for run in usage.runs]
    return [f"Spent:   {usage.spent}", f"Avoided: {usage.avoided}", "Latest model runs:", *runs]
