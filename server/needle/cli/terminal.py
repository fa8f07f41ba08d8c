"""An answer's context for a terminal: the same text, highlighted, with links to the files."""

import os
import re
from pathlib import Path

from needle.domain.answer import Answer
from needle.domain.model import printable


def print_answer(answer: Answer, root: Path, *, styled: bool) -> None:
    lines = [printable(line) for line in answer.context.split("\n")]
    if not styled:
        print("\n".join(lines))
        return
    from rich.console import Console
    from rich.style import Style
    from rich.syntax import Syntax
    from rich.text import Text

    console = Console(highlight=False, soft_wrap=True)
    paths = {printable(excerpt.path): excerpt.path for excerpt in (*answer.evidence, *answer.leads)}
    syntax = Syntax("", "text")
    for line in lines:
        code, place = re.match(r"(\d+)\| ?(.*)", line), re.match(r"(.+?)(:\d+)(.*)", line)
        if code:
            highlighted = syntax.highlight(code[2])
            highlighted.rstrip()
            console.print(Text.assemble((f"{code[1]:>6}  ", "dim"), highlighted))
        elif place and place[1] in paths:
            file = root / paths[place[1]]
            syntax = Syntax("", Syntax.guess_lexer(file.name), theme="ansi_dark", background_color="default")
            link = Style(bold=True, color="cyan", link=file.as_uri())
            console.print(Text.assemble("\n", (printable(os.path.relpath(file)) + place[2], link), place[3]))
        elif not re.match(r"</?repository-text", line):
            console.print(Text(line, "green" if line.startswith("run: ") else "dim" if line[:3] == "..." else ""))
    if answer.status != "bypass":
        console.print(Text(f"\n{answer.resolution.kind.replace('_', ' ')}", "dim"))
