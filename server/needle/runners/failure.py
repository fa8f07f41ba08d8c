"""A failure in a few useful lines, and the place in the repository where it happened."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from needle.domain.model import printable

MAX_LINES = 6
MAX_LINE = 240
_READ_CHARACTERS = 40_000

_PLACE = re.compile(r'File "([^"]+)", line (\d+)|(?:^|(?<=[\s(\']))(?:file://)?([^\s():\']+\.\w+):(\d+)')
_NOISE = re.compile(
    r"(at .*:\d+\)?|=== \w+ .*|--- FAIL: .*|[\W_]*|\d* *\|.*|note: run with .*|(FAIL|exit status)\b.*|Node\.js v.*"
    r"|(duration_ms|location|failureType|type|code|name|operator|stack|exitCode|signal): .*|E|node:.*|.*\(node:.*)"
)
# The first of these that matches a line starts the message.
_STARTS = tuple(
    map(
        re.compile,
        (
            r"E {3}",
            r"[\w.]*(Error|Exception)( \[\w+\])?(:|$)",
            r"error(\[E\d+\])?: |panic: |fatal error: |thread '.*panicked",
            r"\S+\.\w+:\d+(:\d+)?: ",
            r".*\b(FAIL|[Ff]ailed|[Ee]rror)",
        ),
    )
)


@dataclass(frozen=True)
class Failure:
    message: str
    path: str | None = None
    line: int | None = None


def summarize(detail: str, find: Callable[[str], str | None], home: str | None) -> Failure:
    """`find` gives the repository's path for a file as a runner prints it. A place in `home` is preferred."""
    if len(detail) > 2 * _READ_CHARACTERS:
        detail = f"{detail[:_READ_CHARACTERS]}\n{detail[-_READ_CHARACTERS:]}"
    lines = [line.strip()[:MAX_LINE] for line in detail.split("\n")]
    useful = [line for line in lines if not _NOISE.fullmatch(line)]
    starts = (at for start in _STARTS for at, line in enumerate(useful) if start.match(line))
    shown = useful[next(starts, max(len(useful) - MAX_LINES, 0)) :][:MAX_LINES]
    if shown and shown[0].startswith("E   "):
        shown = [line[1:].strip() for line in shown if line.startswith("E ")]
    message = "\n".join(map(printable, shown))
    named = ((found[1] or found[3], found[2] or found[4]) for line in lines for found in _PLACE.finditer(line))
    places = [(path, int(line)) for name, line in named if (path := find(name))]
    return Failure(message, *next((place for place in places if place[0] == home), places[0] if places else ()))
