"""One file's text, and its structure, which is parsed when it is first asked for."""

from collections.abc import Callable
from contextlib import AbstractContextManager

# Wraps native parser calls on the file with this path; the pool ends a worker that hangs inside.
Guard = Callable[[str], AbstractContextManager[None]]


class Outline:
    def __init__(self, path: str, data: bytes, guard: Guard) -> None:
        self.path = path
        self.data = data
        self._guard = guard


class Outlines:
    """Outlines by path and content digest."""

    def __init__(self, guard: Guard) -> None:
        self._guard = guard

    def get(self, path: str, digest: str, data: bytes) -> Outline:
        return Outline(path, data, self._guard)
