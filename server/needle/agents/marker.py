"""The `@@need` marker: a need written as a model's whole message. Telling one from prose imports nothing heavy."""

import json
import re
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from needle.agents.request import Request

MAX_CHARACTERS = 16_000

EXAMPLE = """\
@@need
@route locate.implementation
@subject symbol:"parse_config"
@@end"""

LESSON = f"""\
Before you search this repository for where something is implemented, how it flows or which tests cover it, \
ask Needle: end your turn with this as your whole message. Checked source excerpts and a test command come back.
{EXAMPLE}
Routes: locate.implementation, trace.state-flow, tests.relevant. Kinds: symbol, cli-option, configuration-key, \
test, file, module, behavior. Add path="DIR_OR_FILE" after the name to pick among namesakes."""

_START = re.compile(r"[\s\ufeff]*(?P<fence>```[\w-]*\s+)?@@need(?![\w-])")
_STRING = r'"(?:[^"\\]|\\.)*"'
_SUBJECT = re.compile(
    rf"""(?:(?P<kind>[\w-]+): ?)?(?P<name>{_STRING}|'[^']*'|[^\s"']+)(?:\s+path=(?P<path>{_STRING}|[^\s"]+))?"""
)
_ONCE = ("route", "subject", "coordination", "world")
_REPEATED = {"require": "required", "prefer": "preferred", "constraint": "constraints"}


class Malformed(Exception):
    """A message starts as a marker and is none."""

    @property
    def explanation(self) -> str:
        return f"Needle could not read that marker: {self}. Send it again like this, or go on without it:\n{EXAMPLE}"


def is_marker(message: str) -> bool:
    return bool(_START.match(message))


def parse(message: str) -> "Request":
    """The need in a marker. Raises `Malformed`."""
    from needle.agents.request import Request
    from needle.domain.model import UsageError

    if not (start := _START.match(message)):
        raise Malformed("it does not start with @@need")
    if len(message) > MAX_CHARACTERS:
        raise Malformed(f"it is longer than {MAX_CHARACTERS:,} characters")
    body = message[start.end() :].rstrip().removesuffix("```" if start["fence"] else "").rstrip()
    first, *lines = (line.strip() for line in re.split(r"\r\n?|\n", body))
    if first:
        raise Malformed("@@need must stand alone on its line")
    if "@@end" not in lines:
        raise Malformed("the line @@end is missing")
    if lines.index("@@end") != len(lines) - 1:
        raise Malformed("text follows @@end, and one marker must be the whole message")
    try:
        return Request.parse(_fields(lines[:-1]))
    except UsageError as error:
        raise Malformed(re.sub(r"'\w+'", lambda value: value[0].replace("_", "-"), str(error))) from None


def _fields(lines: list[str]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    task: list[str] = []
    for line in lines:
        name, value = [*line[1:].split(maxsplit=1), "", ""][:2]
        # Once the question has begun, a line such as "@property hides it" is part of it.
        if not line.startswith("@") or (any(task) and name not in (*_ONCE, *_REPEATED)):
            task.append(line)
        elif name in _REPEATED:
            fields.setdefault(_REPEATED[name], []).append(_value(name, value))
        elif name not in _ONCE:
            known = ", ".join(f"@{name}" for name in (*_ONCE, *_REPEATED))
            raise Malformed(f"{line[:40]!r} starts with none of {known}")
        elif name in fields:
            raise Malformed(f"@{name} stands twice")
        else:
            fields[name] = _value(name, value)
    for name in ("route", "subject"):
        if name not in fields:
            raise Malformed(f"@{name} is missing")
    constraints = [f"Constraint: {text}" for text in fields.pop("constraints", ())]
    return fields | {"task": "\n".join(task + constraints).strip() or None, "reuse": not constraints}


def _value(name: str, value: str) -> object:
    if not value:
        raise Malformed(f"@{name} has no value")
    words = value.replace("-", "_").split()
    match name:
        case "subject":
            return _subject(value)
        case "require" | "prefer":
            return _pairs(name, words[1:]) | {"kind": words[0]}
        case "world":
            return _pairs(name, words)
        case "coordination":
            return " ".join(words)
    return value


def _subject(value: str) -> dict[str, str | None]:
    # Without quotes, the colons of `Config::parse` do not end a kind.
    parts = _SUBJECT.fullmatch(value)
    if parts and parts["kind"] and parts["name"].startswith(":"):
        parts = _SUBJECT.fullmatch(f'"{parts["kind"]}:{parts["name"]}"{value[parts.end("name") :]}')
    if not parts:
        raise Malformed('write the subject as KIND:"NAME"')
    kind = parts["kind"] and parts["kind"].replace("-", "_")
    return {"kind": kind, "name": _unquote(parts["name"]), "path": parts["path"] and _unquote(parts["path"])}


def _unquote(text: str) -> str:
    try:
        return str(json.loads(text, strict=False)) if text.startswith('"') else text.strip("'")
    except ValueError:
        raise Malformed("a backslash in the subject must be doubled") from None


def _pairs(name: str, words: list[str]) -> dict[str, str]:
    if odd := [word for word in words if "=" not in word]:
        raise Malformed(f"@{name} has {odd[0][:40]!r} where NAME=VALUE belongs")
    return dict(word.split("=", 1) for word in words)
