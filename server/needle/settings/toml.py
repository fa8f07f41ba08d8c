"""TOML settings files, read into models."""

import re
from pathlib import Path
from typing import Any, TypeVar

from needle.domain.model import Model, UsageError

MAX_BYTES = 1 << 20

# tomllib's time grows with the square of a dotted key's length.
_LONG_KEY = r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){100}"""

M = TypeVar("M", bound=Model)


def read_settings(model: type[M], path: Path) -> M:
    """The file's settings, or the defaults where there is no such file."""
    if not path.is_file():
        return model()
    try:
        with path.open("rb") as file:
            return parse_settings(model, file.read(MAX_BYTES + 1), path.name)
    except OSError as error:
        raise UsageError(f"{path.name} cannot be read: {error.strerror}") from None


def loads(text: str) -> dict[str, Any]:
    """Raises `ValueError`, or `RecursionError` for deep nesting."""
    import tomllib

    if re.search(_LONG_KEY, text):
        raise RecursionError
    return tomllib.loads(text)


def parse_settings(model: type[M], data: bytes, name: str) -> M:
    if len(data) > MAX_BYTES:
        raise UsageError(f"{name} is larger than the limit of 1 MiB")
    try:
        return model.parse(loads(data.decode("utf-8-sig")), name)
    except UnicodeDecodeError:
        raise UsageError(f"{name} is not UTF-8: save it with that encoding") from None
    except ValueError as error:
        raise UsageError(f"{name} is not valid TOML: {error}") from None
    except RecursionError:
        raise UsageError(f"{name} is nested too deeply") from None
