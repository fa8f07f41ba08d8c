"""Numbered lines under headers, with a running count of the characters that they take."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field

from needle.domain.model import printable
from needle.domain.proof import Claim

_GAP = "..."
_NEIGHBOURING_LINES = 3
_LOOKS_LIKE_A_ROW = re.compile(r"run: |\d+\||<|\.\.\.")


@dataclass
class Section:
    """Neighbouring excerpts of one file. Every quoted line starts with its number."""

    first: Claim
    is_lead: bool
    header: str
    end: int = 0
    lines: dict[int, str] = field(default_factory=dict)

    def is_near(self, claim: Claim, is_lead: bool) -> bool:
        mine, other = self.first.quote, claim.quote
        if mine.path != other.path or self.is_lead != is_lead or self.first.test or claim.test:
            return False
        is_close = abs(mine.focus - other.focus) <= _NEIGHBOURING_LINES or other.focus in self.lines
        is_inside = other.heading is not None and (other.heading == mine.heading or other.heading[0] == mine.focus)
        return not is_lead and (is_close or is_inside)

    def rows(self) -> list[str]:
        rows, last = [self.header], 0
        for number, line in sorted(self.lines.items()):
            if last and number > last + 1:
                rows.append(_GAP)
            rows.append(f"{number}| {line}")
            last = number
        return [*rows, *([_rest(self.end)] if self.end > last else []), *_run(self.first)]


class Page:
    """Takes only what fits: its rows, each with a newline, never pass the room that it began with."""

    def __init__(self, room: int) -> None:
        self.room = room
        self.sections: list[Section] = []

    def place(self, claim: Claim, is_lead: bool, line: str) -> Section | None:
        """Show a claim's decisive line, beside its neighbours or under a header of its own."""
        quote = claim.quote
        label = "lead, unproven" if is_lead else f"{claim.role}, {claim.basis}"
        title = printable(f"{quote.focus} {quote.symbol} ({label})")
        if near := next((section for section in self.sections if section.is_near(claim, is_lead)), None):
            section, addition = near, f"; {title}"
            cost = len(addition) + max(0, len(str(quote.lines[1])) - len(str(near.end)))
        else:
            path = printable(f"./{quote.path}" if _LOOKS_LIKE_A_ROW.match(quote.path) else quote.path)
            section, addition = Section(claim, is_lead, ""), f"{path}:{title}"
            cost = sum(len(row) + 1 for row in (addition, _rest(quote.lines[1]), *_run(claim)))
        if not self.show(section, {quote.focus: line}, cost):
            return None
        section.header += addition
        section.end = max(section.end, quote.lines[1])
        if not near:
            self.sections.append(section)
        return section

    def show(self, section: Section, lines: Mapping[int, str], cost: int = 0) -> bool:
        """Add all of these lines, or none."""
        shown = section.lines
        new = {number: line for number, line in lines.items() if number not in shown}
        for number, line in new.items():
            gaps = 1 - (number - 1 in shown or number - 1 in new) - (number + 1 in shown)
            cost += len(str(number)) + len(line) + 3 + gaps * (len(_GAP) + 1)
        if cost > self.room:
            return False
        self.room -= cost
        shown.update(new)
        return True


def _rest(end: int) -> str:
    return f"{_GAP} to line {end}"


def _run(claim: Claim) -> list[str]:
    if not claim.test:
        return []
    folder = (
        "" if claim.test.cwd == "." else f"cd {shlex.quote('./' * claim.test.cwd.startswith('-') + claim.test.cwd)} && "
    )
    return [printable(f"run: {folder}{shlex.join(claim.test.argv)}")]
