"""Edit JSON with comments and trailing commas in place: every byte outside the edited entry stays."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

Key = str | int

_STRING = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"?'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?\*/)|/\*.*", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|[{{\[]\s*,|(,)(?=\s*[}}\]])")
_SEPARATOR = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class _Member:
    key: Key
    start: int
    value: int
    end: int


def load(text: str) -> Any:
    """Raises `ValueError`, with the line, for anything but JSON with comments."""
    plain = _plain(text)
    return json.loads(plain) if plain.strip() else {}


def put(text: str, path: Sequence[Key], value: object) -> str:
    """Replace the value at `path`, or append it, with the containers that lead to it."""
    plain, newline = _plain(text), "\r\n" if "\r\n" in text else "\n"
    step = found[1] if (found := re.search(r'\n([ \t]+)"', plain)) else "  "
    if not plain.strip():
        return text + newline * bool(text.strip()) + _written(_nested(path, value), step, newline) + newline
    trail = _trail(plain, path)
    parent, depth = trail[-1], len(trail) - 1
    if depth == len(path):
        return text[: parent.value] + _written(value, None, newline) + text[parent.end :]
    members, margin = _members(plain, parent), newline + step * len(trail)
    in_lines = "\n" in plain[parent.value : members[0].start if members else parent.end]
    # An entry on one line tells `drop` that its container was there before, and stays when it is empty again.
    one_line = depth == len(path) - 1 and not (members and in_lines)
    label = "" if isinstance(path[depth], int) else f"{json.dumps(path[depth])}: "
    entry = label + _written(_nested(path[depth + 1 :], value), None if one_line else step, margin)
    entry = (margin if in_lines else " " * bool(members)) + entry
    if not members:
        return text[: parent.value + 1] + entry + text[parent.value + 1 :]
    last = members[-1].end
    comma = _comma_after(text, last)
    at = last if comma is None else comma + 1
    if in_lines and (remark := re.compile(r"[ \t]*//[^\r\n]*").match(text, at)):
        at = remark.end()
    return text[:last] + "," * (comma is None) + text[last:at] + entry + "," * (comma is not None) + text[at:]


def drop(text: str, path: Sequence[Key]) -> str:
    """Remove the value at `path`, and the containers that `put` made for it."""
    plain = _plain(text)
    *_, parent, member = _trail(plain, path)
    before, after = text[: member.start].rstrip(), text[member.end :]
    if not re.match(r",?[ \t]*[\r\n]", after) and _blanked(_COMMENT, before + "}").endswith(" "):
        before = text[: member.start]  # What follows must not move up into a comment.
    inside = text[parent.value + 1 : member.start] + text[member.end : parent.end - 1]
    if inside.isspace() and "\n" in inside and "\n" in text[member.start : member.end]:
        if len(path) > 1:
            return drop(text, path[:-1])
        return re.sub(r"\r?\n\Z", "", text[: parent.value])
    if (comma := _comma_after(text, member.end)) is not None:
        return before + text[member.end : comma] + text[comma + 1 :]
    earlier = [other for other in _members(plain, parent) if other.end <= member.start]
    if earlier and (comma := _comma_after(text, earlier[-1].end)) is not None:
        return before[:comma] + before[comma + 1 :] + after
    return before + after


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: re.sub(r"[^\n]", " ", found[0]) if found[1] else found[0], text)


def _plain(text: str) -> str:
    """Strict JSON in which everything is where it is in the text."""
    return _blanked(_TRAILING_COMMA, _blanked(_COMMENT, text))


def _comma_after(text: str, at: int) -> int | None:
    found = re.match(r"\s*,", _blanked(_COMMENT, text[at:]))
    return at + found.end() - 1 if found else None


def _trail(plain: str, path: Sequence[Key]) -> list[_Member]:
    """The root, then each member along the path for as far as it exists."""
    start = _skip(plain, 0)
    trail = [_Member("", start, start, len(plain.rstrip()))]
    for key in path:
        if not (named := [member for member in _members(plain, trail[-1]) if member.key == key]):
            break
        trail.append(named[-1])
    return trail


def _members(plain: str, container: _Member) -> list[_Member]:
    members: list[_Member] = []
    start = _skip(plain, container.value + 1)
    while start < container.end - 1:
        key, value = len(members), start
        if plain[container.value] == "{":
            key, value = _DECODER.raw_decode(plain, start)
            value = _skip(plain, value)
        members.append(_Member(key, start, value, _DECODER.raw_decode(plain, value)[1]))
        start = _skip(plain, members[-1].end)
    return members


def _skip(plain: str, at: int) -> int:
    found = _SEPARATOR.match(plain, at)
    return found.end() if found else at


def _nested(path: Sequence[Key], value: object) -> object:
    for key in reversed(path):
        value = [value] if isinstance(key, int) else {key: value}
    return value


def _written(value: object, step: str | None, margin: str) -> str:
    return json.dumps(value, indent=step, ensure_ascii=False).replace("\n", margin)
