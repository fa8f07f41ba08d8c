"""Edit one table of a TOML file in place, with the interface of `jsonc`."""

import contextlib
import re
from collections.abc import Callable, Sequence
from typing import Any

import tomlkit

from needle.agents.jsonc import Key
from needle.settings.toml import loads

load = loads


def put(text: str, path: Sequence[Key], value: Any) -> str:
    """Set a value, or append a table."""

    def change(document: Any) -> None:
        for key in path[:-1]:
            document = document.setdefault(key, {})
        document[path[-1]] = value

    def by_lines(text: str, newline: str) -> str:
        if not isinstance(value, dict):
            return text
        table = f"[{'.'.join(map(str, path))}]\n{tomlkit.dumps(value)}"
        return text + newline * bool(text) + table.replace("\n", newline)

    return _edited(text, change, by_lines)


def drop(text: str, path: Sequence[Key]) -> str:
    """Remove a table with its subtables. Comments after its last key belong to what follows, and stay."""

    def change(document: Any) -> None:
        for key in path[:-1]:
            document = document[key]
        del document[path[-1]]

    def by_lines(text: str, newline: str) -> str:
        name = r"\.".join(rf"""[ \t]*["']?{key}["']?[ \t]*""" for key in path)
        keys = r"(?:(?:[ \t]*(?:#.*|\r)?\n)*+[ \t]*[^\s#\[].*\n)*"
        return re.sub(rf"(?m)(?:^\r?\n)?^[ \t]*\[{name}(?:\..*)?\].*\n{keys}", "", text)

    return _edited(text, change, by_lines)


def _edited(text: str, change: Callable[[Any], None], by_lines: Callable[[str, str], str]) -> str:
    """By lines where that means the same: tomlkit mixes line ends, and deletes the next table's comments."""
    expected, newline = load(text), "\r\n" if "\r\n" in text else "\n"
    change(expected)
    unended = newline if text and not text.endswith("\n") else ""
    edited = by_lines(text + unended, newline).removesuffix(unended)
    if not _means(edited, expected):
        document = tomlkit.parse(text)
        faithful = tomlkit.dumps(document) == text
        change(document)
        if not (faithful and _means(edited := tomlkit.dumps(document), expected)):
            raise ValueError("the entry cannot be edited without moving others; edit it by hand")
    return edited


def _means(text: str, expected: dict[str, Any]) -> bool:
    with contextlib.suppress(ValueError):
        found = load(text)
        # A table that only its subtables implied goes with the last of them.
        return all(found.get(key, {}) == expected.get(key, {}) for key in {*found, *expected})
    return False
