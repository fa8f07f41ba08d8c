"""The lines of one claim that an answer quotes."""

import re

from needle.domain.answer import Excerpt, Role
from needle.domain.need import Obligation
from needle.domain.proof import Claim
from needle.proof.page import Page, Section

_LONG_LINE = 300
_LONG_DOCSTRING = 8
_SEARCHED_CHARACTERS = 3000


class Window:
    """The run of a claim's lines that is quoted, which grows from its decisive line."""

    def __init__(self, claim: Claim, obligation: Obligation, is_lead: bool) -> None:
        self.claim, self.obligation, self.is_lead = claim, obligation, is_lead
        self.quote = claim.quote
        self.lines = self.quote.text.split("\n")
        self.top = self.quote.lines[0]
        self.bottom = self.top + len(self.lines) - 1
        if self.quote.focus > self.bottom:
            self.claim = claim.replace(quote=self.quote.replace(focus=self.top))
        self.first = self.last = self.claim.quote.focus
        self.section: Section | None = None

    def line(self, number: int) -> str:
        return self.lines[number - self.top]

    def open(self, page: Page) -> None:
        self.section = self.section or page.place(self.claim, self.is_lead, self.line(self.first))

    def show(self, page: Page, number: int, line: str) -> bool:
        return self.section is not None and len(line) <= _LONG_LINE and page.show(self.section, {number: line})

    def grow(self, page: Page, size: int) -> None:
        def takes(number: int) -> bool:
            has_room = self.last - self.first + 1 < size
            return has_room and self.top <= number <= self.bottom and self.show(page, number, self.line(number))

        while takes(self.last + 1):
            self.last += 1
        while takes(self.first - 1):
            self.first -= 1

    def show_mention(self, page: Page, words: re.Pattern[str]) -> "Window | None":
        """Add the line that has most of the subject's words, which can then grow as a window of its own."""
        text, found = self.quote.text[:_SEARCHED_CHARACTERS].lower(), dict[int, set[str]]()
        for word in words.finditer(text):
            found.setdefault(self.top + text.count("\n", 0, word.start()), set()).add(word[0])
        others = (number for number in found if number != self.quote.focus)
        best = max(others, key=lambda number: len(found[number]), default=0)
        if not best or not self.show(page, best, self.line(best)):
            return None
        part = Window(self.claim.replace(quote=self.quote.replace(focus=best)), self.obligation, self.is_lead)
        part.section = self.section
        if best > self.last:
            part.top, part.lines = self.last + 1, self.lines[self.last + 1 - self.top :]
        return part

    def after_docstring(self) -> "Window | None":
        """The code after a long docstring, as a window of its own; this one then ends at the summary."""
        marks = [number for number in range(self.first, self.bottom) if '"""' in self.line(number)][:2]
        if len(marks) < 2 or marks[0] > self.first + 20 or marks[1] - marks[0] < _LONG_DOCSTRING:
            return None
        opening = self.line(marks[0]).strip().removeprefix("r")
        if not opening.startswith('"""') or opening.count('"""') > 1:
            return None
        claim = self.claim.replace(role=Role.SUPPORTING, quote=self.quote.replace(focus=marks[1] + 1))
        body = Window(claim, self.obligation, self.is_lead)
        body.top, body.lines = body.first, self.lines[body.first - self.top :]
        self.bottom = marks[0] + (opening == '"""')
        return body

    def excerpt(self) -> Excerpt:
        return Excerpt(
            obligation=self.obligation,
            role=self.claim.role,
            basis=self.claim.basis,
            path=self.quote.path,
            lines=(self.first, self.last),
            symbol=self.quote.symbol,
            text="\n".join(self.lines[self.first - self.top : self.last - self.top + 1]),
            test=self.claim.test,
        )
