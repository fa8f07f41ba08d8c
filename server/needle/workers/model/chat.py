"""What every provider takes and gives."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from needle.settings.user import ModelSettings

Json = dict[str, Any]


class Unavailable(Exception):
    """The model gave no answer: its server is dead, busy or refuses. Never an answer to cache."""


class GaveUp(Exception):
    """The model answered, but not with what was asked for. `draft` is its best try, where one is worth keeping."""

    draft: object = None


class Overflow(Exception):
    """The prompt does not fit; `window` is the server's, in tokens, where it says."""

    def __init__(self, window: int | None) -> None:
        self.window = window


class Unsupported(Exception):
    """The server refuses the request's tools or schema."""


@dataclass(frozen=True)
class Call:
    """`arguments` is None where they could not be read."""

    id: str
    name: str
    arguments: Json | None

    def __str__(self) -> str:
        return json.dumps({"name": self.name, "arguments": self.arguments}, ensure_ascii=False)


@dataclass(frozen=True)
class Message:
    """An assistant's message has the calls that it makes; a tool's has the one that it answers."""

    role: Literal["system", "user", "assistant", "tool"]
    text: str
    calls: tuple[Call, ...] = ()


@dataclass(frozen=True)
class Reply:
    text: str
    calls: tuple[Call, ...]
    input_tokens: int
    output_tokens: int
    cut: bool = False


class Provider(Protocol):
    def complete(self, messages: Sequence[Message], tools: Sequence[Json], schema: Json | None) -> Reply:
        """The next message. A tool is `{name, description, parameters}`; `schema` asks for JSON of that shape."""

    def close(self) -> tuple[int, int]:
        """Returns the input and output tokens that no reply has reported."""


def new_id() -> str:
    """For a call that came without one. Some chat templates take only nine letters or digits."""
    return os.urandom(5).hex()[:9]


def api_key(model: ModelSettings) -> str | None:
    """Only the variable that the user named is read."""
    if model.api_key_env is None:
        return None
    if not (key := os.environ.get(model.api_key_env, "").strip()):
        raise Unavailable("the variable that api_key_env names is not set")
    if not (key.isascii() and key.isprintable()):
        raise Unavailable("the variable that api_key_env names has a character that no key has")
    return key
