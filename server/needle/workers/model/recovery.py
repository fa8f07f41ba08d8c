"""Tool calls as small models really write them: in text, in XML, or in JSON that is nearly right.

Models get stuck repeating themselves, so each pattern takes what is left unclosed to the end, and scans it once.
"""

import ast
import contextlib
import json
import re
from collections.abc import Collection, Iterator
from itertools import islice

from needle.workers.model.chat import Call, Json, new_id

_DECODER = json.JSONDecoder(strict=False)
_NAMED = r"""(?:=|\s+name=)["']?([\w.-]+)["']?>"""
_OBJECT = r"""\{\s*["'](?:name|tool|arguments)["']\s*:"""
_STRING_OR_LAST_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+"?)|,\s*+(?=[}\]])', re.S)
_MAX_OBJECTS = 50


def spoken(text: str) -> str:
    """A reply without the reasoning that precedes it."""
    return text.rpartition("</think>")[2].strip()


def json_object(text: str) -> Json | None:
    """The object that the text opens. One that was cut short is not guessed at: it may hold half a file."""
    if (start := text.find("{")) < 0:
        return None
    with contextlib.suppress(ValueError, RecursionError):
        if text.startswith('"') and isinstance(inner := json.loads(text), str):
            return json_object(inner)
    whole = text[start : text.rfind("}") + 1]
    without_commas = _STRING_OR_LAST_COMMA.sub(lambda match: match[1] or "", whole)
    for read in (lambda: _DECODER.raw_decode(without_commas)[0], lambda: ast.literal_eval(whole)):
        with contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return dict(json.loads(json.dumps(read())))  # type: ignore[no-untyped-call]
    return None


def written_calls(text: str, names: Collection[str]) -> tuple[Call, ...]:
    """The calls in the style that comes first: another style further on may be what one of them writes to a file."""
    tools = "|".join(names)
    openings = {
        _tagged: "<(function|invoke)",
        _elements: f"<({tools})>",
        _objects: _OBJECT,
        _invocations: rf"({tools})\(",
    }
    starts = {style: match.start() for style, opening in openings.items() if (match := re.search(opening, text))}
    for style in sorted(starts, key=starts.__getitem__):
        if found := [(name, arguments) for name, arguments in style(text, names) if name in names]:
            return tuple(Call(new_id(), name, arguments) for name, arguments in found)
    return ()


def _tagged(text: str, names: Collection[str]) -> Iterator[tuple[str, Json | None]]:
    """`<function=read><parameter=path>a</parameter></function>`, or the same with `invoke` and `name`."""
    for _, name, body, end in re.findall(rf"<(function|invoke){_NAMED}(.*?)(</\1>|</tool_call>|\Z)", text, re.S):
        found = re.findall(rf"<parameter{_NAMED}\n?(.*?)\n?(</parameter>|\Z)", body, re.S)
        pairs = [(key, value) for key, value, closed in found if closed]
        if len(pairs) != body.count("<parameter") and not end:
            yield name, None
        else:
            yield name, dict(pairs) if pairs or not body.strip() else json_object(body)


def _elements(text: str, names: Collection[str]) -> Iterator[tuple[str, Json | None]]:
    """`<read><path>a</path></read>`."""
    for name, body, end in re.findall(rf"(?:^|(?<=>))[ \t]*<({'|'.join(names)})>(.*?)(</\1>|\Z)", text, re.S | re.M):
        found = re.findall(r"<(\w+)>\n?(.*?)\n?(</\1>|\Z)", body, re.S)
        if end and body.lstrip()[:1] in ("<", ""):
            yield name, {key: value for key, value, closed in found if closed}
        elif end:
            yield name, json_object(body)


def _objects(text: str, names: Collection[str]) -> Iterator[tuple[str, Json | None]]:
    """`{"name": "read", "arguments": {...}}`, bare, fenced or in tags."""
    end = 0
    for opening in islice(re.finditer(_OBJECT, text), _MAX_OBJECTS):
        if opening.start() < end:
            continue
        try:
            data, end = _DECODER.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            data = json_object(text[opening.start() :].partition("</tool_call>")[0])
        if data:
            given = next((data[key] for key in ("arguments", "parameters", "args", "input") if key in data), data)
            yield (
                str(data.get("name") or data.get("tool")),
                given if isinstance(given, dict) else json_object(str(given)),
            )
        elif named := re.match(r"""\s*["'](\w+)""", text[opening.end() :]):
            yield named[1], None


def _invocations(text: str, names: Collection[str]) -> Iterator[tuple[str, Json | None]]:
    """`read(path="a")` on a line of its own."""
    for line in re.findall(r"^[\s\[`]{0,8}(\w+\(.*\))[\]` ]*$", text, re.M):
        with contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            node = ast.parse(line, mode="eval").body
            if isinstance(node, ast.Call) and not node.args:
                arguments = {str(each.arg): ast.literal_eval(each.value) for each in node.keywords}
                yield line.partition("(")[0], json.loads(json.dumps(arguments))
