"""Changes and their verdicts as lines for a terminal."""

import shlex
import sys
from collections import Counter

from needle.domain.change import MAX_LISTED_TESTS, ChangeSummary, Verdict, Verification
from needle.domain.model import printable

_FAILURES_SHOWN = 5
_COLOURS = {
    ("verified:", "+"): "green",
    ("rejected:", "repairable:", "FAILED ", "-"): "red",
    ("inconclusive:",): "yellow",
    ("@@", "Next: "): "cyan",
    ("Change ", "diff --git "): "bold",
}


def row(change: ChangeSummary) -> str:
    files = change.changed_files
    where = files[0].path + (f" and {len(files) - 1} more" if len(files) > 1 else "")
    return f"{change.change_id}  {change.state:7}  {change.status or 'unverified':12}  {where}  {change.title}".rstrip()


def describe(change: ChangeSummary) -> list[str]:
    lines = [f"Change {change.change_id} ({change.state}, {change.status or 'unverified'}) {change.title}".rstrip()]
    for file in change.changed_files:
        lines.append(f"  {file.operation:6}  {f'{file.renamed_from} -> ' if file.renamed_from else ''}{file.path}")
    return lines


def explain(verification: Verification) -> list[str]:
    first, *rest = verification.findings or ("",)
    lines = [f"{verification.status}: {first}", *(f"  {finding}" for finding in rest)]
    for test in verification.failures[:_FAILURES_SHOWN]:
        place = f" ({test.path}:{test.line})" if test.path and test.line else ""
        folder = "" if test.cwd == "." else f"cd {shlex.quote(test.cwd)} && "
        lines += ["", f"FAILED {test.name}{place}", *(f"  {line}" for line in test.message.splitlines())]
        lines.append(f"  run: {folder}{shlex.join(test.argv)}")
    if counts := Counter(test.after for test in verification.tests if test.after):
        title = "Tests: " if len(verification.tests) < MAX_LISTED_TESTS else f"The first {MAX_LISTED_TESTS:,} tests: "
        lines += ["", title + ", ".join(f"{count} {outcome}" for outcome, count in sorted(counts.items()))]
    return lines


def next_step(change: ChangeSummary) -> str:
    if change.state == "applied":
        return f"To take it back: needle change undo {change.change_id}"
    if change.status == Verdict.VERIFIED:
        return f"Next: needle change show {change.change_id}, then needle change apply {change.change_id}"
    if change.status == Verdict.INCONCLUSIVE:
        return f"Next: needle change verify {change.change_id} once that is mended, or apply it with --override"
    return "" if change.status == Verdict.REJECTED else f"Next: needle change verify {change.change_id}"


def print_lines(lines: list[str]) -> None:
    lines = [printable(line.removesuffix("\r")) for line in lines]
    if not sys.stdout.isatty():
        print("\n".join(lines))
        return
    from rich.console import Console
    from rich.text import Text

    console = Console(soft_wrap=True)
    for line in lines:
        console.print(Text(line, next((style for starts, style in _COLOURS.items() if line.startswith(starts)), "")))
