"""A file of another program's configuration, changed in no byte but those of the entries that are edited."""

import json
import os
import stat
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from needle.agents import jsonc, tomltext
from needle.agents.jsonc import Key
from needle.changes.durable import replace_file
from needle.domain.model import UsageError

MAX_BYTES = 64 << 20


class Configuration:
    """One file of a client, edited in memory; `changes` describes the edits and quotes no other entry."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.changes: list[str] = []
        self._format: Any = tomltext if path.suffix == ".toml" else jsonc
        with self._reporting():
            self._original = self._read()
            self._mark = "\ufeff" * self._original.startswith("\ufeff")
            self._text = self._original.removeprefix(self._mark)

    def get(self, *path: str, kind: type = dict) -> Any:
        """The table or list at a path; an empty one where there is none."""
        with self._reporting():
            value = self._format.load(self._text)
            for depth, key in enumerate(path):
                if not isinstance(value, dict):
                    raise ValueError(f"{_dotted(path[:depth]) or 'the top level'} is not a table of names")
                if key not in value:
                    return kind()
                value = value[key]
            if not isinstance(value, kind):
                raise ValueError(f"{_dotted(path)} is not a {'list' if kind is list else 'table of names'}")
            return value

    def put(self, *path: Key, value: object) -> None:
        with self._reporting():
            self._text = self._format.put(self._text, path, value)
        self.changes.append(f"+ {_dotted(path)} = {json.dumps(value, ensure_ascii=False)}")

    def drop(self, *path: Key) -> None:
        with self._reporting():
            self._text = self._format.drop(self._text, path)
        self.changes.append(f"- {_dotted(path)}")

    def save(self) -> None:
        """Write at the end of the path's links. A file that held nothing but Needle's entry goes with it."""
        target = Path(os.path.realpath(self.path))
        with self._reporting():
            self._format.load(self._text)
            if self._read() != self._original:
                raise ValueError("another program just changed it; try again")
            if self._text or self.path.is_symlink():
                target.parent.mkdir(parents=True, exist_ok=True)
                data = (self._mark + self._text).encode(errors="surrogateescape")
                mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else 0o600
                replace_file(target, data, mode, target.with_name(f".needle-{os.getpid()}"))
            else:
                target.unlink()

    def _read(self) -> str:
        try:
            size = self.path.stat().st_size
        except FileNotFoundError:
            return ""
        if not self.path.is_file() or size > MAX_BYTES:
            raise ValueError(f"it is not a file of at most {MAX_BYTES >> 20} MiB")
        text = self.path.read_bytes().decode(errors="surrogateescape")
        if "\0" in text:
            raise ValueError("it is not UTF-8; save it with that encoding")
        return text

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (json.JSONDecodeError, tomllib.TOMLDecodeError) as error:
            cause = f"it is not valid {self.path.suffix[1:].upper()}: {error}"
        except RecursionError:
            cause = "it is nested too deeply"
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or str(error)
        else:
            return
        raise UsageError(f"{self.path} was left as it is: {cause}")


def _dotted(path: tuple[Key, ...]) -> str:
    return ".".join(map(str, path))
